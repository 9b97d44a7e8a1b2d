import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import kernlet
from support.checks import assert_correct
from support.cores import assert_same_on_core

FLOATS = ("float16", "float32", "float64")


@st.composite
def compositions(draw):
    """A shape, and up to four calls: each a name and its arguments."""
    shape = draw(arrays.array_shapes(min_dims=0, max_dims=4, max_side=3))
    value, calls = np.zeros(shape), []
    for name in draw(st.lists(st.sampled_from(["sum", "mean", "transpose", "permute"]), min_size=1, max_size=4)):
        if name == "permute":
            calls.append((name, draw(st.permutations(range(value.ndim)))))
        elif name != "transpose":
            calls.append((name, draw(st.none() | arrays.valid_tuple_axes(value.ndim)), draw(st.booleans())))
        elif value.ndim:
            calls.append((name, *(draw(st.integers(-value.ndim, value.ndim - 1)) for _ in range(2))))
        value = in_numpy(calls, np.zeros(shape))
    return shape, calls


def in_numpy(calls, x):
    for name, *arguments in calls:
        if name in ("sum", "mean"):
            x = getattr(np, name)(x, arguments[0], keepdims=arguments[1])
        else:
            x = (np.transpose if name == "permute" else np.swapaxes)(x, *arguments)
    return np.asarray(x)


def in_kernlet(calls, x):
    for name, *arguments in calls:
        x = getattr(kernlet, name)(x, *arguments)
    return x


def finite_differences(loss, x):
    steps = np.eye(x.size).reshape(x.size, *x.shape) / 8
    return np.array([(loss(x + step) - loss(x - step)) * 4 for step in steps]).reshape(x.shape)


@pytest.mark.parametrize("dtype", FLOATS)
@given(compositions())
def test_gradients_agree_with_finite_differences(dtype, composition):
    (shape, calls), rng = composition, np.random.default_rng(0)
    x, tolerance = np.asarray(rng.uniform(0, 1, shape), dtype), max(4 * np.finfo(dtype).eps, 1e-10)
    y, backward = kernlet.vjp(lambda value: in_kernlet(calls, value), x)
    np.testing.assert_allclose(y, in_numpy(calls, x.astype(float)).astype(dtype), tolerance, strict=True)
    dy = np.asarray(rng.uniform(0.5, 1, y.shape), dtype)
    expected = finite_differences(lambda value: (in_numpy(calls, value) * dy).sum(), x.astype(float))
    (gradient,) = backward(dy)
    np.testing.assert_allclose(gradient, expected.astype(dtype), tolerance, strict=True)


def test_the_gradient_of_a_middle_axis_lands_in_the_inputs_order():
    _, backward = kernlet.vjp(lambda x: kernlet.sum(x, 1), np.zeros((2, 2, 3)))
    gradients = backward(np.arange(6.0).reshape(2, 3))
    assert type(gradients) is list
    assert gradients[0].tolist() == [[[0, 1, 2], [0, 1, 2]], [[3, 4, 5], [3, 4, 5]]]


def branching(x, unused, z):
    turned = kernlet.transpose(x, 0, 1)
    return kernlet.sum(turned, 0), kernlet.mean(turned, 1), x, z


@pytest.mark.parametrize("dtype", FLOATS)
def test_shared_values_get_the_sum_and_unused_ones_zeros(dtype):
    results, backward = kernlet.vjp(branching, np.ones((2, 3), dtype), np.ones((9, 11), dtype), np.ones(2, dtype))
    assert [result.shape for result in results] == [(2,), (3,), (2, 3), (2,)]
    dy = [np.array([1.0, 2]), np.array([20.0, 40, 60]), np.full((2, 3), 100.0), np.array([7.0, 8])]
    for gradients in (backward(dy), backward(*dy)):
        assert [gradient.dtype for gradient in gradients] == [dtype] * 3
        assert gradients[0].tolist() == [[111, 121, 131], [112, 122, 132]]
        np.testing.assert_array_equal(gradients[1], np.zeros((9, 11), dtype), strict=True)
        assert gradients[2].tolist() == [7, 8]


