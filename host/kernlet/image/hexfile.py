"""Writes Intel HEX, and reads firmware from that or from an ELF."""

from collections.abc import Mapping
from numbers import Integral
from pathlib import Path

from kernlet.errors import FileError, UsageError
from kernlet.files import read_file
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


def read_firmware(path: Path) -> dict[int, bytes]:
    """Gives runs of bytes by the addresses that they are programmed at."""
    import bincopy
    from elftools.common.exceptions import ELFError

    data, file = read_file(path), bincopy.BinFile()
    try:
        if data.startswith(b"\x7fELF"):
            file.add_elf(data)
        else:
            file.add_ihex(data.decode("utf-8-sig"))
    except (bincopy.Error, ELFError, ValueError):
        raise FileError(f"{path} is not an ELF or an Intel HEX file, or it is damaged") from None
    if not file.segments:
        raise FileError(f"{path} has nothing to program")
    return {segment.minimum_address: bytes(segment.data) for segment in file.segments}
