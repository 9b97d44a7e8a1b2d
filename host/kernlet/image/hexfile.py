"""Intel HEX."""

from collections.abc import Mapping
from numbers import Integral

from kernlet.errors import UsageError
from kernlet.native import lib


def to_intel_hex(contents: Mapping[int, bytes]) -> bytes:
    """Takes runs of bytes by their addresses."""
    import bincopy  # slow to import, and seldom needed

    file = bincopy.BinFile()
    for address, data in contents.items():
        if not isinstance(address, Integral):
            raise UsageError(f"the address must be an integer, not {address!r}")
        if address % lib.KL_ALIGNMENT or not 0 <= address <= (1 << 32) - len(data):
            raise UsageError(f"the address must be a multiple of {lib.KL_ALIGNMENT} within 32 bits, not {address:#x}")
        file.add_binary(data, int(address))
    return str(file.as_ihex()).encode()
