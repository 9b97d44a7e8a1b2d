"""SOFTMAX and LOG_SOFTMAX, along the last axis."""

import math
from typing import ClassVar

import numpy as np

from kernlet.ir.graph import Array, Node, Quantization, Shape, Tensor
from kernlet.ops.base import (
    QUANTIZED,
    Operator,
    Values,
    defines,
    require,
    require_quantized,
    require_same_type,
    require_type,
)
from kernlet.ops.common import fixed_functions
from kernlet.ops.common.fixed_point import INT32, Factor, multiply_q31, rescale, rounding_shift, saturate, to_factor
from kernlet.ops.elementwise.base import has_quantization, stored_as
from kernlet.ops.elementwise.conversion import requantize
from kernlet.ops.flow import Flow
from kernlet.ops.options import Declarations, Option

SUM_BITS = 12  # the integer bits of a sum of 8-bit exponentials
_BETA = Option("beta", 0.0)
_INT16 = np.dtype(np.int16)


def beta_of(node: Node) -> float:
    return float(np.float32(_BETA.of(node))) if node.op == "SOFTMAX" else 1.0


def scaled_distances(node: Node) -> Array:
    """-beta * scale * d in Q5, for each distance d below a row's maximum at which an 8-bit value still counts."""
    factor = to_factor(beta_of(node) * node.input().scale * 2**26)
    radius = math.floor(31 * 2.0 ** (26 - int(factor.shift)))
    return rescale(-np.arange(min(radius, 255) + 1), factor)


def exponentials(node: Node) -> Array:
    """The exponential of each scaled distance, in Q0."""
    return fixed_functions.exp_of_negative(scaled_distances(node), 5)


def int16_tables() -> tuple[Array, Array]:
    """The knots of exp(x) from -10 to 0, and of 1 / (1 + x) from 0 to 1."""
    decay = fixed_functions.interpolation_table(
        lambda x: np.exp(x.astype(np.float64)).astype(np.float32), 10 / 65535, 32767, float(np.float32(2 / 65535))
    )
    inverse = fixed_functions.interpolation_table(
        lambda x: 1 / (1 + x), 1 / 65535, -32768, float(np.float32(2 / 65535))
    )
    return saturate(decay, _INT16), saturate(inverse, _INT16)


def int16_factor(node: Node) -> Factor:
    """The factor from a distance below the maximum to a position in the table of exp."""
    return to_factor(node.input().scale * beta_of(node) / (10 / 65535))


def natural_output(node: Node) -> Tensor:
    """The output, if it is quantised as TFLM requires. Otherwise a tensor that is, which is then requantised."""
    output = node.output
    lowest, highest = int(np.iinfo(output.dtype).min), int(np.iinfo(output.dtype).max)
    if node.op == "LOG_SOFTMAX":
        wanted = fallback = (output.dtype, 1 / 16, highest)
    elif node.input().dtype == _INT16:
        wanted = fallback = (_INT16, 2**-15, 0)
    else:
        wanted, fallback = (output.dtype, 1 / (highest - lowest + 1), lowest), (_INT16, 2**-16, -32768)
    if has_quantization(output, *wanted[1:]):
        return output
    return output.derive(dtype=fallback[0], quantization=Quantization.of(*fallback[1:]), data=None)


@defines("SOFTMAX")
class Softmax(Operator):
    options: ClassVar[Declarations] = (_BETA,)
    types: ClassVar[tuple[str, ...]] = ("float32", *QUANTIZED)
    note = "also from 8 bits to int16"

    def shapes(self, node: Node) -> list[Shape]:
        source, beta = node.input(), beta_of(node)
        require(source.rank, "the input must have an axis, but is a scalar")
        require(0 <= beta < math.inf, f"beta must be finite and not negative, unlike {beta}")
        if node.op == "SOFTMAX" and source.dtype.itemsize == 1:
            require_type(node.output, (source.dtype.name, "int16"), "output")
        else:
            require_same_type(node, source)
        if source.dtype.kind != "f":
            require_quantized(source, node.output)
        return [source.shape]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        if not node.output.size:
            return [np.empty(node.output.shape, node.output.dtype)]
        rows = values[0].astype(np.float64 if node.output.dtype.kind == "f" else np.int64)
        distances = rows.max(-1, keepdims=True) - rows
        if node.output.dtype.kind == "f":
            return [self.real(-distances * beta_of(node)).astype(np.float32)]
        natural = natural_output(node)
        result = stored_as(self.quantized(node, distances, natural), natural)
        return [result if natural is node.output else requantize(result, natural, node.output)]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        mean = flow.sum(flow.multiply(flow.upstream, node.output), [-1])
        return flow.multiply(flow.subtract(flow.upstream, mean), node.output, beta_of(node))

    def real(self, exponents: Array) -> Array:
        return np.asarray(np.exp(exponents) / np.exp(exponents).sum(-1, keepdims=True))

    def quantized(self, node: Node, distances: Array, output: Tensor) -> Array:
        """In quanta of the output."""
        if node.input().dtype == _INT16:
            return _softmax_int16(node, distances)
        terms, total = _terms_and_total(node, distances)
        inverse = fixed_functions.reciprocal(total)
        shift = SUM_BITS - inverse.shift - 8 * output.dtype.itemsize
        return rounding_shift(multiply_q31(terms, inverse.multiplier), shift)


@defines("LOG_SOFTMAX")
class LogSoftmax(Softmax):
    options = ()
    types = ("float32", "int8", "uint8")
    note = ""

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow.subtract(flow.upstream, flow.multiply(flow("EXP", node.output), flow.sum(flow.upstream, [-1])))

    def real(self, exponents: Array) -> Array:
        return np.asarray(exponents - np.log(np.exp(exponents).sum(-1, keepdims=True)))

    def quantized(self, node: Node, distances: Array, output: Tensor) -> Array:
        log_total = fixed_functions.log_q12(np.minimum(_terms_and_total(node, distances)[1], INT32.max))
        exponents = np.append(scaled_distances(node), INT32.min).take(distances, mode="clip")
        return rounding_shift(exponents - log_total, 22)


def _terms_and_total(node: Node, distances: Array) -> tuple[Array, Array]:
    terms = np.append(exponentials(node), 0).take(distances, mode="clip")
    return terms, rounding_shift(terms, SUM_BITS).sum(-1, keepdims=True)


def _softmax_int16(node: Node, distances: Array) -> Array:
    decay, inverse = int16_tables()
    terms = fixed_functions.interpolate(decay, saturate(rescale(-distances, int16_factor(node)) + 32767, _INT16))
    total = terms.sum(-1, keepdims=True)
    shift = fixed_functions.bit_length(total) - 1
    mantissa = ((total << 17 >> shift) + 1) >> 1
    return rounding_shift(terms * fixed_functions.interpolate(inverse, saturate(mantissa - 3 * 32768, _INT16)), shift)
