"""UF2, the file that a bootloader takes through its USB drive."""

import struct
from collections.abc import Mapping
from contextlib import suppress

from kernlet.errors import UsageError

FAMILIES = {
    "rp2040": 0xE48BFF56,
    "rp2350-arm-s": 0xE48BFF59,
    "rp2350-riscv": 0xE48BFF5A,
    "nrf52840": 0xADA52840,
    "samd21": 0x68ED2B88,
    "samd51": 0x55114460,
}

_BLOCK = struct.Struct("<8I476sI")
_START_MAGIC, _END_MAGIC = (0x0A324655, 0x9E5D5157), 0x0AB16F30
_HAS_FAMILY = 0x2000
_PAGE_BYTES = 256  # all that a Pico takes in one block
_SECTOR_BYTES = 4096  # what a Pico erases at once
_ERASED = b"\xff"


def to_uf2(contents: Mapping[int, bytes], family: str) -> bytes:
    """Takes runs of bytes by their addresses, and a name from FAMILIES or a family's number."""
    family_id, pages = _family_id(family), _pages(contents)
    return b"".join(
        _BLOCK.pack(*_START_MAGIC, _HAS_FAMILY, address, _PAGE_BYTES, number, len(pages), family_id, page, _END_MAGIC)
        for number, (address, page) in enumerate(pages.items())
    )


def _family_id(family: str) -> int:
    if (name := str(family).lower()) in FAMILIES:
        return FAMILIES[name]
    with suppress(ValueError):
        if name.startswith("0x") and 0 < int(name, 16) < 1 << 32:
            return int(name, 16)
    raise UsageError(f"a UF2 family is one of {', '.join(FAMILIES)}, or a number such as 0xe48bff56, not {family!r}")


def _pages(contents: Mapping[int, bytes]) -> dict[int, bytes]:
    """Every sector but the last is whole, because an RP2040 finds its sectors by counting blocks (erratum E14)."""
    first, end = min(contents), max(address + len(data) for address, data in contents.items())
    if first % _SECTOR_BYTES or first < 0 or end > 1 << 32:
        raise UsageError(
            f"a UF2 must start at a multiple of {_SECTOR_BYTES} and stay within 32 bits, because a bootloader "
            f"erases whole sectors: this would start at {first:#x}"
        )
    pages: dict[int, bytearray] = {}
    for address, data in contents.items():
        stop = address + len(data)
        for start in range(address - address % _SECTOR_BYTES, min(stop + -stop % _SECTOR_BYTES, end), _PAGE_BYTES):
            page = pages.setdefault(start, bytearray(_ERASED * _PAGE_BYTES))
            low, high = max(start, address), min(start + _PAGE_BYTES, stop)
            if low < high:
                page[low - start : high - start] = data[low - address : high - address]
    return {start: bytes(pages[start]) for start in sorted(pages)}
