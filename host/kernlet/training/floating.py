"""Rewrites the layers that a gradient passes through to compute in float32."""

from collections.abc import Collection, Mapping

import numpy as np

from kernlet.errors import UsageError
from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.backward import needed_nodes
from kernlet.ops.base import OPERATORS, Refusal, Trait, has_trait
from kernlet.ops.common.fixed_point import activation_range, dequantize
from kernlet.ops.composing import Composer
from kernlet.ops.elementwise.base import is_quantized
from kernlet.ops.elementwise.rectifiers import CLAMP
from kernlet.ops.inference import infer_node
from kernlet.training.constants import as_used, constants_of, real_value

FLOAT32 = Tensor("float", np.dtype(np.float32), ())
CONVERSIONS = ("QUANTIZE", "DEQUANTIZE")


class FloatTail:
    """The graph's nodes, of which those between the learned operands and `result` have become float.

    Each tensor of the graph is still made, in its own type, so the nodes that were left alone find what they need.
    """

    def __init__(
        self, graph: Graph, learned: Mapping[tuple[Node, int], Tensor], result: Tensor, unbounded: Collection[Tensor]
    ) -> None:
        """A float keeps to the range of the tensor that it stands for, unless that is one of `unbounded`."""
        self.nodes: list[Node] = []
        self._graph, self._constants, self._compose = graph, constants_of(graph), Composer(self.nodes.append)
        self._floats: dict[Tensor, Tensor] = {}
        feeding, varying = set(needed_nodes(graph.nodes, [result])), set[Tensor]()
        for layer, node in enumerate(graph.nodes):
            own = {
                position: learned[node, position]
                for position in range(len(node.operands))
                if (node, position) in learned
            }
            is_known = all(tensor.data is not None for tensor in node.outputs)  # a shape, for one
            if node not in feeding or is_known or (not own and varying.isdisjoint(node.inputs)):
                self.nodes.append(node)
                continue
            varying.update(node.outputs)
            try:
                self._convert(node, own, unbounded)
            except Refusal as refusal:
                raise UsageError(f"a gradient cannot pass layer {layer} ({node.op}): {refusal}") from None

    def real(self, tensor: Tensor) -> Tensor:
        """The float that stands for a tensor that is computed."""
        if is_quantized(tensor) and tensor not in self._floats:
            self._floats[tensor] = self._compose("DEQUANTIZE", tensor, like=FLOAT32)
        return self._floats.get(tensor, tensor)

    def _convert(self, node: Node, learned: Mapping[int, Tensor], unbounded: Collection[Tensor]) -> None:
        if not OPERATORS[node.op].is_pure:
            raise Refusal("it has no gradient")
        operands = [learned.get(at) or (tensor and self._operand(node, at)) for at, tensor in enumerate(node.operands)]
        outputs = [
            Tensor(each.name, FLOAT32.dtype, each.shape) if is_quantized(each) else each for each in node.outputs
        ]
        if node.op in CONVERSIONS:
            twin = Node("RESHAPE", operands, outputs, {"new_shape": node.output.shape})
        else:
            twin = Node(node.op, operands, outputs, dict(node.options))
        infer_node(twin)
        self.nodes.append(twin)
        for stored, real in zip(node.outputs, outputs, strict=True):
            if real is not stored:
                is_free = stored in unbounded or has_trait(node, Trait.MOVES_DATA)
                self._floats[stored] = real if is_free else self._bounded(twin, real, stored)
                self.nodes.append(Node("QUANTIZE", [self._floats[stored]], [stored]))

    def _operand(self, node: Node, position: int) -> Tensor:
        tensor = as_used(node, position)
        if node.input(position) not in self._constants:
            return self.real(node.input(position))
        is_real = (
            tensor.dtype.kind == "f"
            or is_quantized(tensor)
            or (tensor.quantization and has_trait(node, Trait.WEIGHTED))
        )
        return (
            Tensor.constant(tensor.name, real_value(self._graph, node, position)) if is_real else node.input(position)
        )

    def _bounded(self, twin: Node, real: Tensor, stored: Tensor) -> Tensor:
        """A converter may leave out a ReLU that the range implies, and the saved model will saturate there too."""
        limits = np.iinfo(stored.dtype)
        low, high = dequantize(np.array([limits.min, limits.max], stored.dtype), stored).tolist()
        fused_low, fused_high = activation_range(twin)
        if low <= fused_low and fused_high <= high:
            return real
        return self._compose(CLAMP, real, low=min(low, 0.0), high=max(high, 0.0))
