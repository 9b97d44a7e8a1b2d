import pytest

from support.checks import assert_correct
from support.layers import Layers
from support.models import ModelBuilder

SIZE = 64


@pytest.mark.parametrize(
    ("scheme", "axis", "bytes_per_weight"),
    [("float16", 0, 2), ("hybrid", 0, 1), ("hybrid_uint8", 0, 1), ("hybrid_4bit", 0, 0.5), ("hybrid", 1, 4)],
)
def test_flash_holds_the_packed_weights_if_their_scales_follow_the_channels(scheme, axis, bytes_per_weight):
    builder = ModelBuilder()
    weights = builder.add("DEQUANTIZE", [Layers(builder, scheme).weights((SIZE, SIZE), axis)], dtype="float32")
    builder.add("FULLY_CONNECTED", [builder.input((2, SIZE)), weights])
    image = assert_correct(builder.finish())
    assert 0 < len(image.payload) - bytes_per_weight * SIZE * SIZE < 1000
