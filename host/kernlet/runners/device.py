"""Runs a model through the C runtime on a board, real or emulated."""

import warnings
import weakref
from dataclasses import dataclass
from typing import Self

from kernlet.device.boards import DEFAULT_BOARD, Board, Timing, find_board
from kernlet.device.connect import connect
from kernlet.device.firmware import BuildOptions
from kernlet.device.fit import require_format, require_room
from kernlet.device.link import Link
from kernlet.device.protocol import RESETS_SURVIVED, BoardWasReset, Reply, Session, holds
from kernlet.errors import DeviceError, KernletWarning, UsageError
from kernlet.files import PathLike
from kernlet.frontends.source import Model
from kernlet.image.image import Image
from kernlet.native import describe_status, lib
from kernlet.opening import as_image
from kernlet.runners.base import Machine
from kernlet.targets.cores import TARGETS
from kernlet.targets.cycles import Cycles

_JOURNAL_REQUESTS = 4096
_SECONDS_PER_OPERATION = 2e-5  # a float multiply-accumulate in software on a Cortex-M0 at 16 MHz, with room to spare
_OPERATIONS_PER_BYTE = 4  # for steps that count none, such as a GELU
_LONGEST_RUN_SECONDS = 3600


@dataclass(frozen=True)
class Cost:
    count: int
    unit: str  # "cycles" on hardware, "instructions" under emulation


@dataclass(frozen=True)
class _Request:
    command: int
    at: int = 0
    size: int = 0
    data: bytes = b""


