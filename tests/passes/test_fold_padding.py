import numpy as np
import pytest

from support.checks import assert_correct, kernels_of
from support.layers import Layers
from support.models import ModelBuilder


def convolve(layers, images, **options):
    return layers.layer("CONV_2D", images, (5, 1, 3, images.shape[3]), stride_h=1, stride_w=1, **options)


def has_copies(image):
    return any(word in kernel for kernel in kernels_of(image) for word in ("copy", "fill", "pad"))


@pytest.mark.parametrize("scheme", ["float32", "int8", "uint8", "int16x8"])
def test_padding_of_any_width_is_folded(scheme):
    builder = ModelBuilder()
    layers = Layers(builder, scheme)
    for op in ("CONV_2D", "DEPTHWISE_CONV_2D") * 10:
        margins = builder.rng.integers(0, 6, (2, 2)).tolist()
        padded = builder.add("PAD", [layers.input((2, 5, 6, layers.choice(3, 4, 8))), [[0, 0], *margins, [0, 0]]])
        strides = {"stride_h": layers.between(1, 3), "stride_w": layers.between(1, 3)}
        shape = (4 if op == "CONV_2D" else 1, layers.between(1, 3), layers.between(1, 3), padded.shape[3])
        layers.layer(op, padded, shape, padding=layers.choice("SAME", "VALID"), **strides)
    image = assert_correct(builder.finish())
    assert not has_copies(image)


def test_causal_padding_of_a_sequence_is_folded():
    builder = ModelBuilder()
    layers = Layers(builder, "int8")
    padded = builder.add("PAD", [layers.input((1, 9, 4)), [[0, 0], [4, 0], [0, 0]]])
    convolve(layers, builder.add("RESHAPE", [padded, [1, 1, 13, 4]]), padding="VALID", dilation_w_factor=2)
    image = assert_correct(builder.finish())
    assert [step.layers for step in image.step_map.steps] == [(0, 2)]


@pytest.mark.parametrize(
    ("margins", "filler", "stays"),
    [
        ([[0, 0], [1, 1], [1, 1], [0, 0]], 0.0, False),
        ([[0, 0], [1, 1], [1, 1], [0, 0]], 0.5, True),
        ([[0, 0], [1, 1], [1, 1], [0, 1]], 0.0, True),
        ([[1, 0], [1, 1], [1, 1], [0, 0]], 0.0, True),
    ],
)
def test_only_zeros_around_the_pixels_are_folded(margins, filler, stays):
    builder = ModelBuilder()
    convolve(Layers(builder, "float32"), builder.add("PADV2", [builder.input((1, 4, 4, 2)), margins, [filler]]))
    assert has_copies(assert_correct(builder.finish())) == stays


@pytest.mark.parametrize(("margin", "filler", "stays"), [(2, -np.inf, False), (3, -np.inf, True), (1, 0.0, True)])
def test_a_max_pool_takes_over_only_the_lowest_value_and_keeps_no_empty_window(margin, filler, stays):
    builder = ModelBuilder()
    margins = [[0, 0], [margin, 0], [0, 1], [0, 0]]
    padded = builder.add("PADV2", [builder.input((1, 4, 4, 2)), margins, np.float32([filler])])
    builder.add("MAX_POOL_2D", [padded], padding="VALID", filter_height=3, filter_width=3, stride_h=2, stride_w=1)
    assert has_copies(assert_correct(builder.finish())) == stays
