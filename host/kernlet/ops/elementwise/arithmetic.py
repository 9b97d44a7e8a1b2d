"""Arithmetic on two operands that broadcast, and ADD_N."""

from collections.abc import Callable
from functools import reduce
from typing import ClassVar

import numpy as np

from kernlet.ir.graph import Array, Node, Quantization, Tensor
from kernlet.ops.base import (
    FLOATS,
    INTEGERS,
    MANY,
    QUANTIZED,
    Trait,
    defines,
    require,
    require_quantized,
    require_same_type,
)
from kernlet.ops.common.fixed_point import ACTIVATION, activate
from kernlet.ops.elementwise.base import Elementwise, is_quantized
from kernlet.ops.elementwise.conversion import requantize
from kernlet.ops.elementwise.quantized_arithmetic import combine_quantized
from kernlet.ops.flow import Flow
from kernlet.ops.options import Declarations, Ignored

Combination = Callable[[Array, Array], Array]


def _floor_mod(a: Array, b: Array) -> Array:
    rest = np.fmod(a, b)
    return np.where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


def _integer_power(base: Array, exponent: Array) -> Array:
    """A negative exponent gives 1 / base^-exponent, truncated toward zero."""
    is_fraction = (exponent < 0) & (np.abs(base) != 1)
    return np.where(is_fraction, 0, np.power(base, np.where(exponent < 0, exponent & 1, exponent)))


_ON_FLOATS: dict[str, Combination] = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "DIV": np.divide,
    "MAXIMUM": np.maximum,
    "MINIMUM": np.minimum,
    "SQUARED_DIFFERENCE": lambda a, b: np.square(a - b),
    "PRELU": lambda x, alpha: np.where(x >= 0, x, x * alpha),
    "FLOOR_DIV": lambda a, b: np.floor(a / b),
    "FLOOR_MOD": _floor_mod,
    "POW": np.power,
}
# NumPy gives 0 for an integer division by zero.
_ON_INTEGERS: dict[str, Combination] = {
    **_ON_FLOATS,
    "DIV": lambda a, b: (a - np.fmod(a, b)) // b,
    "FLOOR_DIV": np.floor_divide,
    "POW": _integer_power,
}


@defines("MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE")
class Arithmetic(Elementwise):
    types: ClassVar[tuple[str, ...]] = (*FLOATS, *INTEGERS)
    operands = (2, 2)

    def compute(self, node: Node, *values: Array) -> Array:
        dtype = node.output.dtype
        if is_quantized(node.output):
            result = combine_quantized(node, *values) + node.output.zero_point
        elif dtype.kind == "f":
            result = _ON_FLOATS[node.op](*(value.astype(np.float64) for value in values))
        else:
            result = _ON_INTEGERS[node.op](*(value.astype(np.int64) for value in values)).astype(dtype)
        return activate(result, node)

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        own, other = node.input(position), node.input(1 - position)
        if node.op == "SQUARED_DIFFERENCE":
            return flow.multiply(flow.upstream, flow.subtract(own, other), 2)
        wins = flow.compare("GREATER" if node.op == "MAXIMUM" else "LESS", own, other)
        shared = flow.where(flow.compare("EQUAL", own, other), flow.multiply(flow.upstream, 0.5), 0)
        return flow.where(wins, flow.upstream, shared)


class _Activated(Arithmetic):
    options: ClassVar[Declarations] = (ACTIVATION,)
    traits = Trait.ELEMENTWISE | Trait.FUSES_ACTIVATION


@defines("ADD", "SUB")
class Additive(_Activated):
    options = (ACTIVATION, Ignored("pot_scale_int16", "TFLM ignores it too, and rescales int16 in the general way"))

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow.multiply(flow.upstream, -1 if node.op == "SUB" and position else 1)


@defines("MUL")
class Mul(_Activated):
    def check(self, node: Node) -> None:
        # An LSTM's hidden state is the int8 product of two int16 gates.
        if [tensor.dtype.name for tensor in (*node.inputs, node.output)] == ["int16", "int16", "int8"]:
            require_quantized(*node.inputs, node.output)
        else:
            super().check(node)

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow.multiply(flow.upstream, node.input(1 - position))


@defines("DIV")
class Div(_Activated):
    note = "an integer divided by zero gives 0, and a quantised value saturates"

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        quotient = flow.divide(flow.upstream, node.input(1))
        return flow.multiply(quotient, node.output, -1) if position else quotient


@defines("FLOOR_DIV", "FLOOR_MOD", "POW")
class Unquantized(Arithmetic):
    note = "not quantised; an integer divided by zero gives 0"

    def check(self, node: Node) -> None:
        require_same_type(node, *node.inputs)
        require(not any(map(is_quantized, (*node.inputs, node.output))), "it does not take quantised values")

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        if node.op == "FLOOR_DIV":
            return flow.zeros(node.output)
        if node.op == "FLOOR_MOD":
            return flow.multiply(flow.upstream, flow("FLOOR_DIV", *node.inputs), -1) if position else flow.upstream
        # As in PyTorch, x^0 and 0^y are flat even where the formula would multiply 0 by infinity.
        base, exponent = node.inputs
        if position:
            slope = flow.multiply(node.output, flow("LOG", base))
        else:
            slope = flow.multiply(exponent, flow("POW", base, flow.subtract(exponent, 1)))
        return flow.multiply(flow.upstream, flow.where(flow.compare("EQUAL", node.input(1 - position), 0), 0, slope))


@defines("PRELU")
class Prelu(Arithmetic):
    types = ("float32", *QUANTIZED)
    note = "quantised slopes may be of another type than the input, and have a scale for each channel"

    def check(self, node: Node) -> None:
        source, alpha = node.inputs
        require_same_type(node, source, source if is_quantized(source) and is_quantized(alpha) else alpha)
        if source.dtype.kind != "f":
            require_quantized(source, alpha, node.output)

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        source, alpha = node.inputs
        is_positive = flow.compare("GREATER", source, 0)
        slope = flow.where(is_positive, 0, source) if position else flow.where(is_positive, 1, alpha)
        return flow.multiply(flow.upstream, slope)


def accumulator_of(node: Node) -> Tensor:
    """The int32 tensor in which a quantised ADD_N sums its operands."""
    fraction_bits = min(19, 30 - 8 * node.output.dtype.itemsize - (len(node.inputs) - 1).bit_length())
    scale = max(tensor.scale for tensor in node.inputs) * 2.0**-fraction_bits
    return node.output.derive(dtype=np.dtype(np.int32), quantization=Quantization.of(scale), data=None)


@defines("ADD_N")
class AddN(Elementwise):
    types = (*FLOATS, *INTEGERS)
    operands = (1, MANY)

    def check(self, node: Node) -> None:
        super().check(node)
        shapes = {tensor.shape for tensor in node.inputs}
        require(len(shapes) == 1, f"its operands must have one shape, unlike {' and '.join(map(str, node.inputs))}")
        if is_quantized(node.output):
            require_quantized(accumulator_of(node))

    def compute(self, node: Node, *values: Array) -> Array:
        if not is_quantized(node.output):
            return reduce(np.add, values)
        total = accumulator_of(node)
        terms = (requantize(value, tensor, total) for value, tensor in zip(values, node.inputs, strict=True))
        return requantize(np.asarray(reduce(np.add, terms)), total, node.output)

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow.upstream
