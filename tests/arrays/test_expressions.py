import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

import kernlet
from support.checks import assert_correct
from support.gradients import assert_gradients_hold, spaced

X = np.linspace(-2.2, 2.4, 24, dtype="float32").reshape(2, 3, 4)
W = np.linspace(-1, 1, 20, dtype="float32").reshape(4, 5)


def traced(function, *values):
    return kernlet.Simulator(kernlet.trace(function, *values)).run(*values)[0]


def assert_close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=2e-6, atol=2e-6, strict=True)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (1 - x) * W[:, 0] / (x[0] + 3) + 2**x - x**2,
        lambda x: W[:3, :4] - x // 0.7 + -abs(x) % 0.9 + (+x),
        lambda x: x @ W + (x @ W[:, 0])[..., None],
        lambda x: W.T @ x.mT,
        lambda x: W[0, :3] @ x,
        lambda x: x @ x.mT,
        lambda x: x[0, 0] @ x[1, 1],
        lambda x: (x > 0) & (x <= 2) | ~(x != x[0]),
        lambda x: np.maximum(np.exp(x), np.sqrt(np.square(x))) + np.tanh(x) * np.floor(x),
        lambda x: np.log2(x + 3) + np.log10(x + 3) + np.log1p(x / 3),
        lambda x: np.logical_or(np.logical_and(x > 0, x < 1), np.invert(x > -1)),
        lambda x: x.max() * (x > 2).any(axis=0) + x.min() * (x < 2).all(1, keepdims=True),
        lambda x: x.T.reshape(2, -1).flatten(),
        lambda x: sum(row for row in x) / len(x),
        lambda x: x.astype("int8") * 3 - 1,
    ],
)
def test_an_expression_means_what_it_does_in_numpy(function):
    assert_close(traced(function, X).astype("float32"), np.asarray(function(X), "float32"))


@given(arrays.basic_indices((2, 3, 4), allow_newaxis=True))
def test_basic_indexing_and_its_gradient(index):
    y, backward = kernlet.vjp(lambda x: x[index], X)
    np.testing.assert_array_equal(y, X[index], strict=True)
    expected = np.zeros_like(X)
    expected[index] = X[index]
    np.testing.assert_array_equal(backward(y)[0], expected)


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: kernlet.cat([x, X[:, :1]], 1), np.concatenate([X, X[:, :1]], 1)),
        (lambda x: kernlet.stack((x, x), -1), np.stack([X, X], -1)),
        (lambda x: kernlet.pad(x, (1, 0, 0, 2), value=7), np.pad(X, [(0, 0), (0, 2), (1, 0)], constant_values=7)),
        (lambda x: kernlet.flip(kernlet.unsqueeze(x, 1), (0, -1)), X[::-1, None, :, ::-1]),
        (lambda x: kernlet.squeeze(kernlet.broadcast_to(x, (1, 2, 2, 3, 4))), np.stack([X, X])),
        (lambda x: kernlet.flatten(x, 1), X.reshape(2, 12)),
        (lambda x: kernlet.std(x, (0, 2)), X.std((0, 2), ddof=1)),
        (lambda x: kernlet.var(x, -1, correction=0, keepdim=True), X.var(-1, keepdims=True)),
        (lambda x: kernlet.argmax(x, 1, keepdim=True), X.argmax(1, keepdims=True)),
        (kernlet.argmin, X.argmin()),
        (lambda x: kernlet.cumsum(x, 1), X.cumsum(1)),
        (lambda x: kernlet.softmax(x, 1), softmax(X, 1)),
        (lambda x: kernlet.log_softmax(x, -1), np.log(softmax(X, -1))),
        (lambda x: kernlet.clamp(x, -1, X[0]), np.minimum(np.maximum(X, -1), X[0])),
        (lambda x: kernlet.where(kernlet.lt(x, 0), 1, x), np.where(X < 0, 1, X)),
        (lambda x: kernlet.linear(x, W.T, W[0]), X @ W + W[0]),
        (lambda x: kernlet.cat([x, kernlet.sum(x, axis=1, keepdims=True)], axis=1)[:, 3], X.sum(1)),
        (lambda x: kernlet.std(x, 1, False), X.std(1)),
        (lambda x: kernlet.norm(x, dim=-1), np.linalg.norm(X, axis=-1)),
        (lambda x: kernlet.norm(x, 1, 0, True), abs(X).sum(0, keepdims=True)),
        (lambda x: kernlet.norm(x, np.inf), X.max()),
        (lambda x: kernlet.diff(kernlet.square(x), 2, 1), np.diff(X * X, 2, 1)),
        (lambda x: kernlet.mul(kernlet.log1p(kernlet.mul(x, 1e-9)), 1e9), X),
        (kernlet.softplus, np.log1p(np.exp(X))),
        (lambda x: kernlet.softplus(kernlet.add(x, 200)), X + 200),
        (kernlet.hardsigmoid, X / 6 + 0.5),
        (lambda x: kernlet.elu(x, 0.5), np.where(X < 0, np.expm1(X) / 2, X)),
        (lambda x: kernlet.linear(x, W[:, 0]), X @ W[:, 0]),
        (lambda x: kernlet.mul(x, kernlet.sqrt(4.0)), 2 * X),
        (
            lambda x: kernlet.conv1d(x, np.tile([[[1, -1]]], (3, 1, 1)), stride=2, padding=1, groups=3),
            -np.diff(np.pad(X, [(0, 0), (0, 0), (1, 1)]))[..., ::2],
        ),
        (lambda x: kernlet.max_pool1d(x, 2), X[..., 1::2]),
        (lambda x: kernlet.avg_pool1d(x, 2, 1), (X[..., 1:] + X[..., :-1]) / 2),
        (kernlet.silu, X / (1 + np.exp(-X))),
        (lambda x: kernlet.leaky_relu(x, 0.5), np.maximum(X, X / 2)),
        (lambda x: kernlet.relu6(kernlet.to(kernlet.mul(x, 4), "int16")), (X * 4).astype("int16").clip(0, 6)),
        (lambda x: kernlet.matmul(kernlet.to(x, "float64"), W), X.astype("float64") @ W),
    ],
)
def test_a_function_gives_the_same_traced_and_on_arrays(function, expected):
    assert_close(function(X), expected)
    np.testing.assert_array_equal(traced(function, X), function(X), strict=True)


