"""The integer operators on either side of a Fourier transform: the window, the scaling and the energy."""

import numpy as np

from kernlet.ir.graph import Array, Node, Shape
from kernlet.ops.base import Operator, Values, custom, defines, require
from kernlet.ops.common.fixed_point import saturate
from kernlet.ops.options import Option
from kernlet.ops.signal.base import last_axis, option_within, require_output_types, vector_length

WINDOW, AUTO_SCALE, ENERGY = custom("SignalWindow"), custom("SignalFftAutoScale"), custom("SignalEnergy")
MICROFRONTEND_AUTO_SCALE = custom("MicrofrontendAutoScale")

SHIFT = Option("shift", 0)
START_INDEX, END_INDEX = Option("start_index", 0), Option("end_index", -1)

_INT16_MIN = -32768


@defines(WINDOW)
class Window(Operator):
    options = (SHIFT,)
    types = ("int16",)
    operands = (2, 2)

    def shapes(self, node: Node) -> list[Shape]:
        source, length = node.input(), vector_length(node.input(1), "int16", "window")
        last_axis(source, "input")
        require(source.size % length == 0, f"{source} is not a whole number of windows of {length}")
        option_within(node, SHIFT, 0, 31)
        require_output_types(node, "int16")
        return [source.shape]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        samples, weights = values
        products = samples.reshape(-1, len(weights)).astype(np.int64) * weights
        return [saturate(products >> SHIFT.of(node), node.output.dtype).reshape(samples.shape)]


@defines(AUTO_SCALE)
class AutoScale(Operator):
    """Shifts the samples left as far as their peak allows, and gives that shift too."""

    types = ("int16",)
    outputs = 2
    note = "as in TFLM, a sample of -32768 hides the peak before it"

    def shapes(self, node: Node) -> list[Shape]:
        length = vector_length(node.input(), "int16", "input")
        require_output_types(node, "int16", "int32")
        return [(length,), ()]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        shift = self.shift(values[0].astype(np.int64))
        return [values[0] << np.int16(shift), np.array(shift, np.int32)]

    def shift(self, samples: Array) -> int:
        """TFLM keeps the peak in 16 bits, so -32768 makes it negative. It then follows the samples while they rise."""
        peak, start = 0, 0
        if len(lowest := np.flatnonzero(samples == _INT16_MIN)):
            peak, start = _INT16_MIN, int(lowest[-1]) + 1
        while start < len(samples) and peak < min(samples[start], 0):
            peak, start = int(samples[start]), start + 1
        peak = int(np.abs(samples[start:]).max(initial=peak))
        return 15 - peak.bit_length() if peak > 0 else 0


@defines(MICROFRONTEND_AUTO_SCALE)
class MicrofrontendAutoScale(AutoScale):
    note = "the scaling in TFLM's microfrontend library, whose peak leaves out samples of -32768"

    def shift(self, samples: Array) -> int:
        return 15 - int(np.abs(samples[samples != _INT16_MIN]).max(initial=0)).bit_length()


def energy_bins(node: Node) -> range:
    """An end of -1, which is the default in TensorFlow, stands for the last bin."""
    end = END_INDEX.of(node)
    return range(START_INDEX.of(node), node.input().size // 2 if end == -1 else end)


@defines(ENERGY)
class Energy(Operator):
    options = (END_INDEX, START_INDEX)
    types = ("int16",)
    note = "the bins outside its range, which TFLM leaves unwritten, are 0"

    def shapes(self, node: Node) -> list[Shape]:
        bins, odd = divmod(vector_length(node.input(), "int16", "input"), 2)
        require(not odd, f"the input must be pairs of a real and an imaginary part, unlike {node.input()}")
        option_within(node, END_INDEX, -1, bins)
        option_within(node, START_INDEX, 0, energy_bins(node).stop)
        require_output_types(node, "uint32")
        return [(bins,)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        bins, energy = energy_bins(node), np.zeros(node.output.shape, np.uint32)
        energy[bins.start : bins.stop] = (values[0].reshape(-1, 2)[bins.start : bins.stop].astype(np.int64) ** 2).sum(1)
        return [energy]
