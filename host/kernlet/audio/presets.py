"""TFLM's fixed-point front end, as its micro_speech example and microWakeWord set it up.

The first is built on the signal library, and the second on the older microfrontend. They also differ in the stride, and
in how a feature is rounded to the model's input.
"""

import math
from dataclasses import dataclass

import numpy as np

from kernlet.audio import micro_tables as tables
from kernlet.audio.features import FLOAT, INT16, INT32, Features, Nodes, floats
from kernlet.audio.settings import PRESET_STRIDES, PresetSettings
from kernlet.ir.graph import Tensor
from kernlet.ops.signal.filter_bank import FILTER_BANK, LOG, SQUARE_ROOT
from kernlet.ops.signal.fourier import RFFT
from kernlet.ops.signal.noise import PCAN, SPECTRAL_SUBTRACTION
from kernlet.ops.signal.spectrum import AUTO_SCALE, ENERGY, MICROFRONTEND_AUTO_SCALE, WINDOW

SAMPLE_RATE, FRAME_SAMPLES, BANDS = 16000, 480, 40

_FFT_LENGTH, _LOW_HZ, _HIGH_HZ = 512, 125, 7500
_CORRECTION_BITS = int(math.log2(_FFT_LENGTH)) - tables.WEIGHT_BITS // 2  # the FFT's loss, less the filter bank's gain
_NOISE_BITS, _SMOOTHING_BITS, _RATIO_BITS = 14, 10, 12
_UNIT = 25.6  # the feature that a model knows as 1
_LARGEST = 26.0  # to a model; training takes it as the top of the range
_RANGE_TOLERANCE = 0.2  # a converter finds the range from samples

_UINT32, _UINT64 = (Tensor("like", np.dtype(name), ()) for name in ("uint32", "uint64"))


@dataclass(kw_only=True)
class Preset(Features):
    preset: str

    @classmethod
    def of(cls, name: str, settings: PresetSettings) -> "Preset":
        return cls(
            name=name,
            preset=settings.preset,
            sample_rate=SAMPLE_RATE,
            window=FRAME_SAMPLES,
            stride=settings.stride or PRESET_STRIDES[settings.preset],
            count=BANDS,
            layout="frames_first",
        )

    def frame(self, nodes: Nodes, samples: Tensor, wanted: Tensor) -> Tensor:
        self._check_range(wanted)
        features = _logarithms(nodes, _band_levels(nodes, samples, is_microfrontend=self.preset == "microwakeword"))
        if self.preset == "micro_speech" and wanted.dtype.name in ("int8", "uint8"):
            return _as_bytes(nodes, features, wanted)
        real = nodes("MUL", nodes("CAST", features, like=FLOAT), floats(1 / _UNIT))
        return self.converted(nodes, real, wanted)

    def _check_range(self, wanted: Tensor) -> None:
        """The range of a quantised input shows whether the model was trained on these features."""
        if wanted.quantization and wanted.dtype.kind in "iu":
            steps = np.iinfo(wanted.dtype)
            low, high = ((step - wanted.zero_point) * wanted.scale for step in (steps.min, steps.max))
            is_symmetric = wanted.dtype.itemsize > 1
            if abs(high / _LARGEST - 1) > _RANGE_TOLERANCE or (low and not is_symmetric):
                ranges = f"its features go from 0 to {_LARGEST:g}, and the model's input from {low:.3g} to {high:.3g}"
                raise self.misfit(f"{ranges}, so the model was trained on other features")


def _band_levels(nodes: Nodes, samples: Tensor, is_microfrontend: bool) -> Tensor:
    bank = tables.filter_bank(BANDS, _LOW_HZ, _HIGH_HZ, SAMPLE_RATE / _FFT_LENGTH, is_microfrontend)
    used = {"start_index": int(bank.first_bins[0]), "end_index": int(bank.first_bins[-1] + bank.widths[-1])}
    windowed = nodes(WINDOW, samples, tables.hann_window(FRAME_SAMPLES, is_microfrontend), shift=tables.WEIGHT_BITS)
    scaling = MICROFRONTEND_AUTO_SCALE if is_microfrontend else AUTO_SCALE
    scaled, shift = nodes.typed(scaling, [windowed], [INT16, INT32])
    spectrum = nodes(RFFT, scaled, fft_length=_FFT_LENGTH)
    energy = nodes(ENERGY, spectrum, like=_UINT32, **used)
    bands = nodes(FILTER_BANK, energy, *bank, like=_UINT64, num_channels=BANDS)
    return nodes(SQUARE_ROOT, bands, shift, like=_UINT32)


def _logarithms(nodes: Nodes, levels: Tensor) -> Tensor:
    """Each band loses its slowly changing noise, and is then divided by a power of that noise."""
    one = 1 << _NOISE_BITS
    even, odd, floor = (int(share * one) for share in (0.025, 0.06, 0.05))
    signal, noise = nodes.several(
        2,
        SPECTRAL_SUBTRACTION,
        levels,
        num_channels=BANDS,
        smoothing=even,
        one_minus_smoothing=one - even,
        alternate_smoothing=odd,
        alternate_one_minus_smoothing=one - odd,
        smoothing_bits=_SMOOTHING_BITS,
        min_signal_remaining=floor,
        clamping=False,
        spectral_subtraction_bits=_NOISE_BITS,
    )
    gains = tables.gain_table(_SMOOTHING_BITS - _CORRECTION_BITS)
    shift = tables.GAIN_BITS - _CORRECTION_BITS - _RATIO_BITS
    ratios = nodes(PCAN, signal, noise, gains, snr_shift=shift)
    return nodes(LOG, ratios, like=INT16, output_scale=64, input_correction_bits=_CORRECTION_BITS)


def _as_bytes(nodes: Nodes, features: Tensor, wanted: Tensor) -> Tensor:
    """micro_speech spreads the range over 256 steps in integers, whatever the model's own scale is."""
    steps, divisor = np.iinfo(wanted.dtype), round(_UNIT * _LARGEST)
    values = nodes("CAST", features, like=INT32)
    for op, operand in (
        ("MUL", 256),
        ("ADD", divisor // 2),
        ("DIV", divisor),
        ("ADD", steps.min),
        ("MINIMUM", steps.max),
        ("MAXIMUM", steps.min),
    ):
        values = nodes(op, values, operand)
    return nodes("CAST", values, like=wanted.derive(quantization=None))
