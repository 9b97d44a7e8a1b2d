"""Operators with seeded random attributes, against onnxruntime. ONNX's own node tests have few combinations."""

from random import Random

import numpy as np
import pytest

from support.onnx_models import Net, assert_like_onnxruntime, compiled_operators

seeds = pytest.mark.parametrize("seed", range(15))


def some(random, count, low, high):
    return [random.randint(low, high) for _ in range(count)]


@seeds
def test_convolutions(seed):
    random, net = Random(seed), Net()
    count, groups = random.choice((1, 2)), random.choice((1, 1, 2, 3))
    inputs, outputs = groups * random.randint(1, 2), groups * random.randint(1, 2)
    window = {"pads": some(random, 2 * count, 0, 3), "dilations": some(random, count, 1, 2)}
    window = random.choice((window, window, {"auto_pad": "SAME_LOWER"}, {"auto_pad": "SAME_UPPER"}))
    source = net.input(random.randint(1, 2), inputs, *some(random, count, 7, 9))
    net.conv(
        source, inputs, outputs, *some(random, count, 1, 4), group=groups, strides=some(random, count, 1, 3), **window
    )
    assert_like_onnxruntime(net.model())
    assert "PAD" not in compiled_operators(net.model())


@seeds
def test_transposed_convolutions(seed):
    random, net = Random(seed), Net()
    count, groups = random.choice((1, 2)), random.choice((1, 1, 1, 2))
    strides, taps, depth = some(random, count, 1, 3), some(random, count, 3, 4), random.randint(1, 2)
    window = {"pads": some(random, 2 * count, 0, 2), "output_padding": [random.randrange(each) for each in strides]}
    window = random.choice((window, window, window | {"dilations": [2] * count}, {"auto_pad": "SAME_LOWER"}))
    source, weights = net.input(1, groups * depth, *some(random, count, 4, 5)), net.weights(groups * depth, 2, *taps)
    net("ConvTranspose", source, weights, net.weights(2 * groups), group=groups, strides=strides, **window)
    assert_like_onnxruntime(net.model())


@seeds
@pytest.mark.parametrize("op", ["MaxPool", "AveragePool"])
def test_pools(op, seed):
    random, net = Random(seed), Net()
    count = random.choice((1, 2))
    taps, strides = some(random, count, 2, 4), some(random, count, 1, 3)
    window = {"pads": [random.randrange(each) for each in taps * 2], "ceil_mode": random.randrange(2)}
    if op == "AveragePool":
        window["count_include_pad"] = random.randrange(2)
    net(op, net.input(1, 3, *some(random, count, 4, 8)), kernel_shape=taps, strides=strides, **window)
    assert_like_onnxruntime(net.model())
    assert "PADV2" not in compiled_operators(net.model())


@seeds
def test_resizing(seed):
    random, net = Random(seed), Net()
    mode, sizes = random.choice(("nearest", "nearest", "linear", "linear", "cubic")), some(random, 2, 4, 7)
    where = random.choice(("asymmetric", "half_pixel", "pytorch_half_pixel", "align_corners"))
    rounding = random.choice(("floor", "ceil", "round_prefer_floor", "round_prefer_ceil"))
    scales = [1.0, 1, *(random.choice((0.5, 0.75, 1.5, 2, 3)) for _ in sizes)]
    target = random.choice(([scales], [None, [1, 2, *some(random, 2, 2, 12)]]))
    attributes = {"mode": mode, "coordinate_transformation_mode": where, "nearest_mode": rounding}
    net("Resize", net.input(1, 2, *sizes), None, *target, **attributes)
    assert_like_onnxruntime(net.model())


@pytest.mark.parametrize(("opset", "op"), [(8, "Upsample"), (9, "Upsample"), (10, "Resize")])
@pytest.mark.parametrize(("mode", "kernel"), [("nearest", "RESIZE_NEAREST_NEIGHBOR"), ("linear", "RESIZE_BILINEAR")])
def test_resizing_in_old_operator_sets(opset, op, mode, kernel):
    net, scales = Net(opset), [1.0, 1.0, 2.0, 3.0]
    net(op, net.input(1, 1, 3, 4), *[scales] * (opset > 8), mode=mode, **({"scales": scales} if opset == 8 else {}))
    assert_like_onnxruntime(net.model())
    assert compiled_operators(net.model()) == [kernel]


