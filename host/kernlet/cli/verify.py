"""`kernlet verify`."""

import re
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from kernlet.cli import arguments as given
from kernlet.cli import sample_arguments as data
from kernlet.cli.console import (
    BAD_INPUT,
    MISMATCH,
    leave,
    print_json,
    print_line,
    print_problem,
    print_table,
    with_progress,
)
from kernlet.data.generated import DEFAULT_SAMPLE_COUNT, MADE_UP_ADVICE, stream_samples
from kernlet.data.scoring import Score
from kernlet.errors import UsageError
from kernlet.files import spare_inputs, write_file
from kernlet.image.image import Image
from kernlet.ir.graph import Array
from kernlet.reports import outcomes as reports
from kernlet.runners.device import Device
from kernlet.runners.reference import Reference
from kernlet.verification.accuracy import measure_accuracy
from kernlet.verification.gates import Budget, CrossCheck, Outcome
from kernlet.verification.layerwise import REFERENCE, Row, Verdict
from kernlet.verification.tolerance import DEFAULT_RTOL, Difference, Tolerance


def verify_command(
    *,
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help="Model files or .kimg files.")],
    boards: Annotated[
        list[str] | None,
        typer.Option(
            "--board", metavar="BOARD", help=f"{given.BOARD_HELP} Repeatable.", autocompletion=given.board_names
        ),
    ] = None,
    port: given.Port = None,
    emulator: given.Emulator = None,
    inputs: data.Inputs = None,
    count: Annotated[
        int, typer.Option("--samples", min=1, max=100_000, help="How many samples to make up, without --inputs.")
    ] = DEFAULT_SAMPLE_COUNT,
    seed: Annotated[int, typer.Option(min=0, help="Of the samples that are made up.")] = 0,
    rtol: Annotated[
        float, typer.Option(help="For floats, as a share of the tensor's largest magnitude.")
    ] = DEFAULT_RTOL,
    atol: Annotated[float, typer.Option(help="For floats, added to that.")] = 0.0,
    max_flash: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Fail if the payload is larger: 90000, 88K.")
    ] = None,
    max_ram: Annotated[str | None, typer.Option(metavar="SIZE", help="Fail if the arena is larger.")] = None,
    max_firmware: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Fail if the linked code and the payload together are larger.")
    ] = None,
    max_latency: Annotated[
        str | None, typer.Option(metavar="TIME", help="Fail if a run on a board takes longer: 40ms, 1.5s, 800us.")
    ] = None,
    labels: data.Labels = None,
    classes: data.ClassNames = None,
    label_column: data.LabelColumn = None,
    min_accuracy: data.MinAccuracy = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="For the accuracy, clear a model's state before each sample.")
    ] = False,
    junit: Annotated[Path | None, typer.Option(help="A JUnit XML file to write.")] = None,
    reading: data.Reading,
    cpu: given.CpuName = None,
    compiling: given.Compiling,
    as_json: given.AsJson = False,
) -> None:
    """Compare NumPy with the simulator, and the simulator with each board, layer by layer."""
    given.require_board(boards, port, emulator)
    given.check_report("--junit", junit, [*map(Path, models), *(inputs or ())])
    labelling = data.Labelling(labels, classes, label_column)
    if labelling.is_given and not inputs:
        raise UsageError("labels need --inputs, which has the samples that they belong to")
    if not labelling.is_given and (min_accuracy is not None or reset):
        raise UsageError(f"{'--reset' if min_accuracy is None else '--min-accuracy'} needs --labels")
    if labels:
        spare_inputs(junit, [labels])
    if port and len(boards or ()) > 1:
        raise UsageError("--port leads to one board: verify the others in commands of their own")
    if max_latency is not None and not boards:
        raise UsageError("--max-latency needs --board, whose file gives the clock")
    chosen = given.chosen_options(compiling, cpu)

    def samples_for(image: Image) -> Iterable[Sequence[Array]]:
        if inputs:
            found, _ = labelling.open(inputs, image, reading)
            return with_progress(found, len(found), "verifying")
        calls = image.stream.strides_for(count) if image.stream else count
        return with_progress(stream_samples(Reference(image).graph, calls, seed), calls, "verifying")

    def score_of(image: Image) -> Score | None:
        if not (inputs and labelling.is_given):
            return None
        found, truth = labelling.open(inputs, image, reading)
        return None if truth is None else measure_accuracy(image, found, truth, reset)

    check = CrossCheck(
        open_image=lambda model, board: given.open_image(Path(model), chosen, board),
        open_device=lambda image, board, measure: (
            Device(image, board, port, emulator, measure=measure) if board or port else None
        ),
        samples_for=samples_for,
        score_of=score_of,
        advice_if_stopped="" if inputs else MADE_UP_ADVICE,
        tolerance=Tolerance(rtol, atol),
        budget=Budget(
            _size("--max-flash", max_flash),
            _size("--max-ram", max_ram),
            _milliseconds(max_latency),
            accuracy=data.least_accuracy(min_accuracy),
            firmware_bytes=_size("--max-firmware", max_firmware),
        ),
    )
    outcomes = []
    for model, board in product(models, boards or (None,)):
        outcomes.append(check.run(model, board))
        if outcomes[-1].error:
            print_problem("error", outcomes[-1].error)
        elif not as_json:
            _print_outcome(outcomes[-1])
    if junit:
        write_file(junit, reports.as_junit(outcomes))
    _conclude(outcomes, as_json)


