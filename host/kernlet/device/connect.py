"""Chooses the link to a board."""

from importlib.util import find_spec

from kernlet.device.boards import Board
from kernlet.device.firmware import BuildOptions, build_firmware
from kernlet.device.link import Link, open_port
from kernlet.device.qemu_link import QemuLink
from kernlet.errors import ToolError, UsageError
from kernlet.image.image import Image

EMULATORS = ("unicorn", "qemu")


def connect(
    image: Image, board: Board, port: str | None, emulator: str | None, build: BuildOptions | None, measure: bool
) -> Link:
    """With neither a port nor an emulator: the board's own emulator if it has one, and else its port."""
    if emulator not in (None, *EMULATORS):
        raise UsageError(f"the emulator must be 'unicorn' or 'qemu', not {emulator!r}")
    if port is not None and emulator:
        raise UsageError("give a port or an emulator, not both")
    if port is None and not emulator and board.emulation:
        emulator = board.emulation.default
    if not emulator:
        return open_port(board, port)
    if emulator == "qemu":
        return QemuLink(build_firmware(image, board, build), measure)
    if not find_spec("unicorn"):
        raise ToolError("Unicorn is not installed: run `pip install 'kernlet[emulator]'`, or use --emulator qemu")
    from kernlet.device.unicorn_link import UnicornLink  # an optional dependency

    return UnicornLink(build_firmware(image, board, build), measure)
