"""The cross compilers: GCC where it is installed, else the Clang that pip's ziglang brings."""

import os
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from kernlet.errors import ToolError, UsageError

COMPILERS = ("gcc", "clang")
COMPILER_VARIABLE = "KERNLET_COMPILER"

# GCC's flags, and Zig's name for the CPU. An FPU is single-precision, which is all that the runtime uses.
_CORES = {
    "cortex-m0": ("-mcpu=cortex-m0", "cortex_m0"),
    "cortex-m0plus": ("-mcpu=cortex-m0plus", "cortex_m0plus"),
    "cortex-m3": ("-mcpu=cortex-m3", "cortex_m3"),
    "cortex-m4": ("-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16", "cortex_m4+vfp4d16sp"),
    "cortex-m7": ("-mcpu=cortex-m7 -mfloat-abi=hard -mfpu=fpv5-sp-d16", "cortex_m7+fp_armv8d16sp"),
    "cortex-m33": ("-mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16", "cortex_m33+dsp+fp_armv8d16sp"),
    "cortex-m55": ("-mcpu=cortex-m55 -mfloat-abi=hard", "cortex_m55+mve_fp"),
    "rv32imc": ("-march=rv32imc -mabi=ilp32", "generic_rv32+m+c+relax"),
}
# Left alone, Zig turns UBSan on at -O0. Unlike GCC, it also keeps a frame pointer and unrolls loops, which costs flash.
_ZIG_FLAGS = ("-fno-sanitize=undefined", "-fomit-frame-pointer", "-fno-unroll-loops")
_ARM_GCC = ("arm-none-eabi-gcc",)
_RISCV_GCC = ("riscv64-unknown-elf-gcc", "riscv32-unknown-elf-gcc", "riscv-none-elf-gcc")


@dataclass(frozen=True)
class Toolchain:
    command: tuple[str, ...]
    flags: tuple[str, ...]  # for compiling and for linking
    link_flags: tuple[str, ...]


def find_toolchain(cpu: str, compiler: str | None = None) -> Toolchain:
    compiler = compiler or os.environ.get(COMPILER_VARIABLE) or None
    if compiler not in (None, *COMPILERS):
        raise UsageError(f"the compiler ({COMPILER_VARIABLE}) must be 'gcc' or 'clang', not {compiler!r}")
    gcc_flags, zig_cpu = _CORES[cpu]
    is_arm = cpu.startswith("cortex")
    names = _ARM_GCC if is_arm else _RISCV_GCC
    if compiler != "clang" and (gcc := next(filter(None, map(shutil.which, names)), None)):
        return Toolchain((gcc,), (*(["-mthumb"] if is_arm else []), *gcc_flags.split()), ("-nostdlib", "-lgcc"))
    if compiler != "gcc" and (zig := _find_zig()):
        abi = "eabihf" if "-mfloat-abi=hard" in gcc_flags else "eabi"
        zig_target = f"thumb-freestanding-{abi}" if is_arm else "riscv32-freestanding-none"
        return Toolchain((zig, "cc"), ("-target", zig_target, f"-mcpu={zig_cpu}", *_ZIG_FLAGS), ())
    remedies = {"gcc": f"put {names[0]} on the PATH", "clang": "run `pip install 'kernlet[emulator]'`"}
    advice = remedies[compiler] if compiler else f"{remedies['clang']}, or {remedies['gcc']}"
    raise ToolError(f"there is no compiler for {cpu}: {advice}")


def _find_zig() -> str | None:
    package = find_spec("ziglang")
    return shutil.which("zig", path=Path(package.origin).parent) if package and package.origin else None
