"""What a filter bank's channels go through against steady noise: spectral subtraction, and gain control."""

import numpy as np

from kernlet.ir.graph import Array, Node, Shape
from kernlet.ops.base import Operator, Scope, Values, custom, defines, require
from kernlet.ops.options import Option
from kernlet.ops.signal.base import bit_length, option_within, require_output_types, vector_length
from kernlet.ops.signal.filter_bank import NUM_CHANNELS

SPECTRAL_SUBTRACTION, PCAN = custom("SignalFilterBankSpectralSubtraction"), custom("SignalPCAN")

# The weights of a new value and of the old estimate, each for the even channels and then for the odd ones.
SMOOTHING = (Option("smoothing", 0), Option("alternate_smoothing", 0))
RETENTION = (Option("one_minus_smoothing", 0), Option("alternate_one_minus_smoothing", 0))
MIN_SIGNAL_REMAINING, CLAMPING = Option("min_signal_remaining", 0), Option("clamping", False)
SMOOTHING_BITS, WEIGHT_BITS = Option("smoothing_bits", 0), Option("spectral_subtraction_bits", 0)
SNR_SHIFT = Option("snr_shift", 0)

GAIN_TABLE_LENGTH = 125


@defines(SPECTRAL_SUBTRACTION)
class SpectralSubtraction(Operator):
    """Follows each channel's noise with a low-pass filter, and gives the channel without it, and the estimate."""

    options = (*SMOOTHING, *RETENTION, MIN_SIGNAL_REMAINING, CLAMPING, SMOOTHING_BITS, WEIGHT_BITS, NUM_CHANNELS)
    types = ("uint32",)
    outputs = 2
    is_pure = False

    def shapes(self, node: Node) -> list[Shape]:
        channels, stated = vector_length(node.input(), "uint32", "input"), NUM_CHANNELS.of(node)
        require(channels == stated, f"its num_channels is {stated}, but the input has {channels}")
        for option in (*SMOOTHING, *RETENTION, MIN_SIGNAL_REMAINING):
            option_within(node, option, 0)
        for option in (SMOOTHING_BITS, WEIGHT_BITS):
            option_within(node, option, 0, 31)
        require_output_types(node, "uint32", "uint32")
        return [(channels,), (channels,)]

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        signal, extra_bits = values[0], np.uint32(SMOOTHING_BITS.of(node))

        def weighted(*terms: tuple[Array, tuple[Option[int], ...]]) -> Array:
            total = sum(x * np.resize(np.array([each.of(node) for each in by], np.uint64), len(x)) for x, by in terms)
            return np.asarray(total >> np.uint64(WEIGHT_BITS.of(node))).astype(np.uint32)

        scaled = signal << extra_bits
        estimate = weighted((scaled, SMOOTHING), (scope.state.get(node, np.zeros_like(signal)), RETENTION))
        noise = np.minimum(estimate, scaled)
        scope.state[node] = noise if CLAMPING.of(node) else estimate
        floor = weighted((signal, (MIN_SIGNAL_REMAINING,)))
        return [np.maximum((scaled - noise) >> extra_bits, floor), scope.state[node]]


def _gains(noise: Array, table: Array) -> Array:
    """The table has the gains of 0, 1 and 2. From entry 2 it has a parabola for each octave, in four entries."""
    bits = np.maximum(bit_length(noise), 2)
    fraction = ((noise.astype(np.int64) << 11 >> bits) & 0x3FF).astype(np.int32)
    constant, linear, square = (table[4 * bits - 6 + power].astype(np.int32) for power in range(3))
    curve = constant + ((((square * fraction >> 5) + (linear << 5)) * fraction + (1 << 14)) >> 15)
    return np.where(noise <= 2, table[np.minimum(noise, 2)], curve).astype(np.int16)


@defines(PCAN)
class Pcan(Operator):
    """Per-channel amplitude normalisation. Its operands are the channels, their noise, and a table of gains."""

    options = (SNR_SHIFT,)
    types = ("uint32",)
    operands = (3, 3)

    def shapes(self, node: Node) -> list[Shape]:
        channels = vector_length(node.input(), "uint32", "input")
        estimates = vector_length(node.input(1), "uint32", "noise estimate")
        require(channels == estimates, f"it has {channels} channels, but {estimates} noise estimates")
        gains = vector_length(node.input(2), "int16", "gain table")
        require(gains >= GAIN_TABLE_LENGTH, f"the gain table must have {GAIN_TABLE_LENGTH} entries, not {gains}")
        option_within(node, SNR_SHIFT, 0, 31)
        require_output_types(node, "uint32")
        return [(channels,)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        signal, noise, table = values
        products = signal.astype(np.uint64) * _gains(noise, table).astype(np.uint32)
        ratio = (products >> np.uint64(SNR_SHIFT.of(node))).astype(np.uint32)
        # x^2 / 4 below 2, and x - 1 from there, from 12 fractional bits to 6.
        return [np.where(ratio < 2 << 12, ratio * ratio >> 20, (ratio >> 6) - 64).astype(np.uint32)]
