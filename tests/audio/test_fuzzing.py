"""Damaged sound files and odd settings give a result or a KernletError. KERNLET_EXAMPLES makes a long run."""

import io
import tomllib
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import event, given
from hypothesis import strategies as st

import kernlet
from kernlet.audio.settings import MelSettings, read_settings
from kernlet.data.sounds import SoundOptions, read_sound
from support.audio import FRONTENDS, echo, write_toml
from support.checks import assert_verified

pytestmark = pytest.mark.filterwarnings(
    "ignore::kernlet.KernletWarning", "error::pytest.PytestUnraisableExceptionWarning"
)

NOISE = np.random.default_rng(0).integers(-9000, 9000, (600, 2)).astype(np.int16)
WORDS = [word.to_bytes(4, "little") for word in (0, 1, 3, 24, 255, 0xFFFE, 1 << 16, (1 << 31) - 1, (1 << 32) - 1)]
VALUES = [None, -1, 0, 1, 2, 3, 17, 360, 1e-40, 0.5, 1e30, float("inf"), 1 << 40, "none", "db", "max", [], [1.0], {}]
SEEDS = sorted(FRONTENDS.glob("*.toml"))


def damaged(data, reach):
    edits = st.tuples(st.integers(0, reach), st.sampled_from(WORDS) | st.binary(min_size=1, max_size=2))

    def apply(changes, length):
        changed = bytearray(data)
        for at, piece in changes:
            changed[at : at + len(piece)] = piece
        return bytes(changed[:length])

    return st.builds(apply, st.lists(edits, max_size=3), st.none() | st.none() | st.integers(0, len(data)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing")


@pytest.mark.parametrize(
    "form", ["WAV PCM_U8", "WAV PCM_16", "WAV IMA_ADPCM", "WAVEX PCM_24", "WAVEX FLOAT", "RF64 PCM_16", "FLAC PCM_16"]
)
@given(data=st.data())
def test_damaged_sound_files(form, data, folder):
    container, subtype = form.split()
    soundfile.write(file := io.BytesIO(), NOISE / 32768, 8000, subtype, format=container)
    (folder / "clip.wav").write_bytes(data.draw(damaged(file.getvalue(), 120)))
    with suppress(kernlet.KernletError):
        samples = read_sound(folder / "clip.wav", 16000, SoundOptions(resample=True, channel="mix"))
        assert (samples.dtype, samples.ndim) == (np.int16, 1)
        event("read")


@given(data=st.data(), seed=st.sampled_from(SEEDS))
def test_damaged_settings(data, seed, folder):
    (folder / "f.toml").write_bytes(data.draw(damaged(seed.read_bytes(), 200)))
    with suppress(kernlet.KernletError):
        assert kernlet.Reference(echo((13,)), frontend=folder / "f.toml").stream.frames in (1, 13)


@given(seed=st.sampled_from(SEEDS), key=st.sampled_from(MelSettings.__struct_fields__), value=st.sampled_from(VALUES))
def test_settings_that_are_taken_can_be_verified(seed, key, value, folder):
    path = write_toml(folder / "f.toml", **tomllib.loads(seed.read_text()) | {key: value})
    try:
        image = kernlet.compile(echo((read_settings(path.read_text(), "f.toml").count,)), frontend=path)
    except kernlet.KernletError:
        return
    assert_verified(image, [[stride] for stride in np.resize(NOISE, (image.stream.first_frame, image.stream.stride))])
    event("verified")
