"""The window, the mel filters and the DCT, as tf.signal, librosa and torchaudio each define them."""

import numpy as np

from kernlet.audio.settings import MelSettings
from kernlet.ir.graph import Array

_WINDOW_MEANS = {"hann": 0.5, "hamming": 0.54, "rectangular": 1.0}
# Slaney's scale is linear up to a knee, and has 27 steps from there to 6.4 times the knee.
_KNEE_HZ, _KNEE_MEL, _LOG_STEP = 1000.0, 15.0, np.log(6.4) / 27


def window_weights(settings: MelSettings) -> Array:
    """For each sample of a frame. librosa and torchaudio put a short window in the middle of `fft_length` samples."""
    length, is_tensorflow = settings.window, settings.library == "tf.signal"
    period = length - 1 if is_tensorflow and length % 2 else length  # tf.signal's odd windows are symmetric
    mean = _WINDOW_MEANS[settings.window_function]
    weights = mean - (1 - mean) * np.cos(2 * np.pi * np.arange(length) / period)
    spare = 0 if is_tensorflow else settings.transform_length - length
    return np.pad(weights, (spare // 2, spare - spare // 2))


def mel_weights(settings: MelSettings) -> Array:
    """[bands, bins]. tf.signal's triangles are straight on the mel scale, and the others' in hertz."""
    is_librosa = settings.library == "librosa"
    is_slaney = (settings.mel_scale or ("slaney" if is_librosa else "htk")) == "slaney"
    to_mel, to_hertz = (_slaney_mel, _slaney_hertz) if is_slaney else (_htk_mel, _htk_hertz)
    top = settings.sample_rate // 2 if settings.library == "torchaudio" else settings.sample_rate / 2
    bins = np.linspace(0, top, settings.transform_length // 2 + 1)
    low, high = to_mel(np.array([settings.low_hz, settings.high_hz]))
    edges = np.linspace(low, high, settings.bands + 2)
    if settings.library == "tf.signal":
        bins = to_mel(bins)
    else:
        edges = to_hertz(edges)
    weights = np.array([np.interp(bins, edges[band : band + 3], (0, 1, 0)) for band in range(settings.bands)])
    if (settings.mel_norm or ("slaney" if is_librosa else "none")) == "slaney":
        weights *= 2 / (edges[2:] - edges[:-2])[:, None]
    return weights


def dct_weights(settings: MelSettings) -> Array:
    """[coefficients, bands], of type II. tf.signal's first coefficient is √2 times the orthonormal one."""
    bands = settings.bands
    weights = 2 * np.cos(np.pi / bands * np.outer(np.arange(settings.count), np.arange(bands) + 0.5))
    if settings.dct_norm != "none":
        weights /= np.sqrt(2 * bands)
        if settings.library != "tf.signal":
            weights[0] /= np.sqrt(2)
    return np.asarray(weights)


def _htk_mel(hertz: Array) -> Array:
    return np.asarray(1127 * np.log1p(hertz / 700))


def _htk_hertz(mels: Array) -> Array:
    return np.asarray(700 * np.expm1(mels / 1127))


def _slaney_mel(hertz: Array) -> Array:
    above = np.log(np.maximum(hertz / _KNEE_HZ, 1)) / _LOG_STEP
    return np.asarray(np.minimum(hertz / _KNEE_HZ, 1) * _KNEE_MEL + above)


def _slaney_hertz(mels: Array) -> Array:
    return np.where(mels < _KNEE_MEL, mels / _KNEE_MEL, np.exp((mels - _KNEE_MEL) * _LOG_STEP)) * _KNEE_HZ
