"""Non-linear functions of one value.

Where TFLM has fixed-point arithmetic of its own for a type, that is the definition. Otherwise an 8-bit value goes
through float32, and an int16 one is interpolated between 513 knots, as in LiteRT.
"""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from kernlet.ir.graph import Array, Node, Tensor
from kernlet.ops.base import FLOATS, QUANTIZED, defines, require_quantized
from kernlet.ops.common import fixed_functions
from kernlet.ops.common.fixed_point import Factor, rescale, round_half_away, rounding_shift, saturate, to_factor
from kernlet.ops.elementwise.base import Elementwise, centered, has_quantization, is_quantized, stored_as
from kernlet.ops.flow import Flow
from kernlet.ops.options import Option

_APPROXIMATE = Option("approximate", False)
_GELU_GAIN, _GELU_CUBIC = math.sqrt(8 / math.pi), 0.044715
_erfc = np.vectorize(math.erfc, otypes=[np.float64])


def logistic(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _weighted(x: Array, weight: Array) -> Array:
    """x * weight, but 0 where the weight is 0, even if x is infinite."""
    return np.where(weight == 0, -0.0, x * weight)


_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "CEIL": np.ceil,
    "COS": np.cos,
    "ELU": lambda x: np.where(x < 0, np.expm1(x), x),
    "EXP": np.exp,
    "FLOOR": np.floor,
    "GELU": lambda x: _weighted(x, _erfc(-x / math.sqrt(2)) / 2),
    "GELU_TANH": lambda x: _weighted(x, logistic(_GELU_GAIN * (x + _GELU_CUBIC * x**3))),
    "HARD_SWISH": lambda x: _weighted(x, np.clip(x + 3, 0, 6) / 6),
    "LOG": np.log,
    "LOGISTIC": logistic,
    "ROUND": np.rint,
    "RSQRT": lambda x: 1 / np.sqrt(x),
    "SIN": np.sin,
    "SQRT": np.sqrt,
    "SQUARE": np.square,
    "TANH": np.tanh,
}


def _gelu_slope(flow: Flow, x: Tensor, y: Tensor) -> Tensor:
    """The normal distribution is y / x, and its density is the rest."""
    distribution = flow.where(flow.compare("LESS", flow("ABS", x), 1e-8), 0.5, flow.divide(y, x))
    density = flow.multiply(flow("EXP", flow.multiply(x, x, -0.5)), 1 / math.sqrt(2 * math.pi))
    return flow.add(distribution, flow.multiply(x, density))


def _gelu_tanh_slope(flow: Flow, x: Tensor, y: Tensor) -> Tensor:
    cubic = flow.multiply(x, x, _GELU_CUBIC)
    gate = flow("LOGISTIC", flow.multiply(x, flow.add(cubic, 1), _GELU_GAIN))
    inner_slope = flow.multiply(flow.add(flow.multiply(cubic, 3), 1), _GELU_GAIN)
    return flow.add(gate, flow.multiply(y, flow.subtract(1, gate), inner_slope))


def _hard_swish_slope(flow: Flow, x: Tensor, y: Tensor) -> Tensor:
    inside = flow.where(flow.compare("LESS", x, 3), flow.add(flow.divide(x, 3), 0.5), 1)
    return flow.where(flow.compare("GREATER", x, -3), inside, 0)


# From the operand x and the result y. The functions that are left out are steps, and so are flat.
_SLOPES: dict[str, Callable[[Flow, Tensor, Tensor], Tensor]] = {
    "COS": lambda flow, x, y: flow("NEG", flow("SIN", x)),
    "ELU": lambda flow, x, y: flow.where(flow.compare("GREATER", y, 0), 1, flow.add(y, 1)),
    "EXP": lambda flow, x, y: y,
    "GELU": _gelu_slope,
    "GELU_TANH": _gelu_tanh_slope,
    "HARD_SWISH": _hard_swish_slope,
    "LOG": lambda flow, x, y: flow.divide(1, x),
    "LOGISTIC": lambda flow, x, y: flow.multiply(y, flow.subtract(1, y)),
    "RSQRT": lambda flow, x, y: flow.multiply(y, y, y, -0.5),
    "SIN": lambda flow, x, y: flow("COS", x),
    "SQRT": lambda flow, x, y: flow.divide(0.5, y),
    "SQUARE": lambda flow, x, y: flow.add(x, x),
    "TANH": lambda flow, x, y: flow.subtract(1, flow.multiply(y, y)),
}


def function_name(node: Node) -> str:
    return "GELU_TANH" if _APPROXIMATE.of(node) else node.op


def _in_float32(node: Node, values: Array) -> Array:
    return np.asarray(_FUNCTIONS[function_name(node)](values.astype(np.float64))).astype(np.float32)


def knots_of(node: Node) -> Array:
    """The table that an int16 function is interpolated in."""
    source, target = node.input(), node.output
    table = fixed_functions.interpolation_table(
        lambda values: _in_float32(node, values), source.scale, source.zero_point, target.scale
    )
    return stored_as(table, target)


