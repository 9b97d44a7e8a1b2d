"""Builds small models for tests."""

import flatbuffers
import numpy as np

from kernlet.frontends.tflite.schema import TFLITE, table
from kernlet.frontends.tflite.writer import write_flatbuffer
from kernlet.ir.graph import Graph, Node, Quantization, Tensor
from kernlet.ops.inference import infer_node


def quantization(scale, zero_point=0, axis=0):
    return None if scale is None else Quantization.of(scale, zero_point, axis)


class ModelBuilder:
    """Many unconnected nodes can share one model, which is the quick way to try many cases on a board."""

    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)
        self.nodes, self.inputs = [], []

    def input(self, shape, dtype="float32", scale=None, zero_point=0):
        tensor = Tensor(f"x{len(self.inputs)}", np.dtype(dtype), tuple(shape), quantization(scale, zero_point))
        self.inputs.append(tensor)
        return tensor

    def constant(self, data, dtype=None, scale=None, zero_point=0, axis=0):
        """Python integers become int32, and Python floats float32."""
        array = np.asarray(data, dtype)
        if dtype is None and not isinstance(data, np.ndarray | np.generic):
            array = array.astype({"i": "int32", "f": "float32", "b": "bool"}[array.dtype.kind])
        return Tensor.constant("constant", array, quantization(scale, zero_point, axis))

    def random(self, shape, dtype="float32", limit=None, **quantized):
        """A constant within +-limit, which is 1 for floats and the type's range for integers."""
        if np.dtype(dtype).kind == "f":
            return self.constant(self.rng.uniform(-1, 1, shape) * (limit or 1), dtype)
        bounds = np.iinfo(dtype)
        high = limit or bounds.max
        return self.constant(self.rng.integers(max(-high, bounds.min), high, shape, endpoint=True), dtype, **quantized)

    def add(self, op, operands, *, dtype=None, scale=None, zero_point=0, like=None, count=None, shape=None, **options):
        """Appends a node and returns its output, or a list of `count` outputs.

        The output has the type and quantisation of `like` (the first operand), unless `dtype` or `scale` is given.
        Its shape is inferred, unless `shape` is given, which also lets an invalid node through.
        """
        operands = [item if item is None or isinstance(item, Tensor) else self.constant(item) for item in operands]
        like = like or next((operand for operand in operands if operand), None)
        quantized = like.quantization if dtype is None and scale is None and like else quantization(scale, zero_point)
        outputs = [
            Tensor(f"{op.lower()}{len(self.nodes)}:{index}", np.dtype(dtype or like.dtype), shape or (), quantized)
            for index in range(1 if count is None else count)
        ]
        self.nodes.append(Node(op, operands, outputs, options))
        if shape is None:
            for output in outputs:
                output.shape = like.shape if like else ()
            infer_node(self.nodes[-1])
        return outputs[0] if count is None else outputs

    def finish(self, *outputs):
        """With no outputs named, every result that nothing uses is one."""
        graph = Graph("test", self.nodes, self.inputs, list(outputs))
        if not outputs:
            consumers = graph.consumers()
            graph.outputs = [tensor for node in self.nodes for tensor in node.outputs if not consumers[tensor]]
        return graph


def to_tflite(graph):
    return write_flatbuffer(graph, TFLITE)


def edited(graph, edit):
    """The graph as a TFLite file, after `edit` has changed its tables in ways that a Graph cannot express."""
    model = table("Model").InitFromPackedBuf(to_tflite(graph))
    edit(model)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=TFLITE)
    return bytes(builder.Output())
