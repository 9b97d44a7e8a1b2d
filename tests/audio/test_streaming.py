"""When frames are computed, when the model runs, and what the caller sees in between."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernlet
from kernlet.device.update import update_model
from kernlet.ops.signal.framing import CIRCULAR_BUFFER
from kernlet.verification.layerwise import verify
from support.audio import echo, results_of, running_sum, strides_of, write_preprocessor, write_toml
from support.c_arrays import xxd
from support.checks import assert_correct, assert_verified
from support.links import Line
from support.models import ModelBuilder
from support.plugins import IN_C, custom_model, write_plugin

RAMP = np.arange(1, 121, dtype=np.int16)


def frames_of(pcm, window, stride):
    return np.lib.stride_tricks.sliding_window_view(pcm, window)[::stride]


sizes = st.integers(1, 5)


@given(window=sizes, stride=sizes, frames=sizes, every=sizes, optimize=st.sampled_from(["speed", "ram"]))
def test_the_model_takes_the_last_frames_when_it_is_due(tmp_path_factory, window, stride, frames, every, optimize):
    frontend = write_preprocessor(tmp_path_factory.mktemp("f"), echo((window,), "int16"), stride, layout="frames_first")
    image = kernlet.compile(echo((frames * window,), "int16"), frontend=frontend, run_every=every, optimize=optimize)
    all_frames = frames_of(RAMP, window, stride)
    lasts = range(frames - 1, len(all_frames), every)
    expected = [
        ((last * stride + window) / 1000, all_frames[last + 1 - frames : last + 1].ravel().tolist()) for last in lasts
    ]
    simulator = kernlet.Simulator(image)
    for _ in range(2):  # the second clip starts afresh
        assert [(seconds, outputs[0].tolist()) for seconds, outputs in simulator.listen(RAMP)] == expected
    assert_verified(image, strides_of(image, RAMP)[:25])


@pytest.mark.parametrize("frames", [1, 3])
def test_state_changes_only_when_its_layers_run(frames, tmp_path):
    """The preprocessor and the model have a variable of the same name."""
    frontend = write_preprocessor(tmp_path, running_sum((5,), first=7), 2)
    model = running_sum((frames, 5), first=-3)
    image = assert_correct(model, strides_of(kernlet.Reference(model, frontend=frontend), RAMP[:40]), frontend=frontend)
    features = 7 + frames_of(RAMP[:33], 5, 2).cumsum(axis=0)
    expected = features.reshape(-1, frames, 5).cumsum(axis=0) - 3
    np.testing.assert_array_equal(results_of(kernlet.Simulator(image), RAMP[:33]), expected)


def test_the_outputs_hold_the_last_result_until_the_next(tmp_path):
    image = kernlet.compile(
        echo((2,), "int16"), frontend=write_preprocessor(tmp_path, echo((2,), "int16"), 1), run_every=3
    )
    assert [(info.name, str(info)) for info in (*image.inputs, image.outputs[-1])] == [
        ("pcm", "int16[1]"),
        ("has_result", "bool[]"),
    ]
    simulator = kernlet.Simulator(image)
    seen = [(outputs[0].tolist(), bool(outputs["has_result"])) for outputs in map(simulator.run, RAMP[:6, None])]
    assert seen == [([0, 0], False), ([1, 2], True), ([1, 2], False), ([1, 2], False), ([4, 5], True), ([4, 5], False)]


def test_a_float_preprocessor_is_given_scaled_samples(tmp_path):
    frontend = write_preprocessor(tmp_path, echo((1, 4)), 4, pcm_scale=0.25)
    image = kernlet.compile(echo((4,), "uint8", scale=0.125, zero_point=3), frontend=frontend)
    np.testing.assert_array_equal(results_of(kernlet.Simulator(image), RAMP).ravel(), RAMP * 2 + 3)


@pytest.mark.parametrize(
    ("shape", "layout", "is_transposed"),
    [
        ((1, 3, 2, 1), None, False),
        ((1, 2, 3), "features_first", True),
        ((6,), None, False),
        ((6,), "features_first", True),
        ((2, 2), "features_first", True),
    ],
)
def test_the_order_of_the_axes(shape, layout, is_transposed, tmp_path):
    frontend = write_preprocessor(tmp_path, echo((2,), "int16"), 2, layout=layout)
    first = results_of(kernlet.Reference(echo(shape, "int16"), frontend=frontend), RAMP)[0]
    frames = RAMP[: first.size].reshape(-1, 2)
    np.testing.assert_array_equal(first.ravel(), (frames.T if is_transposed else frames).ravel())


def test_an_image_keeps_its_front_end_without_the_files(tmp_path):
    frontend = write_preprocessor(tmp_path, running_sum((3,)), 2)
    kernlet.compile(echo((2, 3), "int16"), frontend=frontend, run_every=2).save(tmp_path / "a.kimg")
    expected = results_of(kernlet.Simulator(tmp_path / "a.kimg"), RAMP)
    frontend.unlink()
    (tmp_path / "preprocessor.tflite").unlink()
    again = kernlet.compile(tmp_path / "a.kimg", cpu="cortex-m0")
    for runner in (kernlet.Simulator(again), kernlet.Reference(tmp_path / "a.kimg")):
        np.testing.assert_array_equal(results_of(runner, RAMP), expected)
    assert len(expected) == 29


def test_a_preprocessor_may_be_a_c_array_and_use_a_plugin(tmp_path):
    (tmp_path / "p.h").write_text(xxd(custom_model(shape=(2,))))
    frontend = write_toml(tmp_path / "f.toml", preprocessor="p.h", sample_rate=1000, stride=2, pcm_scale=1)
    image = kernlet.compile(echo((2,)), frontend=frontend, plugins=[write_plugin(tmp_path, IN_C)])
    np.testing.assert_array_equal(results_of(kernlet.Simulator(image), RAMP).ravel(), 2 * RAMP)


def test_a_board_swaps_the_front_end_with_the_model(tmp_path):
    """The new one has another window and stride, and none of the old one's samples may reach it."""
    old = kernlet.compile(echo((2, 3), "int16"), frontend=write_preprocessor(tmp_path, running_sum((3,)), 2))
    frontend = write_preprocessor(tmp_path, running_sum((5,), first=7), 3)
    new = kernlet.compile(echo((4, 5), "int16"), frontend=frontend, run_every=2)
    link = Line(old, kernels={*old.kernels, *new.kernels})
    link.close = lambda: None
    for image in (old, new):
        assert update_model(link, image) == (image is new)
        with kernlet.Device(image, "mps2_an386", link) as device:
            results = results_of(device, RAMP[:30])
    features = 7 + frames_of(RAMP[:30], 5, 3).cumsum(axis=0)
    np.testing.assert_array_equal(results, [features[first : first + 4] for first in (0, 2, 4)])
    with pytest.raises(kernlet.DeviceError, match="rfft_s16_packed"):
        update_model(link, kernlet.compile(echo((40,)), frontend="micro_speech"))


