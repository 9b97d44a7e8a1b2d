"""Programs a board's flash, and checks what was written: through pyOCD, OpenOCD, or a copy to the board's drive."""

import os
import re
import shlex
import shutil
import tempfile
import time
from abc import ABC, abstractmethod
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

from kernlet.device.boards import Board, Flashing
from kernlet.device.build_cache import run_tool
from kernlet.device.firmware import Executable
from kernlet.device.link import open_port, usb_ports
from kernlet.device.protocol import Session, holds
from kernlet.device.update import Progress
from kernlet.errors import DeviceError, ToolError, UsageError
from kernlet.image.image import Image

MOUNT_FOLDERS = ("/media", "/run/media", "/Volumes")
DRIVE_SECONDS = 90.0

_HEX = "firmware.hex"
_SEGGER = 0x1366  # its USB vendor


@dataclass(frozen=True)
class Flasher(ABC):
    board: Board
    setting: str  # this tool's, from the board file
    probe: str | None = None
    port: str | None = None
    drive: Path | None = None

    remedy: ClassVar[str]

    def is_installed(self) -> bool:
        return True

    def missing(self) -> str:
        """What to say if it is not installed."""
        return self.remedy + self._other_tools()

    @abstractmethod
    def describe(self) -> str:
        """What `write` would do."""

    @abstractmethod
    def write(self, executable: Executable, image: Image, progress: Progress) -> None: ...

    def _other_tools(self) -> str:
        others = [name for name in (self.board.flashing or Flashing()).tools() if _KINDS[name] is not type(self)]
        return "".join(f", or try --tool {name}" for name in others)

    def _choose_probe(self, found: list[str]) -> None:
        if len(found) > 1:
            raise DeviceError(f"several probes are connected: choose {' or '.join(found)} with --probe")


class PyocdFlasher(Flasher):
    remedy = "pyOCD is not installed: run `pip install 'kernlet[boards]'`"

    def is_installed(self) -> bool:
        return find_spec("pyocd") is not None

    def describe(self) -> str:
        return f"program it through pyOCD as the target {self.setting}, read it back, and reset the board"

    def write(self, executable: Executable, image: Image, progress: Progress) -> None:
        from pyocd.core import exceptions, helpers, session  # an optional dependency
        from pyocd.flash import loader

        try:
            probes = helpers.ConnectHelper.get_all_connected_probes(blocking=False, unique_id=self.probe)
            if not probes:
                raise self._no_probe()
            self._choose_probe([probe.unique_id for probe in probes])
            with session.Session(probes[0], target_override=self.setting) as connection:
                target = connection.target
                target.reset_and_halt()
                writer = loader.MemoryLoader(connection, progress, chip_erase="sector")
                for address, data in executable.contents.items():
                    writer.add_data(address, data)
                writer.commit()
                for address, data in executable.contents.items():
                    if bytes(target.read_memory_block8(address, len(data))) != data:
                        raise DeviceError(f"the flash from {address:#010x} on reads back wrong: flash the board again")
                target.reset()
        except (exceptions.Error, OSError, ValueError) as error:
            raise DeviceError(f"pyOCD could not program the {self.board.name}: {error}") from None

    def _no_probe(self) -> DeviceError:
        import pylink  # comes with pyOCD

        if self.board.serial.usb_vendor == _SEGGER and pylink.Library().dll() is None:
            problem = "pyOCD cannot see the board's J-Link probe without SEGGER's library"
            return DeviceError(f"{problem}: install SEGGER's J-Link software{self._other_tools()}")
        wanted = f"probe {self.probe}" if self.probe else "debug probe"
        advice = f"plug the board in, and on Linux add pyOCD's udev rules{self._other_tools()}"
        return DeviceError(f"pyOCD found no {wanted}: {advice}")


