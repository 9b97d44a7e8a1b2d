from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import kernlet
from kernlet.arrays.operands import program

TYPES = ("float16", "float32", "float64", "int8", "uint8", "int16", "uint16", "int32", "int64")
shapes = arrays.array_shapes(min_dims=0, max_dims=8, max_side=3)


def random(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return np.asarray(rng.uniform(0.9, 1.1, shape), dtype)
    return np.asarray(rng.integers(-(1 << 62), 1 << 62, shape)).astype(dtype)


def assert_equal(got, expected):
    np.testing.assert_array_equal(got, expected, strict=True)


def test_sums_of_ones():
    assert_equal(kernlet.sum(np.ones((2, 3), "float32")), np.float32(6))
    assert_equal(kernlet.sum(np.ones((4, 4), "float32"), dtype=np.float64), np.float64(16))
    assert_equal(kernlet.sum(np.ones((3, 4)), dim=0), np.full(4, 3.0))
    assert_equal(kernlet.sum(np.ones((3, 4)), dim=1), np.full(3, 4.0))
    assert_equal(kernlet.sum(np.ones((3, 4)), dim=1, keepdim=True), np.full((3, 1), 4.0))
    assert_equal(kernlet.sum(np.ones((2, 5), "int32"), dim=0, dtype="float64"), np.full(5, 2.0))
    assert_equal(kernlet.sum(np.arange(6).reshape(2, 3)), np.int64(15))


@settings(max_examples=150)
@given(st.sampled_from(["sum", "mean", "prod", "amax", "amin"]), st.sampled_from(TYPES), shapes, st.data())
def test_reductions_agree_with_numpy(name, dtype, shape, data):
    x, rank = random(shape, dtype), len(shape)
    dim, keepdim = data.draw(st.none() | arrays.valid_tuple_axes(rank)), data.draw(st.booleans())
    got = getattr(kernlet, name)(x, dim, keepdim)
    if x.dtype.kind == "f":
        expected = np.asarray(getattr(np, name)(x.astype("float64"), dim, keepdims=keepdim)).astype(dtype)
        np.testing.assert_allclose(got, expected, rtol=max(np.finfo(dtype).eps * 50, 1e-12) / 4, strict=True)
    elif name == "mean":
        totals = np.asarray(np.sum(x.astype(object), dim, keepdims=keepdim), object)
        means = [abs(total) // (x.size // totals.size) * (-1 if total < 0 else 1) for total in totals.flat]
        assert_equal(got, np.array(means, dtype).reshape(totals.shape))
    else:
        assert_equal(got, np.asarray(getattr(np, name)(x, dim, keepdims=keepdim)).astype(dtype))


@settings(max_examples=60)
@given(st.sampled_from([*TYPES, "bool"]), shapes, st.data())
def test_permutations_agree_with_numpy(dtype, shape, data):
    x = random(shape, "uint8") % 2 == 0 if dtype == "bool" else random(shape, dtype)
    dims = [axis - len(shape) * data.draw(st.booleans()) for axis in data.draw(st.permutations(range(len(shape))))]
    assert_equal(kernlet.permute(x, dims), np.transpose(x, dims))
    if shape:
        assert_equal(kernlet.transpose(x, dims[0], dims[-1]), np.swapaxes(x, dims[0], dims[-1]))


def test_each_element_is_cast_before_it_is_added():
    assert_equal(kernlet.sum(np.full(4, 0.75), dtype="int32"), np.int32(0))
    assert_equal(kernlet.sum(np.full(4, 100, "int8")), np.int8(-112))
    assert_equal(kernlet.sum(np.full(4, 100, "int8"), dtype=int), np.int64(400))
    assert_equal(kernlet.sum(np.array([True, False, True]), dtype="int32"), np.int32(2))
    assert_equal(kernlet.mean(np.array([1, 2], "int8"), dtype="float32"), np.float32(1.5))


def test_extremes_of_bool():
    x = np.array([[True, False], [True, True], [False, False]])
    assert_equal(kernlet.amax(x, 1), x.any(1))
    assert_equal(kernlet.amin(x, 1), x.all(1))


def test_dims_in_every_form():
    x, dims = random((2, 3, 4), "int32"), [-1, 0, 2]
    for dim in (dims, (0, 2), np.array([0, 2]), range(0, 3, 2), [np.int8(0), np.array(2)]):
        assert_equal(kernlet.sum(x, dim), x.sum((0, 2), "int32"))
    assert dims == [-1, 0, 2]
    assert_equal(kernlet.sum(x, ()), x)
    assert_equal(kernlet.sum(np.float32(3), -1), np.float32(3))
    assert_equal(kernlet.transpose(np.float32(3), 0, -1), np.float32(3))


def test_any_layout_is_read_and_left_alone():
    x = random((4, 6, 5), "int16")
    before = x.copy()
    for view in (x[::-1, 1::2], x.T, np.broadcast_to(x[:1], (3, 6, 5)), x.astype(">i2"), np.asfortranarray(x)):
        assert_equal(kernlet.sum(view, 1), view.sum(1, "int16"))
        assert_equal(kernlet.transpose(view, 0, 2), view.T.astype("int16"))
    kernlet.transpose(x, 1, 1)[:] = 0
    assert_equal(x, before)
    assert_equal(kernlet.sum([[1.0, 2.0]], 1), np.array([3.0]))


def test_empty_arrays():
    x = np.ones((0, 3), "float32")
    assert_equal(kernlet.sum(x, 0), np.zeros(3, "float32"))
    assert_equal(kernlet.prod(x), np.float32(1))
    assert_equal(kernlet.amax(x, 1), np.zeros(0, "float32"))
    assert_equal(kernlet.transpose(x, 0, 1), x.T)


def test_a_signature_is_compiled_once_and_shared_by_threads():
    inputs = [random((37, 41), "int32", seed) for seed in range(32)]
    kernlet.sum(inputs[0], 0)
    misses = program.cache_info().misses
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda x: kernlet.sum(x, -2), inputs))
    assert_equal(np.array(results), np.sum(inputs, 1, "int32"))
    assert program.cache_info().misses == misses


