"""`kernlet compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from kernlet.cli import arguments as given
from kernlet.cli import sample_arguments as data
from kernlet.cli.console import print_json, print_line, print_table
from kernlet.cli.trials import Data, DataOptions, without_frontend
from kernlet.comparison.costs import OpenDevice
from kernlet.comparison.models import Comparison, compare_models, require_comparable
from kernlet.data.samples import ReadOptions
from kernlet.device.boards import find_board
from kernlet.errors import UsageError
from kernlet.files import write_file
from kernlet.image.image import Image
from kernlet.ir.graph import Array
from kernlet.quantization.fidelity import Trial
from kernlet.reports import comparison_figures as figures
from kernlet.reports.comparison_page import comparison_page
from kernlet.runners.device import Device

Html = Annotated[Path | None, typer.Option("--html", help="A page to write, with a chart of each layer's error.")]


def compare_command(
    *,
    first: Annotated[Path, typer.Argument(metavar="A", help="The reference, such as the float model.")],
    second: Annotated[Path, typer.Argument(metavar="B", help="The model to judge, such as the quantised one.")],
    samples: Data,
    html: Html = None,
    reading: data.Reading,
    board: given.BoardName = None,
    emulator: given.Emulator = None,
    cpu: given.CpuName = None,
    compiling: given.Compiling,
    as_json: given.AsJson = False,
) -> None:
    """Show how two models differ on your data: in their outputs, in their costs, and layer by layer.

    The outputs are the simulator's. The time is counted on --board, and is estimated without one.
    """
    given.require_board(board, None, emulator)
    given.check_report("--html", html, [first, second])
    chosen = given.chosen_options(compiling, cpu)
    images = [given.open_image(model, chosen, board) for model in (first, second)]
    trials, truth = _open_trials(images, samples, reading, html)
    samples.warn_of_state(trials[0])
    found = compare_models(trials[0], trials[1], truth, device_opener(board, emulator))
    if html:
        write_file(html, comparison_page(found).encode())
    if as_json:
        print_json(figures.as_json(found))
    else:
        print_comparison(found)


def _open_trials(
    images: Sequence[Image], samples: DataOptions, reading: ReadOptions, html: Path | None
) -> tuple[list[Trial], Array | None]:
    """If a model takes real values, both get those. Otherwise each reads the files as `run` would."""
    models = list(map(without_frontend, images))
    require_comparable(*models)
    shapes = {tuple(info.shape for info in model.inputs) for model in models}
    for image, model in zip(images, models, strict=True):
        if len(shapes) == 1 and all(info.scale is None for info in model.inputs):
            trial, truth = samples.open(image, reading, [html])
            return list(map(trial.with_image, models)), truth
    opened = [samples.open(image, reading, [html]) for image in images]
    if len(opened[0][0].samples) != len(opened[1][0].samples):
        raise UsageError("the models' inputs differ in type, so they read different numbers of samples from the data")
    return [trial for trial, _ in opened], opened[0][1]


def device_opener(board: str | None, emulator: str | None) -> OpenDevice:
    """A float model is often too large for the board that its quantised one is meant for."""

    def open_device(image: Image) -> Device | None:
        return Device(image, board, None, emulator, measure=True) if board and find_board(board).fits(image) else None

    return open_device


def print_figures(table: figures.Table) -> None:
    print_table(table.headings, table.rows, to_the_right=table.headings[table.words :])


def print_comparison(found: Comparison) -> None:
    count, layers = found.fidelity.samples, found.layers
    first, second = (image.source.name for image in found.images)
    print_line(f"A is {first} and B is {second}, on {count:,} sample{'s' * (count != 1)}", "bold")
    print_figures(figures.output_table(found))
    for sentence in figures.class_sentences(found):
        print_line(sentence)
    print_line()
    print_figures(figures.cost_table(found.costs))
    print_line(figures.time_sentences(found))
    print_line()
    if layers.rows:
        print_line("The layers of B" + f", on {layers.samples} of the samples" * (layers.samples < count), "bold")
        print_figures(figures.layer_table(found))
    print_line(figures.worst_sentence(found), "bold")