class OpenocdFlasher(Flasher):
    remedy = "openocd is not on the PATH: install OpenOCD (on Debian, `apt install openocd`)"

    def is_installed(self) -> bool:
        return shutil.which("openocd") is not None

    def configuration(self) -> list[str]:
        """It opens no server, and finds a script beside the board file too."""
        commands = [f"{server}_port disabled" for server in ("gdb", "tcl", "telnet")]
        commands += [f"adapter serial {self.probe}"] if self.probe else []
        return ["openocd", "-s", str(self.board.path.parent), "-f", self.setting, "-c", "; ".join(commands)]

    def describe(self) -> str:
        return f"program it, read it back and reset the board, by running {shlex.join(self._command())}"

    def write(self, executable: Executable, image: Image, progress: Progress) -> None:
        # OpenOCD would take the first of several. A probe's serial port bears its serial number.
        if self.board.serial.usb_vendor and not self.probe:
            self._choose_probe(sorted({port.serial_number for port in usb_ports(self.board) if port.serial_number}))
        with tempfile.TemporaryDirectory(prefix="kernlet-") as folder:
            Path(folder, _HEX).write_bytes(executable.intel_hex())
            try:
                run_tool(self._command(), Path(folder))
            except ToolError as error:
                raise DeviceError(f"{error}\ncheck that the board is plugged in, and that no debugger has it") from None
        progress(1.0)

    def _command(self) -> list[str]:
        return [*self.configuration(), "-c", f"program {_HEX} verify reset exit"]


class DriveFlasher(Flasher):
    """The board's interface chip programs what is copied to it, then mounts the drive anew without the file."""

    def describe(self) -> str:
        return f"copy it to the drive {self.drive or self.setting}, and have the board check it over the serial port"

    def write(self, executable: Executable, image: Image, progress: Progress) -> None:
        drive = self._find_drive()
        open_port(self.board, self.port).close()  # so that nothing is written that cannot be checked
        try:
            with (drive / _HEX).open("wb") as file:
                file.write(executable.intel_hex())
                file.flush()
                with suppress(OSError):  # the drive leaves as soon as it has the last line
                    os.fsync(file.fileno())
        except OSError as error:
            raise DeviceError(f"cannot copy to {drive}: {error.strerror}") from None
        progress(0.5)
        if failure := self._await_verdict(drive):
            raise DeviceError(f"the {self.board.name} did not take the firmware: {failure}")
        with closing(open_port(self.board, self.port)) as link:
            if not holds(Session(link).open(), image):
                raise DeviceError(f"the board on {link.name} does not hold the model after the copy: is it {drive}?")
        progress(1.0)

    def _find_drive(self) -> Path:
        patterns = (f"{self.setting}*", f"*/{self.setting}*")
        mounted = [path for folder in MOUNT_FOLDERS for pattern in patterns for path in Path(folder).glob(pattern)]
        found = sorted(path for path in ([self.drive] if self.drive else mounted) if path.is_dir())
        if not found:
            raise DeviceError(f"found no drive {self.drive or self.setting}: mount it, or give its folder with --drive")
        if len(found) > 1:
            raise DeviceError(f"several drives may be the board's: choose {' or '.join(map(str, found))} with --drive")
        return found[0]

    def _await_verdict(self, drive: Path) -> str:
        deadline = time.monotonic() + DRIVE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.1)
            try:
                names = {path.name.lower(): path for path in drive.iterdir()}
                if names and _HEX not in names:
                    return names["fail.txt"].read_text(errors="replace").strip() if "fail.txt" in names else ""
            except OSError:
                continue  # it is being mounted
        return f"{drive} was not mounted anew within {DRIVE_SECONDS:.0f} s"


_KINDS: dict[str, type[Flasher]] = {"pyocd": PyocdFlasher, "openocd": OpenocdFlasher, "drive": DriveFlasher}


def choose_flasher(
    board: Board, tool: str | None = None, probe: str | None = None, port: str | None = None, drive: Path | None = None
) -> Flasher:
    """The first that the board file offers and that is installed or, if none is, the first."""
    if probe and not re.fullmatch(r"[\w.-]+", probe):
        raise UsageError(f"--probe takes a probe's serial number, not {probe!r}")
    settings = board.flashing or Flashing()
    offered = {name: _KINDS[name](board, setting, probe, port, drive) for name, setting in settings.tools().items()}
    if not offered:
        raise UsageError(f"{board.name} cannot be flashed: its file has no [flashing]; `kernlet build` writes its hex")
    if tool := tool or ("drive" if drive else None):
        if tool not in offered:
            raise UsageError(f"{board.name} is flashed with {' or '.join(offered)}, not {tool!r}")
        return offered[tool]
    return max(offered.values(), key=lambda flasher: flasher.is_installed())
