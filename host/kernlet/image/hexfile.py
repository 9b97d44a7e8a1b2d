"""Intel HEX."""

from kernlet.errors import UsageError
from kernlet.native import lib


def to_intel_hex(payload: bytes, address: int) -> bytes:
    import bincopy  # slow to import, and seldom needed

    if address % lib.KL_ALIGNMENT or not 0 <= address <= (1 << 32) - len(payload):
        raise UsageError(f"the address must be a multiple of {lib.KL_ALIGNMENT} within 32 bits, not {address:#x}")
    file = bincopy.BinFile()
    file.add_binary(payload, address)
    return str(file.as_ihex()).encode()
