"""`kernlet build`, and what `kernlet flash` shares with it."""

from pathlib import Path
from typing import Annotated

import typer

from kernlet.cli.arguments import (
    BOARD_HELP,
    Compiling,
    ModelPath,
    board_names,
    open_image,
)
from kernlet.cli.console import print_line, print_problem
from kernlet.device.boards import Board, find_board
from kernlet.device.firmware import BuildOptions, Firmware, build_firmware
from kernlet.device.manifest import Manifest
from kernlet.files import write_files
from kernlet.image.image import Image
from kernlet.native import c_files

RequiredBoard = Annotated[str, typer.Option("--board", metavar="BOARD", help=BOARD_HELP, autocompletion=board_names)]
AllKernels = Annotated[
    bool, typer.Option("--all-kernels", help="Link every kernel, so that the firmware takes any model that fits.")
]


def build_command(
    *,
    model: ModelPath,
    board: RequiredBoard,
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")] = Path("build"),
    all_kernels: AllKernels = False,
    compiling: Compiling,
) -> None:
    """Build a board's firmware with a model in it: an ELF, a hex and a manifest."""
    image = open_image(model, compiling, board)
    firmware = build_and_report(image, find_board(board), all_kernels)
    executable = firmware.with_model()
    contents = {
        "elf": executable.path.read_bytes(),
        "hex": executable.intel_hex(),
        "json": Manifest.of(firmware).encode(),
    }
    files = {output / f"{model.stem}-{firmware.board.name}.{suffix}": data for suffix, data in contents.items()}
    write_files(files)
    print_line(f"wrote {', '.join(map(str, files))}")


def build_and_report(image: Image, board: Board, all_kernels: bool) -> Firmware:
    options = BuildOptions(kernels=c_files.kernel_names(), every_format=True) if all_kernels else None
    firmware = build_firmware(image, board, options)
    slots = firmware.slots
    where = f"in {'one of two slots' if slots.second else 'one slot'} of {slots.payload_bytes:,}"
    print_line(f"firmware  {firmware.code.flash_bytes:,} bytes at {board.flash.start:#010x}")
    print_line(f"model     {len(image.payload):,} bytes at {slots.first:#010x}, {where}")
    banked = [
        (*region, bank) for region, bank in zip(image.regions.items(), board.banks_for(image), strict=False) if bank
    ]
    print_line(f"arena     {image.arena_bytes - sum(size for _, size, _ in banked):,} bytes of {board.arena_bytes:,}")
    for name, size, bank in banked:
        print_line(f"{name:9} {size:,} bytes of {bank.bytes:,} at {bank.start:#010x}")
    if board.flash.pages and not slots.second:
        notice = f"{image.source.name} is too large for two slots, so it gets one, and --model-only will not work"
        print_problem("warning", notice)
    return firmware
