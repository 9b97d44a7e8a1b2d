"""`kernlet compile` and `kernlet export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kernlet.cli.arguments import (
    BoardName,
    Compiling,
    CpuName,
    ModelPath,
    chosen_options,
    open_image,
    summary,
)
from kernlet.cli.console import print_line, print_problem
from kernlet.cli.training_arguments import Learning, Trainable, training_option
from kernlet.device.manifest import Manifest, read_manifest
from kernlet.errors import UsageError
from kernlet.files import spare_inputs
from kernlet.image.container import container_path
from kernlet.image.export import export
from kernlet.image.formats import FORMATS
from kernlet.image.image import Image
from kernlet.self_test import record_self_test


def compile_command(
    *,
    model: ModelPath,
    output: Annotated[Path, typer.Option("-o", "--output", help="A .kimg to keep, or a .bin or .hex to flash.")],
    address: Annotated[str, typer.Option(metavar="0x...", help="Where a .hex puts the payload.")] = "0",
    manifest: Annotated[
        Path | None,
        typer.Option("--for", metavar="MANIFEST", help="Stay within the firmware that `kernlet build` described."),
    ] = None,
    cpu: CpuName = None,
    board: BoardName = None,
    compiling: Compiling,
    trainable: Trainable = None,
    learning: Learning,
) -> None:
    """Compile a model into an image."""
    if not container_path(model):  # a .kimg loses nothing when it is compiled again in place
        spare_inputs(output, [model])
    chosen = chosen_options(compiling, cpu, board) | training_option(trainable, learning)
    image = _compile_for(read_manifest(manifest), model, chosen) if manifest else open_image(model, chosen)
    image.save(output, _address(address))
    print_line(f"wrote {output} {summary(image)}")


def export_command(
    *,
    model: ModelPath,
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write, or a .zip for Arduino.")],
    name: Annotated[str, typer.Option(help="The prefix of the C functions and macros.")] = "model",
    layout: Annotated[
        str,
        typer.Option(
            "--format", metavar="|".join(FORMATS), help="The build system.", autocompletion=lambda: list(FORMATS)
        ),
    ] = "cmake",
    agent: Annotated[bool, typer.Option("--agent", help="Add the agent and the flash slots.")] = False,
    tflm_api: Annotated[
        bool, typer.Option("--tflm-api", help="Add TFLM's headers, so that an application for it builds unchanged.")
    ] = False,
    self_test: Annotated[bool, typer.Option("--self-test", help="Add NAME_self_test(), to call on the board.")] = False,
    arena_section: Annotated[
        str | None, typer.Option(metavar="SECTION", help="The linker section of the static arena.")
    ] = None,
    payload_section: Annotated[
        str | None, typer.Option(metavar="SECTION", help="The linker section of the payload.")
    ] = None,
    region_sections: Annotated[
        list[str] | None,
        typer.Option("--region-section", metavar="REGION=SECTION", help="The same for a --region. Repeatable."),
    ] = None,
    cpu: CpuName = None,
    board: BoardName = None,
    compiling: Compiling,
    trainable: Trainable = None,
    learning: Learning,
) -> None:
    """Write a self-contained folder of C, for your own firmware."""
    spare_inputs(output, [model])
    chosen = chosen_options(compiling, cpu, board) | training_option(trainable, learning)
    image = open_image(model, chosen)
    export(
        image,
        output,
        name,
        agent=agent,
        tflm_api=tflm_api,
        format=layout,
        self_test=record_self_test(image) if self_test else None,
        arena_section=arena_section,
        payload_section=payload_section,
        region_sections=_sections_by_region(region_sections or []),
    )
    if output.suffix.lower() == ".zip" and output.is_dir():
        print_problem("warning", f"{output} is a folder: only --format arduino writes a zip")
    print_line(f"wrote {output} {summary(image)}")


def _compile_for(firmware: Manifest, model: Path, chosen: dict[str, Any]) -> Image:
    chosen = {"cpu": firmware.cpu, "flash": firmware.flash_timing, **chosen, "kernels": firmware.kernels}
    chosen["fits"] = firmware.has_room_for
    image = open_image(model, chosen)
    if not firmware.has_ram_for(image) and "optimize" not in chosen:
        image = open_image(model, {**chosen, "optimize": "ram"})
        if firmware.has_ram_for(image):
            print_problem("warning", "it is optimised for RAM, because the firmware's arena is too small for speed")
    firmware.require_fit(image)
    if firmware.slots < 2:
        print_problem("warning", "that firmware has no spare slot, so --model-only cannot bring it a model")
    return image


def _sections_by_region(texts: list[str]) -> dict[str, str]:
    sections: dict[str, str] = {}
    for text in texts:
        region, equals, section = map(str.strip, text.partition("="))
        if not equals:
            raise UsageError(f"--region-section takes a region and a section, such as fast=.dtcm, not {text!r}")
        if sections.setdefault(region, section) != section:
            raise UsageError(f"--region-section puts {region} in both {sections[region]} and {section}")
    return sections


def _address(text: str) -> int:
    try:
        return int(text, 0)
    except ValueError:
        raise UsageError(f"--address takes a number such as 0x08040000, not {text!r}") from None
