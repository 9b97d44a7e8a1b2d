"""Trains examples/words/words.tflite on synthetic speech, and saves clips of voices that it was not trained on.

Needs espeak-ng, and `pip install tensorflow-cpu soundfile soxr`. The features come from tf.signal, as a user's would,
and examples/words/mfcc.toml describes them to kernlet.
"""

import argparse
import io
import subprocess
from pathlib import Path
from typing import Any

import keras
import numpy as np
import soundfile
import soxr
import tensorflow as tf

FOLDER = Path(__file__).resolve().parent.parent / "examples/words"
RATE = 16000
CLASSES = ("noise", "other", "go", "stop", "left", "right")
OTHER_WORDS = "yes no up down on off one two three four five six bed cat dog happy house tree window hello".split()  # noqa: SIM905
ACCENTS = ("en-us", "en-gb", "en-gb-scotland", "en-gb-x-rp", "en-029")
TRAINING_VOICES = ("m1", "m2", "m3", "m4", "m6", "f1", "f2", "f3", "f5", "klatt", "klatt3", "croak")
HELD_OUT_VOICES = ("m5", "m7", "f4", "klatt2")
TAKES, MIXES = 120, 6  # of each class for training, and the clips that each take is mixed into
HELD_OUT_TAKES, EXAMPLE_TAKES = 40, 1


def speak(label: str, voices: tuple[str, ...], random: np.random.Generator) -> Any:
    if label == "noise":
        return np.zeros(1)
    word = random.choice(OTHER_WORDS) if label == "other" else label
    voice, speed, pitch = f"{random.choice(ACCENTS)}+{random.choice(voices)}", *random.integers((110, 25), (200, 75))
    command = ["espeak-ng", "--stdout", "-z", "-v", voice, "-s", str(speed), "-p", str(pitch), word]
    sound, rate = soundfile.read(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
    return soxr.resample(np.trim_zeros(sound), rate, RATE)[:RATE] / np.abs(sound).max()


def mix(word: Any, random: np.random.Generator) -> Any:
    """One second, with the word at a random time and loudness, in noise between white and brown."""
    spectrum = np.fft.rfft(random.normal(size=RATE)) / np.arange(1, RATE // 2 + 2) ** random.uniform(0, 1)
    noise = np.fft.irfft(spectrum)
    sound = noise / noise.std() * 10 ** random.uniform(-4.5, -1.8)
    start = random.integers(RATE - len(word) + 1)
    sound[start : start + len(word)] += word * random.uniform(0.1, 0.8)
    return np.rint(sound * 32768).astype(np.int16)


def make_clips(voices: tuple[str, ...], takes: int, mixes: int, random: np.random.Generator) -> tuple[Any, Any]:
    words = [speak(label, voices, random) for label in CLASSES for _ in range(takes)]
    clips = np.array([mix(word, random) for word in words for _ in range(mixes)])
    return clips, np.repeat(np.arange(len(CLASSES)), takes * mixes)


def mfcc(clips: Any) -> Any:
    magnitudes = tf.abs(tf.signal.stft(clips.astype(np.float32) / 32768, frame_length=480, frame_step=320))
    bands = magnitudes @ tf.signal.linear_to_mel_weight_matrix(40, 257, RATE, 20, 7600)
    return tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(bands + 1e-3))[..., :10].numpy()[:, :, None, :]


def network() -> Any:
    """Convolutions along time, with the coefficients as channels."""
    x = features = keras.Input((49, 1, 10))
    for layer in (
        keras.layers.Conv2D(24, (5, 1), strides=(2, 1), use_bias=False),
        keras.layers.Conv2D(24, (5, 1), strides=(2, 1), padding="same", use_bias=False),
        keras.layers.Conv2D(32, (5, 1), padding="same", use_bias=False),
    ):
        x = keras.layers.ReLU()(keras.layers.BatchNormalization(momentum=0.9)(layer(x)))
    x = keras.layers.Dropout(0.2)(keras.layers.GlobalMaxPooling2D()(x))
    return keras.Model(features, keras.layers.Dense(len(CLASSES), activation="softmax")(x))


def to_int8(model: Any, calibration: Any) -> bytes:
    features = keras.Input((49, 1, 10), batch_size=1, name="mfcc")
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(features, {"scores": model(features)}))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([sample[None]] for sample in calibration)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def save_clips(folder: Path, clips: Any, takes: int) -> None:
    for label, own in zip(CLASSES, np.split(clips, len(CLASSES)), strict=True):
        (folder / label).mkdir(parents=True, exist_ok=True)
        for number, clip in enumerate(own[:takes]):
            soundfile.write(folder / label / f"{number}.flac", clip, RATE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", type=Path, help="a folder for all the held-out clips, to score with kernlet run")
    arguments = parser.parse_args()
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    train, train_labels = make_clips(TRAINING_VOICES, TAKES, MIXES, random)
    test, test_labels = make_clips(HELD_OUT_VOICES, HELD_OUT_TAKES, 1, random)
    features = np.concatenate([mfcc(part) for part in np.split(train, len(CLASSES))])
    model, epochs, batch = network(), 25, 64
    rate = keras.optimizers.schedules.CosineDecay(0.01, epochs * len(train) // batch)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(features, train_labels, batch, epochs, verbose=0)
    print("float accuracy on the held-out voices:", model.evaluate(mfcc(test), test_labels, verbose=0)[1])
    (FOLDER / "words.tflite").write_bytes(to_int8(model, random.permutation(features)[:500]))
    (FOLDER / "classes.txt").write_text("\n".join(CLASSES) + "\n", encoding="utf-8")
    save_clips(FOLDER / "clips", test, EXAMPLE_TAKES)
    if arguments.held_out:
        save_clips(arguments.held_out, test, HELD_OUT_TAKES)


if __name__ == "__main__":
    main()
