"""LSTMs with other activations, coupled gates, peepholes and a projection, none of which TFLM has."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernlet
from kernlet.frontends.tflite.reader import read_flatbuffer
from kernlet.ops.recurrent.lstm import UNPROJECTED
from support.checks import assert_correct
from support.recurrent import lstm_variant

WAVE = np.sin(np.arange(12)).reshape(1, 4, 3)
clips = st.sampled_from([0.0, 0.3])


@pytest.mark.parametrize(
    ("kind", "variant", "last_frame"),
    [
        ("float32", {"fused_activation_function": "RELU"}, [1.371226, 1.215617, 0.361402]),
        ("float32", {"fused_activation_function": "RELU_N1_TO_1"}, [0.439026, 0.811835, -0.134747]),
        ("float32", {"coupled": True}, [-0.215134, 0.278659, -0.515442]),
        ("float32", {"peepholes": True}, [0.499666, 0.460833, -0.026143]),
        ("float32", {"width": 2}, [0.669172, -0.878429]),
        ("float32", {"width": 2, "coupled": True, "peepholes": True, "proj_clip": 0.15}, [-0.15, 0.15]),
        ("int8", {"coupled": True}, [-36, -35, 3]),
        ("int8", {"peepholes": True}, [-34, -50, 9]),
        ("int8", {"width": 2}, [1, 40]),
        ("int8", {"width": 2, "coupled": True, "proj_clip": 0.15}, [-5, 17]),
    ],
)
def test_as_litert_computes(kind, variant, last_frame):
    x = (WAVE * 127).astype("int8") if kind == "int8" else (WAVE * 4).astype("float32")
    (frames,) = kernlet.Reference(lstm_variant(kind, x.shape, 3, **variant)).run(x)
    np.testing.assert_allclose(frames[0, -1], last_frame, atol=2e-6)


def test_no_activation_is_the_identity():
    model = lstm_variant("float32", (1, 1, 3), 2, fused_activation_function="NONE")
    x, operands = WAVE[:, :1].astype("float32"), read_flatbuffer(model, "").nodes[0].operands
    sums = [operands[1 + gate].data @ x[0, 0] + operands[12 + gate].data for gate in range(4)]
    expected = sums[2] / (1 + np.exp(-sums[0])) / (1 + np.exp(-sums[3]))
    np.testing.assert_allclose(kernlet.Reference(model).run(x)[0][0, 0], expected, rtol=1e-5)


@pytest.mark.parametrize("kind", ["float32", "hybrid", "int8", "int16"])
@settings(max_examples=settings().max_examples // 3)
@given(
    st.tuples(st.integers(1, 3), st.integers(1, 3), st.sampled_from([1, 5])),
    st.sampled_from([3, 8]),
    st.fixed_dictionaries(
        {
            **dict.fromkeys(("coupled", "peepholes", "has_bias", "time_major"), st.booleans()),
            "width": st.sampled_from([None, 2, 9]),
            "fused_activation_function": st.sampled_from(["TANH", "NONE", "RELU", "RELU6", "RELU_N1_TO_1"]),
            "cell_clip": clips,
            "proj_clip": clips,
        }
    ),
)
def test_any_variant(kind, shape, units, variant):
    samples = [[x] for x in np.random.default_rng(0).normal(0, 2, (3, *shape)).astype("float32")]
    if kind.startswith("int"):
        variant, samples = variant | {"fused_activation_function": "TANH"}, None
    assert_correct(lstm_variant(kind, shape, units, **variant | ({"width": None} if kind == "int16" else {})), samples)


@pytest.mark.parametrize("kind", ["float32", "hybrid", "int8"])
def test_all_at_once(kind):
    model = lstm_variant(kind, (1, 4, 3), 5, coupled=True, peepholes=True, width=2, proj_clip=0.3, cell_clip=0.5)
    assert_correct(model, None if kind == "int8" else [[WAVE.astype("float32")]] * 2)


def test_quantised_projections_that_are_refused():
    with pytest.raises(kernlet.UnsupportedModelError, match="kernlet has no int16 LSTM with a projection"):
        kernlet.compile(lstm_variant("int16", (1, 2, 3), 4, width=2, has_bias=False))
    without_intermediates = read_flatbuffer(lstm_variant("int8", (1, 2, 3), 4, width=2), "")
    del without_intermediates.nodes[0].options[UNPROJECTED.name]
    with pytest.raises(kernlet.UnsupportedModelError, match="no intermediate tensor gives the int8 scale of what it"):
        kernlet.compile(without_intermediates)


def test_a_quantised_projection_is_written_as_it_was_read():
    file = lstm_variant("int8", (1, 2, 3), 4, width=2)
    assert kernlet.compile(read_flatbuffer(file, "")).payload == kernlet.compile(file).payload
