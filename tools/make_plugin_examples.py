"""Writes the two models in examples/plugins. Their weights are random: they only hold a custom operator each."""

from pathlib import Path

from kernlet.ops.base import custom
from support.models import ModelBuilder, to_tflite

FOLDER = Path(__file__).resolve().parent.parent / "examples/plugins"


def with_softplus() -> bytes:
    model = ModelBuilder()
    x = model.add(
        "FULLY_CONNECTED",
        [model.input((1, 8), "int8", 1 / 128), model.random((16, 8), "int8", scale=1 / 128)],
        scale=1 / 32,
    )
    x = model.add(custom("Softplus"), [x], scale=1 / 64, zero_point=-128, shape=x.shape, beta=2.0)
    model.add("FULLY_CONNECTED", [x, model.random((3, 16), "int8", scale=1 / 256)], scale=1 / 32)
    return bytes(to_tflite(model.finish()))


def with_moving_median() -> bytes:
    model = ModelBuilder()
    x = model.add(custom("MovingMedian"), [model.input((1, 6), "int16", 2**-15)], shape=(1, 6), window=5)
    model.add("FULLY_CONNECTED", [x, model.random((2, 6), "int8", scale=1 / 128)], scale=2**-13)
    return bytes(to_tflite(model.finish()))


if __name__ == "__main__":
    (FOLDER / "softplus.tflite").write_bytes(with_softplus())
    (FOLDER / "moving_median.tflite").write_bytes(with_moving_median())