class Device(Machine):
    """Use it in a `with`. An emulated board gets its firmware built; hardware must hold the model already.

    `port` is a serial port, a pyserial URL, "auto", or a Link of your own. An emulator counts instructions only with
    `measure`, because that slows it down. A port needs no `board`, for firmware of your own at 115200 baud.
    Opening it resets the model, which keeps what the board has learned.
    """

    def __init__(
        self,
        image: Image | Model,
        board: PathLike | Board | None = None,
        port: str | Link | None = None,
        emulator: str | None = None,
        *,
        measure: bool = False,
        build: BuildOptions | None = None,
    ) -> None:
        self.board = find_board(DEFAULT_BOARD if board is None else board)
        image = as_image(image, self.board.cpu, self.board.flash_timing, self.board.fits)
        super().__init__(image)
        self.link = port if isinstance(port, Link) else connect(image, self.board, port, emulator, build, measure)
        self._is_unknown_board = board is None and port is not None
        self.name = self.link.name if self._is_unknown_board else self.board.name
        self.stack_bytes = 0  # the most that the runtime has used in any run; 0 if the firmware does not measure it
        self._close = weakref.finalize(self, self.link.close)
        self._session = Session(self.link)
        self._has_cost = measure or self.link.unit == "cycles"
        self._ticks = 0
        self._stop = image.entries[0].stop  # of the entry point that was begun
        # What rebuilds the arena after the board is reset. None once that has grown too long to keep, and for as long
        # as the board may hold what it learned before this connection.
        self._journal: list[_Request] | None = None
        self._is_finished = self._is_lost = False
        operations = sum(
            step.macs + _OPERATIONS_PER_BYTE * sum(size for _, size in step.ranges) for step in image.step_map.steps
        )
        seconds = operations * (1 + image.header.max_jumps) * _SECONDS_PER_OPERATION
        self._work_seconds = min(seconds, _LONGEST_RUN_SECONDS) * self.link.slowdown
        try:
            self._greet()
            self.reset()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._close()

    @property
    def timing(self) -> Timing | None:
        """What the board's file says of its clock and its flash."""
        return None if self._is_unknown_board else self.board.timing

    @property
    def last_cost(self) -> Cost:
        """Of the last `run` or `run_until`."""
        if not self._has_cost:
            raise UsageError("an emulator counts instructions only in a Device opened with measure=True")
        return Cost(round(self._ticks / self.link.ticks_per_unit), self.link.unit)

    @property
    def last_cycles(self) -> Cycles:
        """What the timing model says of the last `run` or `run_until`."""
        if (steps := self.link.modelled_cycles()) is None:
            cores = ", ".join(name for name, target in TARGETS.items() if target.pipeline)
            raise UsageError(f"cycles are modelled only in Unicorn, with measure=True, on these cores: {cores}")
        return sum(steps.values(), Cycles())

    def reset(self) -> None:
        with self._lock:
            if not self.image.load_steps:  # otherwise some of the earlier work outlives a reset
                self._journal = []
            self._change(_Request(lib.KL_COMMAND_RESET))

    def reload(self) -> None:
        with self._lock:
            self._journal = []
            self._change(_Request(lib.KL_COMMAND_RESET, at=int(self.image.load_steps > 0)))

    def write(self, offset: int, data: bytes) -> None:
        self._check_range(offset, len(data))
        for start in range(0, len(data), lib.KL_MAX_DATA):
            self._change(_Request(lib.KL_COMMAND_WRITE, offset + start, data=data[start : start + lib.KL_MAX_DATA]))

    def read(self, offset: int, size: int) -> bytes:
        self._check_range(offset, size)
        return b"".join(
            self._ask(_Request(lib.KL_COMMAND_READ, offset + start, min(size - start, lib.KL_MAX_DATA))).data
            for start in range(0, size, lib.KL_MAX_DATA)
        )

    def checksum(self, offset: int, size: int) -> int:
        self._check_range(offset, size)
        return self._ask(_Request(lib.KL_COMMAND_CHECKSUM, offset, size)).value

    def begin(self, entry: int = 0) -> None:
        self._check_entry(entry)
        self._change(_Request(lib.KL_COMMAND_BEGIN, entry))
        self._stop = self.image.entries[entry].stop

    def run_until(self, stop: int) -> None:
        reply = self._change(_Request(lib.KL_COMMAND_RUN, min(stop, self.image.header.step_count)))
        self._ticks, self.stack_bytes = reply.value, max(self.stack_bytes, reply.stack_bytes)
        self._is_finished = reply.step >= self._stop

    def _greet(self) -> None:
        image = self.image
        # An emulator has only just started, and its agent checks the whole payload before it answers.
        is_emulated = self.link.emulator_seconds() is not None
        hello = self._session.open(self._checksum_seconds(len(image.payload)) if is_emulated else 0)
        if holds(hello, image):
            return
        place = f"the board on {self.link.name}"
        require_format(place, hello.format_version)
        if hello.slot_bytes or not hello.payload_bytes:  # otherwise its arena may be sized for its own model
            require_room(image, place, hello.arena_bytes, self.board.flash.bytes, self._session.bank_bytes)
        held = "another model" if hello.payload_bytes else f"no model ({describe_status(hello.load_status)})"
        can_swap = hello.slot_bytes >= len(image.payload) and (self._session.bank_bytes or not image.has_layout)
        swap = ", and --model-only to keep the firmware" if can_swap else ""
        advice = f"run `kernlet flash` with the same model and options{swap}"
        if self._is_unknown_board:
            advice = "give the model, the --cpu or --board and the other options that its firmware was built with"
        raise DeviceError(
            f"{place} holds {held}, not {image.source.name} as compiled for {image.options.cpu} and "
            f"{image.options.optimize}: {advice}"
        )

    def _checksum_seconds(self, size: int) -> float:
        return size * _SECONDS_PER_OPERATION * self.link.slowdown

    def _change(self, request: _Request) -> Reply:
        if self._is_finished and request.command != lib.KL_COMMAND_RUN:
            self._is_finished = False
            if not self.image.header.reset_steps:  # a model without state owes nothing to earlier runs
                self._journal = []
        reply = self._ask(request)
        if self._journal is not None:
            self._journal.append(request)
            if len(self._journal) > _JOURNAL_REQUESTS:
                self._journal = None
        return reply

    def _ask(self, request: _Request) -> Reply:
        if not self._close.alive:
            raise UsageError("the device is closed")
        for _ in range(1 + RESETS_SURVIVED):
            try:
                if self._is_lost:
                    self._restore()
                return self._send(request)
            except BoardWasReset:
                self._is_lost = True
        raise DeviceError(
            f"the board on {self.link.name} was reset {1 + RESETS_SURVIVED} times in a row: "
            "check its power supply, and any watchdog"
        )

    def _restore(self) -> None:
        if self._journal is None:
            start = "reload()" if self.image.load_steps else "reset()"
            raise DeviceError(f"the board on {self.link.name} was reset and lost the model's state: start from {start}")
        self._greet()
        for request in self._journal:
            self._send(request)
        self._is_lost = False
        message = f"the board on {self.link.name} was reset, and the work that it lost was done again"
        warnings.warn(message, KernletWarning, stacklevel=2)

    def _send(self, request: _Request) -> Reply:
        works = request.command in (lib.KL_COMMAND_RUN, lib.KL_COMMAND_RESET)
        seconds = self._work_seconds if works else self._checksum_seconds(request.size)
        reply = self._session.request(request.command, request.at, request.size, request.data, seconds)
        if reply.status == lib.KL_ERROR_FAULT:
            where = self.image.step_map.describe_step(reply.step) if works else "the agent"
            cause = f"at address {reply.value:#010x}" if reply.value else "perhaps from a stack overflow"
            raise DeviceError(f"{self.link.name} faulted in {where}, {cause}")
        if reply.status and not works:
            raise DeviceError(f"{self.link.name} refused a request: {describe_status(reply.status)}")
        self._check_status(reply.status, reply.step)
        return reply