WINDOWS = np.lib.stride_tricks.sliding_window_view


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: x.view(x.size(0), -1).t().contiguous().clone(), X.reshape(2, 12).T),
        (lambda x: x.reshape(x.size()) * x.dim() / x.numel() * x.size, X * 3),
        (lambda x: x.max(1).values, X.max(1)),
        (lambda x: x.min(axis=-1, keepdim=True)[1], X.argmin(-1, keepdims=True)),
        (lambda x: x.min(W[:3, :4]), np.minimum(X, W[:3, :4])),
        (lambda x: x.clamp_min(-1).clamp_max(2).long(), X.clip(-1, 2).astype("int64")),
        (lambda x: x.flip(0, 2), X[::-1, :, ::-1]),
        (lambda x: x[:, :1].expand(2, -1, 3, 4), np.broadcast_to(X[:, :1], (2, 2, 3, 4))),
        (lambda x: x.unbind(-1)[2], X[..., 2]),
        (lambda x: x.split(3, 2)[1], X[..., 3:]),
        (lambda x: x.split([1, 2], dim=1)[1], X[:, 1:]),
        (lambda x: x.chunk(2, 1)[0], X[:, :2]),
        (lambda x: x.view(12, 2).unfold(0, 2, 3), WINDOWS(X.reshape(12, 2), 2, 0)[::3]),
        (lambda x: x.view(12, 2).unfold(0, 7, 4), WINDOWS(X.reshape(12, 2), 7, 0)[::4]),
    ],
)
def test_a_method_means_what_it_does_in_pytorch(function, expected):
    assert_close(traced(function, X), expected)


@pytest.mark.parametrize("function", [kernlet.std, kernlet.norm])
def test_a_still_sensor_has_a_gradient_of_zero(function):
    _, backward = kernlet.vjp(function, np.zeros(4, "float32"))
    assert backward(1.0)[0].tolist() == [0] * 4


def test_a_star_import_leaves_pythons_own_functions():
    assert {"abs", "pow", "round"}.isdisjoint(kernlet.__all__)
    assert kernlet.round(kernlet.pow(kernlet.abs(np.float32(-1.5)), 2)) == 2


