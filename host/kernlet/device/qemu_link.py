"""Runs a board's firmware in QEMU, and talks to its UART through pyserial, over a loopback socket."""

import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from kernlet.device.boards import Board
from kernlet.device.firmware import Firmware
from kernlet.device.link import SerialLink
from kernlet.errors import DeviceError, ToolError, UsageError

_MONITOR_SECONDS = 60
_READS_PER_WAKE = 50
_VECTOR_BYTES = 64  # a Cortex-M's own exceptions; the firmware takes no interrupts
_UART = ("-chardev", "socket,id=uart,host=127.0.0.1,port=0,server=on,wait=off,nodelay=on", "-serial", "chardev:uart")


class Qemu:
    """A QEMU process, and its monitor (QMP) on standard input and output."""

    def __init__(self, command: list[str]) -> None:
        supervisor = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py"))]
        self._process = subprocess.Popen(
            [*supervisor, *command, "-qmp", "stdio"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
        )
        self._answers: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self._complaints: deque[str] = deque(maxlen=8)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        self._descendants: list[psutil.Process] = []

    def execute(self, command: str) -> Any:
        assert self._process.stdin
        try:
            self._process.stdin.write(json.dumps({"execute": command}).encode() + b"\n")
            return self._answers.get(timeout=_MONITOR_SECONDS)["return"]
        except (OSError, ValueError, Empty, KeyError):
            raise ToolError(f"QEMU failed: {self.stop() or f'it did not answer {command}'}") from None

    def processor_seconds(self) -> float:
        """QEMU is a child of the supervisor, or a grandchild if a script starts it."""
        try:
            self._descendants = self._descendants or psutil.Process(self._process.pid).children(recursive=True)
            return float(sum(sum(process.cpu_times()[:2]) for process in self._descendants))
        except psutil.Error as error:
            raise ToolError(f"QEMU failed: {self.stop() or error}") from None

    def stop(self) -> str:
        """Returns the last lines that QEMU printed."""
        assert self._process.stdin
        with suppress(OSError, ValueError):  # closing is not enough if a forked process shares the pipe
            self._process.stdin.write(b'{"execute": "quit"}\n')
        self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_MONITOR_SECONDS)
        self._listener.join(1)
        return "\n".join(self._complaints)

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                if line.startswith((b'{"return"', b'{"error"')):
                    self._answers.put(json.loads(line))
                elif not line.startswith(b"{"):
                    self._complaints.append(line.decode(errors="replace").strip())
        self._answers.put({})


class QemuLink(SerialLink):
    unit = "instructions"

    def __init__(self, firmware: Firmware, count_instructions: bool = False, arguments: Sequence[str] = ()) -> None:
        board = firmware.board
        command = [*machine_arguments(board), "-S", *_UART, "-kernel", str(firmware.code.path), *arguments]
        if count_instructions and board.emulation:
            # Each instruction takes 2^shift ns. At four ticks or more, rounding gives the exact count.
            hertz = board.emulation.counter_hz
            shift = 0 if hertz == 10**9 else max(math.ceil(math.log2(4e9 / hertz)), 0)
            self.ticks_per_unit = hertz * 2**shift / 1e9
            command += ["-icount", f"shift={shift}"]
        with tempfile.TemporaryDirectory(prefix="kernlet-") as folder:
            for start, data in _preloads(firmware).items():
                (path := Path(folder, f"{start:x}.bin")).write_bytes(data)
                command += ["-device", f"loader,file={str(path).replace(',', ',,')},addr={start},force-raw=on"]
            self.qemu = Qemu(command)
            try:
                self.qemu.execute("qmp_capabilities")
                address = re.search(r"127\.0\.0\.1:\d+", str(self.qemu.execute("query-chardev")))
                assert address
                super().__init__(f"socket://{address[0]}", board.serial.baud)
                self.qemu.execute("cont")
            except BaseException:
                self.qemu.stop()
                raise
        self.name = f"{board.name} in QEMU"
        self._empty_reads = 0

    def read(self) -> bytes:
        data = super().read()
        self._empty_reads = 0 if data else self._empty_reads + 1
        # QEMU may not notice that a UART has been enabled until something wakes it. Waking it costs it processor
        # time, so this is done less often in a long wait: a sleeping QEMU must not look like a working one.
        if not data and (self._empty_reads < _READS_PER_WAKE or self._empty_reads % _READS_PER_WAKE == 0):
            self.qemu.execute("query-status")
        return data

    def emulator_seconds(self) -> float:
        return self.qemu.processor_seconds()

    def close(self) -> None:
        self.qemu.stop()
        threading.Thread(target=super().close, daemon=True).start()  # pyserial sleeps after it closes a socket

    def _lost(self, error: OSError) -> DeviceError:
        return DeviceError(f"{self.name} has stopped: {self.qemu.stop() or error}")


def _preloads(firmware: Firmware) -> dict[int, bytes]:
    """By address. Through the UART, a large model would take minutes."""
    board = firmware.board
    preloads = {firmware.slots.first: firmware.slot_contents} if firmware.slot_contents else {}
    if board.emulation and board.emulation.qemu_vectors is not None:
        preloads[board.emulation.qemu_vectors] = firmware.code.contents[board.flash.start][:_VECTOR_BYTES]
    return preloads


def machine_arguments(board: Board) -> list[str]:
    """The command that emulates the board, without a firmware or a serial port."""
    if not (board.emulation and board.emulation.qemu_machine):
        raise UsageError(f"QEMU has no machine for {board.name}: its file sets no `emulation.qemu_machine`")
    name, package = board.architecture.qemu_program, board.architecture.qemu_package
    if not (program := shutil.which(name)):
        raise ToolError(f"{name} is not on the PATH: install QEMU (on Debian, `apt install {package}`)")
    return [
        *(program, "-machine", board.emulation.qemu_machine, "-nodefaults", "-display", "none"),
        *board.architecture.qemu_arguments,
        *(word for key, value in board.emulation.qemu_properties.items() for word in ("-global", f"{key}={value}")),
    ]
