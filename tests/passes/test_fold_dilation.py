import pytest

from support.checks import assert_correct
from support.layers import Layers
from support.models import ModelBuilder

PLAIN = {"stride_h": 1, "stride_w": 1, "padding": "VALID"}


def layers_of_steps(builder, *outputs):
    return {step.layers for step in assert_correct(builder.finish(*outputs)).step_map.steps}


@pytest.mark.parametrize("scheme", ["float32", "int8"])
@pytest.mark.parametrize(("op", "shape"), [("CONV_2D", (5, 3, 2, 4)), ("DEPTHWISE_CONV_2D", (1, 3, 2, 4))])
def test_blocks_become_dilation(scheme, op, shape):
    builder = ModelBuilder()
    layers = Layers(builder, scheme)
    blocks = builder.add("SPACE_TO_BATCH_ND", [layers.input((2, 7, 8, 4)), [2, 3], [[2, 3], [2, 2]]])
    builder.add("BATCH_TO_SPACE_ND", [layers.layer(op, blocks, shape, **PLAIN), [2, 3], [[0, 1], [1, 0]]])
    assert layers_of_steps(builder) == {(0, 1, 2)}


@pytest.mark.parametrize("unit_axis", [1, 2])
def test_a_causal_layer_over_sequences_becomes_one_step(unit_axis):
    builder = ModelBuilder()
    layers = Layers(builder, "int8")
    padded = builder.add("PAD", [layers.input((1, 9, 4)), [[0, 0], [8, 0], [0, 0]]])
    blocks = builder.add("SPACE_TO_BATCH_ND", [padded, [4], [[0, 3]]])
    images = builder.add("EXPAND_DIMS", [blocks, [unit_axis]])
    result = layers.layer("CONV_2D", images, (6, 1, 3, 4) if unit_axis == 1 else (6, 3, 1, 4), **PLAIN)
    builder.add("BATCH_TO_SPACE_ND", [builder.add("SQUEEZE", [result], squeeze_dims=(unit_axis,)), [4], [[0, 3]]])
    assert layers_of_steps(builder) == {(0, 1, 3, 4, 5)}


@pytest.mark.parametrize(
    ("options", "block", "crops", "shows_blocks"),
    [
        ({"padding": "SAME"}, [2, 2], [[0, 0], [0, 0]], False),
        ({"stride_h": 2}, [2, 2], [[0, 0], [0, 0]], False),
        ({}, [4, 1], [[0, 0], [0, 0]], False),
        ({}, [2, 2], [[1, 0], [0, 0]], False),
        ({}, [2, 2], [[0, 0], [0, 0]], True),
    ],
)
def test_what_is_not_a_dilation_stays(options, block, crops, shows_blocks):
    builder = ModelBuilder()
    blocks = builder.add("SPACE_TO_BATCH_ND", [builder.input((1, 10, 8, 2)), [2, 2], [[0, 0], [0, 0]]])
    result = Layers(builder, "float32").layer("CONV_2D", blocks, (3, 3, 3, 2), **PLAIN | options)
    joined = builder.add("BATCH_TO_SPACE_ND", [result, block, crops])
    assert layers_of_steps(builder, joined, *[result] * shows_blocks) == {(0,), (1,), (2,)}
