"""A front end that could give wrong features is refused, with the cause."""

import tomllib

import pytest

import kernlet
from support.audio import FRONTENDS, echo, running_sum, write_preprocessor, write_toml
from support.c_arrays import xxd
from support.models import ModelBuilder, to_tflite


def changed(folder, name, **changes):
    return write_toml(folder / "f.toml", **tomllib.loads((FRONTENDS / f"{name}.toml").read_text()) | changes)


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("tf_mfcc", {"library": None}, "just one of the keys `library`, `preset` and `preprocessor`"),
        ("tf_mfcc", {"preset": "micro_speech"}, "just one of the keys"),
        ("tf_mfcc", {"library": "kaldi"}, 'which takes "librosa", "tf.signal", "torchaudio"'),
        ("tf_mfcc", {"low_hz": None}, "missing required field `low_hz`"),
        ("tf_mfcc", {"n_mels": 40}, "unknown field `n_mels`"),
        ("tf_mfcc", {"window": 0.03}, "Expected `int`, got `float` - at `window`"),
        ("tf_mfcc", {"window": 10**9}, "<= 8192 - at `window`"),
        ("tf_mfcc", {"power": None}, "`power` is missing"),
        ("tf_mfcc", {"power": 1.5}, "at `power`"),
        ("tf_mfcc", {"mel_scale": "slaney"}, "`mel_scale` would have no effect: tf.signal has no such choice"),
        ("tf_mfcc", {"log_offset": None}, "`log_offset` is missing"),
        ("tf_mfcc", {"log_offset": float("nan")}, "at `log_offset`"),
        ("tf_mfcc", {"top_db": 80}, "`top_db` would have no effect"),
        ("tf_mfcc", {"high_hz": 8001}, "more than half of `sample_rate`"),
        ("tf_mfcc", {"low_hz": 4000}, "not below `high_hz`"),
        ("tf_mfcc", {"fft_length": 256}, "longer than `fft_length`"),
        ("tf_mfcc", {"fft_length": 482}, "cannot be built: .*482"),
        ("tf_mfcc", {"coefficients": 41}, "40 `bands` cannot give 41 `coefficients`"),
        ("tf_mfcc", {"mean": [1, 2]}, "`mean` has 2 values, and a frame has 13"),
        ("tf_mfcc", {"std": 0}, "at `std`"),
        ("librosa_mfcc", {"padding": None}, "`padding` is missing"),
        ("librosa_mfcc", {"fft_length": None}, "`fft_length` is missing"),
        ("librosa_mfcc", {"top_db": None}, "`top_db` is missing"),
        ("librosa_mfcc", {"log_offset": 1}, "`log_offset` would have no effect"),
        ("librosa_log_mel", {"dct_norm": "ortho"}, "no DCT without `coefficients`"),
    ],
)
def test_bad_settings(name, changes, cause, tmp_path):
    with pytest.raises(kernlet.UsageError, match=cause):
        kernlet.Reference(echo((2, 13)), frontend=changed(tmp_path, name, **changes))


@pytest.mark.parametrize(
    ("frontend", "model", "cause"),
    [
        ("micro_speech", echo((1, 49, 10, 1)), r"frames of 40 features.* is float32\[1,49,10,1\]"),
        ("micro_speech", echo((1, 96, 10, 3)), "frames of 40 features"),
        ("micro_speech", echo((40, 49)), "one frame after another"),
        ("micro_speech", echo((49, 40), "int8", scale=0.6, zero_point=83), "from -127 to 26.4, so the model was"),
        ("microwakeword", echo((3, 40), "int8", scale=1 / 255, zero_point=-128), "trained on other features"),
        ("microwakeword", echo((3, 40), "int32"), "the int32 has no scale"),
        (FRONTENDS / "librosa_mfcc.toml", echo((1, 40)), "does not show the order of its 2 frames of 20"),
        (FRONTENDS / "librosa_mfcc.toml", echo((20, 20)), "set `layout`"),
        (FRONTENDS / "tf_mfcc.toml", echo((13, 5)), "if it has the other order, set `layout`"),
        (FRONTENDS / "tf_mfcc.toml", echo((0, 13)), "frames of 13 features"),
    ],
)
def test_features_that_do_not_fit_the_model(frontend, model, cause):
    with pytest.raises(kernlet.ModelError, match=f"does not fit the model: .*{cause}"):
        kernlet.compile(model, frontend=frontend)


