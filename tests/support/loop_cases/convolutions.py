"""int8 convolutions and dense layers."""

import numpy as np

from support.int8_layers import add_dense, add_random_convolution, add_random_dense
from support.models import ModelBuilder


def random_convolutions(seed, count):
    model = ModelBuilder(seed)
    for _ in range(count):
        add_random_convolution(model)
        add_random_dense(model)
    return model.finish()


def every_depth():
    """Each way into the unrolled loops, with and without a second pass."""
    model = ModelBuilder()
    for depth in range(1, 72):
        add_dense(model, 1 + depth % 5, (4 + depth % 7, depth))
        add_dense(model, 1, (1 + depth % 9, depth))
    return model.finish()


def extreme_sums():
    """Weights of one sign, on either side of the depth at which paired sums would run into each other."""
    model = ModelBuilder()
    for rows in (1, 3):
        for depth in (480, 516, 517, 1100):
            weights = np.repeat([[127], [127], [127], [-127], [-127], [127], [-127], [-127]], depth, axis=1)
            add_dense(model, rows, weights, factors=[1 / (300 * depth)], zero_point=0)
    return model.finish()


def ties():
    """Factors that are powers of two put many sums exactly between two outputs, on both sides of zero."""
    model = ModelBuilder()
    for rows in (1, 256):
        weights = np.resize([1, -1, 3], (24, 1))
        add_dense(model, rows, weights, factors=np.resize([0.25, 0.125, 0.375, 2**-5], 24), bias=np.arange(-12, 12))
    return model.finish()


def least_weights():
    model = ModelBuilder()
    for rows, depth in ((1, 9), (5, 1), (5, 2), (6, 45)):
        add_dense(model, rows, model.rng.choice([-128, -128, -1, 127], (7, depth)))
    return model.finish()


def dead_channels():
    """Their scales are whatever the converter was left with."""
    model = ModelBuilder()
    for rows in (1, 4):
        weights = model.rng.integers(-127, 127, (6, 10)) * np.array([[0], [0], [1], [1], [1], [1]])
        factors = [3.0, 0.75, 1e-12, 2e-8, 4e-8, 0.002]
        add_dense(model, rows, weights, factors=factors, bias=[11, -40, 5, -(2**31) + 10**6, 2**30, 0], zero_point=3)
    return model.finish()


EDGE_CASES = [every_depth, extreme_sums, ties, least_weights, dead_channels]
