"""Reads a WAV or FLAC file as the int16 samples that a front end takes."""

import importlib
import struct
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from kernlet import limits
from kernlet.errors import InputError, KernletWarning, ToolError, UsageError
from kernlet.files import open_file
from kernlet.ir.graph import Array

SOUND_SUFFIXES = (".wav", ".wave", ".flac")
MIX = "mix"
FRONTEND_ADVICE = "sound needs --frontend, to turn it into the features that the model takes"

_FULL_SCALE = 32768
_LOUDEST_FLOAT = 8.0  # editors leave some headroom above 1, but not this much
_BLOCK_FRAMES = 1 << 16
_MOST_CHUNKS = 10_000
# A recorder that writes to a pipe cannot go back to fill in the length, and leaves a number near 2 GB or 4 GB.
_UNKNOWN_BYTES = 0x7FFF_0000
_UNKNOWN_FRAMES = 1 << 62


@dataclass(frozen=True)
class SoundOptions:
    resample: bool = False
    channel: str | None = None  # its number from 0, or MIX
    pad: bool = False  # whether silence may lengthen a clip that is too short

    def __post_init__(self) -> None:
        channel = self.channel
        if channel is not None and channel != MIX and not (channel.isdecimal() and len(channel) < 5):
            raise UsageError(f"--channel takes a channel's number, from 0, or {MIX}, not {channel!r}")


def is_sound(path: Path) -> bool:
    return path.suffix.lower() in SOUND_SUFFIXES


def read_sound(path: Path, sample_rate: int, options: SoundOptions) -> Array:
    """16-bit samples at the right rate come through unchanged. Others are rounded to the nearest step."""
    soundfile = _library("soundfile")
    with open_file(path, limits.DATA_BYTES) as file:
        _check_container(file)
        file.seek(0)
        try:
            with soundfile.SoundFile(_QuietFile(file)) as sound:
                sound.seekable = lambda: False  # or each read seeks, which fails in a FLAC that states no length
                _check_format(sound, sample_rate, options)
                blocks = _resampled(_mono_blocks(sound, options.channel), sound.samplerate, sample_rate)
                return _as_pcm(blocks, path)
        except soundfile.LibsndfileError as error:
            cause = error.error_string.removeprefix("Error : ").rstrip(".")
            raise InputError(f"it is truncated or damaged: {cause}") from None


class _QuietFile:
    """A damaged size can send libsndfile to an impossible place, and an exception cannot pass back through it."""

    def __init__(self, file: Any) -> None:
        self._file, self.readinto, self.tell = file, file.readinto, file.tell

    def seek(self, offset: int, whence: int = 0) -> None:
        with suppress(OSError, ValueError, OverflowError):
            self._file.seek(offset, whence)


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except (ImportError, OSError):
        raise ToolError(f"reading sound files needs {name}: install kernlet with its `audio` extra") from None


def _check_container(file: BinaryIO) -> None:
    """libsndfile would take an MP3 under another name, and says nothing of a WAV that was cut short."""
    start = file.read(12)
    if start[:3] == b"ID3" and len(start) == 12:  # some taggers put theirs in front of a FLAC
        file.seek(10 + sum(byte << 7 * place for place, byte in enumerate(reversed(start[6:10]))))
        if file.read(4) == b"fLaC":
            return
    if start[:4] == b"fLaC":
        return
    if start[:4] not in (b"RIFF", b"RIFX", b"RF64") or not b"WAVE".startswith(start[8:]):
        raise InputError(f"it is not a WAV or FLAC file: it starts with {start!r}")
    stated = _seek_samples(file, ">" if start[:4] == b"RIFX" else "<")
    here = file.tell()
    if (present := file.seek(0, 2) - here) < stated < _UNKNOWN_BYTES:
        raise InputError(f"it is truncated: its header promises {stated:,} bytes of sound, and {present:,} follow")
    if present and not stated:
        raise InputError(f"its header promises no sound, and {present:,} bytes follow: the recording was not finished")


def _seek_samples(file: BinaryIO, order: str) -> int:
    """Goes to the samples of a WAV, and gives their size as the file states it."""
    long_size = None
    for _ in range(_MOST_CHUNKS):
        if len(header := file.read(8)) < 8:
            break
        name, size = struct.unpack(f"{order}4sI", header)
        if name == b"data":
            return int(size if long_size is None else long_size)
        end = file.tell() + size + size % 2
        if name == b"ds64":  # where RF64 has it
            long_size = int.from_bytes(file.read(16)[8:], "little")
        file.seek(end)
    raise InputError("it is truncated or damaged: it has no data chunk")


def _check_format(sound: Any, sample_rate: int, options: SoundOptions) -> None:
    needs = []
    if sound.samplerate != sample_rate and not options.resample:
        needs.append(f"it is sampled at {sound.samplerate:,} Hz and the front end at {sample_rate:,}: add --resample")
    if sound.channels > 1 and options.channel is None:
        needs.append(f"it has {sound.channels} channels: add --channel 0 for the first, or --channel {MIX}")
    if needs:
        raise InputError("; and ".join(needs))
    if options.channel not in (None, MIX) and int(options.channel or 0) >= sound.channels:
        raise InputError(f"it has no channel {options.channel}: its channels are 0 to {sound.channels - 1}")
    if not 100 <= sound.samplerate <= limits.SAMPLE_RATE:
        raise InputError(f"its rate of {sound.samplerate:,} Hz is not from 100 to {limits.SAMPLE_RATE:,}")
    if sound.frames < _UNKNOWN_FRAMES:
        _check_length(sound.frames * sample_rate // sound.samplerate)


def _check_length(samples: int) -> None:
    if samples > limits.CLIP_SAMPLES:
        raise InputError(f"it is longer than the limit of {limits.CLIP_SAMPLES:,} samples: cut it into parts")


def _mono_blocks(sound: Any, channel: str | None) -> Iterator[Array]:
    count, step = 0, max(_BLOCK_FRAMES // sound.channels, 1)
    # Reading past the stated end would take a tag after a FLAC for a damaged frame.
    while len(block := sound.read(min(step, sound.frames - count), "float64", always_2d=True)):
        count += len(block)
        if not (np.abs(block) <= _LOUDEST_FLOAT).all():
            raise InputError(f"it has a sample of {block.flat[np.abs(block).argmax()]:g}, and full scale is 1")
        yield block.mean(axis=1) if channel == MIX else np.ascontiguousarray(block[:, int(channel or 0)])
    if count < sound.frames < _UNKNOWN_FRAMES:
        raise InputError(f"it is truncated: its header promises {sound.frames:,} samples, and {count:,} follow")
    if not count:
        raise InputError("it holds no sound")


def _resampled(blocks: Iterator[Array], given: int, wanted: int) -> Iterator[Array]:
    if given == wanted:
        yield from blocks
        return
    resampler = _library("soxr").ResampleStream(given, wanted, 1, "float64")
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.zeros(0), last=True)


def _as_pcm(blocks: Iterator[Array], path: Path) -> Array:
    parts, count, clipped = [], 0, 0
    for block in blocks:
        _check_length(count := count + len(block))
        clipped += int((np.abs(block) > 1).sum())
        parts.append(np.rint(block * _FULL_SCALE).clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16))
    if clipped:
        message = f"{clipped:,} samples of {path} were beyond full scale, and were clipped"
        warnings.warn(message, KernletWarning, stacklevel=2)
    return np.concatenate(parts)
