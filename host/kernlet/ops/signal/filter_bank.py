"""The integer filter bank: from the energy of each bin to that of each channel, and its root and logarithm."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from kernlet.ir.graph import Array, Node, Shape
from kernlet.ops.base import Operator, Values, constant_operand, custom, defines, require, require_type
from kernlet.ops.options import Option
from kernlet.ops.signal.base import bit_length, option_within, require_output_types, vector_length

FILTER_BANK = custom("SignalFilterBank")
SQUARE_ROOT, LOG = custom("SignalFilterBankSquareRoot"), custom("SignalFilterBankLog")

NUM_CHANNELS = Option("num_channels", 0)
CORRECTION_BITS, OUTPUT_SCALE = Option("input_correction_bits", 0), Option("output_scale", 1)

_TABLES = ("weights", "unweights", "channel_frequency_starts", "channel_weight_starts", "channel_widths")
_MOST_PRODUCTS = 1 << 22
_LOG_SEGMENTS = 128
_LN_2 = 45426  # with 16 fractional bits


class Band(NamedTuple):
    """The bins between the peaks of two channels. Band i adds to channel i - 1 by one slope, and to i by the other."""

    start: int
    falling: Array
    rising: Array


def bands_of(node: Node) -> list[Band]:
    tables = [constant_operand(node, position, role) for position, role in enumerate(_TABLES, 1)]
    count, (weights, unweights) = NUM_CHANNELS.of(node) + 1, tables[:2]
    require(min(map(len, tables[2:])) >= count, f"{count - 1} channels need {count} starts and widths")
    bands: list[Band] = []
    for start, first, width in zip(*(table[:count].tolist() for table in tables[2:]), strict=True):
        is_inside = 0 <= start <= node.input().size - width and 0 <= first <= min(map(len, tables[:2])) - width
        require(width <= 0 or is_inside, f"band {len(bands)} reaches outside the input or the weights")
        taps = slice(first, first + width) if width > 0 else slice(0)
        bands.append(Band(start if width > 0 else 0, weights[taps], unweights[taps]))
    return bands


@defines(FILTER_BANK)
class FilterBank(Operator):
    options = (NUM_CHANNELS,)
    types = ("uint32",)
    operands = (6, 6)
    has_signal_types = True
    note = "to uint64; its tables are constants"

    def shapes(self, node: Node) -> list[Shape]:
        vector_length(node.input(), "uint32", "input")
        for position, role in enumerate(_TABLES, 1):
            vector_length(node.input(position), "int16", role)
        channels = option_within(node, NUM_CHANNELS, 1, 32767)
        products = sum(len(band.falling) for band in bands_of(node))
        require(products <= _MOST_PRODUCTS, f"its bands have {products:,} bins, past the limit of {_MOST_PRODUCTS:,}")
        require_output_types(node, "uint64")
        return [(channels,)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        energy = values[0].astype(np.int64)
        sums = np.array([np.stack(slopes) @ energy[start:][: len(slopes[0])] for start, *slopes in bands_of(node)])
        return [(sums[1:, 0] + sums[:-1, 1]).astype(np.uint64)]


def _nearest_root(value: int) -> int:
    """TFLM never rounds the root of a 32-bit value past 16 bits, nor that of a 64-bit value past 32."""
    root = math.isqrt(value)
    return root + (value - root * root > root and root not in (0xFFFF, 0xFFFF_FFFF))


@defines(SQUARE_ROOT)
class SquareRoot(Operator):
    """Operand 1 is the shift that SignalFftAutoScale made, which this undoes."""

    types = ("uint64",)
    operands = (2, 2)
    has_signal_types = True
    note = "to uint32"

    def shapes(self, node: Node) -> list[Shape]:
        require_type(node.input(1), ("int32",), "shift")
        require(node.input(1).size == 1, f"it takes one shift, not {node.input(1)}")
        require_output_types(node, "uint32")
        return [(vector_length(node.input(), "uint64", "input"),)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        shift = values[1].item() % 32
        return [np.array([_nearest_root(value) >> shift for value in values[0].tolist()], np.uint32)]

    def operand_range(self, node: Node, position: int) -> tuple[int, int] | None:
        return (0, 15) if position == 1 else None


@cache
def log_corrections() -> Array:
    """log2(1 + x) - x at the ends of equal segments of [0, 1], with 16 fractional bits."""
    points = np.arange(_LOG_SEGMENTS + 1) / _LOG_SEGMENTS
    return np.asarray(np.rint((np.log2(1 + points) - points) * 65536), np.int64)


@defines(LOG)
class Log(Operator):
    options = (CORRECTION_BITS, OUTPUT_SCALE)
    types = ("uint32",)
    note = "to int16"

    def shapes(self, node: Node) -> list[Shape]:
        option_within(node, CORRECTION_BITS, 0, 31)
        option_within(node, OUTPUT_SCALE, 0)
        require_output_types(node, "int16")
        return [(vector_length(node.input(), "uint32", "input"),)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        scaled = np.maximum(values[0] << np.uint32(CORRECTION_BITS.of(node)), 1).astype(np.int64)
        exponent = bit_length(scaled) - 1
        fraction = (scaled << 16 >> exponent) & 0xFFFF
        segment, offset = np.divmod(fraction, 65536 // _LOG_SEGMENTS)
        left, right = log_corrections()[segment], log_corrections()[segment + 1]
        # TFLM divides the slope's share by 65536, and not by the width of a segment.
        binary = (exponent << 16) + fraction + left + ((right - left) * offset >> 16)
        natural = (_LN_2 * binary + 0x8000) >> 16
        result = (OUTPUT_SCALE.of(node) * natural + 0x8000).astype(np.uint32) >> 16
        return [np.minimum(result, 0x7FFF).astype(np.int16)]
