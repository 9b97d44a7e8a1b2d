"""`kernlet quantize`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from kernlet.cli import arguments as given
from kernlet.cli import sample_arguments as data
from kernlet.cli.compare import Html, device_opener, print_comparison, print_figures
from kernlet.cli.console import MISMATCH, leave, print_json, print_line
from kernlet.cli.trials import Data
from kernlet.comparison.costs import Costs, costs_of
from kernlet.comparison.models import compare_models
from kernlet.files import spare_inputs, write_files
from kernlet.frontends.audio_files import spare_preprocessor
from kernlet.image.image import Image
from kernlet.quantization.mixed_precision import DEFAULT_SNR_DB
from kernlet.quantization.quantizer import PRECISIONS, check_output, goal_for, quantize_floats, wide_layers
from kernlet.reports import comparison_figures as figures
from kernlet.reports.comparison_page import comparison_page


def quantize_command(
    *,
    model: given.ModelPath,
    output: Annotated[Path, typer.Option("-o", "--output", help="The .tflite file to write.")],
    precision: Annotated[
        str,
        typer.Option(
            metavar="|".join(PRECISIONS),
            help="Of the activations. auto gives 16 bits only to the layers that need them to meet the goal.",
            autocompletion=lambda: list(PRECISIONS),
        ),
    ] = "int8",
    min_snr: Annotated[
        float | None,
        typer.Option(
            metavar="DB",
            help=f"A goal for each output's signal-to-noise ratio. [default for auto: {DEFAULT_SNR_DB:g}]",
        ),
    ] = None,
    min_accuracy: data.MinAccuracy = None,
    samples: Data,
    html: Html = None,
    reading: data.Reading,
    board: given.BoardName = None,
    emulator: given.Emulator = None,
    cpu: given.CpuName = None,
    compiling: given.Compiling,
    as_json: given.AsJson = False,
) -> None:
    """Turn a float model into an integer .tflite, calibrated on your data, and show what that cost.

    If it misses a goal, the file is still written, and the exit status is 1.
    """
    given.require_board(board, None, emulator)
    given.check_report("--html", html, [model])
    check_output(output)
    spare_inputs(output, [model])
    spare_preprocessor(output, compiling.get("frontend"))
    goal = goal_for(precision, min_snr, data.least_accuracy(min_accuracy), samples.labelling.is_given)
    floats = given.open_image(model, given.chosen_options(compiling, cpu), board)
    trial, truth = samples.open(floats, reading, [output, html])
    samples.warn_of_state(trial)
    result = quantize_floats(trial, precision, goal, truth, output.name)
    open_device = device_opener(board, emulator)
    found = compare_models(result.floats, result.floats.with_image(result.image), truth, open_device)
    narrow = costs_of(result.floats.with_image(result.narrow), open_device) if result.narrow else None
    write_files({output: result.image.source.data} | ({html: comparison_page(found).encode()} if html else {}))
    if as_json:
        facts = {
            "output": str(output),
            "precision": precision,
            "int16_layers": wide_layers(result.image),
            "all_int8": narrow and figures.costs_as_json(narrow),
            "failures": result.shortfalls,
        }
        print_json(facts | figures.as_json(found))
    else:
        print_line(f"wrote {output} ({len(result.image.source.data):,} bytes)\n")
        print_comparison(found)
        if precision == "auto":
            _print_raised(result.image, narrow, found.costs[1])
        for shortfall in result.shortfalls:
            print_line(f"FAIL: {shortfall}", "bold red")
    leave(MISMATCH if result.shortfalls else 0)


def _print_raised(image: Image, narrow: Costs | None, costs: Costs) -> None:
    print_line()
    if not narrow:
        print_line("No layer was raised to 16 bits.", "bold")
        return
    print_line(f"These layers were raised to 16 bits: {', '.join(_runs(wide_layers(image)))}", "bold")
    print_figures(figures.cost_table((narrow, costs), ("all in int8", "B")))


def _runs(numbers: Sequence[int]) -> Iterator[str]:
    """Such as 2-14."""
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        yield f"{first}-{rest[-1]}" if rest else str(first)
