"""The .kimg file: a zip of the payload, the source model, the options and the step map.

The manifest and the source are what every later release relies on. The other two members are read only while the
payload's format is one that the runtime reads.
"""

import io
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from kernlet import limits
from kernlet.errors import ImageError, UsageError
from kernlet.files import PathLike, as_path, read_file
from kernlet.frontends.source import Source
from kernlet.image.step_map import StepMap
from kernlet.ir.stream import Stream
from kernlet.native import lib
from kernlet.options import Options

CONTAINER_VERSION = 1
PAYLOAD_FORMATS = (lib.KL_FORMAT_VERSION, lib.KL_FORMAT_WITH_LAYOUT)
MAGIC = b"PK\x03\x04"

_MEMBERS = ("manifest.json", "source.model", "payload.bin", "step_map.json")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, OverflowError, RuntimeError, UsageError)


@dataclass(frozen=True)
class Manifest:
    source_name: str
    options: Options
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    container_version: int = CONTAINER_VERSION
    payload_version: int = lib.KL_FORMAT_VERSION
    stream: Stream | None = None


@dataclass(frozen=True)
class _Version:
    container_version: int


@dataclass(frozen=True)
class Contents:
    manifest: Manifest
    source: Source
    payload: bytes
    step_map: StepMap | None  # None if the payload is of another format


def pack_container(manifest: Manifest, source: bytes, payload: bytes, step_map: StepMap) -> bytes:
    members = (msgspec.json.format(msgspec.json.encode(manifest)), source, payload, msgspec.json.encode(step_map))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in zip(_MEMBERS, members, strict=True):
            entry = zipfile.ZipInfo(name)  # has a fixed date, so that the same model gives the same file
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def container_path(model: object) -> Path | None:
    """What was given as a model, if it is the path of a .kimg."""
    is_container = isinstance(model, str | os.PathLike) and (path := as_path(model)).suffix.lower() == ".kimg"
    return path if is_container else None


def read_container(path: PathLike) -> Contents:
    data, name = read_file(path, limits.UNPACKED_IMAGE_BYTES), str(path)
    if not data.startswith(MAGIC):
        raise ImageError(f"{name} is not a .kimg file: it starts with {data[:8]!r}")
    try:
        manifest_text, source, payload, step_map_text = _read_members(data, name)
        if (version := msgspec.json.decode(manifest_text, type=_Version).container_version) > CONTAINER_VERSION:
            raise ImageError(f"{name} is of version {version}, from a newer kernlet: upgrade to open it")
        manifest = msgspec.json.decode(manifest_text, type=Manifest)
        is_current = manifest.payload_version in PAYLOAD_FORMATS
        step_map = msgspec.json.decode(step_map_text, type=StepMap) if is_current else None
    except (*_DAMAGE, msgspec.DecodeError) as error:
        raise ImageError(f"{name} is truncated, damaged or not a .kimg file: {error}") from None
    return Contents(manifest, Source(manifest.source_name, source), payload, step_map)


def _read_members(data: bytes, name: str) -> list[bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = [archive.getinfo(member) for member in _MEMBERS]
        if sum(entry.file_size for entry in entries) > limits.UNPACKED_IMAGE_BYTES:
            raise ImageError(f"{name} unpacks to more than the limit of {limits.UNPACKED_IMAGE_BYTES:,} bytes")
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
            raise ImageError(f"{name} is packed by a method other than deflate")
        # Asking for the stated size keeps a member that lies about it from being unpacked whole.
        return [archive.open(entry).read(entry.file_size) for entry in entries]
