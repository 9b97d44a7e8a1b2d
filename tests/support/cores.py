"""Runs a model on an emulated core, and compares each layer with the simulator."""

import base64
import ctypes
import os
import socket
import zlib
from contextlib import contextmanager
from dataclasses import astuple
from functools import cache
from itertools import zip_longest
from pathlib import Path

import msgspec

import kernlet
from kernlet.device.boards import Flash, Memory, Timing, find_board
from kernlet.device.build_cache import compile_objects, link
from kernlet.device.firmware import BuildOptions, build_firmware
from kernlet.device.qemu_link import QemuLink
from kernlet.targets.architectures import RISCV32
from support.checks import assert_verified, samples_for
from support.needs import need_gcc, need_module, need_qemu
from support.sanitizer import STRICT

BOARD_OF_CORE = {
    "cortex-m0": Path(__file__).with_name("roomy_m0.toml"),
    "cortex-m0plus": Path(__file__).with_name("roomy_m0.toml"),
    "cortex-m3": "mps2_an385",
    "cortex-m4": "mps2_an386",
    "cortex-m7": "mps2_an500",
    "cortex-m23": "mps2_an505",
    "cortex-m33": "mps2_an505",
    "cortex-m55": "mps3_an547",
    "cortex-m85": "mps3_an547",
    "rv32imc": "riscv_virt",
}
# Every compiler and level that the runtime must work under, as arguments for assert_same_on_core.
BUILDS = [{"compiler": name, "level": level} for name in ("gcc", "clang") for level in ("-O0", "-Os", "-O2")]
# Building all kernels takes ten seconds, so a usual run does it only for builds that differ in kind.
EVERY_BUILD = bool(os.environ.get("KERNLET_EVERY_BUILD"))
# Tests share these flags, and so their objects. Debug information would only slow the compilers.
TEST_FLAGS = (*STRICT, "-g0")
INTERRUPT_CLOCK = ("-icount", "shift=5")  # for c/interrupts.h: about one instruction to a tick of the timer
WITH_INTERRUPTS = {  # arguments for open_core
    "emulator": "qemu",
    "qemu_arguments": INTERRUPT_CLOCK,
    "extra_sources": (Path(__file__).parent / "c/interrupted_model.c",),
}


def need_emulator(board, emulator):
    if emulator == "unicorn":
        need_module("unicorn")
    else:
        need_qemu(board.cpu)


def need_compiler(board, compiler):
    if compiler == "gcc":
        need_gcc(board.cpu)
    elif compiler == "clang":
        need_module("ziglang")


class DirectDevice(kernlet.Device):
    """Reaches the arena behind the agent's back, because an emulated UART takes only about 20 KB a second."""

    def _address(self, offset):
        """As kl_banks_load lays the regions out: each in its bank, or else in the arena, from the last to the first."""
        start, unused = self.image.arena_bytes, self.firmware.code.symbols["kl_arena"]
        for size, bank in reversed(list(zip_longest(self.image.region_bytes, self.board.banks_for(self.image)))):
            start -= size
            if offset >= start:
                return (bank.start if bank else unused) + offset - start
            unused += 0 if bank else size
        raise AssertionError(offset)

    def write(self, offset, data):
        self._check_range(offset, len(data))
        if data:
            self.poke(self._address(offset), data)

    def read(self, offset, size):
        self._check_range(offset, size)
        return self.peek(self._address(offset), size) if size else b""

    def checksum(self, offset, size):
        return zlib.crc32(self.read(offset, size))


class QemuDevice(DirectDevice):
    """By QEMU's test interface."""

    def __init__(self, image, firmware, measure, arguments=()):
        self.firmware = firmware
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.settimeout(60)
            address = f"tcp:127.0.0.1:{server.getsockname()[1]}"
            link = QemuLink(firmware, measure, ["-accel", "tcg", "-qtest", address, "-qtest-log", "none", *arguments])
            super().__init__(image, firmware.board, link, measure=measure)
            with server.accept()[0] as connection:
                connection.settimeout(60)
                self._memory = connection.makefile("rwb")

    def _command(self, line):
        self._memory.write(line + b"\n")
        self._memory.flush()
        status, *values = self._memory.readline().split()
        assert status == b"OK"
        return values

    def poke(self, address, data):
        self._command(b"b64write %d %d %s" % (address, len(data), base64.b64encode(data)))

    def peek(self, address, size):
        return base64.b64decode(self._command(b"b64read %d %d" % (address, size))[0])

    def __exit__(self, *_):
        self.close()
        self._memory.close()


