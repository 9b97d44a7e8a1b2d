"""How each build system wants an export's C files arranged, and what it needs beside them."""

from kernlet.errors import UsageError
from kernlet.image.formats import arduino, cmake, zephyr
from kernlet.image.formats.base import Format

FORMATS = {"cmake": cmake.FORMAT, "arduino": arduino.FORMAT, "zephyr": zephyr.FORMAT}


def find_format(name: str) -> Format:
    if not isinstance(name, str) or name not in FORMATS:
        raise UsageError(f"there is no export format named {name!r}; choose from {', '.join(FORMATS)}")
    return FORMATS[name]
