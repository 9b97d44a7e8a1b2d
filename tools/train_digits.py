"""Trains examples/digits.tflite, and saves the held-out images and labels beside it.

Needs `pip install tensorflow-cpu scikit-learn`. examples/README.md credits the data.
"""

from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
HELD_OUT = 200


def network() -> Any:
    """After the transposition the pixels are the channels, so a 1 by 1 convolution mixes across the image."""
    image = keras.Input((8, 8, 1), batch_size=None, name="image")
    x = keras.layers.Conv2D(12, 3, padding="same", activation="relu")(image)
    x = keras.layers.SeparableConv2D(32, 3, strides=2, padding="same", activation="relu")(x)
    x = keras.layers.Permute((1, 3, 2))(keras.layers.Reshape((1, 16, 32))(x))
    x = keras.layers.Conv2D(32, 1, activation="relu")(x)
    x = keras.layers.GlobalAveragePooling2D()(x)
    return keras.Model(image, keras.layers.Dense(10, activation="softmax", name="scores")(x))


def to_int8(model: Any, calibration: Any) -> bytes:
    image = keras.Input((8, 8, 1), batch_size=1, name="image")
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(image, {"scores": model(image)}))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([sample[None]] for sample in calibration)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def main() -> None:
    keras.utils.set_random_seed(0)
    digits = load_digits()
    images = (digits.images[..., None] / 16).astype(np.float32)
    train, test, train_labels, test_labels = train_test_split(
        images, digits.target, test_size=HELD_OUT, stratify=digits.target, random_state=0
    )
    model, epochs, batch = network(), 150, 64
    rate = keras.optimizers.schedules.CosineDecay(0.02, epochs * len(train) // batch)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(train, train_labels, batch, epochs, verbose=0)
    print("float accuracy on the held-out images:", model.evaluate(test, test_labels, verbose=0)[1])
    (EXAMPLES / "digits.tflite").write_bytes(to_int8(model, train[:500]))
    np.save(EXAMPLES / "digits_inputs.npy", test)
    np.savetxt(EXAMPLES / "digits_labels.csv", test_labels, "%d", header="digit", comments="")


if __name__ == "__main__":
    main()