def _size(option: str, text: str | None) -> int | None:
    return None if text is None else given.parse_size(option, text)


def _milliseconds(text: str | None) -> float | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([0-9]{1,12}|[0-9]{0,12}\.[0-9]+) ?([muµμ]?)s", text.strip().lower())):
        raise UsageError(f"--max-latency takes a time with its unit, such as 40ms, 1.5s or 800us, not {text!r}")
    exponent = {"": 3, "m": 0}.get(match[2], -3)
    return float(f"{match[1]}e{exponent}")


def _conclude(outcomes: Sequence[Outcome], as_json: bool) -> None:
    errors, failures = sum(bool(each.error) for each in outcomes), sum(bool(each.failures) for each in outcomes)
    if as_json:
        print_json(reports.as_json(outcomes))
    elif len(outcomes) > 1:
        print_line(
            f"{len(outcomes) - errors - failures} passed, {failures} failed, {errors} could not be checked", "bold"
        )
    if crash := next((each.crash for each in outcomes if each.crash), None):
        raise crash
    leave(BAD_INPUT if errors else MISMATCH if failures else 0)


def _print_outcome(outcome: Outcome) -> None:
    verdict = outcome.verdict
    assert verdict
    samples = f"{verdict.samples} sample{'s' * (verdict.samples != 1)}"
    print_line(f"{outcome.model} {given.summary(verdict.image)}", "bold")
    pairs = ("NumPy : simulator" if party == REFERENCE else f"simulator : {party}" for party in verdict.parties)
    print_table(("layer", "operator", "output", *pairs), (_table_row(verdict, row) for row in verdict.rows))
    if latency := outcome.latency:
        print_line(f"The longest run takes {latency.milliseconds:,.3f} ms, or {latency.cycles:,} cycles.")
        for caveat in latency.clock.caveats():
            print_line(caveat)
    if outcome.firmware_bytes is not None:
        print_line(f"The firmware takes {outcome.firmware_bytes:,} bytes of flash, with the payload.")
    if scored := outcome.score:
        print_line(f"The accuracy is {scored}.")
    for failure in outcome.failures:
        print_line(f"FAIL: {failure}", "bold red")
    if not outcome.failures:
        device = f", and {outcome.where} gives the simulator's bytes" if outcome.board else " (no --board was given)"
        print_line(f"PASS: on {samples}, the simulator agrees with NumPy{device}", "bold green")
    print_line()


def _table_row(verdict: Verdict, row: Row) -> list[str | Text]:
    layers = [verdict.image.step_map.layers[layer] for layer in row.layers]
    number = "-".join(map(str, dict.fromkeys(row.layers[:1] + row.layers[-1:])))
    what = [number, "+".join(layer.operator for layer in layers), layers[-1].output] if layers else ["end", "", ""]
    if row.output is not None:
        what[1:] = f"output {row.output}", str(verdict.image.outputs[row.output])
    return [*what, *(_cell(row.differences[party]) for party in verdict.parties)]


def _cell(difference: Difference) -> Text:
    if difference.wrong:
        return Text(f"{difference.wrong} differ, by up to {difference.largest:.3g}", "bold red")
    return Text(f"within {difference.largest:.1e}" if difference.largest else "identical", "green")
