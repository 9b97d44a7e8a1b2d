"""The C runtime and the schema's structs, as Python sees them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernlet.native._runtime import ffi, lib

__all__ = [
    "KERNEL_IDS",
    "KERNEL_NAMES",
    "TYPE_IDS",
    "aligned_bytes",
    "describe_status",
    "ffi",
    "lib",
    "pack",
    "sizeof",
    "unpack",
]


def _enumerators(prefix: str) -> dict[str, int]:
    return {name.removeprefix(prefix).lower(): getattr(lib, name) for name in dir(lib) if name.startswith(prefix)}


KERNEL_IDS = _enumerators("KL_KERNEL_")
KERNEL_NAMES = {number: name for name, number in KERNEL_IDS.items()}
TYPE_IDS = {np.dtype(name): number for name, number in _enumerators("KL_TYPE_").items()}

_STATUS_TEXTS = {
    lib.KL_ERROR_NOT_READY: "no model is loaded",
    lib.KL_ERROR_ALIGNMENT: f"the payload or the arena is not at a multiple of {lib.KL_ALIGNMENT} bytes",
    lib.KL_ERROR_NOT_A_PAYLOAD: "it is not a payload, or is cut short",
    lib.KL_ERROR_VERSION: "the payload was compiled for another version of the runtime",
    lib.KL_ERROR_CHECKSUM: "the payload's checksum does not hold",
    lib.KL_ERROR_ARENA_SIZE: "the arena is too small",
    lib.KL_ERROR_MISSING_KERNEL: "the runtime lacks a kernel that the model needs",
    lib.KL_ERROR_MALFORMED: "a step reaches outside the payload or the arena",
    lib.KL_ERROR_INDEX: "an index is out of range",
    lib.KL_ERROR_LOOP_LIMIT: "a loop passed its iteration cap",
    lib.KL_ERROR_REGIONS: "the regions overlap, or are not as many as the model has",
    lib.KL_ERROR_ENTRY: "the model has no such entry point",
    lib.KL_ERROR_NOT_FINITE: "the loss or a gradient is not finite, so nothing was learned",
    lib.KL_ERROR_PLUGIN: "a plugin could not do its work",
    lib.KL_ERROR_SLOT_SIZE: "there is no spare flash slot that is large enough",
    lib.KL_ERROR_FLASH: "the flash could not be erased or written",
    lib.KL_ERROR_REQUEST: "the request is unknown, out of range or out of order",
    lib.KL_ERROR_FAULT: "the processor faulted",
}


def describe_status(status: int) -> str:
    return _STATUS_TEXTS.get(status, f"status {status}")


def sizeof(struct: str) -> int:
    return int(ffi.sizeof(struct))


def pack(struct: str, fields: Mapping[str, object]) -> bytes:
    """Fields that are left out are zero. A value too wide for its field raises OverflowError."""
    return bytes(ffi.buffer(ffi.new(f"{struct} *", dict(fields))))


def unpack(struct: str, data: bytes, offset: int = 0) -> Any:
    """A copy of the struct at `offset`, which the data must hold whole."""
    value = ffi.new(f"{struct} *")
    ffi.buffer(value)[:] = data[offset : offset + sizeof(struct)]
    return value


def aligned_bytes(size: int) -> NDArray[np.uint8]:
    """Zeros at an address that suits a payload or an arena."""
    return np.zeros(size // 8 + 1, np.uint64).view(np.uint8)[:size]
