"""Random reductions, for the tests of their meaning, their kernels and their passes."""

import numpy as np

from kernlet.ops.base import FLOATS, INTEGERS

NUMBERS = (*INTEGERS, *FLOATS)
ARITHMETIC = ("SUM", "MEAN", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN")


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_shape(rng, rank, most=600):
    shape = []
    for _ in range(rank):
        shape.append(pick(rng, [size for size in (1, 2, 2, 3, 4, 5, 8, 17, 37) if np.prod(shape) * size <= most]))
    return rng.permutation(np.array(shape, int)).tolist()


def random_axes(rng, rank):
    """At least one, in any order, perhaps negative and perhaps repeated."""
    return rng.integers(-rank, rank, rng.integers(1, rank + 2)).tolist() if rank else [0]


def random_quantization(rng, dtype, around=0.05):
    bounds = np.iinfo(dtype)
    zero_point = 0 if dtype == "int16" and rng.integers(2) else rng.integers(bounds.min, bounds.max + 1)
    return {"scale": around * 2 ** rng.uniform(-2, 2), "zero_point": zero_point}


def random_values(rng, shape, dtype):
    if dtype in FLOATS:
        return (rng.uniform(0.5, 1.6, shape) * rng.choice([-1, 1, 1], shape)).astype(dtype)
    if dtype == "bool":
        return np.asarray(rng.random(shape) < pick(rng, (0.02, 0.5, 0.98)))
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