@seeds
def test_recurrent_layers(seed):
    random, net = Random(seed), Net()
    (op, gates), direction = (
        [("RNN", 1), ("GRU", 3), ("LSTM", 4)][seed % 3],
        random.choice(("forward", "reverse", "bidirectional")),
    )
    count, frames, batches = 1 + (direction == "bidirectional"), random.choice((1, 4)), random.randint(1, 2)

    def maybe(value):
        return random.choice((value, None))

    operands = [net.input(frames, batches, 2), net.weights(count, 3 * gates, 2), net.weights(count, 3 * gates, 3)]
    operands += [
        maybe(net.weights(count, 6 * gates)),
        maybe(np.full(batches, frames, np.int32)),
        net.input(count, batches, 3),
    ]
    attributes = {"clip": maybe(0.6)}
    if op == "LSTM":
        operands += [maybe(net.weights(count, batches, 3)), maybe(net.weights(count, 9))]
        attributes |= {"input_forget": maybe(1), "activations": maybe(["HardSigmoid", "Tanh", "Relu"] * count)}
        if attributes["activations"]:
            attributes |= {"activation_alpha": [0.25] * count, "activation_beta": [0.5] * count}
    elif op == "GRU":
        attributes["linear_before_reset"] = random.randrange(2)
    net(op, *operands, hidden_size=3, direction=direction, outputs=2 + (op == "LSTM"), **attributes)
    assert_like_onnxruntime(net.model())
    assert compiled_operators(net.model()).count("WHILE") == count * (frames > 1)


@pytest.mark.parametrize("seed", range(40))
def test_chains_that_change_the_order_of_axes(seed):
    """Each operator must work in whichever order the one before left the elements."""
    random, net = Random(seed), Net(seed=seed)
    shape = some(random, 4, 1, 4)
    value = net.input(*shape)
    for _ in range(7):
        rank, axis = len(shape), random.randrange(len(shape))
        match random.randrange(10):
            case 0 | 1:
                order = random.sample(range(rank), rank)
                value, shape = net("Transpose", value, perm=order), [shape[at] for at in order]
            case 2 if rank > 1:
                shape[max(axis - 1, 0) : max(axis, 1) + 1] = [int(np.prod(shape[max(axis - 1, 0) : max(axis, 1) + 1]))]
                value = net("Reshape", value, shape)
            case 3 if rank < 5:
                part = random.choice([each for each in (1, 2, 3) if shape[axis] % each == 0])
                shape[axis : axis + 1] = [part, shape[axis] // part]
                value = net("Reshape", value, shape)
            case 4:
                other = [random.choice((1, size)) for size in shape[axis:]]
                value = net("Sub", random.choice((net.weights(*other), net.input(*other))), value)
            case 5:
                value, shape[axis] = net("Concat", value, net.input(*shape), axis=axis), 2 * shape[axis]
            case 6:
                value, shape[axis] = net("Gather", value, some(random, 3, -1, shape[axis] - 1), axis=axis), 3
            case 7:
                value = net("Add", net("Softmax", value, axis=axis), net("ReduceMax", value, [random.randrange(rank)]))
            case 8 if rank > 1:
                right = random.choice((net.weights(shape[-1], 2), net.input(*shape[:-2], shape[-1], 2)))
                value, shape[-1] = net("MatMul", value, right), 2
            case 9 if rank in (3, 4):
                value, shape[1] = net.conv(value, shape[1], 2, *[1] * (rank - 2)), 2
    net("Neg", value)
    assert_like_onnxruntime(net.model(), tolerance=1e-4)


@pytest.mark.parametrize("order", range(3))
def test_gelu_is_found_in_each_spelling(order):
    net = Net(13)
    source = net.input(2, 9)
    gate = net("Add", net("Erf", net("Div", source, 2**0.5)), 1.0)
    first, second, last = [(source, gate, 0.5), (source, 0.5, gate), (0.5, gate, source)][order]
    net("Mul", net("Mul", first, second), last)
    assert_like_onnxruntime(net.model())
    assert compiled_operators(net.model()) == ["GELU"]


@pytest.mark.parametrize(("alpha", "is_found"), [(1 / 6, True), (0.2, False)])
def test_hard_swish_is_found(alpha, is_found):
    net = Net(13)
    source = net("Mul", net.input(2, 9), 3.0)
    net("Mul", source, net("HardSigmoid", source, alpha=alpha))
    assert_like_onnxruntime(net.model())
    assert ("HARD_SWISH" in compiled_operators(net.model())) == is_found


def test_erf_by_itself():
    net = Net()
    net("Erf", net.input(9))
    sample = np.array([0, -0.0, 1e-30, -1e-4, 0.5, -2, 30, np.inf, -np.inf], np.float32)
    assert_like_onnxruntime(net.model(), tolerance=3e-7, sample=[sample])


def test_a_softmax_of_an_old_operator_set_takes_all_later_axes():
    net = Net(11)
    net("Softmax", net("Transpose", net.input(2, 3, 4), perm=[2, 0, 1]))
    assert_like_onnxruntime(net.model())
