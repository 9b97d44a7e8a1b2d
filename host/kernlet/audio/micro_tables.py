"""The tables of TFLM's fixed-point front end.

TFLM has it twice: the microfrontend in C, and the signal library, whose tables come from Python. They round
differently, and the features show it, so each table is worked out in the precision of its original.
"""

from typing import Any, NamedTuple

import numpy as np

from kernlet.ir.graph import Array

WEIGHT_BITS = 12  # after the point, in the window and the filter bank
GAIN_BITS = 21

_F = np.float32
_GAIN_STRENGTH, _GAIN_OFFSET = _F(0.95), _F(80)


class FilterBank(NamedTuple):
    """The operands of SignalFilterBank. The bins between two bands' centres make a channel."""

    falling: Array  # each bin's weight in the band below it
    rising: Array  # and in the band above
    first_bins: Array
    first_weights: Array
    widths: Array


def hann_window(length: int, is_microfrontend: bool) -> Array:
    """It is sampled at the middle of each step."""
    real: Any = _F if is_microfrontend else np.float64
    angles = real(2 * np.pi) / real(length) * (np.arange(length, dtype=real) + 0.5)
    return _fixed(0.5 - 0.5 * _rounded_once(np.cos, angles), rounds=True)


def filter_bank(bands: int, low_hz: float, high_hz: float, hz_per_bin: float, is_microfrontend: bool) -> FilterBank:
    low, high = _mel(np.array([low_hz, high_hz], _F))
    edges = low + (high - low) / _F(bands + 1) * np.arange(bands + 2, dtype=_F)
    bins = np.arange(int(1.5 + low_hz / hz_per_bin), int(high_hz / hz_per_bin) + 2)
    mels = _mel(bins.astype(_F) * _F(hz_per_bin))
    channels = np.searchsorted(edges[1:], mels[mels <= edges[-1]])
    falling = (edges[channels + 1] - mels[: len(channels)]) / (edges[channels + 1] - edges[channels])
    widths = np.bincount(channels, minlength=bands + 1)
    starts = np.cumsum(widths) - widths
    layout = (part.astype(np.int16) for part in (bins[0] + starts, starts, widths))
    return FilterBank(_fixed(falling, is_microfrontend), _fixed(1 - falling, is_microfrontend), *layout)


def gain_table(fraction_bits: int) -> Array:
    """PCAN's gain by the noise: its values at 0 and 1, and then a parabola for each octave."""

    def gain(noise: int) -> int:
        level = _F(noise) / _F(1 << fraction_bits) + _GAIN_OFFSET
        return min(int(_F(1 << GAIN_BITS) * _F(float(level) ** -float(_GAIN_STRENGTH)) + _F(0.5)), 32767)

    table = [gain(0), gain(1)]
    for start in (1 << octave for octave in range(1, 32)):
        to_middle, to_end = (gain(noise) - gain(start) for noise in (start * 3 // 2, start * 2))
        slope = 4 * to_middle - to_end
        table += [gain(start), slope, to_end - slope, 0]
    return np.array(table[:-1], np.int16)


def _mel(hertz: Array) -> Array:
    return _F(1127) * _rounded_once(np.log1p, hertz / _F(700))


def _rounded_once(function: np.ufunc, values: Array) -> Array:
    """NumPy's float32 functions differ from one processor to the next."""
    return np.asarray(function(values.astype(np.float64)), values.dtype)


def _fixed(values: Array, rounds: bool) -> Array:
    return np.asarray(np.floor(values * (1 << WEIGHT_BITS) + (0.5 if rounds else 0)), np.int16)
