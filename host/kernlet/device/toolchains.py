"""The cross compilers: GCC where it is installed, else the Clang that pip's ziglang brings."""

import os
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from kernlet.errors import ToolError, UsageError
from kernlet.targets.cores import find_target

COMPILERS = ("gcc", "clang")
COMPILER_VARIABLE = "KERNLET_COMPILER"

# Left alone, Zig turns UBSan on at -O0. Unlike GCC, it also keeps a frame pointer and unrolls loops, which costs flash.
_ZIG_FLAGS = ("-fno-sanitize=undefined", "-fomit-frame-pointer", "-fno-unroll-loops")


@dataclass(frozen=True)
class Toolchain:
    command: tuple[str, ...]
    flags: tuple[str, ...]  # for compiling and for linking
    link_flags: tuple[str, ...]


def find_toolchain(cpu: str, compiler: str | None = None) -> Toolchain:
    compiler = compiler or os.environ.get(COMPILER_VARIABLE) or None
    if compiler not in (None, *COMPILERS):
        raise UsageError(f"the compiler ({COMPILER_VARIABLE}) must be 'gcc' or 'clang', not {compiler!r}")
    tools = find_target(cpu).require_tools()
    names = tools.architecture.gcc_programs
    if compiler != "clang" and (gcc := next(filter(None, map(shutil.which, names)), None)):
        return Toolchain((gcc,), tuple(tools.gcc_flags.split()), ("-nostdlib", "-lgcc"))
    if compiler != "gcc" and (zig := _find_zig()):
        return Toolchain((zig, "cc"), ("-target", tools.zig_target, f"-mcpu={tools.zig_cpu}", *_ZIG_FLAGS), ())
    remedies = {"gcc": f"put {names[0]} on the PATH", "clang": "run `pip install 'kernlet[emulator]'`"}
    advice = remedies[compiler] if compiler else f"{remedies['clang']}, or {remedies['gcc']}"
    raise ToolError(f"there is no compiler for {cpu}: {advice}")


def find_host_compiler() -> tuple[str, ...]:
    """For the C of plugins."""
    if own := next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None):
        return (own,)
    if zig := _find_zig():
        return (zig, "cc")
    raise ToolError("a plugin's C needs a compiler: put cc on the PATH, or run `pip install 'kernlet[emulator]'`")


def _find_zig() -> str | None:
    package = find_spec("ziglang")
    return shutil.which("zig", path=Path(package.origin).parent) if package and package.origin else None