class UnicornDevice(DirectDevice):
    def __init__(self, image, firmware, link, measure):
        self.firmware = firmware
        super().__init__(image, firmware.board, link, measure=measure)

    def poke(self, address, data):
        self.link.core.mem_write(address, data)

    def peek(self, address, size):
        return bytes(self.link.core.mem_read(address, size))


@cache
def _alignment_library():
    objects = compile_objects(["cc"], ["-O2", "-fPIC", *STRICT], [Path(__file__).parent / "c/alignment_hook.c"])
    return ctypes.CDLL(link(["cc"], ["-shared"], objects, "alignment_hook.so"))


@contextmanager
def aligned_only(image, firmware, measure):
    """No emulated RISC-V faults on an unaligned access, as real ones may, so a native hook watches each access."""
    from unicorn import UC_HOOK_MEM_READ, UC_HOOK_MEM_WRITE
    from unicorn.unicorn_py3.unicorn import uclib

    from kernlet.device.unicorn_link import UnicornLink

    emulator = UnicornLink(firmware, measure)
    unaligned, hook = ctypes.c_uint64(), ctypes.c_size_t()
    watch = (UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE, _alignment_library().note_unaligned, ctypes.byref(unaligned))
    assert uclib.uc_hook_add(emulator.core._uch, ctypes.byref(hook), *watch, 1, 0) == 0
    with UnicornDevice(image, firmware, emulator, measure) as device:
        yield device
    assert not unaligned.value, f"an unaligned access at {unaligned.value:#x}"


def _open_timed(image, board, build, flash):
    from kernlet.device.unicorn_link import UnicornLink

    timing = Timing(None, *astuple(flash))
    memories = {"flash": Flash(board.flash.start, 64 << 20), "ram": Memory(0x60000000, 64 << 20)}
    firmware = build_firmware(image, msgspec.structs.replace(board, timing=timing, **memories), build)
    return UnicornDevice(image, firmware, UnicornLink(firmware, measure=True), measure=True)


def open_core(
    image,
    cpu,
    compiler=None,
    level="-O2",
    portable=False,
    emulator=None,
    measure=False,
    qemu_arguments=(),
    flash=None,
    flags=(),
    **build,
):
    """For a `with`. Arm cores run in QEMU, because Unicorn lets an unaligned LDRD or LDM pass. Warnings are errors.

    With `flash`, a FlashTiming, it measures in the quickest way: in Unicorn with 64 MB of each memory, if Unicorn has
    the core. There a core with a price list also gives `last_cycles`. Other keywords are fields of BuildOptions.
    """
    board = msgspec.structs.replace(find_board(BOARD_OF_CORE[cpu]), cpu=cpu, stack_bytes=32768)
    if flash:
        measure, emulator = True, "unicorn" if board.target.tools.unicorn_model else "qemu"
    emulator = emulator or ("unicorn" if board.architecture is RISCV32 else "qemu")
    need_emulator(board, emulator)
    need_compiler(board, compiler)
    build = BuildOptions(compiler, level, portable, flags=(*TEST_FLAGS, *flags), **build)
    if emulator == "qemu":
        return QemuDevice(image, build_firmware(image, board, build), measure, qemu_arguments)
    if flash:
        return _open_timed(image, board, build, flash)
    if board.architecture is RISCV32:
        return aligned_only(image, build_firmware(image, board, build), measure)
    return kernlet.Device(image, board, emulator=emulator, measure=measure, build=build)


def assert_same_on_core(
    model, cpu, samples=None, *, compiler=None, level="-O2", portable=False, emulator=None, **options
):
    """`options` go to kernlet.compile. `portable` runs the twins of the tuned loops on the core."""
    image = model if isinstance(model, kernlet.Image) else kernlet.compile(model, cpu=cpu, **options)
    with open_core(image, cpu, compiler, level, portable, emulator) as device:
        assert_verified(image, samples_for(image, samples), {cpu: device})
    return image
