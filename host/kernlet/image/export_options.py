"""What a user can ask of an export."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from kernlet.errors import UsageError
from kernlet.image.self_test import SelfTest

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
    tflm_api: bool = False
    self_test: SelfTest | None = None
    arena_section: str | None = None
    payload_section: str | None = None
    region_sections: Mapping[str, str] = field(default_factory=dict)  # by the names of regions

    def __post_init__(self) -> None:
        _check_name(self.name)
        if not isinstance(self.region_sections, Mapping):
            raise UsageError(f"region_sections maps the names of regions to sections, unlike {self.region_sections!r}")
        _check_sections([self.arena_section, *self.region_sections.values()], self.payload_section)
        if not isinstance(self.self_test, SelfTest | None):
            raise UsageError(f"self_test takes what kernlet.record_self_test(image) gives, not {self.self_test!r}")


def _check_sections(arena: list[str | None], payload: str | None) -> None:
    for section in (*arena, payload):
        if section is not None and not (isinstance(section, str) and re.fullmatch(r"[A-Za-z_.][\w.$]*", section, re.A)):
            raise UsageError(f"{section!r} cannot name a linker section: use letters, digits, _ and ., as in .ccmram")
    if payload and payload in arena:
        raise UsageError(f"the arena is written and the payload is constant, so they cannot share {payload}")


def _check_name(name: str) -> None:
    is_identifier = isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,62}", name)
    if not is_identifier or re.fullmatch(r"(?i)kl(_.*)?|kernlet", name):
        raise UsageError(
            f"the name {name!r} cannot prefix C names: use a letter, then letters, digits and _, but not kl or kernlet"
        )
    if _SYSTEM_HEADERS.fullmatch(name):
        raise UsageError(f"{name}.h would hide the C library's header: use another name, such as {name}_model")
