"""Features against those of the libraries, which tools/make_audio_goldens.py recorded."""

import numpy as np
import pytest

import kernlet
from support.audio import FRONTENDS, GOLDENS, echo, results_of, strides_of, write_toml
from support.checks import assert_correct


@pytest.fixture(scope="module")
def goldens():
    return np.load(GOLDENS)


@pytest.mark.parametrize("frontend", sorted(FRONTENDS.glob("*.toml")), ids=lambda path: path.stem)
def test_mel_features_are_the_library_s(frontend, goldens):
    """The model takes the whole clip, in the library's own order of axes."""
    expected = goldens[frontend.stem]
    image = kernlet.compile(echo(expected.shape), frontend=frontend)
    for runner in (kernlet.Reference(image), kernlet.Simulator(image)):
        np.testing.assert_allclose(results_of(runner, goldens["pcm"]), [expected], rtol=0, atol=1e-3)


@pytest.mark.parametrize(("dtype", "scale", "zero_point"), [("int8", 0.5, 20), ("int16", 0.01, 0)])
def test_features_are_quantised_for_the_model(dtype, scale, zero_point, goldens):
    model = echo((1, 3, 13), dtype, scale=scale, zero_point=zero_point)
    frontend = FRONTENDS / "tf_mfcc.toml"
    strides = strides_of(kernlet.Reference(model, frontend=frontend), goldens["pcm"])
    image = assert_correct(model, strides, frontend=frontend)
    steps = np.iinfo(dtype)
    expected = np.clip(goldens["tf_mfcc"][2:] / scale + zero_point, steps.min, steps.max)
    newest = results_of(kernlet.Simulator(image), goldens["pcm"])[:, 0, -1]
    np.testing.assert_allclose(newest, expected, rtol=0, atol=0.5 + 1e-3 / scale)


def test_microwakeword_is_the_microfrontend_even_when_overdriven(goldens):
    image = kernlet.compile(echo((1, 40)), frontend="microwakeword")
    for runner in (kernlet.Reference(image), kernlet.Simulator(image)):
        np.testing.assert_array_equal(results_of(runner, goldens["loud_pcm"])[:, 0], goldens["microwakeword"])


@pytest.mark.parametrize(("dtype", "lowest"), [("int8", -128), ("uint8", 0)])
def test_micro_speech_rounds_in_integers_whatever_the_scale(dtype, lowest, goldens):
    pcm = goldens["loud_pcm"][6000:9000]
    features = np.rint(results_of(kernlet.Reference(echo((40,)), frontend="micro_speech"), pcm) * 25.6).astype(int)
    image = kernlet.compile(echo((40,), dtype, scale=0.11, zero_point=lowest), frontend="micro_speech")
    got = results_of(kernlet.Simulator(image), pcm)
    steps = (features * 256 + 333) // 666
    assert steps.max() > 255
    np.testing.assert_array_equal(got, np.minimum(steps, 255) + lowest)


@pytest.mark.parametrize("power", [1, 2])
def test_a_tone_lands_in_its_band_of_a_bank_with_empty_ones(power, tmp_path):
    """Bins are 500 Hz apart, and the lowest bands lie between two. The first stride gives a result."""
    sizes = {"sample_rate": 8000, "window": 16, "stride": 16, "bands": 12, "low_hz": 0, "high_hz": 3000}
    keys = {"library": "tf.signal", "window_function": "rectangular", "power": power, "log": "none", "pcm_scale": 0.001}
    image = assert_correct(echo((12,)), frontend=write_toml(tmp_path / "f.toml", **sizes, **keys))
    bands, _ = kernlet.Simulator(image).run(np.array([1000, 0, -1000, 0] * 4, np.int16))
    assert np.flatnonzero(bands > 1e-3).tolist() == [9, 10]
    assert bands.sum() == pytest.approx(8**power)


def test_a_preset_takes_another_stride(goldens, tmp_path):
    frontend = write_toml(tmp_path / "f.toml", preset="microwakeword", stride=320)
    got = results_of(kernlet.Reference(echo((40,)), frontend=frontend), goldens["loud_pcm"][:1120])
    assert len(got) == 3
    np.testing.assert_array_equal(got[0], goldens["microwakeword"][0])
