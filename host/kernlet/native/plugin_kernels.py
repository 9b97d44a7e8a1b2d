"""How the step of a plugin in C is named: in step maps and manifests, in payloads, and in C."""

import re
import zlib
from collections.abc import Iterable
from typing import Any

from kernlet.native import KERNEL_IDS, ffi, lib, sizeof

_PREFIX = "plugin:"
_FIRST_ID = 0x8000  # no built-in kernel is in the upper half


def plugin_kernel(name: str, version: int) -> str:
    return f"{_PREFIX}{name}" + (f"@{version}" if version != 1 else "")


def is_plugin(kernel: str) -> bool:
    return kernel.startswith(_PREFIX)


def plugin_of(kernel: str) -> str:
    """The name and version, as the step's record has them."""
    return kernel.removeprefix(_PREFIX)


def kernel_id(kernel: str) -> int:
    """Of any kernel."""
    return _FIRST_ID | zlib.crc32(kernel.encode()) % _FIRST_ID if is_plugin(kernel) else KERNEL_IDS[kernel]


def record_type(kernel: str) -> str:
    """Of any kernel."""
    return "kl_plugin_record" if is_plugin(kernel) else f"kl_{kernel}_record"


def identifier(kernel: str) -> str:
    return f"plugin_{re.sub('[^a-z0-9]+', '_', plugin_of(kernel).lower()).strip('_')}_{kernel_id(kernel):x}"


def extended_table(entries: Iterable[Any]) -> Any:
    """A kernel table of the built-in kernels and these."""
    return ffi.new("kl_kernel[]", [*lib.kl_all_kernels[0 : len(KERNEL_IDS)], *entries, {}])


def table_for_checking(plugins: Iterable[str]) -> Any:
    """With it, a payload can be checked as far as that is possible without its plugins. It must not be run."""
    common = {
        "record_bytes": sizeof("kl_plugin_record"),
        "run": lib.kl_all_kernels[0].run,  # a null would end the table
        "check": ffi.addressof(lib, "kl_plugin_is_sound"),
    }
    return extended_table({"id": kernel_id(kernel), **common} for kernel in plugins)
