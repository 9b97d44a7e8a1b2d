"""Sound files as recorders save them. The WAVs are written here byte by byte, not by the library that reads them."""

import struct
import sys

import numpy as np
import pytest
import soundfile

from kernlet import InputError, KernletWarning, ToolError, UsageError
from kernlet.data.sounds import SoundOptions, read_sound

PCM = np.concatenate([[-32768, 32767, 0, -1, 1], np.random.default_rng(0).integers(-30000, 30000, 5000)]).astype("<i2")
INTEGER, FLOAT = 1, 3
GUID_TAIL = bytes.fromhex("000000001000800000aa00389b71")


def chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None else size) + body + b"\0" * (len(body) % 2)


def wav(data=None, bits=16, code=INTEGER, rate=16000, channels=1, extensible=False, before=b"", after=b"", size=None):
    frame = channels * bits // 8
    form = struct.pack("<HHIIHH", 0xFFFE if extensible else code, channels, rate, rate * frame, frame, bits)
    form += struct.pack("<HHIH", 22, bits, 0, code) + GUID_TAIL if extensible else b""
    samples = chunk(b"data", (PCM if data is None else data).tobytes(), size)
    return chunk(b"RIFF", b"WAVE" + before + chunk(b"fmt ", form) + before + samples + after, size)


def encoded(tmp_path, form, subtype="PCM_16"):
    soundfile.write(tmp_path / "encoded", PCM, 16000, subtype, format=form)
    return (tmp_path / "encoded").read_bytes()


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        (tmp_path / "clip.wav").write_bytes(data)
        return read_sound(tmp_path / "clip.wav", 16000, SoundOptions(**options))

    return read


WIDE = PCM.astype("<i4") << 16
FORMS = {
    "16 bits": {},
    "24 bits": {"data": WIDE.view("u1").reshape(-1, 4)[:, 1:], "bits": 24},
    "32 bits": {"data": WIDE, "bits": 32},
    "float": {"data": (PCM / 32768).astype("<f4"), "bits": 32, "code": FLOAT},
    "double": {"data": PCM / 32768, "bits": 64, "code": FLOAT},
    "odd chunks": {"before": chunk(b"JUNK", b"abc") + chunk(b"iXML", b"<x/>"), "after": chunk(b"LIST", b"INFO")},
    "from ffmpeg's pipe": {"size": 0xFFFF_FFFF},
    "from sox's pipe": {"size": 0x7FFF_F000},
}


@pytest.mark.parametrize("extensible", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_wav_gives_the_same_samples(form, extensible, read):
    np.testing.assert_array_equal(read(wav(**FORMS[form], extensible=extensible)), PCM, strict=True)


@pytest.mark.parametrize(("form", "subtype"), [("FLAC", "PCM_16"), ("FLAC", "PCM_24"), ("RF64", "PCM_16")])
def test_other_containers_whole_and_cut_short(form, subtype, read, tmp_path):
    data = encoded(tmp_path, form, subtype)
    np.testing.assert_array_equal(read(data), PCM)
    for length in (30, len(data) // 2, len(data) - 3):
        with pytest.raises(InputError, match="truncated"):
            read(data[:length])


def test_a_flac_with_a_tag_at_either_end(read, tmp_path):
    np.testing.assert_array_equal(read(encoded(tmp_path, "FLAC") + b"TAG" + bytes(125)), PCM)
    np.testing.assert_array_equal(read(b"ID3\3\0\0\0\0\1\2" + bytes(130) + encoded(tmp_path, "FLAC")), PCM)


def test_a_flac_from_a_pipe_states_no_length(read, tmp_path):
    data = encoded(tmp_path, "FLAC")
    np.testing.assert_array_equal(read(data[:22] + bytes(20) + data[42:]), PCM)


def test_other_widths_are_scaled_and_rounded(read):
    assert read(wav(np.array([0, 127, 128, 255], "u1"), 8)).tolist() == [-32768, -256, 0, 32512]
    assert read(wav(np.array([0x7FFF, 0x8001, -0x8001, 0x7FFF_FFFF], "<i4"), 32)).tolist() == [0, 1, -1, 32767]
    with pytest.warns(KernletWarning, match="1 samples .* were clipped"):
        assert read(wav(np.array([1, -1.5]), 64, FLOAT)).tolist() == [32767, -32768]


def test_channels(read):
    stereo = wav(np.array([[10, 20], [-4, 8]], "<i2"), channels=2)
    assert [read(stereo, channel=name).tolist() for name in ("0", "1", "mix")] == [[10, -4], [20, 8], [15, 2]]
    with pytest.raises(InputError, match="no channel 2: its channels are 0 to 1"):
        read(stereo, channel="2")
    with pytest.raises(UsageError, match="not 'left'"):
        read(stereo, channel="left")


@pytest.mark.parametrize("rate", [8000, 44100])
def test_resampling_keeps_a_tone_and_drops_what_would_alias(rate, read):
    def tone(hertz, rate):
        return np.sin(2 * np.pi * hertz * np.arange(2 * rate) / rate) / 4

    got = read(wav(tone(440, rate) + tone(12000, rate) * (rate > 24000), 64, FLOAT, rate), resample=True)
    np.testing.assert_allclose(got[500:-500], tone(440, 16000)[500:-500] * 32768, atol=2)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (wav()[:-100], "promises 10,010 bytes of sound, and 9,910 follow"),
        (wav()[:30], "truncated or damaged: it has no data chunk"),
        (b"RIFF", "truncated"),
        (wav(PCM[:0]), "holds no sound"),
        (wav(size=0), "promises no sound, and 10,010 bytes follow"),
        (wav(code=0x1234), "truncated or damaged"),
        (wav(channels=0), "truncated or damaged"),
        (b"ID3\3\0\0\0\0\0\0\xff\xfb\x90\0", "not a WAV or FLAC file: it starts with b'ID3"),
        (b"RIFF\0\0\0\0AVI LIST", "not a WAV or FLAC"),
        (b"version https://git-lfs", "not a WAV or FLAC"),
        (wav(rate=44100), "sampled at 44,100 Hz and the front end at 16,000: add --resample"),
        (wav(PCM[:4], rate=48000, channels=2), "add --resample; and it has 2 channels: add --channel 0"),
        (wav(PCM.astype("<f4"), 32, FLOAT), "a sample of -32768, and full scale is 1"),
        (wav(np.array([0, np.nan], "<f4"), 32, FLOAT), "a sample of nan"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(data, cause, read):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_a_clip_past_the_limit_is_refused_by_its_header(read, tmp_path):
    data = encoded(tmp_path, "FLAC")
    with pytest.raises(InputError, match="longer than the limit of 64,000,000 samples"):
        read(data[:22] + b"\xff" + data[23:])


def test_a_missing_library_names_the_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "soundfile", None)
    with pytest.raises(ToolError, match="`audio` extra"):
        read(wav())
