"""Convolutions, dense layers and matrix products, over every scheme of types."""

import pytest

from support.checks import assert_correct, assert_matches_oracle
from support.layers import SCHEMES, Layers
from support.models import ModelBuilder

KINDS = ("convolution", "depthwise", "dense", "transpose_convolution", "matrix_product")

# TFLM lacks the other pairs, or reads an int32 bias as int64 in them.
IN_TFLM = {
    "float32": KINDS,
    "int8": KINDS[:4],
    "int8_one_scale": KINDS,
    "int8_4bit": ("convolution", "depthwise"),
    "int8_computed": ("matrix_product",),
    "int16x8": KINDS[:4],
    "int16x8_one_scale": KINDS[:4],
    "int16x8_int32_bias": ("convolution", "dense"),
    "int16_computed": ("matrix_product",),
}


def random_layers(scheme, kinds, count):
    builder = ModelBuilder(seed=list(SCHEMES).index(scheme))
    layers = Layers(builder, scheme)
    for kind in kinds:
        for _ in range(count):
            getattr(layers, kind)()
    return builder.finish()


@pytest.mark.parametrize("scheme", SCHEMES)
def test_kernels_match_the_reference(scheme):
    assert_correct(random_layers(scheme, KINDS, 8))


@pytest.mark.parametrize(("scheme", "kind"), [(scheme, kind) for scheme in IN_TFLM for kind in IN_TFLM[scheme]])
def test_reference_matches_tflm(scheme, kind):
    assert_matches_oracle(random_layers(scheme, [kind], 20))
