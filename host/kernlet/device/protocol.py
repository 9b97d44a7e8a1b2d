"""The host's side of schema/kl_protocol.h: frames, sessions and retries."""

import secrets
import time
import warnings
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from cobs import cobs

from kernlet.device.link import Link
from kernlet.errors import DeviceError, KernletWarning
from kernlet.image.image import Image
from kernlet.native import KERNEL_NAMES, lib, pack, sizeof, unpack
from kernlet.native.plugin_kernels import kernel_id

FIRST_WAIT_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 2.0
PATIENCE_SECONDS = 10.0  # for a request that gives the board no work
RESETS_SURVIVED = 3  # in a row

_IDLE_TRIES = 30  # an emulator is asleep if, over this many tries in a row,
_IDLE_SHARE = 0.01  # it uses less than this share of a processor; QEMU's timers alone take up to 0.004
_LONGEST_FRAME = 256
_SHORT_DATA = 32  # keeps a frame within the 64 bytes of one USB packet
_LONG_TRIES = 3  # of a longer frame, before the host looks whether its length is the trouble
_REPLY_BYTES = sizeof("kl_reply")


class BoardWasReset(DeviceError):
    """The session has ended, and the contents of the arena are lost."""


@dataclass(frozen=True)
class Reply:
    command: int  # that the agent acted on
    status: int
    step: int
    value: int
    stack_bytes: int
    data: bytes


def encode_frame(message: bytes) -> bytes:
    return b"\0" + bytes(cobs.encode(message + zlib.crc32(message).to_bytes(4, "little"))) + b"\0"


def decode_frame(encoded: bytes) -> bytes | None:
    """Decodes the bytes between two zeros. Returns None if they are damaged."""
    try:
        decoded = bytes(cobs.decode(encoded))
    except cobs.DecodeError:
        return None
    message, checksum = decoded[:-4], decoded[-4:]
    return message if message and zlib.crc32(message).to_bytes(4, "little") == checksum else None


def holds(hello: Any, image: Image) -> bool:
    """Whether the agent that sent this kl_hello has loaded the image."""
    return bool((hello.checksum, hello.payload_bytes) == (image.header.checksum, len(image.payload)))


class _Deadline:
    """Decides when to stop asking.

    Hardware gets `seconds` by the clock. An emulator gets that much processor time, which a busy computer may take
    much longer to give it. A firmware that sleeps for ever never uses its time up, so that is detected separately.
    """

    def __init__(self, link: Link, seconds: float) -> None:
        self._link, self._seconds, self._started = link, seconds, time.monotonic()
        self._emulator_times: list[float] = []  # after each try; a prompt answer then needs no look at the emulator
        self.tries = 0

    @property
    def waited(self) -> float:
        return time.monotonic() - self._started

    @property
    def emulator_seconds(self) -> float | None:
        """Unicorn's clock is a difference of two readings, and so can step back a little."""
        return max(self._emulator_times) - self._emulator_times[0] if self._emulator_times else None

    def allows_another_try(self) -> bool:
        self.tries += 1
        if (now := self._link.emulator_seconds()) is not None:
            self._emulator_times.append(now)
        if self.waited < self._seconds:
            return True
        return self.emulator_seconds is not None and self.emulator_seconds < self._seconds and not self._is_asleep()

    def _is_asleep(self) -> bool:
        times = self._emulator_times[-1 - _IDLE_TRIES :]
        return len(times) > _IDLE_TRIES and times[-1] - times[0] < _IDLE_SHARE * _IDLE_TRIES * LONGEST_WAIT_SECONDS


