"""What a user can ask of an export."""

import re
from dataclasses import dataclass

from kernlet.errors import UsageError

# C's own, and those that they include in glibc and newlib. Case does not tell files apart on macOS and Windows.
_SYSTEM_HEADERS = re.compile(
    "assert|complex|ctype|errno|fenv|float|inttypes|iso646|limits|locale|math|setjmp|signal|string|tgmath|threads|time"
    "|std(align|arg|atomic|bit|bool|ckdint|def|int|io|lib|noreturn)|uchar|wchar|wctype"
    "|alloca|endian|features|newlib|picolibc|pthread|reent|sched|strings|unistd",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ExportOptions:
    name: str  # the prefix of the C functions and macros
    agent: bool = False

    def __post_init__(self) -> None:
        _check_name(self.name)


def _check_name(name: str) -> None:
    is_identifier = isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,62}", name)
    if not is_identifier or re.fullmatch(r"(?i)kl(_.*)?|kernlet", name):
        raise UsageError(
            f"the name {name!r} cannot prefix C names: use a letter, then letters, digits and _, but not kl or kernlet"
        )
    if _SYSTEM_HEADERS.fullmatch(name):
        raise UsageError(f"{name}.h would hide the C library's header: use another name, such as {name}_model")
