"""Plain int8 layers for the tuned kernels, scaled so that their outputs spread over the whole range."""

import math

import numpy as np

INPUT_SCALE = 0.05


def add_layer(model, op, source, weights, *, per_channel=True, zero_point=None, factors=None, bias=None, **options):
    """`weights` is an array or a shape. `factors` take each channel's sum to the output's scale."""
    rng, axis = model.rng, 3 if op == "DEPTHWISE_CONV_2D" else 0
    if isinstance(weights, tuple):
        weights = rng.integers(-127, 127, weights, endpoint=True)
    channels = weights.shape[axis]
    spread = 6000 * math.sqrt(weights.size / channels)
    if factors is None:
        factors = rng.uniform(20, 120, channels if per_channel else 1) / spread
    if bias is None:
        bias = rng.normal(0, spread, channels)
    operands = [
        source,
        model.constant(weights, "int8", scale=np.asarray(factors) * 0.04 / INPUT_SCALE, axis=axis),
        model.constant(bias, "int32", scale=np.asarray(factors) * 0.04),
    ]
    zero_point = int(rng.choice([-128, -128, -7, 0, 90])) if zero_point is None else zero_point
    return model.add(op, operands, dtype="int8", scale=0.04, zero_point=zero_point, **options)


def add_input(model, shape):
    return model.input(shape, "int8", INPUT_SCALE, int(model.rng.choice([-128, -3, 0, 127])))


def add_convolution(model, shape, weights, stride=(1, 1), dilation=(1, 1), op="CONV_2D", margins=None, **options):
    """`margins` go into a PAD, which the compiler makes the convolution's explicit padding."""
    source = add_input(model, shape)
    if margins:
        source = model.add("PAD", [source, [(0, 0), *margins, (0, 0)]])
    steps = dict(
        zip(("stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor"), stride + dilation, strict=True)
    )
    return add_layer(model, op, source, weights, **steps, **options)


def add_dense(model, rows, weights, **options):
    depth = (weights if isinstance(weights, tuple) else weights.shape)[1]
    return add_layer(model, "FULLY_CONNECTED", add_input(model, (rows, depth)), weights, **options)


def random_activation(rng):
    return {"fused_activation_function": str(rng.choice(["NONE", "NONE", "RELU", "RELU6", "RELU_N1_TO_1"]))}


def add_random_convolution(model):
    rng = model.rng

    def pair(*choices):
        return tuple(map(int, rng.choice(choices, 2)))

    taps, stride, dilation = pair(1, 1, 2, 3, 3, 5), pair(1, 1, 1, 2, 3), pair(1, 1, 1, 1, 2, 3)
    padding = str(rng.choice(["SAME", "VALID"]))
    least = [1 if padding == "SAME" else (count - 1) * gap + 1 for count, gap in zip(taps, dilation, strict=True)]
    size = [start + extra for start, extra in zip(least, pair(0, 1, 2, 5, 10), strict=True)]
    depth, channels = pair(1, 2, 3, 4, 5, 6, 7, 8, 13, 16, 19)
    batches, groups = pair(1, 1, 1, 1, 2, 3)
    shape, weights = (batches, *size, depth * groups), (channels * groups, *taps, depth)
    margins = [pair(0, 0, 1, 4), pair(0, 0, 1, 4)] if rng.random() < 0.3 else None
    options = {"padding": padding, "margins": margins, **random_activation(rng)}
    return add_convolution(model, shape, weights, stride, dilation, **options)


def add_random_dense(model):
    rng = model.rng
    rows, channels = int(rng.choice([1, 1, 1, 2, 7])), int(rng.choice([1, 2, 3, 4, 7, 32, 33, 70]))
    depth = int(rng.choice([1, 2, 3, 4, 15, 16, 17, 32, 38, 64, 480, 483, 1001]))
    return add_dense(model, rows, (channels, depth), per_channel=rng.random() < 0.5, **random_activation(rng))