@defines("COS", "ELU", "EXP", "LOG", "SIN")
class Curve(Elementwise):
    types: ClassVar[tuple[str, ...]] = ("float32", *QUANTIZED)

    def check(self, node: Node) -> None:
        super().check(node)
        if node.output.dtype.kind != "f":
            require_quantized(node.input(), node.output)

    def compute(self, node: Node, *values: Array) -> Array:
        return self.quantized(node, values[0]) if is_quantized(node.output) else _in_float32(node, values[0])

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        slope = _SLOPES.get(function_name(node))
        return (
            flow.multiply(flow.upstream, slope(flow, node.input(), node.output)) if slope else flow.zeros(node.output)
        )

    def quantized(self, node: Node, stored: Array) -> Array:
        source, target = node.input(), node.output
        if target.dtype == np.int16:
            return fixed_functions.interpolate(knots_of(node), stored).astype(np.int16)
        real = _in_float32(node, np.asarray(np.float32(source.scale) * centered(stored, source).astype(np.float32)))
        return stored_as(np.nan_to_num(round_half_away(real * (1 / np.float32(target.scale)))), target)


@defines("GELU")
class Gelu(Curve):
    options = (_APPROXIMATE,)


@defines("CEIL", "FLOOR", "ROUND", "SQRT")
class Abrupt(Curve):
    """A jump or an infinite slope cannot be interpolated, so int16 is left to go through float32."""

    types = ("float32", "int8", "uint8")


@defines("SQUARE")
class Square(Curve):
    types = (*FLOATS, *QUANTIZED, "int32", "int64")

    def check(self, node: Node) -> None:
        Elementwise.check(self, node)

    def compute(self, node: Node, *values: Array) -> Array:
        return self.quantized(node, values[0]) if is_quantized(node.output) else np.square(values[0])


def sigmoid_scaling(node: Node) -> tuple[int, int] | None:
    """The multiplier and right shift that take an int16 input to units of 1/12288, if TFLM's definition applies."""
    source = node.input()
    if source.dtype != np.int16 or source.zero_point or not has_quantization(node.output, 2**-15, 0):
        return None
    scale, shift = source.scale, 0
    for exponent in (-12, -11) if node.op == "TANH" else (-12,):
        if abs(math.log2(scale) - exponent) < 1e-3:
            scale = 2.0**exponent
    multiplier = scale * fixed_functions.SIGMOID_ENTRIES_PER_UNIT * 512
    while multiplier <= 32767 / 2 and shift <= 30:
        multiplier, shift = multiplier * 2, shift + 1
    return (int(multiplier), shift) if multiplier < 65536 else None


@defines("LOGISTIC", "TANH")
class Sigmoid(Curve):
    def quantized(self, node: Node, stored: Array) -> Array:
        source, target, is_tanh = node.input(), node.output, node.op == "TANH"
        if scaling := sigmoid_scaling(node):
            multiplier, shift = scaling
            scaled = (centered(stored, source) * multiplier + (1 << shift >> 1)) >> shift
            return fixed_functions.sigmoid_s16(scaled, is_tanh).astype(np.int16)
        is_usual = has_quantization(target, 2**-7, 0) if is_tanh else has_quantization(target, 2**-8, -128)
        if target.dtype != np.int8 or not is_usual or source.scale >= 8:
            return super().quantized(node, stored)
        quanta, to_q4 = centered(stored, source), to_factor(source.scale * 2**27)
        curve = fixed_functions.tanh_q4 if is_tanh else fixed_functions.logistic_q4
        inside = rounding_shift(curve(rescale(quanta, to_q4)), 24 if is_tanh else 23)
        radius = math.floor(15 * 2.0 ** (27 - int(to_q4.shift)))
        return stored_as(np.where(np.abs(quanta) < radius, inside, 256 * np.sign(quanta)), target)


def rsqrt_factor(source: Tensor, target: Tensor) -> Factor:
    """The factor from 2^20 / sqrt(quanta) to the output's quanta."""
    return to_factor(2.0**-20 / (math.sqrt(source.scale) * target.scale))


@defines("RSQRT")
class Rsqrt(Curve):
    note = "a quantised value of 0 or less gives the greatest output"

    def quantized(self, node: Node, stored: Array) -> Array:
        quanta = centered(stored, node.input())
        root = fixed_functions.inverse_sqrt(np.maximum(quanta, 0))
        result = rescale(rescale(1, Factor(root.multiplier, root.shift + 20)), rsqrt_factor(node.input(), node.output))
        return stored_as(np.where(quanta > 0, result, 1 << 16), node.output)


@defines("HARD_SWISH")
class HardSwish(Curve):
    def quantized(self, node: Node, stored: Array) -> Array:
        """All in int16: the input on the output's scale, times a gate that runs from 0 to 1."""
        fine_scale = np.float32(node.input().scale) / 128
        to_output = to_factor(fine_scale / np.float32(node.output.scale))
        to_gate = to_factor(fine_scale / np.float32(3 / 32768))
        if stored.dtype == np.int16 or to_output.shift > 0:
            return super().quantized(node, stored)

        def times(values: Array, factor: Factor) -> Array:
            return np.asarray((values * min((int(factor.multiplier) + 32768) >> 16, 32767) + 16384) >> 15)

        def doubled(values: Array, count: int) -> Array:
            return saturate(values << count, np.dtype(np.int16)).astype(np.int64)

        fine, shift = centered(stored, node.input()) * 128, int(to_gate.shift)
        if shift > 0:
            gate = doubled(times(doubled(fine, shift - 1), to_gate), 1)
        else:
            gate = rounding_shift(times(fine, to_gate), -shift)
        product = ((gate + 32768) >> 1) * times(fine, to_output)
        return stored_as(rounding_shift(np.sign(product) * (np.abs(product) >> 15), -to_output.shift), node.output)
