"""`kernlet flash`."""

import shlex
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from kernlet.cli.arguments import (
    Compiling,
    ModelPath,
    Port,
    open_image,
    require_board,
    summary,
)
from kernlet.cli.build import AllKernels, RequiredBoard, build_and_report
from kernlet.cli.console import print_line, print_problem, progress_bar
from kernlet.device.boards import Board, PlatformioBoard, find_board
from kernlet.device.firmware import plan_slots
from kernlet.device.flashers import choose_flasher
from kernlet.device.link import open_port
from kernlet.device.platformio_project import await_port, build_project, check_upload, upload_project, write_project
from kernlet.device.update import update_model
from kernlet.errors import DeviceError, ToolError, UsageError
from kernlet.image.image import Image


def flash_command(
    *,
    model: ModelPath,
    board: RequiredBoard,
    model_only: Annotated[
        bool, typer.Option("--model-only", help="Keep the firmware, and send the model over the serial port.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print what would be done, and touch no board.")] = False,
    all_kernels: AllKernels = False,
    tool: Annotated[
        str | None, typer.Option(metavar="pyocd|openocd|drive", help="[default: the board's first that is installed]")
    ] = None,
    probe: Annotated[str | None, typer.Option(metavar="SERIAL", help="The debug probe, if there are several.")] = None,
    drive: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where the board's drive is mounted.")] = None,
    port: Port = None,
    compiling: Compiling,
) -> None:
    """Program a board with firmware and a model, or replace only the model."""
    if model_only and (all_kernels or tool or probe or drive):
        raise UsageError("--model-only keeps the firmware, so it takes no --all-kernels, --tool, --probe or --drive")
    found = find_board(board)
    image = open_image(model, compiling, board)
    verify = shlex.join(["kernlet", "verify", str(model), "--board", board, "--port", port or "auto"])
    next_step = f"next, try `{verify}`{' with the same options' if compiling else ''}"
    if isinstance(found, PlatformioBoard):
        if model_only or all_kernels or tool or probe or drive:
            others = "--model-only, --all-kernels, --tool, --probe or --drive"
            raise UsageError(f"PlatformIO builds and uploads all of the firmware, so {found.name} takes no {others}")
        _flash_through_platformio(image, found, port, dry_run, next_step)
        return
    if model_only:
        _update(image, found, port, dry_run)
        return
    flasher = choose_flasher(found, tool, probe, port, drive)
    executable = build_and_report(image, found, all_kernels).with_model()
    if dry_run:
        print_line(f"would {flasher.describe()}")
        if not flasher.is_installed():
            print_problem("warning", flasher.missing())
        return
    if not flasher.is_installed():
        raise ToolError(flasher.missing())
    with progress_bar("flashing") as progress:
        flasher.write(executable, image, progress)
    print_line(f"flashed and checked {found.name}; {next_step}")


def _flash_through_platformio(
    image: Image, board: PlatformioBoard, port: str | None, dry_run: bool, next_step: str
) -> None:
    require_board(board, port, None)
    folder = write_project(image, board)
    print_line(f"wrote a project for {board.title} in {folder}, {summary(image)}")
    if dry_run:
        build_project(folder, print_line)
        print_line("would upload it through PlatformIO, and have the board check it over the serial port")
        return
    upload_project(folder, port, print_line)
    if not await_port(board, port):  # a board that is programmed through a probe may have no port plugged in
        print_problem("warning", "the firmware was uploaded, but not checked: this computer has no USB serial port")
        print_line(f"flashed {board.name}; {next_step}")
        return
    check_upload(image, board, port)
    print_line(f"flashed and checked {board.name}; {next_step}")


def _update(image: Image, board: Board, port: str | None, dry_run: bool) -> None:
    name = image.source.name
    if dry_run:
        # The firmware's size is unknown without the board, so this checks the model against a size of 0.
        board.require_fit(image, firmware_bytes=0)
        if not plan_slots(board, 0, len(image.payload)).second:
            raise DeviceError(f"{board.name} has no spare slot that {name} fits: flash without --model-only")
        line = port or f"the serial port of the {board.name}"
        print_line(
            f"would send {name}, {len(image.payload):,} bytes, over {line} into the spare slot, and switch to it"
        )
        return
    with closing(open_port(board, port)) as link, progress_bar("sending") as progress:
        was_sent = update_model(link, image, progress)
    print_line(f"the board on {link.name} {'now' if was_sent else 'already'} holds {name}")
