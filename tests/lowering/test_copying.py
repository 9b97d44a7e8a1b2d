"""Transposes, strided copies and fills, in the simulator and in each core's own loops."""

import itertools
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernlet
from kernlet.compiler import compile_source
from kernlet.frontends.source import open_source
from kernlet.ops.base import ALL_TYPES
from kernlet.options import Options
from support import movement
from support.checks import assert_correct, assert_verified, kernels_of, samples_for
from support.cores import BOARD_OF_CORE, assert_same_on_core
from support.models import ModelBuilder


def transposing(shape, permutation, dtype="int8"):
    model = ModelBuilder()
    model.add("TRANSPOSE", [model.input(shape, dtype), np.array(permutation, "int32")])
    return model.finish()


@given(st.data(), st.sampled_from(ALL_TYPES), st.integers(0, 8))
def test_any_transpose_is_numpys(data, dtype, rank):
    shape = data.draw(st.tuples(*[st.integers(1, max(3, round(3000 ** (1 / max(rank, 2)))))] * rank))
    permutation = [axis - rank * data.draw(st.booleans()) for axis in data.draw(st.permutations(range(rank)))]
    assert_correct(transposing(shape, permutation, dtype))


@pytest.mark.parametrize(
    ("shape", "permutation", "dtype", "kernels"),
    [
        ((2, 3), (0, 1), "int8", []),
        ((1, 5, 1, 7), (2, 1, 3, 0), "float32", []),
        ((127, 129), (1, 0), "int8", ["transpose"]),
        ((1, 3, 9, 9), (0, 2, 3, 1), "int8", ["transpose"]),
        ((1, 9, 9, 3), (0, 3, 1, 2), "uint8", ["transpose"]),
        ((5, 6, 4), (1, 0, 2), "int8", ["transpose"]),
        ((5, 6, 3), (1, 0, 2), "int8", ["strided_copy"]),
        ((3, 3), (1, 0), "int8", ["strided_copy"]),
        ((8, 8), (1, 0), "int64", ["strided_copy"]),
    ],
)
def test_the_kernel_suits_the_shape(shape, permutation, dtype, kernels):
    assert kernels_of(assert_correct(transposing(shape, permutation, dtype))) == kernels


def test_firmware_without_the_transpose_kernel_copies_instead():
    image = compile_source(open_source(transposing((9, 8), (1, 0))), Options(kernels=("strided_copy",)))
    assert kernels_of(image) == ["strided_copy"]
    assert_verified(image, samples_for(image))


def add_transposes(model):
    """Every permutation, then every tile with each remainder, along rows and along columns."""
    source = model.input((2, 3, 5, 17), "int8")
    for permutation in itertools.permutations(range(4)):
        model.add("TRANSPOSE", [source, permutation])
    model.add("TRANSPOSE", [model.input((2, 3), "int8"), [0, 1]])
    sides = [(4, 4), (8, 12), (5, 17), (6, 11), (7, 14), (2, 9), (3, 4), (3, 13), (3, 16)]
    for dtype, (short, long) in itertools.product(("int8", "int16", "float32"), sides):
        for shape in ((short, long), (long, short)):
            model.add("TRANSPOSE", [model.input((2, *shape), dtype), [0, 2, 1]])


def add_runs(model):
    """Every path through the loops, at each alignment. Each input dies, so the output may trail it closely."""
    lengths = [*range(1, 10), 12, 15, 16, 17, 24, 28, 31, 32, 33, 36, 40, 47, 48, 62, 64, 101]
    for length, skipped in itertools.product(lengths, (1, 2, 4)):
        rows = 2 + length % 8
        model.add("SLICE", [model.input((rows, skipped + length), "int8"), [0, skipped], [rows, length]])
    for length in (1, 2, 3, 4, 8, 20, 50):
        model.add("REVERSE_V2", [model.input((7, length), "int8"), [0]])
        model.add("TILE", [model.input((length,), "int8"), [9]])


def add_fills(model):
    for dtype, length, after in itertools.product(("int8", "int16", "float32", "int64"), (1, 2, 3), (1, 11, 50)):
        model.add("PADV2", [model.input((length,), dtype), [[0, after]], model.random((1,), dtype)])


def add_gathers(model):
    for make, dtype in itertools.product((movement.gather, movement.dynamic_update_slice), ("int8", "int16", "int64")):
        make(model, dtype)


@cache
def every_loop():
    """The image, and one random sample."""
    model = ModelBuilder()
    for add in (add_transposes, add_runs, add_fills, add_gathers):
        add(model)
    image = kernlet.compile(model.finish())
    return image, samples_for(image)[:1]


def test_every_loop_in_the_simulator():
    image, samples = every_loop()
    assert_correct(image.source, samples)
    assert set(kernels_of(image)) == {"copy", "fill", "indexed_copy", "strided_copy", "transpose"}


@pytest.mark.parametrize("cpu", BOARD_OF_CORE)
def test_every_loop_on_each_core(cpu):
    image, samples = every_loop()
    assert_same_on_core(image, cpu, samples)


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55"])
def test_the_loops_assemble_with_clang(cpu):
    image, samples = every_loop()
    assert_same_on_core(image, cpu, samples, compiler="clang", level="-Os")
