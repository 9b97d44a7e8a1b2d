"""Builds small ONNX models, and compares kernlet with onnxruntime on them."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import kernlet
from kernlet.compiler import number_layers
from kernlet.frontends.tflite.schema import TFLITE
from kernlet.frontends.tflite.writer import write_flatbuffer
from kernlet.passes import run_passes
from support.checks import assert_verified

IR_VERSION = 10


class Net:
    def __init__(self, opset=21, seed=0):
        self.opset, self.rng = opset, np.random.default_rng(seed)
        self.nodes, self.inputs, self.initializers = [], [], []

    def input(self, *shape, dtype="float32"):
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(f"x{len(self.inputs)}", kind, shape))
        return self.inputs[-1].name

    def weights(self, *shape):
        return (self.rng.normal(size=shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)

    def __call__(self, op, *operands, outputs=1, **attributes):
        """An operand is a name, None, an array, or Python numbers, which become int64 or float32."""
        names = [f"{op}{len(self.nodes)}" + (f"_{at}" if at else "") for at in range(outputs)]
        self.nodes.append(helper.make_node(op, list(map(self._name, operands)), names, **attributes))
        return names[0] if outputs == 1 else names

    def _name(self, operand):
        if operand is None or isinstance(operand, str):
            return operand or ""
        data = np.asarray(operand)
        data = data.astype(np.float32) if data.dtype == np.float64 and not hasattr(operand, "dtype") else data
        self.initializers.append(numpy_helper.from_array(data, f"c{len(self.initializers)}"))
        return self.initializers[-1].name

    def conv(self, source, inputs, outputs, *taps, **attributes):
        weights = self.weights(outputs, inputs // attributes.get("group", 1), *taps)
        return self("Conv", source, weights, self.weights(outputs), **attributes)

    def dense(self, source, inputs, outputs):
        return self("Gemm", source, self.weights(outputs, inputs), self.weights(outputs), transB=1)

    def model(self, *outputs):
        results = [onnx.ValueInfoProto(name=name) for name in outputs or self.nodes[-1].output]
        graph = helper.make_graph(self.nodes, "net", self.inputs, results, self.initializers)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=IR_VERSION)


def session_of(model):
    """Without its optimisations, so that a quantised layer is computed as the standard defines it."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def random_inputs(inputs, seed=0):
    rng = np.random.default_rng(seed)
    return [
        (rng.normal(size=each.shape) if each.dtype.kind == "f" else rng.integers(0, 4, each.shape)).astype(each.dtype)
        for each in inputs
    ]


def assert_like_onnxruntime(model, tolerance=2e-5, sample=None, **options):
    """So is the graph once it is written as a TFLite file, and the simulator agrees with the reference."""
    image = kernlet.compile(model.SerializeToString(), **options)
    reference = kernlet.Reference(image)
    sample = sample or random_inputs(reference.inputs)
    expected = session_of(model).run(None, {each.name: x for each, x in zip(reference.inputs, sample, strict=True)})
    for runner in (reference, kernlet.Reference(write_flatbuffer(reference.graph, TFLITE))):
        for got, wanted in zip(runner.run(*sample), expected, strict=True):
            assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
            np.testing.assert_allclose(got.astype(float), wanted.astype(float), rtol=2e-5, atol=tolerance)
    assert_verified(image, [sample])
    return image


def compiled_nodes(model):
    """What the passes leave, without the reshapes, which cost nothing."""
    graph = kernlet.Reference(model.SerializeToString()).graph
    number_layers(graph)
    run_passes(graph)
    return [node for node in graph.nodes if node.op != "RESHAPE"]


def compiled_operators(model):
    return [node.op for node in compiled_nodes(model)]
