"""Comparisons, logic and selection."""

from collections.abc import Callable

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import (
    Operator,
    Values,
    defines,
    require,
    require_quantized,
    require_same_type,
    require_type,
)
from kernlet.ops.elementwise.base import Elementwise, is_quantized
from kernlet.ops.elementwise.quantized_arithmetic import align
from kernlet.ops.flow import Flow
from kernlet.ops.movement.joining import RESCALING_NOTE, rescaled

COMPARISONS: dict[str, Callable[[Array, Array], Array]] = {
    "EQUAL": np.equal,
    "NOT_EQUAL": np.not_equal,
    "LESS": np.less,
    "LESS_EQUAL": np.less_equal,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
}


@defines(*COMPARISONS)
class Comparison(Elementwise):
    operands = (2, 2)
    note = "quantised 8-bit values are first rounded to 1/256, as in TFLM"

    def check(self, node: Node) -> None:
        require_type(node.input(1), (node.input().dtype.name,), "second operand")
        require_type(node.output, ("bool",), "output")
        if any(map(is_quantized, node.inputs)):
            require_quantized(*node.inputs)

    def compute(self, node: Node, *values: Array) -> Array:
        return COMPARISONS[node.op](*(align(node, *values) if is_quantized(node.input()) else values))


@defines("LOGICAL_AND", "LOGICAL_OR")
class Connective(Elementwise):
    types = ("bool",)
    operands = (2, 2)

    def compute(self, node: Node, *values: Array) -> Array:
        return np.asarray((np.logical_and if node.op == "LOGICAL_AND" else np.logical_or)(*values))


@defines("LOGICAL_NOT")
class LogicalNot(Elementwise):
    types = ("bool",)

    def compute(self, node: Node, *values: Array) -> Array:
        return np.asarray(np.logical_not(values[0]))


def _check_selection(node: Node) -> None:
    condition, *choices = node.inputs
    require_type(condition, ("bool",), "condition")
    require_same_type(node, *choices)
    for choice in choices:
        if is_quantized(choice) and choice.quantization != node.output.quantization:
            require_quantized(choice, node.output)


def _choose(node: Node, condition: Array, *choices: Array) -> Array:
    chosen, other = (rescaled(choices[at], node.input(1 + at), node.output) for at in (0, 1))
    return np.where(condition, chosen, other)


@defines("SELECT_V2")
class SelectV2(Elementwise):
    operands = (3, 3)
    typed_operand = 1
    note = RESCALING_NOTE

    def check(self, node: Node) -> None:
        _check_selection(node)

    def compute(self, node: Node, *values: Array) -> Array:
        return _choose(node, *values)

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return (
            flow.where(node.input(), flow.upstream, 0) if position == 1 else flow.where(node.input(), 0, flow.upstream)
        )


def condition_shape(node: Node) -> Shape:
    """The shape in which a condition broadcasts. SELECT lines a vector up with the first axis, not the last."""
    shape = node.input().shape
    return shape + (1,) * (node.output.rank - len(shape)) if node.op == "SELECT" else shape


@defines("SELECT")
class Select(Operator):
    operands = (3, 3)
    typed_operand = 1
    note = RESCALING_NOTE

    def shapes(self, node: Node) -> list[Shape]:
        _check_selection(node)
        condition, chosen, other = node.inputs
        require(chosen.shape == other.shape, f"it cannot choose between {chosen} and {other}")
        fits = condition.shape in ((), chosen.shape[:1], chosen.shape)
        require(fits, f"the condition {condition} does not match {chosen}, nor its first axis")
        return [chosen.shape]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        return [_choose(node, values[0].reshape(condition_shape(node)), *values[1:])]