def test_a_gradient_has_its_inputs_type():
    y, backward = kernlet.vjp(lambda x: kernlet.mean(x, dtype="float64"), np.ones(4, "float16"))
    assert y.dtype == np.float64
    np.testing.assert_array_equal(backward(2.0)[0], np.full(4, 0.5, "float16"), strict=True)


def test_a_float16_mean_of_more_elements_than_float16_can_count():
    _, backward = kernlet.vjp(kernlet.mean, np.ones(1 << 17, "float16"))
    assert set(backward(1024.0)[0].tolist()) == {2.0**-7}


def test_an_empty_input_has_an_empty_gradient():
    _, backward = kernlet.vjp(lambda x: kernlet.mean(x, 0), np.ones((0, 3), "float32"))
    assert backward(np.ones(3))[0].shape == (0, 3)


@pytest.mark.parametrize("dtype", FLOATS)
def test_both_passes_are_models_that_run_on_a_board(dtype):
    examples = np.ones((5, 7), dtype), np.ones(3, dtype), np.ones(2, dtype)
    for graph in (kernlet.trace(branching, *examples), kernlet.vjp(branching, *examples)[1].graph):
        assert_correct(graph)
        assert_same_on_core(graph, "cortex-m4")


@pytest.mark.parametrize(
    ("function", "dtype", "message"),
    [
        (kernlet.sum, "int32", 'only float16, float32 and float64 have gradients, but "input_0" is int32[3]'),
        (
            lambda x: kernlet.sum(kernlet.sum(x, dtype="int8"), dtype="float32"),
            "float32",
            'only float16, float32 and float64 have gradients, but "sum_0" is int8[]',
        ),
        (kernlet.prod, "float32", "REDUCE_PROD has no gradient"),
    ],
)
def test_what_has_no_gradient_is_refused(function, dtype, message):
    with pytest.raises(kernlet.UsageError) as caught:
        kernlet.vjp(function, np.ones(3, dtype))
    assert str(caught.value) == message


def test_a_gradient_of_the_wrong_shape_is_refused():
    _, backward = kernlet.vjp(lambda x: kernlet.sum(x, 0), np.ones((2, 3)))
    with pytest.raises(kernlet.InputError, match=r"has the shape \[3\], but the data has \[2\]"):
        backward(np.ones(2))


def test_a_gradient_that_depends_on_the_arguments_takes_them_as_inputs():
    x, w, b = np.float32([[1, 2], [3, 4]]), np.float32([[5, 6, 7], [8, 9, 10]]), np.zeros(3, "float32")
    y, backward = kernlet.vjp(lambda x, w, b: x @ w + b, x, w, b)
    dy, expected = np.float32([[1, 0, 0], [0, 0, 2]]), [[[5, 8], [14, 20]], [[1, 0, 6], [2, 0, 8]], [1, 0, 2]]
    assert y.tolist() == (x @ w).tolist()
    x[:] = 0  # the backward pass has its own copy
    assert [gradient.tolist() for gradient in backward(dy)] == expected
    names = [info.name for info in kernlet.compile(backward.graph).inputs]
    assert names[1:] == ["input_0", "input_1"]


def test_ties_and_kinks_have_the_gradients_of_pytorch():
    def gradient(function, *values):
        y, backward = kernlet.vjp(function, np.float32(values))
        return backward(np.ones_like(y))[0].tolist()

    assert gradient(kernlet.amax, 2, 1, 2) == [0.5, 0, 0.5]
    assert gradient(lambda x: kernlet.maximum(x, 1), 0, 1, 2) == [0, 0.5, 1]
    assert gradient(lambda x: x.clamp(0, 1), -1, 0, 1, 2) == [0, 1, 1, 0]
    assert gradient(kernlet.relu6, -0.0, 0, 1e-40, 6) == [0, 0, 1, 0]
    assert gradient(abs, -1, 0, 1) == [-1, 0, 1]
    assert gradient(lambda x: x**0, 0, 1) == [0, 0]
    assert gradient(kernlet.gelu, 0) == [0.5]
    assert gradient(lambda x: (x > 0) * x, -1, 1) == [0, 1]
    assert gradient(lambda x: kernlet.max_pool2d(x.reshape(1, 1, 2, 2), 2), 1, 3, 3, 2) == [0, 1, 0, 0]
