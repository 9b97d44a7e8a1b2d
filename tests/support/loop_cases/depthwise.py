"""int8 depthwise convolutions."""

import itertools

import numpy as np

from support.int8_layers import add_convolution
from support.models import ModelBuilder

ACTIVATIONS = ("NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1")


def depthwise(model, shape, taps, strides=(1, 1), dilations=(1, 1), multiplier=1, padding="SAME", activation="NONE"):
    """The scales put most outputs inside the range, and some past both ends."""
    rng, channels = model.rng, shape[3] * multiplier
    source = model.input(shape, "int8", 0.05, rng.choice([-128, 127, rng.integers(-128, 128)]))
    if not isinstance(padding, str):
        source, padding = model.add("PAD", [source, [(0, 0), *padding, (0, 0)]]), "VALID"
    scales = 2.0 ** rng.uniform(-10, -6, channels) / np.sqrt(taps[0] * taps[1])
    weights = model.random((1, *taps, channels), "int8", limit=128, scale=scales, axis=3)
    bias = model.random((channels,), "int32", limit=20_000, scale=scales * 0.05)
    return model.add(
        "DEPTHWISE_CONV_2D",
        [source, weights, bias],
        scale=0.03,
        zero_point=rng.choice([-128, rng.integers(-128, 128)]),
        padding=padding,
        depth_multiplier=multiplier,
        fused_activation_function=activation,
        stride_h=strides[0],
        stride_w=strides[1],
        dilation_h_factor=dilations[0],
        dilation_w_factor=dilations[1],
    )


def random_depthwise(seed, count):
    model = ModelBuilder(seed)
    rng = model.rng
    for _ in range(count):
        taps, strides, dilations = [3, 3], rng.integers(1, 3, 2).tolist(), [1, 1]
        if rng.integers(2):
            taps, strides = rng.integers(1, 7, 2).tolist(), rng.integers(1, 4, 2).tolist()
            dilations = rng.choice([1, 1, 2, 3], 2).tolist()
        padding = str(rng.choice(["SAME", "VALID"]))
        least = 1 if padding == "SAME" else (np.array(taps) - 1) * dilations + 1
        if padding == "VALID" and rng.integers(2):
            padding = tuple(map(tuple, rng.integers(0, 5, (2, 2)).tolist()))
        size = least + rng.integers(0, rng.choice([2, 9, 26], 2))
        shape = tuple(map(int, (rng.choice([1, 1, 2]), *size, rng.choice([2, 3, 4, 5, 7, 8, 10, 19]))))
        depthwise(
            model,
            shape,
            taps,
            strides,
            dilations,
            int(rng.choice([1, 1, 1, 2, 3])),
            padding,
            str(rng.choice(ACTIVATIONS)),
        )
    return model.finish()


def few_outputs():
    """Every remainder of a block of channels, under windows that the padding clips on each side or takes whole."""
    model = ModelBuilder()
    for channels in range(8, 18):
        activation = ACTIVATIONS[channels % len(ACTIVATIONS)]
        depthwise(model, (2, 3, 4, channels), (3, 4), padding="VALID", activation=activation)
        depthwise(model, (1, 2, 2, channels), (5, 3), dilations=(1, 1 + channels % 3), activation=activation)
    depthwise(model, (1, 15, 1, 40), (15, 1), padding="VALID")
    for padding in (((2, 0), (0, 0)), ((0, 0), (0, 2))):
        depthwise(model, (1, 2, 2, 9), (2, 2), (2, 2), padding=padding)
    depthwise(model, (1, 1, 1, 8), (2, 2), dilations=(2, 2), padding=((1, 1), (1, 1)))
    return model.finish()


def extreme_taps():
    """The largest products of either sign, and factors that are powers of two, which put many sums on ties."""
    model = ModelBuilder()
    for taps, size, zero_point in itertools.product((3, 5), (0, 6), (-128, 0)):
        weights = np.broadcast_to(np.resize([-128, 127, -128, 1, -1], 10), (1, taps, taps, 10))
        factors = np.resize([2**-13, 2**-12, 2**-30, 0.25, 2**-5], 10)
        options = {"factors": factors, "bias": np.arange(-5, 5), "zero_point": zero_point, "depth_multiplier": 1}
        shape = (1, taps + size, taps + size, 10)
        add_convolution(model, shape, weights, op="DEPTHWISE_CONV_2D", padding="VALID", **options)
    return model.finish()
