"""Writes tests/audio/goldens.npz: a clip, and each library's own features of it.

Each call here means what the file of its name in tests/audio/frontends says. None of them uses kernlet.
Needs espeak-ng, and `pip install tensorflow-cpu librosa torchaudio pymicro-features`.
"""

import io
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import tensorflow as tf
import torch
from pymicro_features import MicroFrontend
from torchaudio import transforms

GOLDENS = Path(__file__).resolve().parent.parent / "tests/audio/goldens.npz"
LIBRARIES = ("tensorflow-cpu", "librosa", "torchaudio", "pymicro-features")
SAMPLES = 6000


def speech() -> Any:
    """A synthetic word over faint noise, between stretches of digital silence."""
    spoken = subprocess.run(["espeak-ng", "--stdout", "six"], capture_output=True, check=True).stdout
    word = librosa.load(io.BytesIO(spoken), sr=16000)[0][: SAMPLES - 1500] * 32768
    noisy = word + np.random.default_rng(0).normal(0, 30, len(word))
    return np.pad(np.rint(noisy).astype(np.int16), (0, SAMPLES - len(word)))


def overdriven(pcm: Any) -> Any:
    """Clipped, and then with clicks of -32768 in the middle of windows, at which TFLM's two front ends differ."""
    clipped = np.clip(pcm[:3600].astype(np.int32) * 12, -32768, 32767).astype(np.int16)
    clicking = np.resize(pcm[:4000], 8000)
    clicking[80::480] = -32768
    return np.concatenate([pcm, clipped, clicking])


def by_tensorflow(sound: Any) -> dict[str, Any]:
    magnitudes = tf.abs(tf.signal.stft(sound, 480, 320))
    bands = magnitudes @ tf.signal.linear_to_mel_weight_matrix(40, 257, 16000, 20, 4000)
    powers = tf.abs(tf.signal.stft(sound, 401, 450, 480, tf.signal.hamming_window)) ** 2
    wide_bands = powers @ tf.signal.linear_to_mel_weight_matrix(32, 241, 16000, 0, 8000)
    return {
        "tf_mfcc": tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(bands + 1e-6))[:, :13],
        "tf_log_mel": (tf.math.log(wide_bands + 0.001) + 3) / 2.5,
    }


def by_librosa(sound: Any) -> dict[str, Any]:
    mfcc, mel = librosa.feature.mfcc, librosa.feature.melspectrogram
    high = mel(y=sound, sr=22050, n_fft=1024, hop_length=512, pad_mode="reflect", n_mels=64, fmin=1200, fmax=9000)
    framing = {"n_fft": 256, "win_length": 255, "hop_length": 256, "center": False, "window": "hamming"}
    htk = mel(y=sound, sr=8000, **framing, power=1, n_mels=20, fmin=100, fmax=3800, htk=True, norm=None)
    return {
        "librosa_mfcc": mfcc(y=sound, sr=16000, n_fft=512, win_length=400, hop_length=250, n_mels=40),
        "librosa_log_mel": librosa.power_to_db(high, ref=np.max, top_db=40),
        "librosa_htk": mfcc(S=librosa.power_to_db(htk, top_db=None), n_mfcc=8, norm=None),
    }


def by_torchaudio(sound: Any) -> dict[str, Any]:
    framing = {"n_fft": 512, "win_length": 301, "hop_length": 300, "center": False}
    bands = {"n_mels": 23, "f_min": 50, "f_max": 5000, "mel_scale": "slaney", "norm": "slaney"}
    slaney = transforms.MFCC(11025, 12, norm=None, log_mels=True, melkwargs=framing | bands)
    mel = transforms.MelSpectrogram(16000, 256, 256, 400, n_mels=3, window_fn=torch.ones, power=1, pad_mode="constant")
    mean, std = torch.tensor([[1], [2], [3]]), torch.tensor([[2], [1], [0.5]])
    return {
        "torchaudio_mfcc": transforms.MFCC()(sound),
        "torchaudio_slaney": slaney(sound),
        "torchaudio_mel": (mel(sound * 32768e-5) - mean) / std,
    }


def by_microfrontend(pcm: Any) -> Any:
    frontend = MicroFrontend()
    frames = (frontend.process_samples(stride.tobytes()).features for stride in pcm.reshape(-1, 160))
    return [frame for frame in frames if frame]


def main() -> None:
    pcm = speech()
    sound, loud = pcm.astype(np.float32) / 32768, overdriven(pcm)
    features = by_tensorflow(sound) | by_librosa(sound) | by_torchaudio(torch.from_numpy(sound))
    features["microwakeword"] = by_microfrontend(loud)
    arrays: dict[str, Any] = {name: np.asarray(values, np.float32) for name, values in features.items()}
    versions = [f"{name} {version(name)}" for name in LIBRARIES]
    np.savez_compressed(GOLDENS, pcm=pcm, loud_pcm=loud, versions=versions, **arrays)


if __name__ == "__main__":
    main()
