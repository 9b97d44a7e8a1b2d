"""Inputs that broke other runtimes, and random reductions, as one model on each instruction set."""

from functools import cache
from itertools import permutations

import numpy as np
import pytest

import kernlet
from kernlet.ops.base import FLOATS, INTEGERS
from support.checks import assert_correct
from support.cores import assert_same_on_core
from support.models import ModelBuilder

WINDOW = {"padding": "VALID", "stride_h": 1, "stride_w": 1}


class Cases(ModelBuilder):
    def __init__(self):
        super().__init__()
        self.sample, self.expected = [], []

    def given(self, array, scale=None):
        self.sample.append(array)
        return self.input(array.shape, array.dtype, scale)

    def expect(self, values, op, operands, **options):
        self.add(op, operands, **options)
        self.expected.append(values)


def add_reductions(cases):
    cases.expect([127], "SUM", [cases.given(np.full((1, 128), 2, np.int8), 1), [1]])
    cases.expect([4], "SUM", [cases.given(np.ones((1, 4), np.uint8), 1), [1]])
    x = (np.arange(27, dtype=np.int8) * 3).reshape(1, 3, 3, 3)
    cases.expect(x[..., 1:2], "MEAN", [cases.given(x, 1), [3]], keep_dims=True)
    x = np.arange(64, dtype=np.float32).reshape((2,) * 6)
    for axes in ((0, 2, 4), tuple(range(6))):
        cases.expect(x.sum(axes), "SUM", [cases.given(x), axes])
        cases.expect(x.mean(axes), "MEAN", [cases.given(x), axes])


def add_transposes(cases):
    x = cases.random((2, 3, 5, 17), "int8").value
    source = cases.given(x)
    for permutation in permutations(range(4)):
        cases.expect(x.transpose(permutation), "TRANSPOSE", [source, permutation])
    cases.expect(x[..., 0, 0], "TRANSPOSE", [cases.given(x[..., 0, 0].copy()), [0, 1]])


def add_products(cases):
    left, right = (cases.random(shape, "int8", 5).value for shape in ((2, 3, 4), (2, 5, 4)))
    cases.expect(left @ right.swapaxes(1, 2), "BATCH_MATMUL", [cases.given(left, 1), cases.given(right, 1)], adj_y=True)

    # A quarter is the multiplier 2^30 and a right shift of 1. Rounding once would take a sum of 1 to 0.
    images = np.ones((1, 3, 3, 4), np.int8)
    diagonal = np.eye(4, dtype=np.int8)
    for op, x, weights in (
        ("FULLY_CONNECTED", images[0, 0, :1], diagonal),
        ("CONV_2D", images, diagonal.reshape(4, 1, 1, 4)),
        ("DEPTHWISE_CONV_2D", images, np.ones((1, 1, 1, 4), np.int8)),
    ):
        window = {} if op == "FULLY_CONNECTED" else WINDOW
        cases.expect(x, op, [cases.given(x, 1), cases.constant(weights, scale=1)], scale=4, **window)


def add_random_reductions(cases):
    """Small whole numbers, so that every order of adding gives NumPy's result."""
    for dtype in (*INTEGERS, *FLOATS):
        for op, function in (("SUM", np.sum), ("REDUCE_MAX", np.max), ("REDUCE_MIN", np.min)):
            rank = int(cases.rng.integers(1, 9))
            x = cases.rng.integers(-3, 4, cases.rng.integers(1, 2 + 12 // rank, rank)).astype(dtype)
            order, axes = cases.rng.permutation(rank), cases.rng.integers(-rank, rank, cases.rng.integers(1, rank + 1))
            expected = function(x.transpose(order), tuple(set(axes % rank))).astype(dtype)
            cases.expect(expected, op, [cases.add("TRANSPOSE", [cases.given(x), order]), axes])


@cache
def all_cases():
    cases = Cases()
    for add in (add_reductions, add_transposes, add_products, add_random_reductions):
        add(cases)
    return cases


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc"])
def test_each_instruction_set(cpu):
    cases = all_cases()
    image = assert_correct(cases.finish(), [cases.sample], cpu=cpu)
    for got, expected in zip(kernlet.Simulator(image).run(*cases.sample), cases.expected, strict=True):
        np.testing.assert_array_equal(got, np.asarray(expected, got.dtype), strict=True)
    assert_same_on_core(image, cpu, [cases.sample])
