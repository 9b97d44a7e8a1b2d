"""Builds an export with flags of someone else's choosing, and runs its self-test in QEMU."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from kernlet.device.boards import BOARDS_FOLDER, find_board
from kernlet.device.qemu_link import machine_arguments
from kernlet.device.toolchains import find_toolchain
from support.cores import BOARD_OF_CORE, INTERRUPT_CLOCK
from support.needs import need_gcc, need_program, need_qemu
from support.sanitizer import STRICT

FAULTED, RULE_BROKEN = 100, 102  # from c/self_test_main.c

_C = Path(__file__).with_name("c")
_SCRIPT = """
SECTIONS {{
    .text {flash:#x} : {{ KEEP(*(.vectors)) *(.literal* .text* .rodata*) }}
    .bss {ram:#x} (NOLOAD) : {{ *(.bss* COMMON) }}
    stack_top = {ram:#x} + 0x14000;
    /DISCARD/ : {{ *(.ARM.exidx*) }}
}}
"""


@dataclass(frozen=True)
class Core:
    gcc: list[str]  # the command, with the core's flags
    qemu: list[str]
    flash: int
    ram: int
    link_flags: tuple[str | Path, ...]


def find_core(cpu):
    if cpu == "xtensa":
        need_program("xtensa-lx106-elf-gcc", "gcc-xtensa-lx106")
        need_program("qemu-system-xtensa", "qemu-system-misc")
        qemu = ["qemu-system-xtensa", "-machine", "sim", "-cpu", "lx106", "-display", "none"]
        qemu += ["-device", "loader,addr=0x40000080,cpu-num=0"]  # starts at `reset`
        return Core(
            ["xtensa-lx106-elf-gcc", "-mlongcalls"],
            qemu,
            0x4000_0000,
            0x3FFE_8000,
            ("-Wl,--entry=reset", _C / "lx106_rom.c"),
        )
    need_gcc(cpu)
    need_qemu(cpu)
    board, toolchain = find_board(BOARD_OF_CORE[cpu]), find_toolchain(cpu, "gcc")
    qemu = [*machine_arguments(board), *INTERRUPT_CLOCK]
    return Core(
        [*toolchain.command, *toolchain.flags],
        qemu,
        board.flash.start,
        board.ram.start,
        ("-Wl,--entry=start,--no-enum-size-warning",),
    )


class BuildStopped(Exception):
    pass


def _run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BuildStopped(done.stderr)
    return done.stderr


def build(export, output, cpu, flags="", *, compiler=None, assembler=None):
    """Returns what the tools printed. Warnings are errors.

    `flags` go to every tool. `compiler` and `assembler` are whole commands; by default, GCC with the core's flags.
    """
    core = find_core(cpu)
    replaced = tuple(re.findall(r"-m[\w-]+=", flags))  # GCC would choose its library by the first of two
    gcc = [word for word in core.gcc if not word.startswith(replaced)]
    shared = ["-O2", "-ffreestanding", "-ffunction-sections", "-fdata-sections", f"-I{export}", *flags.split()]
    compiler = [*(compiler.split() if compiler else gcc), *STRICT, "-std=gnu11", *shared]
    sources = [*sorted(export.glob("*.c")), _C / "self_test_main.c"]
    printed = _run([*compiler, "-c", *sources], output)
    printed += _run([*gcc, *shared, "-fno-lto", "-c", BOARDS_FOLDER / "common/string.c"], output)
    if assembly := sorted(export.glob("*.S")):
        printed += _run([*(assembler.split() if assembler else compiler), "-c", *assembly], output)
    (output / "bare.ld").write_text(_SCRIPT.format(flash=core.flash, ram=core.ram))
    linking = ["-nostdlib", "-Tbare.ld", "-Wl,--gc-sections", *core.link_flags]
    objects = sorted(output.glob("*.o"))
    return printed + _run([*gcc, *shared, *linking, *objects, "-lgcc", "-o", "bare.elf"], output)


def run(output, cpu):
    """The status of the self-test, or one of those above."""
    command = [*find_core(cpu).qemu, "-semihosting", "-kernel", output / "bare.elf"]
    return subprocess.run(command, stdin=subprocess.DEVNULL, timeout=60, check=False).returncode