X = np.ones((2, 3), "float32")
NAMES = "bool, int8, uint8, int16, uint16, int32, uint32, int64, float16, float32, float64"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernlet.sum(X > 0), "the result of SUM cannot be bool: pass a dtype, such as dtype=numpy.int32"),
        (lambda: kernlet.sum(X, 2), "dimension 2 is out of range for rank 2: it must be from -2 to 1"),
        (lambda: kernlet.transpose(X, 0, -3), "dimension -3 is out of range for rank 2: it must be from -2 to 1"),
        (lambda: kernlet.mean(X, 1.0), "a dimension must be an integer, not 1.0"),
        (lambda: kernlet.mean(X, True), "a dimension must be an integer, not True"),
        (lambda: kernlet.transpose(X, np.array([0, 1]), 0), "a dimension must be an integer, not array([0, 1])"),
        (lambda: kernlet.permute(X, [1, -1]), "dims must name each of the 2 dimensions once, unlike [1, -1]"),
        (lambda: kernlet.sum(X, dtype="real"), f"dtype must be {NAMES}, not 'real'"),
        (lambda: kernlet.sum(X * 1j), f"an array must be {NAMES}, not complex64"),
        (
            lambda: kernlet.amax(X[:0], 0),
            "REDUCE_MAX cannot take float32[0,3]: float32[0,3] is empty along axes [0], so it has no extreme",
        ),
        (
            lambda: kernlet.sum(np.ones((1,) * 9)),
            'SUM cannot take float64[1,1,1,1,1,1,1,1,1]: "input_0" has rank 9, past the limit of 8',
        ),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(kernlet.KernletError) as caught:
        call()
    assert str(caught.value) == message
