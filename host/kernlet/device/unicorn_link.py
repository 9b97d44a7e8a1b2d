"""Runs a board's firmware in Unicorn, which emulates a core and memory but no peripherals.

The functions of kl_board.h are answered from Python instead, so any board's ELF runs as it is.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

import unicorn

from kernlet.device.firmware import Firmware
from kernlet.device.link import Link
from kernlet.errors import DeviceError, ToolError, UsageError
from kernlet.targets.cycles import Cycles

if TYPE_CHECKING:
    from kernlet.device.tracing import Tracer

_NOWHERE = 0xFFFFFFF0
_PAGE = 4096
_FLASH_WORD = 8
_TRACING_SLOWDOWN = 10.0  # the hooks leave a few million instructions a second


class UnicornLink(Link):
    """The core runs in a thread of its own, and sleeps while it waits for input."""

    unit = "instructions"

    def __init__(self, firmware: Firmware, measure: bool = False) -> None:
        self._board = board = firmware.board
        self.name = f"{board.name} in Unicorn"
        self._symbols = firmware.code.symbols
        self._to_board: SimpleQueue[bytes] = SimpleQueue()
        self._to_host: SimpleQueue[bytes] = SimpleQueue()
        self._unread = b""
        self._is_closed = False
        self._is_timing = False
        tools = board.target.require_tools()
        if not (tools.unicorn_model and (kind := tools.architecture.unicorn)):
            raise UsageError(f"Unicorn has no {board.cpu}: use --emulator qemu")
        constants = vars(import_module(f"unicorn.{kind.constants}"))
        self._r0, self._r1, self._sp, self._pc = (constants[name] for name in kind.registers)
        self._return_instruction = kind.return_instruction
        self.core = unicorn.Uc(getattr(unicorn, kind.arch), getattr(unicorn, kind.mode), constants[tools.unicorn_model])
        self._map_memory()
        for address, data in {**firmware.code.contents, firmware.slots.first: firmware.slot_contents}.items():
            self.core.mem_write(address, data)
        self._replace("kl_board_start", lambda *_: 0)
        self._replace("kl_board_read", self._board_read)
        self._replace("kl_board_write", self._board_write)
        self._replace("kl_board_ticks", self._board_ticks)
        if board.flash.pages:
            self._replace("kl_board_erase", self._board_erase)
            self._replace("kl_board_program", self._board_program)
        self.tracer = _trace(self.core, firmware) if measure else None
        if measure:
            self.slowdown = _TRACING_SLOWDOWN
        self._thread = threading.Thread(target=self._run, name=self.name, daemon=True)

    def write(self, data: bytes) -> None:
        if self._thread.ident is None:
            self._thread.start()
        self._to_board.put(data)

    def read(self) -> bytes:
        with suppress(Empty):
            return self._to_host.get(timeout=0.02)
        if not self._thread.is_alive():
            raise DeviceError(f"{self.name} has stopped")
        return b""

    def close(self) -> None:
        self._is_closed = True
        self._to_board.put(b"")
        while self._thread.is_alive() and self._thread is not threading.current_thread():
            self.core.emu_stop()
            self._thread.join(0.01)

    def modelled_cycles(self) -> dict[int, Cycles] | None:
        return self.tracer.cycles_by_step() if self.tracer else None

    def emulator_seconds(self) -> float:
        """Counts every thread but the caller's, because not every system has a clock for one other thread."""
        return time.process_time() - time.thread_time()

    def _map_memory(self) -> None:
        board, core = self._board, self.core
        core.ctl_set_tcg_buffer_size(16 << 20)
        rams = ((ram, unicorn.UC_PROT_WRITE) for ram in (board.ram, *board.banks.values()))
        for memory, access in ((board.flash, unicorn.UC_PROT_EXEC), *rams):
            start = memory.start - memory.start % _PAGE
            try:
                core.mem_map(start, memory.end + -memory.end % _PAGE - start, unicorn.UC_PROT_READ | access)
            except unicorn.UcError as error:
                raise UsageError(f"Unicorn cannot map the memory of {board.name}, in pages of 4 KB: {error}") from None

    def _run(self) -> None:
        """Unicorn takes no exceptions, so this does what start.S does on a reset and on a fault."""
        entry = "kl_main"
        while not self._is_closed:
            self.core.reg_write(self._sp, self._symbols["kl_stack_top"])
            with suppress(unicorn.UcError):
                self.core.emu_start(self._symbols[entry], _NOWHERE)
            self.core.reg_write(self._r0, self.core.reg_read(self._pc))
            entry = "kl_main_after_fault"
            if self._is_timing:
                self._board_ticks()

    def _replace(self, function: str, answer: Callable[[int, int], int]) -> None:
        def on_call(core: Any, *_: object) -> None:
            core.reg_write(self._r0, answer(core.reg_read(self._r0), core.reg_read(self._r1)))

        address = self._symbols[function] & ~1
        self.core.mem_write(address, self._return_instruction)
        self.core.hook_add(unicorn.UC_HOOK_CODE, on_call, begin=address, end=address)

    def _board_read(self, buffer: int, capacity: int) -> int:
        if not self._unread and not self._is_closed:
            self._unread = self._to_board.get()
        if self._is_closed:
            self.core.emu_stop()
        data, self._unread = self._unread[:capacity], self._unread[capacity:]
        self.core.mem_write(buffer, data)
        return len(data)

    def _board_write(self, buffer: int, count: int) -> int:
        self._to_host.put(bytes(self.core.mem_read(buffer, count)))
        return 0

    def _board_erase(self, page: int, _: int) -> int:
        size = dict(pairwise([*self._board.flash.page_starts(), self._board.flash.end])).get(page, page) - page
        self.core.mem_write(page, b"\xff" * size)
        return size

    def _board_program(self, to: int, words: int) -> int:
        self.core.mem_write(to, bytes(self.core.mem_read(words, _FLASH_WORD)))
        return 0

    def _board_ticks(self, *_: int) -> int:
        """The agent reads its counter just before a run, and just after."""
        if not self.tracer:
            return 0
        self._is_timing = not self._is_timing
        if self._is_timing:
            self.tracer.start()
        else:
            self.tracer.stop()
        return self.tracer.instructions % (1 << 32)


def _trace(core: Any, firmware: Firmware) -> "Tracer":
    if not find_spec("capstone"):
        raise ToolError("Capstone is not installed: run `pip install 'kernlet[emulator]'`")
    from kernlet.device.tracing import Tracer  # an optional dependency

    return Tracer(core, firmware)
