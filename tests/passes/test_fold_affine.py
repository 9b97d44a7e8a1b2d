import numpy as np
import pytest

from support.checks import assert_correct, kernels_of
from support.layers import Layers
from support.models import ModelBuilder

STRIDES = {"stride_h": 1, "stride_w": 1}
LAYERS = {
    "CONV_2D": ((1, 4, 3, 2), (3, 2, 2, 2), STRIDES),
    "DEPTHWISE_CONV_2D": ((1, 4, 3, 3), (1, 2, 2, 3), STRIDES),
    "FULLY_CONNECTED": ((3, 5), (3, 5), {}),
    "TRANSPOSE_CONV": ((1, 4, 3, 2), (3, 2, 2, 2), {"before": [[1, 4, 3, 3]], **STRIDES}),
}


def layer(builder, op="FULLY_CONNECTED", scheme="float32", **options):
    source, weights, needed = LAYERS[op]
    return Layers(builder, scheme).layer(op, source, weights, **needed, **options)


def count_steps(builder, *outputs):
    return len(kernels_of(assert_correct(builder.finish(*outputs))))


@pytest.mark.parametrize("has_bias", [False, True])
@pytest.mark.parametrize("op", LAYERS)
def test_a_chain_of_arithmetic_is_folded(op, has_bias):
    builder = ModelBuilder()
    result = builder.add("MUL", [builder.random([3]), layer(builder, op, has_bias=has_bias)])
    result = builder.add("SUB", [builder.random([1, 3]), result])
    result = builder.add("DIV", [result, [0.5, -3.0, 7.0]])
    result = builder.add("SUB", [result, 0.25])
    builder.add("ADD", [result, builder.random([3])], fused_activation_function="RELU")
    assert count_steps(builder) == 1


def test_it_folds_through_a_reshape_that_keeps_the_channels():
    builder = ModelBuilder()
    for shape in ([12, 3], [9, 4]):
        builder.add("MUL", [builder.add("RESHAPE", [layer(builder, "CONV_2D"), shape]), builder.random(shape[1:])])
    image = assert_correct(builder.finish())
    assert {step.layers for step in image.step_map.steps} == {(0, 2), (3,), (5,)}


@pytest.mark.parametrize(("op", "steps"), [("ADD", 1), ("MUL", 2)])
def test_packed_weights_are_not_scaled(op, steps):
    builder = ModelBuilder()
    builder.add(op, [layer(builder, scheme="hybrid"), builder.random([3])])
    assert count_steps(builder) == steps


@pytest.mark.parametrize(
    ("op", "constant", "is_first", "activation"),
    [
        ("MUL", [[1.0], [2.0], [3.0]], True, "NONE"),
        ("MUL", [1.0, 2.0, 3.0], True, "RELU"),
        ("DIV", [1.0, 2.0, 3.0], False, "NONE"),
        ("DIV", [1.0, 0.0, 3.0], True, "NONE"),
        ("ADD", np.ones((2, 1, 3), np.float32), True, "NONE"),
    ],
)
def test_other_arithmetic_stays(op, constant, is_first, activation):
    builder = ModelBuilder()
    operands = [layer(builder, fused_activation_function=activation), constant]
    builder.add(op, operands if is_first else operands[::-1])
    assert count_steps(builder) == 2


def test_a_result_that_is_also_an_output_stays():
    builder = ModelBuilder()
    result = layer(builder)
    assert count_steps(builder, result, builder.add("MUL", [result, 2.0])) == 2