def test_a_model_with_two_inputs():
    model = ModelBuilder()
    model.add("ADD", [model.input((40,)), model.input((40,))])
    with pytest.raises(kernlet.ModelError, match=r"it feeds one input, and test.* has 2"):
        kernlet.compile(model.finish(), frontend="microwakeword")


def test_a_model_with_state_sees_each_frame_once_and_never_a_whole_clip():
    with pytest.raises(kernlet.UsageError, match="it runs every 3, not 1"):
        kernlet.compile(running_sum((3, 40)), frontend="microwakeword", run_every=1)
    with pytest.raises(kernlet.ModelError, match="loudest band of a whole clip"):
        kernlet.compile(running_sum((3, 20)), frontend=FRONTENDS / "librosa_mfcc.toml")


@pytest.mark.parametrize(
    ("preprocessor", "keys", "cause"),
    [
        (echo((4,)), {}, "`pcm_scale` in a .toml file must say"),
        (echo((4,), "int16"), {"pcm_scale": 1}, "`pcm_scale` would have no effect"),
        (echo((4,), "int8"), {}, r"takes int16 or float32 samples, but preprocessor.tflite takes int8\[4\]"),
        (echo((4,), "int16"), {}, "it gives int16, the model takes float32, and the int16 has no scale"),
        (echo((0,), "int16"), {}, "takes one window of samples"),
        (echo((4,), "int16"), {"preprocessor": "gone.tflite"}, "cannot read .*gone.tflite"),
        (echo((4,), "int16"), {"preprocessor": "frontend.toml"}, "frontend.toml is not a TFLite"),
    ],
)
def test_bad_preprocessors(preprocessor, keys, cause, tmp_path):
    with pytest.raises(kernlet.KernletError, match=cause):
        kernlet.compile(echo((4,)), frontend=write_preprocessor(tmp_path, preprocessor, 2, **keys))


def test_a_bare_preprocessor_is_taken_only_in_the_shape_of_micro_speech(tmp_path):
    model = ModelBuilder()
    model.add("SLICE", [model.input((480,), "int16"), [0], [40]])
    (path := tmp_path / "p.tflite").write_bytes(to_tflite(model.finish()))
    with pytest.warns(kernlet.KernletWarning, match="at 16 kHz and every 20 ms"):
        stream = kernlet.Reference(echo((1960,), "int16"), frontend=path).stream
    assert (stream.sample_rate, stream.stride, stream.frames) == (16000, 320, 49)
    (path := tmp_path / "p.cc").write_text(xxd(to_tflite(model.finish())))
    with pytest.warns(kernlet.KernletWarning), pytest.raises(kernlet.ModelError, match="sample_rate and stride"):
        kernlet.Reference(echo((3, 40), "int16"), frontend=path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"frontend": "mfcc"}, "no front end named 'mfcc'; choose micro_speech, microwakeword"),
        ({"frontend": ""}, "no front end named ''"),
        ({"frontend": 3}, "a preset's name or a path"),
        ({"run_every": 2}, "needs --frontend"),
        ({"frontend": "micro_speech", "run_every": 0}, "from 1 to"),
    ],
)
def test_bad_arguments(options, cause):
    with pytest.raises(kernlet.UsageError, match=cause):
        kernlet.compile(echo((40,)), **options)


def test_settings_as_notepad_saves_them(tmp_path):
    text = (FRONTENDS / "tf_mfcc.toml").read_text()
    (path := tmp_path / "F.TOML").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert (
        kernlet.compile(echo((13,)), frontend=path).payload
        == kernlet.compile(echo((13,)), frontend=FRONTENDS / "tf_mfcc.toml").payload
    )
    path.write_text(text, encoding="utf-16")
    with pytest.raises(kernlet.UsageError, match="not UTF-8"):
        kernlet.compile(echo((13,)), frontend=path)