def test_features_can_be_kept_at_the_pace_of_the_whole_model(tmp_path):
    frontend = write_preprocessor(tmp_path, echo((2,), "int16"), 2)
    image = kernlet.compile(running_sum((3, 2)), frontend=frontend, outputs=["features"])
    np.testing.assert_array_equal(results_of(kernlet.Simulator(image), RAMP), RAMP.reshape(-1, 3, 2))


def test_verify_does_not_pass_a_model_that_never_ran(tmp_path):
    image = kernlet.compile(running_sum((3, 2)), frontend=write_preprocessor(tmp_path, echo((2,), "int16"), 2))
    with pytest.raises(kernlet.InputError, match="too few to reach"):
        verify(image, strides_of(image, RAMP[:4]))


def test_listening_needs_a_front_end_and_pcm():
    with pytest.raises(kernlet.UsageError, match="compiled with a front end"):
        next(kernlet.Reference(echo((40,))).listen(RAMP))
    with pytest.raises(kernlet.InputError, match=r"int16 samples, not float64\[120\]"):
        next(kernlet.Reference(echo((40,)), frontend="micro_speech").listen(RAMP / 32768))


def test_a_run_that_a_circular_buffer_ends_early_is_no_result(tmp_path):
    model = ModelBuilder()
    values = model.input((1, 1, 1, 2), "int8", scale=1.0)
    for period in (2, 3):
        values = model.add(CIRCULAR_BUFFER, [values], shape=(1, 1, 1, 2), cycles_max=period)
    frontend = write_preprocessor(tmp_path, echo((2,)), 2, pcm_scale=1)
    image = kernlet.compile(model.finish(), frontend=frontend)
    np.testing.assert_array_equal(results_of(kernlet.Simulator(image), RAMP).reshape(-1, 2), RAMP.reshape(-1, 2)[5::6])
    assert image.stream.shortest_clip == 12
    assert_verified(image, strides_of(image, RAMP))
