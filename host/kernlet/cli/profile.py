"""`kernlet profile`."""

from pathlib import Path
from typing import Annotated

import typer

from kernlet.cli import arguments as given
from kernlet.cli import sample_arguments as data
from kernlet.cli.console import print_json, print_line, print_table
from kernlet.data.generated import MADE_UP_ADVICE, generate_samples
from kernlet.device.boards import emulated_board
from kernlet.errors import ExecutionError
from kernlet.files import write_file
from kernlet.reports import profile_figures
from kernlet.reports.profile_page import profile_page
from kernlet.runners.device import Device
from kernlet.runners.profiling import Profile, profile, profile_stream
from kernlet.runners.reference import Reference


def profile_command(
    *,
    model: given.ModelPath,
    board: given.BoardName = None,
    port: given.Port = None,
    emulator: given.Emulator = None,
    html: Annotated[Path | None, typer.Option(help="A page to write, with a chart and a map of the arena.")] = None,
    inputs: data.Inputs = None,
    reading: data.Reading,
    cpu: given.CpuName = None,
    compiling: given.Compiling,
    as_json: given.AsJson = False,
) -> None:
    """Show what each layer costs on a board, for the first sample of --inputs or a random one.

    Without --board or --port, it runs on the emulated board that has the --cpu. With --emulator unicorn, a real
    board's cycles and milliseconds are modelled.
    """
    given.check_report("--html", html, [model, *(inputs or ())])
    chosen = given.chosen_options(compiling, cpu)
    image = given.open_image(model, chosen, board)
    samples = data.open_samples(inputs, image, reading) if inputs else generate_samples(Reference(image).graph, 1)
    place = board if board or port else emulated_board(image.options.cpu)
    with Device(image, place, port, emulator, measure=True) as device:
        try:
            found = profile_stream(device, samples) if image.stream else profile(device, next(iter(samples)))
        except ExecutionError as error:
            raise ExecutionError(f"{error}{'' if inputs else MADE_UP_ADVICE}") from None
    if html:
        write_file(html, profile_page(found).encode())
    if as_json:
        print_json(profile_figures.as_json(found))
    else:
        _print_profile(found)


def _print_profile(found: Profile) -> None:
    layers, whole = found.image.step_map.layers, found.whole
    print_line(f"{found.image.source.name} on {found.where}", "bold")
    rows = [
        (
            ",".join(map(str, row.layers)),
            "+".join(layers[layer].operator for layer in row.layers) or row.title,
            *profile_figures.row_figures(found, row, whole).values(),
        )
        for row in (*found.rows, whole)
    ]
    headings = list(profile_figures.row_figures(found, whole, whole))
    print_table(("layer", "operator", *headings), rows, to_the_right=headings)
    print_line(f"stack high-water mark: {f'{found.stack_bytes:,} bytes' if found.stack_bytes else 'not measured'}")
    for caveat in (*profile_figures.sound_sentences(found), *found.caveats()):
        print_line(caveat)
