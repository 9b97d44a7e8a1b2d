"""`kernlet uf2`."""

from pathlib import Path
from typing import Annotated

import typer

from kernlet.cli.console import print_line
from kernlet.files import spare_inputs, write_file
from kernlet.image.hexfile import read_firmware
from kernlet.image.uf2 import FAMILIES, to_uf2


def uf2_command(
    *,
    firmware: Annotated[Path, typer.Argument(metavar="FIRMWARE", help="An .elf or a .hex, of firmware or a payload.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The .uf2 to write.")],
    family: Annotated[
        str,
        typer.Option(
            "--family",
            metavar="CHIP",
            help=f"{', '.join(FAMILIES)}, or a family's number.",
            autocompletion=lambda: list(FAMILIES),
        ),
    ],
) -> None:
    """Convert firmware into a UF2 file, to copy to the drive of a Pico or another bootloader."""
    spare_inputs(output, [firmware])
    contents = read_firmware(firmware)
    write_file(output, to_uf2(contents, family))
    print_line(f"wrote {output}: {sum(map(len, contents.values())):,} bytes from {min(contents):#010x} on")
