"""`kernlet run`."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from kernlet.cli import arguments as given
from kernlet.cli import run_drawing
from kernlet.cli import sample_arguments as data
from kernlet.cli.console import print_line, print_pieces, print_problem, print_table, with_progress
from kernlet.cli.run_clips import decide_each, decision_facts, print_decisions, run_clips
from kernlet.data.classes import Classes
from kernlet.data.clips import Clips
from kernlet.data.folders import has_subfolders
from kernlet.data.labels import LabelOptions, read_labels
from kernlet.data.results import Results, check_destination, json_pieces, write_results
from kernlet.data.samples import Samples
from kernlet.data.scoring import Score, predict, score
from kernlet.errors import ExecutionError, UsageError
from kernlet.files import spare_inputs
from kernlet.ir.graph import Array
from kernlet.runners.base import Runner
from kernlet.runners.device import Device
from kernlet.runners.simulator import Simulator

_SAMPLES_SHOWN = 20
_RESULTS_SHOWN = 200  # from sound: a few seconds of a wake word
_VALUES_SHOWN = 16
_CLASSES_SHOWN = 40


def run_command(
    *,
    model: given.ModelPath,
    inputs: Annotated[list[Path], typer.Option("--inputs", metavar="PATH", help=data.INPUTS_HELP)],
    output: Annotated[Path | None, typer.Option("-o", "--output", help="A .npy, .npz, .csv or .json to write.")] = None,
    dequantize: Annotated[bool, typer.Option("--dequantize", help="Give real values for quantised outputs.")] = False,
    labels: data.Labels = None,
    classes: data.ClassNames = None,
    label_column: data.LabelColumn = None,
    draw: run_drawing.Folder = None,
    draw_min_score: run_drawing.LeastScore = None,
    reset: data.Reset = None,
    reading: data.Reading,
    board: given.BoardName = None,
    port: given.Port = None,
    emulator: given.Emulator = None,
    cpu: given.CpuName = None,
    compiling: given.Compiling,
    as_json: given.AsJson = False,
) -> None:
    """Run a model on your data, in the simulator or on a board."""
    given.require_board(board, port, emulator)
    run_drawing.check_options(draw, draw_min_score, has_labels=bool(labels or label_column))
    chosen = given.chosen_options(compiling, cpu)
    image = given.open_image(model, chosen, board)
    is_sound = data.takes_clips(inputs, image)
    if output:
        check_destination(output, image.outputs[:-1] if is_sound else image.outputs)
    drawing = run_drawing.Drawing(draw, draw_min_score, classes, image) if draw else None
    labelling = LabelOptions(drawing.classes) if drawing else data.label_options(classes, label_column)
    only_names_classes = drawing or (is_sound and not has_subfolders(inputs[0]))
    if labels or label_column or not only_names_classes:
        labels = data.label_source(labels, inputs, labelling)
    other_files = [path for path in (labels, labelling.classes.file) if path]
    samples = data.open_samples(inputs, image, replace(reading, other_files=other_files))
    spare_inputs(output, [model, *other_files, *samples.files])
    if drawing:
        drawing.take_images(inputs[0], samples.names, samples.files)
    truth = read_labels(labels, samples.names, image.outputs[0], labelling) if labels else None
    if is_sound and reset is False:
        raise UsageError("each clip starts from a reset, so --no-reset has no place: join the clips into one file")
    if reset is None and not image.stream and image.has_state and len(samples) > 1:
        advice = "add --reset if they are independent, or --no-reset if they are one sequence"
        print_problem("warning", f"the model's state carries over from each sample to the next: {advice}")
    with Device(image, board, port, emulator) if board or port else nullcontext(Simulator(image)) as runner:
        if isinstance(samples, Clips):
            results = run_clips(runner, samples, dequantize)
        else:
            results = Results(samples.names, image.outputs, dequantize)
            for index, arrays in enumerate(_run_each(runner, samples, bool(reset))):
                if output or as_json or labels or drawing or index < _SAMPLES_SHOWN:
                    results.append(arrays)
    decisions = decide_each(results, labelling.classes) if is_sound else {}
    scored = None
    if truth is not None:
        decided = np.array([each.label for each in decisions.values()])
        scored = score(truth, decided if is_sound else predict(results.stored(0), image.outputs[0]))
    if output:
        write_results(output, results)
    drawn = drawing.write(results) if drawing else None
    if as_json:
        facts = {"clips": decision_facts(decisions, labelling.classes)} if decisions else {}
        print_pieces(json_pieces(results, {**facts, **(_score_facts(scored, labelling.classes) if scored else {})}))
        return
    if output:
        print_line(f"wrote the outputs of {len(results.names)} {'runs' if is_sound else 'samples'} to {output}")
    if drawn:
        print_line(drawn)
    elif scored:
        _print_score(scored, labelling.classes)
    elif not output:
        _print_outputs(results)
        print_decisions(decisions, labelling.classes)


def _run_each(runner: Runner, samples: Samples, reset: bool) -> Iterator[Sequence[Array]]:
    for name, sample in zip(samples.names, with_progress(samples, len(samples), "running"), strict=True):
        try:
            if reset:
                runner.reset()
            yield runner.run(*sample)
        except ExecutionError as error:
            raise ExecutionError(f"{name}: {error}") from None


def _print_outputs(results: Results) -> None:
    def shown(values: Array) -> str:
        texts = (f"{v:.6g}" if isinstance(v, float) else str(v) for v in values.ravel()[:_VALUES_SHOWN].tolist())
        return " ".join(texts) + (" ..." if values.size > _VALUES_SHOWN else "")

    rows = [[name, *map(shown, arrays)] for name, arrays in islice(results.by_sample(), _RESULTS_SHOWN)]
    for row, seconds in zip(rows, results.times or (), strict=False):
        row.insert(1, f"{seconds:.3f}")
    headings = ("clip", "seconds") if results.times else ("sample",)
    print_table((*headings, *(info.name for info in results.outputs)), rows)
    count, kind = len(results.names), "runs" if results.times else "samples"
    if count > len(rows) or any(math.prod(info.shape) > _VALUES_SHOWN for info in results.outputs):
        print_line(f"That is part of the outputs of {count} {kind}. -o FILE or --json gives them all.")


def _score_facts(scored: Score, classes: Classes) -> dict[str, object]:
    names = {"class_names": list(map(classes.name, scored.classes))} if classes.names else {}
    return {"accuracy": scored.accuracy, **asdict(scored), **names}


def _print_score(scored: Score, classes: Classes) -> None:
    if len(scored.classes) <= _CLASSES_SHOWN:
        labels: Sequence[str | int] = list(map(classes.name, scored.classes)) if classes.names else scored.classes
        rows = ((label, *counts) for label, counts in zip(labels, scored.confusion, strict=True))
        print_table(("true \\ predicted", *map(str, labels)), rows)
    else:
        print_line(f"The confusion table has {len(scored.classes)} classes; --json gives it.")
    print_line(f"accuracy {scored}", "bold")
