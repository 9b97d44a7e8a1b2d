import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.checks import assert_correct, assert_matches_oracle, kernels_of
from support.loop_cases.depthwise import depthwise, random_depthwise
from support.models import ModelBuilder

CPUS = ("cortex-m4", "cortex-m0plus", "cortex-m55", "rv32imc")


@given(st.integers(0, 1 << 30), st.sampled_from(CPUS), st.sampled_from(["speed", "ram"]))
def test_layers_match_the_reference(seed, cpu, optimize):
    """A layer alone in its model overlaps its input as closely as it may."""
    for count in (1, 5):
        image = assert_correct(random_depthwise(seed, count), cpu=cpu, optimize=optimize)
        assert sum(kernel.startswith("depthwise") for kernel in kernels_of(image)) == count


def test_the_reference_matches_tflm():
    assert_matches_oracle(random_depthwise(0, 40))


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("size", [(8, 7), (7, 8)])
def test_trailing_padding(cpu, size):
    model = ModelBuilder()
    depthwise(model, (1, *size, 16), (3, 3), (2, 2))
    assert_correct(model.finish(), cpu=cpu)
    assert_matches_oracle(model.finish())


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize(
    ("shape", "stride", "spare"), [((1, 25, 5, 64), 1, 1700), ((1, 48, 48, 16), 2, 4200), ((2, 40, 30, 19), 1, 3800)]
)
def test_the_output_overlaps_the_input(cpu, shape, stride, spare):
    model = ModelBuilder()
    depthwise(model, shape, (3, 3), (stride, stride))
    assert assert_correct(model.finish(), cpu=cpu).arena_bytes <= np.prod(shape) + spare
