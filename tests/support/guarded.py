"""Runs forged steps on emulated cores, under memory protection. c/guarded_runner.c says how."""

import subprocess
from pathlib import Path

import numpy as np

from kernlet.device.boards import BOARDS_FOLDER
from kernlet.device.build_cache import compile_objects, generated_file, link
from kernlet.device.firmware import C_FLAGS
from kernlet.device.toolchains import find_toolchain
from kernlet.native import KERNEL_NAMES, c_files
from kernlet.targets.cores import TARGETS
from support.cores import TEST_FLAGS
from support.needs import need_gcc, need_qemu
from support.sanitizer import all_kernels_table

GUARDED_CPUS = ("cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc")  # between them, they run every tuned loop
GUARDED_REGIONS = 6  # the most that a payload may have

_FLAGS = [*C_FLAGS, *TEST_FLAGS, "-O2"]  # as in open_core, whose objects then serve here too
_SCRIPT = """
SECTIONS {{
    .all {code:#x} : {{ KEEP(*(.vectors)) *(.text* .rodata* .srodata* .data* .sdata* .bss* .sbss*) }}
    /DISCARD/ : {{ *(.ARM.exidx* .eh_frame*) }}
    stack_top = {code:#x} + 0x80000; payload = {ram:#x}; arena = payload + 0x80000; jobs = arena + 0x80000;
}}
"""


class GuardFault(AssertionError):
    pass


def link_bare(cpu, files, *link_flags, flags=()):
    """With no C library but memcpy, memmove and memset, so a call to malloc could not link."""
    need_gcc(cpu)
    toolchain = find_toolchain(cpu, "gcc")
    files = [*files, BOARDS_FOLDER / "common/string.c"]
    objects = compile_objects(toolchain.command, [*toolchain.flags, *_FLAGS, *flags], files)
    return link(toolchain.command, [*toolchain.flags, *toolchain.link_flags, *link_flags], objects, "bare.elf")


def whole_runtime(cpu):
    return c_files.translation_units(c_files.kernel_names(), TARGETS[cpu].isas)


def _runtime_for(cpu, images):
    """Its files and its flags. Other tests build every kernel for format 1, so only format 2 saves by having fewer."""
    if not any(image.has_layout for image in images):
        return [all_kernels_table(), *whole_runtime(cpu)], ()
    assert all(len(image.region_bytes) <= GUARDED_REGIONS for image in images)
    kernels = sorted({kernel for image in images for kernel in image.kernels})
    table = generated_file("kernels.c", c_files.kernel_table("kl_all_kernels", kernels).encode())
    return [table, *c_files.translation_units(kernels, TARGETS[cpu].isas)], ("-DKL_FORMAT_2=1",)


def run_guarded(cpu, images, forgeries, seed=1, replacements=(), seconds=600):
    """How many forged steps passed their checks and ran. Definitions in `replacements` stand in for the runtime's."""
    qemu = need_qemu(cpu)
    if cpu == "rv32imc":
        machine, code, ram = [qemu, "-machine", "virt", "-bios", "none"], 0x8000_0000, 0x8100_0000
    else:
        machine, code, ram = [qemu, "-machine", "mps3-an547"], 0, 0x2110_0000
    script = generated_file("guarded.ld", _SCRIPT.format(code=code, ram=ram).encode())
    runtime, flags = _runtime_for(cpu, images)
    files = [Path(__file__).parent / "c/guarded_runner.c", *replacements, *runtime]
    program = link_bare(cpu, files, f"-T{script}", f"-Wl,--entry={code},--no-warn-rwx-segments", flags=flags)
    padded = (image.payload + bytes(-len(image.payload) % 4) for image in images)
    jobs = generated_file("jobs.bin", b"".join([np.array([seed, forgeries], "<u4").tobytes(), *padded, bytes(4)]))
    options = ["-display", "none", "-semihosting", "-kernel", program]
    options += ["-device", f"loader,file={jobs},addr={ram + 0x100000},force-raw=on"]
    done = subprocess.run([*machine, *options], capture_output=True, text=True, timeout=seconds, check=False)
    counts, _, fault = done.stderr.partition("\nfault ")
    if fault:
        kernel, *words = (int(word, 16) for word in fault.split())
        forged = generated_file("forged.bin", np.array(words, "<u4").tobytes())
        raise GuardFault(
            f"{KERNEL_NAMES[kernel]} faults on {cpu}: payload {len(counts.split())} was forged into {forged}"
        )
    assert (done.returncode, len(counts.split())) == (0, len(images)), done.stderr
    return sum(int(count, 16) for count in counts.split())
