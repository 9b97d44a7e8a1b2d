"""`kernlet boards`."""

from typing import Annotated

import typer

from kernlet.cli.arguments import AsJson
from kernlet.cli.console import print_json, print_line, print_table
from kernlet.device.boards import Board, all_boards
from kernlet.targets.cores import platformio_target


def boards_command(as_json: AsJson = False) -> None:
    """List the boards, and how far each has been tested."""
    facts = list(map(_facts, all_boards()))
    if as_json:
        print_json(facts)
        return
    rows = [
        (
            board.name,
            board.cpu,
            board.flash.bytes // 1024,
            board.ram.bytes // 1024,
            ", ".join(board.emulators()) or "-",
            ", ".join(_tools(board)) or "-",
            _timing_model(board) or "-",
            _tested(board),
        )
        for board in all_boards()
    ]
    print_table(("board", "cpu", "flash KB", "RAM KB", "emulator", "flashed by", "timing model", "tested"), rows)
    print_line("\nAn emulated board's firmware has run in QEMU. The others' has only been built.")
    print_line("None has been run on hardware. For a board of your own, give --board a .toml file or platformio:ID.")
    print_line("A timing model gives milliseconds with --emulator unicorn. Only a checked one has met measured times.")


def _tools(board: Board) -> list[str]:
    return list(board.flashing.tools()) if board.flashing else []


def _tested(board: Board) -> str:
    return "emulated" if board.emulation else "only built"


def _timing_model(board: Board) -> str | None:
    if not (board.timing and board.timing.clock_hz and board.target.pipeline):
        return None
    return "checked" if board.timing.checked_on_hardware else "not checked"


def _facts(board: Board) -> dict[str, object]:
    return {
        "name": board.name,
        "title": board.title,
        "cpu": board.cpu,
        "flash_bytes": board.flash.bytes,
        "ram_bytes": board.ram.bytes,
        "arena_bytes": board.arena_bytes,
        "emulators": board.emulators(),
        "flashers": _tools(board),
        "tested": _tested(board),
        "clock_hz": board.timing and board.timing.clock_hz,
        "timing_model": _timing_model(board),
        "file": str(board.path),
    }


def platformio_cpu_command(facts: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Print the CPU that a PlatformIO board's KEY=VALUE facts describe. The library's build script asks this."""
    print(platformio_target(facts or ()).name)
