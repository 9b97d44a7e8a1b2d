"""Networks that are written once for PyTorch and for kernlet. `layers` is torch.nn.functional, or kernlet."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

GOLDENS = Path(__file__).parents[1] / "training/pytorch_losses.npz"
STEPS, CLASSES = 100, 4


class Twin(NamedTuple):
    forward: object
    input_shape: tuple
    parameter_shapes: tuple


def _dense(layers, x, w0, b0, w1, b1, w2, b2):
    return layers.linear(layers.linear(layers.linear(x, w0, b0).tanh(), w1, b1).relu(), w2, b2)


def _convolutional(layers, x, w0, b0, w1, b1, w2, b2, w3, b3):
    x = layers.max_pool2d(layers.conv2d(x, w0, b0, padding=1).relu(), 2)
    x = x + layers.conv2d(x, w1, b1, padding=1, groups=8).tanh()
    x = layers.avg_pool2d(layers.conv2d(x, w2, b2, stride=2, padding=1).relu(), 2)
    return layers.linear(x.flatten(1), w3, b3)


TWINS = {
    "dense": Twin(_dense, (1, 31), ((20, 31), (20,), (9, 20), (9,), (CLASSES, 9), (CLASSES,))),
    "convolutional": Twin(
        _convolutional,
        (1, 2, 8, 8),
        ((8, 2, 3, 3), (8,), (8, 1, 3, 3), (8,), (19, 8, 3, 3), (19,), (CLASSES, 19), (CLASSES,)),
    ),
}
RECIPES = {
    "sgd": {"optimizer": "sgd", "learning_rate": 0.02},
    "momentum": {"optimizer": "sgd", "learning_rate": 0.005, "momentum": 0.9},
    "adam": {"optimizer": "adam", "learning_rate": 0.002},
    "sgd_mse_batches": {"optimizer": "sgd", "learning_rate": 0.01, "loss": "mse", "batch_size": 3},
    "adam_batches": {
        "optimizer": "adam",
        "learning_rate": 0.002,
        "batch_size": 4,
        "betas": (0.8, 0.99),
        "epsilon": 1e-3,
    },
}


def _noise(rng, shape):
    """From the bit generator alone, whose stream NumPy keeps from one version to the next."""
    return (rng.random_raw(shape) / 2.0**63 - 1).astype(np.float32)


def parameters_of(twin):
    rng = np.random.PCG64(1)
    return [
        _noise(rng, shape) * np.float32(1.5 / np.sqrt(np.prod(shape[1:]) if shape[1:] else 50))
        for shape in twin.parameter_shapes
    ]


def lessons_for(twin, loss="cross_entropy", steps=STEPS):
    """An input and a target for each step. Each class has a pattern of its own, under noise."""
    rng = np.random.PCG64(2)
    patterns, values = _noise(rng, (CLASSES, *twin.input_shape)), _noise(rng, (CLASSES, 1, CLASSES))
    classes = (rng.random_raw(steps) % CLASSES).astype(int)
    return [
        (patterns[each] + _noise(rng, twin.input_shape) / 2, values[each] if loss == "mse" else each)
        for each in classes
    ]