def convolve(x, weight, stride, padding, groups):
    padded = np.pad(x, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    patches = np.lib.stride_tricks.sliding_window_view(padded, weight.shape[2:], (2, 3))[:, :, ::stride, ::stride]
    pairs = zip(np.split(patches, groups, 1), np.split(weight, groups), strict=True)
    return np.concatenate([np.einsum("ndhwij,cdij->nchw", part, filters) for part, filters in pairs], 1)


@pytest.mark.parametrize(("groups", "stride", "padding"), [(1, 1, 1), (2, 2, 0), (4, 1, 2)])
def test_images_are_channels_first(groups, stride, padding, rng):
    x, weight, bias = spaced(rng, (2, 4, 6, 5)), spaced(rng, (8, 4 // groups, 3, 2)), spaced(rng, (8,))
    assert_close(
        kernlet.conv2d(x, weight, bias, stride, padding, groups=groups),
        convolve(x, weight, stride, padding, groups) + bias[:, None, None],
    )
    assert_close(
        kernlet.avg_pool2d(x, 3, stride, padding // 2),
        convolve(x, np.full((4, 1, 3, 3), 1 / 9, "float32"), stride, padding // 2, 4),
    )


def test_the_padding_of_a_max_pool_never_wins():
    assert kernlet.max_pool2d(-np.ones((1, 1, 2, 2), "float32"), 2, padding=1).tolist() == [[[[-1, -1], [-1, -1]]]]


def test_the_gradients_of_a_whole_network(rng):
    def network(x, filters, weight):
        features = kernlet.avg_pool2d(kernlet.conv2d(x, filters, padding=1).tanh(), 2)
        return kernlet.linear(features.flatten(1), weight).log_softmax(-1)

    values = [spaced(rng, shape, -0.5, 0.5) for shape in ((1, 2, 4, 4), (3, 2, 3, 3), (5, 12))]
    assert_gradients_hold(kernlet.trace(network, *values), values, rng, is_sanitized=True)


@pytest.mark.parametrize(
    ("function", "dtype", "result"),
    [
        (lambda x: x + 1, "int8", "int8"),
        (lambda x: x * 0.5, "int16", "float32"),
        (lambda x: x / x, "int32", "float32"),
        (lambda x: x * np.ones(3), "float32", "float32"),
        (lambda x: x + x.to("int32"), "uint8", "int32"),
        (lambda x: x + x.to("int64"), "float16", "float16"),
        (kernlet.sqrt, "int16", "float32"),
        (kernlet.exp, "float16", "float16"),
        (kernlet.floor, "int8", "int8"),
    ],
)
def test_types_are_promoted_as_in_pytorch(function, dtype, result):
    assert traced(function, np.ones(3, dtype)).dtype == result


def test_sensor_features_are_a_model_like_any_other():
    def features(window):
        x = window / 4096
        steps = (x[1:] - x[:-1]).abs()
        return kernlet.cat([x.mean(0), x.std(0), steps.amax(0), (x * x).sum(1).sqrt().mean(0, keepdim=True)])

    assert assert_correct(kernlet.trace(features, np.zeros((16, 3), "int16"))).outputs[0].shape == (10,)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x.to("int8") + 300, "300 does not fit int8: widen the other operand first, with kernlet.to"),
        (
            lambda x: x + W,
            "ADD cannot take float32[2,3,4] and float32[4,5]: "
            "float32[2,3,4] and float32[4,5] cannot be broadcast to one shape",
        ),
        (lambda x: x @ W.T, "float32[2,3,4] and float32[5,4] cannot be multiplied as matrices"),
        (lambda x: x[2], "float32[2,3,4] cannot be indexed by 2: index 2 is out of bounds for axis 0 with size 2"),
        (
            lambda x: x.to("float64").exp(),
            "EXP computes in float32, but got float64[2,3,4]: convert it to float32 first",
        ),
        (lambda x: x.unfold(1, 4, 1), "a window of 4 does not fit a dimension of 3"),
        (lambda x: x.split([1, 2]), "a dimension of 2 cannot be split into [1, 2]"),
        (lambda x: x.norm(3), "p must be 1, 2 or inf, not 3"),
        (
            lambda x: kernlet.pad(x, (1, 1), "reflect"),
            "mode must be 'constant', not 'reflect': join slices with kernlet.cat for another",
        ),
        (kernlet.cat, "give a list or a tuple of one array or more, not Traced(float32[2,3,4])"),
        (lambda x: kernlet.conv2d(x, x), "the input of conv2d must have 4 dimensions, not the shape [2, 3, 4]"),
    ],
)
def test_mistakes_are_explained(function, message):
    with pytest.raises(kernlet.UsageError) as caught:
        kernlet.trace(function, X)
    assert str(caught.value) == message