class Session:
    """A request that gets no answer is sent again under the same number, so the agent acts on it only once."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.bank_bytes: tuple[int, ...] = ()  # for each region, as kl_hello_banks has them; none if it lacks format 2
        self._id = self._sequence = 0
        self._unframed = self._heard = b""
        self._loses_long_frames = False

    def open(self, work_seconds: float = 0) -> Any:
        """Starts a new session, and returns the agent's kl_hello."""
        self._id = secrets.randbelow(0xFFFFFFFF) + 1
        data = self.request(lib.KL_COMMAND_HELLO, work_seconds=work_seconds).data
        if (version := int.from_bytes(data[:2], "little")) != lib.KL_PROTOCOL_VERSION or len(data) < sizeof("kl_hello"):
            raise DeviceError(
                f"the firmware on {self.link.name} speaks protocol {version}, and this kernlet speaks "
                f"{lib.KL_PROTOCOL_VERSION}: replace it with `kernlet flash`"
            )
        has_banks = len(data) >= sizeof("kl_hello") + sizeof("kl_hello_banks")
        self.bank_bytes = tuple(unpack("kl_hello_banks", data, sizeof("kl_hello")).bank_bytes) if has_banks else ()
        return unpack("kl_hello", data)

    def kernels(self, others: Iterable[str] = ()) -> set[str]:
        """The names of the firmware's kernels. Ids that are neither built in nor those of `others` are left out."""
        names = KERNEL_NAMES | {kernel_id(name): name for name in others}
        ids = b""
        while len(ids) < 2 << 16 and (more := self.request(lib.KL_COMMAND_KERNELS, at=len(ids) // 2).data):
            ids += more
        numbers = (int.from_bytes(ids[at : at + 2], "little") for at in range(0, len(ids), 2))
        return {names[number] for number in numbers if number in names}

    def request(self, command: int, at: int = 0, size: int = 0, data: bytes = b"", work_seconds: float = 0) -> Reply:
        """On a line that loses long frames, a transfer is made in short pieces."""
        is_read = command == lib.KL_COMMAND_READ
        length = size if is_read else len(data)
        if length <= _SHORT_DATA:
            return self._exchange(command, at, size, data, work_seconds)
        if not self._loses_long_frames:
            reply = self._exchange(command, at, size, data, work_seconds, is_long=True)
            if reply.command == command and (reply.status or not is_read or len(reply.data) == size):
                return reply
            self._use_short_frames()
        received = b""
        for start in range(0, length, _SHORT_DATA):
            piece_size = min(length - start, _SHORT_DATA) if is_read else size
            reply = self._exchange(command, at + start, piece_size, data[start : start + _SHORT_DATA], work_seconds)
            if reply.status:
                return reply
            received += reply.data
        return replace(reply, data=received)

    def _use_short_frames(self) -> None:
        self._loses_long_frames = True
        message = (
            f"{self.link.name} loses long frames, so kernlet goes on in short ones, which is slower. "
            "On a board with a J-Link, running MSDDisable in J-Link Commander mends that"
        )
        warnings.warn(message, KernletWarning, stacklevel=2)

    def _exchange(
        self, command: int, at: int, size: int, data: bytes, work_seconds: float, *, is_long: bool = False
    ) -> Reply:
        """A long request that stays unanswered gives way to a short and idle one, under the same number.

        The agent acts on only one of the two, and its reply says which. So no piece of an update is written twice.
        An emulator that is silent has lost nothing: it is waiting for a processor.
        """
        self._sequence = (self._sequence + 1) % (1 << 16)
        frame, commands = self._frame(command, at, size, data), {command}
        self._heard = b""
        deadline, wait = _Deadline(self.link, PATIENCE_SECONDS + work_seconds), FIRST_WAIT_SECONDS
        while True:
            if is_long and deadline.tries == _LONG_TRIES and deadline.emulator_seconds is None:
                frame = self._frame(lib.KL_COMMAND_KERNELS, 0xFFFFFFFF, 0, b"")
                commands.add(lib.KL_COMMAND_KERNELS)
            self.link.write(frame)
            if reply := self._await_reply(commands, wait + 2 * _LONGEST_FRAME * self.link.seconds_per_byte):
                if reply.status == lib.KL_ERROR_SESSION:
                    raise BoardWasReset(f"the board on {self.link.name} was reset")
                return reply
            if not deadline.allows_another_try():
                raise self._silence(command, deadline)
            wait = min(2 * wait, LONGEST_WAIT_SECONDS)

    def _frame(self, command: int, at: int, size: int, data: bytes) -> bytes:
        fields = {"session": self._id, "sequence": self._sequence, "command": command, "at": at, "bytes": size}
        return encode_frame(pack("kl_request", fields) + data)

    def _await_reply(self, commands: set[int], seconds: float) -> Reply | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            received = self.link.read()
            self._heard = (self._heard + received)[-60:]
            *frames, rest = (self._unframed + received).split(b"\0")
            self._unframed = rest[-_LONGEST_FRAME:]
            for message in map(decode_frame, filter(None, frames)):
                if message and len(message) >= _REPLY_BYTES:
                    reply = unpack("kl_reply", message)
                    command, data = reply.command ^ lib.KL_REPLY_FLAG, message[_REPLY_BYTES:]
                    if (reply.session, reply.sequence) == (self._id, self._sequence) and command in commands:
                        return Reply(command, reply.status, reply.step, reply.value, reply.stack_bytes, data)
        return None

    def _silence(self, command: int, deadline: _Deadline) -> DeviceError:
        heard = f"it sent only {self._heard!r}" if self._heard else "it sent nothing"
        if (used := deadline.emulator_seconds) is not None:
            advice = f"the firmware seems to hang (the emulator used {used:.1f} s of processor time)"
        elif command == lib.KL_COMMAND_HELLO:
            advice = "check the port and the baud rate, and put the agent on the board with `kernlet flash`"
        else:
            advice = "check its power and cable, and reset it"
        tries = f"{deadline.tries} tries in {deadline.waited:.0f} s"
        return DeviceError(f"no answer from {self.link.name} after {tries}; {heard}: {advice}")
