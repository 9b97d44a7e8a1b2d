"""The ONNX file: recognising and parsing it, its side files, and the tensors that it stores."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from kernlet import limits
from kernlet.errors import FileError, ModelError, ToolError
from kernlet.files import as_path, reading
from kernlet.frontends.tflite.tensors import text
from kernlet.ir.graph import Array
from kernlet.ops.base import ALL_TYPES, Refusal, require

_IR_VERSION_TAG, _IR_VERSIONS = 0x08, range(3, 32)
_LATER_FIELD_TAGS = b"\x12\x1a\x22\x28\x32\x3a\x42"  # from the producer's name to the operator sets
_NIBBLES = {"int4": np.dtype(np.int8), "uint4": np.dtype(np.uint8)}


def is_onnx(file: bytes, name: str) -> bool:
    """The format has no magic number, but writers begin with its version. A SavedModel has a 1 there."""
    has_version = len(file) > 2 and file[0] == _IR_VERSION_TAG and file[1] in _IR_VERSIONS
    return has_version and file[2] in _LATER_FIELD_TAGS


def onnx_package() -> Any:
    try:
        import onnx
    except ImportError:
        raise ToolError("reading an ONNX model needs the onnx package: pip install 'kernlet[onnx]'") from None
    return onnx


def parse_model(file: bytes, name: str) -> Any:
    model = onnx_package().ModelProto()
    from google.protobuf.message import DecodeError

    try:
        model.ParseFromString(file)
    except (DecodeError, UnicodeDecodeError):
        raise ModelError(f"{name} is a truncated or damaged ONNX model") from None
    return model


def shown(name: str | bytes) -> str:
    """Protobuf gives bytes for a string that is not UTF-8."""
    return text(name if isinstance(name, bytes) else name.encode())


def with_side_files(file: bytes, path: Path) -> bytes:
    """The model with all its weights inside it, so that its bytes alone can be kept and read again."""
    if b"location" not in file:
        return file
    model = parse_model(file, path.name)
    room = limits.FILE_BYTES - len(file)
    bodies = [model.graph, *model.functions]
    external = [tensor for body in bodies for tensor in _stored_tensors(body) if _is_external(tensor)]
    for tensor in external:
        tensor.raw_data = _read_side_file({entry.key: entry.value for entry in tensor.external_data}, path, room)
        room -= len(tensor.raw_data)
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")
    return bytes(model.SerializeToString(deterministic=True)) if external else file


def _is_external(tensor: Any) -> bool:
    return bool(tensor.data_location == tensor.EXTERNAL)


def _stored_tensors(body: Any) -> Iterator[Any]:
    yield from getattr(body, "initializer", ())
    for attribute in (attribute for node in body.node for attribute in node.attribute):
        if attribute.HasField("t"):
            yield attribute.t
        if attribute.HasField("g"):
            yield from _stored_tensors(attribute.g)


def _read_side_file(entries: dict[str, Any], model: Path, room: int) -> bytes:
    """A model is untrusted, so neither a path nor a link may lead out of its folder."""
    location = entries.get("location", "")
    try:
        offset, length = int(entries.get("offset", 0)), int(entries["length"]) if "length" in entries else None
    except ValueError:
        raise ModelError(f"{model.name} is damaged: the place of its weights in {location!r} is no number") from None
    if not isinstance(location, str) or not location or not location.isprintable():
        raise ModelError(f"{model.name} is damaged: it keeps weights in {location!r:.60}, which is no file name")
    path = model.parent / as_path(location)
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(model.parent)):
        raise ModelError(f"{model.name} keeps weights in {location!r}, which is outside the model's own folder")
    with reading(path):
        if not path.is_file():
            raise FileError(f"{model.name} keeps its weights in {location!r}: put that file in the same folder")
        size = path.stat().st_size
        length = size - offset if length is None else length
        if not 0 <= offset <= offset + length <= size:
            raise ModelError(f"{path} is truncated, or belongs to another model than {model.name}")
        if length > room:
            raise FileError(f"{model.name} with its weights is larger than the limit of {limits.FILE_BYTES:,} bytes")
        with path.open("rb") as side_file:
            side_file.seek(offset)
            return side_file.read(length)


def type_name(code: int) -> str:
    names = onnx_package().TensorProto.DataType
    name = names.Name(code).lower() if code in names.values() else f"number {code}"
    return {"float": "float32", "double": "float64"}.get(name, name)


def dtype_of(code: int) -> np.dtype[Any]:
    require(type_name(code) in ALL_TYPES, f"kernlet does not have the type {type_name(code)}")
    return np.dtype(type_name(code))


def is_4bit(stored: Any) -> bool:
    return type_name(stored.data_type) in _NIBBLES


def read_array(stored: Any) -> Array:
    """Values of 4 bits get a byte each. Raises Refusal."""
    name, shape = shown(stored.name), list(stored.dims)
    dtype = _NIBBLES.get(type_name(stored.data_type)) or dtype_of(stored.data_type)
    require(not _is_external(stored), f'"{name}" is in a side file, so give the path of the model and not its bytes')
    is_sound = len(shape) <= limits.RANK and min(shape, default=0) >= 0
    require(is_sound, f'"{name}" must have at most {limits.RANK} axes of known size, not {shape[:16]}')
    nbytes = math.prod(max(size, 1) for size in shape) * dtype.itemsize
    require(nbytes <= limits.TENSOR_BYTES, f'"{name}" has {nbytes:,} bytes, past the limit of {limits.TENSOR_BYTES:,}')
    try:
        values = onnx_package().numpy_helper.to_array(stored)
    except (ValueError, TypeError, IndexError, OverflowError):
        raise Refusal(f'"{name}" has the shape {shape}, which its data does not fit') from None
    return np.asarray(values.view(np.uint8) != 0 if dtype.kind == "b" else values.astype(dtype))
