"""Every operator that moves data, at random shapes and options."""

import pytest

from support import movement
from support.checks import assert_correct, assert_matches_oracle
from support.models import ModelBuilder


def name_of(make):
    return make.__name__


@pytest.mark.parametrize("make", movement.MAKERS, ids=name_of)
def test_the_runtime_agrees_with_numpy(make):
    model = ModelBuilder()
    for dtype in ("bool", "int8", "uint8", "int16", "float16", "float32", "int64", "float64") * 4:
        make(model, dtype)
    assert_correct(model.finish())


@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize("make", [make for make in movement.MAKERS if make is not movement.tile], ids=name_of)
def test_numpy_agrees_with_the_oracle(make, dtype):
    model = ModelBuilder(seed=1)
    for _ in range(15):
        make(model, dtype)
    assert_matches_oracle(model.finish())
