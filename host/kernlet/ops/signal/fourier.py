"""Fourier transforms of real signals, and the parts of the complex numbers that they give."""

import math

import numpy as np

from kernlet.ir.graph import Array, Node, Shape
from kernlet.ops.base import Operator, Values, custom, defines, integer_operand, require, require_same_type
from kernlet.ops.options import Option
from kernlet.ops.signal.base import ELEMENT_TYPE, last_axis, option_within, require_output_types
from kernlet.ops.signal.butterflies import inverse_real_transform, radices, real_transform

RFFT, IRFFT = custom("SignalRfft"), custom("SignalIrfft")
FFT_LENGTH = Option("fft_length", 0)

LONGEST_TRANSFORM = 1 << 16


def _require_small_factors(length: int) -> None:
    require(math.prod(radices(length)) == length, f"its length {length} has a prime factor other than 2, 3 and 5")


class _RealTransform(Operator):
    """A complex bin is two elements in a row. Integer results are divided by the length."""

    options = (ELEMENT_TYPE, FFT_LENGTH)
    types = ("int16", "int32", "float32")
    note = f"an even length of up to {LONGEST_TRANSFORM:,}, with no prime factor above 5"

    def length(self, node: Node) -> int:
        length = option_within(node, FFT_LENGTH, 2, LONGEST_TRANSFORM)
        require(length % 2 == 0, f"its fft_length must be even, not {length}")
        _require_small_factors(length)
        require_same_type(node, node.input())
        return length


@defines(RFFT)
class Rfft(_RealTransform):
    def shapes(self, node: Node) -> list[Shape]:
        length, samples = self.length(node), last_axis(node.input(), "input")
        require(samples <= length, f"rows of {samples} samples do not fit its fft_length of {length}")
        return [(*node.input().shape[:-1], length + 2)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        rows = values[0].reshape(-1, values[0].shape[-1])
        padded = np.pad(rows, ((0, 0), (0, FFT_LENGTH.of(node) - rows.shape[1])))
        return [real_transform(padded).reshape(node.output.shape)]


@defines(IRFFT)
class Irfft(_RealTransform):
    def shapes(self, node: Node) -> list[Shape]:
        length, given = self.length(node), last_axis(node.input(), "input")
        require(given == length + 2, f"an fft_length of {length} takes rows of {length + 2} values, not {given}")
        return [(*node.input().shape[:-1], length)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        bins = values[0].reshape(-1, FFT_LENGTH.of(node) // 2 + 1, 2)
        return [inverse_real_transform(bins).reshape(node.output.shape)]


def transform_size(node: Node) -> tuple[int, int]:
    """The rows and columns that an RFFT2D cuts or pads its input to."""
    lengths = integer_operand(node, 1, "fft_length")
    require(len(lengths) == 2, f"its fft_length must have 2 values, not {len(lengths)}")
    return lengths[0], lengths[1]


@defines("RFFT2D")
class Rfft2d(Operator):
    types = ("float32",)
    operands = (2, 2)
    has_signal_types = True
    note = "to complex64; the last length is even, and both have the limits of SignalRfft"

    def shapes(self, node: Node) -> list[Shape]:
        source, (height, width) = node.input(), transform_size(node)
        require(source.rank >= 2 and source.size, f"the input must have 2 axes or more and some values, not {source}")
        is_in_range = 1 <= height <= LONGEST_TRANSFORM // 2 and 2 <= width <= LONGEST_TRANSFORM
        limits = f"1 to {LONGEST_TRANSFORM // 2:,} rows by an even 2 to {LONGEST_TRANSFORM:,} columns"
        require(is_in_range and width % 2 == 0, f"its fft_length must be {limits}, not {height} by {width}")
        _require_small_factors(height)
        _require_small_factors(width)
        require_output_types(node, "complex64")
        return [(*source.shape[:-2], height, width // 2 + 1)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        return [np.fft.rfft2(values[0].astype(np.float64), transform_size(node)).astype(np.complex64)]


@defines("REAL", "IMAG", "COMPLEX_ABS")
class ComplexPart(Operator):
    types = ("complex64",)
    has_signal_types = True

    def shapes(self, node: Node) -> list[Shape]:
        require_output_types(node, "float32")
        return [node.input().shape]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        real, imaginary = values[0].real, values[0].imag
        part = real if node.op == "REAL" else imaginary if node.op == "IMAG" else np.hypot(real, imaginary)
        return [np.array(part, np.float32)]
