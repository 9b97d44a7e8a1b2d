"""Holds a graph's backward pass to finite differences of its reference."""

import numpy as np

import kernlet
from kernlet.ops.backward import backward_graph
from support.checks import assert_correct

STEP = 2.0**-7


def spaced(rng, shape, low=-2.0, high=2.0):
    """Values that are far enough apart, and far enough from the integers, for a step to pass no tie and no kink."""
    grid = np.arange(low + 1 / 32, high, 1 / 16)
    return rng.choice(grid, shape, replace=np.prod(shape) > len(grid)).astype(np.float32)


def assert_gradients_hold(graph, arrays, rng, is_sanitized=False):
    reference, backward = kernlet.Reference(graph), backward_graph(graph)
    upstream = [rng.uniform(-1, 1, tensor.shape).astype(np.float32) for tensor in graph.outputs]
    sample = [
        *upstream,
        *(array for tensor, array in zip(graph.inputs, arrays, strict=True) if tensor in backward.inputs),
    ]
    gradients = kernlet.Simulator(assert_correct(backward, [sample]) if is_sanitized else backward).run(*sample)

    def loss(position, change):
        results = reference.run(
            *(np.float32(each + change) if at == position else each for at, each in enumerate(arrays))
        )
        return sum(
            float(np.vdot(np.float64(result), weights)) for result, weights in zip(results, upstream, strict=True)
        )

    for position, gradient in enumerate(gradients):
        for _ in range(4):  # a wrong element shows along almost every direction
            direction = rng.choice([-1, 1], gradient.shape) * rng.uniform(0.5, 1, gradient.shape)
            expected = (loss(position, STEP * direction) - loss(position, -STEP * direction)) / (2 * STEP)
            tolerance = 1e-3 * (1 + np.linalg.norm(gradient))
            np.testing.assert_allclose(np.vdot(gradient, direction), expected, atol=tolerance, rtol=0)
