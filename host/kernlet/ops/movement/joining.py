"""CONCATENATION and PACK."""

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import (
    MANY,
    OPERATORS,
    QUANTIZED,
    Operator,
    Trait,
    Values,
    defines,
    require,
    require_same_type,
    resolve_axis,
)
from kernlet.ops.common.fixed_point import ACTIVATION, activate, activation, activation_range
from kernlet.ops.flow import Flow
from kernlet.ops.inference import infer_node
from kernlet.ops.options import Ignored, Option

RESCALING_NOTE = "An input whose scale differs from the output's is rescaled as by QUANTIZE."

JOINED_AXIS = Option("axis", 0)


def joined_axis(node: Node) -> int:
    """The axis of the output along which the inputs are joined."""
    return resolve_axis(JOINED_AXIS.of(node), node.input().rank + (node.op == "PACK"))


def rescaling_of(part: Tensor, output: Tensor) -> Node | None:
    """The node that brings a part to the output's scale, if it needs one."""
    is_quantized = part.dtype.name in QUANTIZED and part.quantization and output.quantization
    if not is_quantized or not part.size or part.quantization == output.quantization:
        return None
    return Node("QUANTIZE", [part], [output.derive(shape=part.shape, data=None)])


def rescaled(stored: Array, part: Tensor, output: Tensor) -> Array:
    rescaling = rescaling_of(part, output)
    return OPERATORS["QUANTIZE"].evaluate(rescaling, [stored])[0] if rescaling else stored


class _Joining(Operator):
    traits = Trait.MOVES_DATA
    operands = (1, MANY)
    note = RESCALING_NOTE

    def shapes(self, node: Node) -> list[Shape]:
        first, axis = node.input(), joined_axis(node)
        require_same_type(node, *node.inputs)
        stacks = node.op == "PACK"
        before, after = first.shape[:axis], first.shape[axis + (not stacks) :]
        for part in node.inputs:
            fits = part.rank == first.rank and (part.shape[:axis], part.shape[axis + (not stacks) :]) == (before, after)
            require(fits, f"{first} and {part} cannot be joined along axis {axis}")
            if rescaling := rescaling_of(part, node.output):
                infer_node(rescaling)
        if activation(node) != "NONE":
            require(first.dtype.kind != "b", "bool cannot have a fused activation")
            activation_range(node)
            sample = node.output.derive(shape=(1,), data=None)
            infer_node(Node(activation(node), [sample], [sample.derive()]))
        return [(*before, sum(1 if stacks else part.shape[axis] for part in node.inputs), *after)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        parts = [rescaled(value, part, node.output) for part, value in zip(node.inputs, values, strict=True)]
        joined = np.stack(parts, joined_axis(node)) if node.op == "PACK" else np.concatenate(parts, joined_axis(node))
        return [joined if activation(node) == "NONE" else activate(joined, node)]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        axis, shape = joined_axis(node), node.output.shape
        lengths = [1 if node.op == "PACK" else part.shape[axis] for part in node.inputs]
        begin = [sum(lengths[:position]) if each == axis else 0 for each in range(len(shape))]
        part = flow("SLICE", flow.upstream, begin, (*shape[:axis], lengths[position], *shape[axis + 1 :]))
        return flow.reshape(part, node.input(position).shape)


@defines("CONCATENATION")
class Concatenation(_Joining):
    options = (JOINED_AXIS, ACTIVATION)

    def layout_operands(self, node: Node) -> list[int]:
        return list(range(len(node.operands)))

    def permute_axes(self, node: Node, permutation: tuple[int, ...]) -> Node:
        result = node.copy()
        result.options[JOINED_AXIS.name] = permutation.index(joined_axis(node))
        return result


@defines("PACK")
class Pack(_Joining):
    options = (JOINED_AXIS, Ignored("values_count", "it is the number of operands"))
