"""`kernlet train`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from kernlet.cli import arguments as given
from kernlet.cli import sample_arguments as data
from kernlet.cli.console import print_json, print_line, print_table, with_progress
from kernlet.cli.training_arguments import Layers, Learning, with_layers
from kernlet.data.examples import Example, accuracy_on, error_on, read_examples, split_off
from kernlet.errors import ExecutionError, InputError, UsageError
from kernlet.files import read_file, spare_inputs, write_file
from kernlet.image.image import Image
from kernlet.opening import as_image
from kernlet.runners.base import Runner
from kernlet.runners.simulator import Simulator
from kernlet.runners.trainer import Trainer, file_kind
from kernlet.training.plan import TrainingPlan

_HELD_OUT = 0.2


def train_command(
    *,
    model: given.ModelPath,
    output: Annotated[Path, typer.Option("-o", "--output", help="The .tflite or .circle to write.")],
    inputs: data.Inputs = None,
    labels: data.Labels = None,
    classes: data.ClassNames = None,
    label_column: data.LabelColumn = None,
    layers: Layers = None,
    learning: Learning,
    epochs: Annotated[int, typer.Option(min=0, help="Passes over the samples.")] = 10,
    hold_out: Annotated[
        float,
        typer.Option(
            metavar="SHARE|COUNT", min=0, help="Samples that only test: a share at random, or the last so many."
        ),
    ] = _HELD_OUT,
    seed: Annotated[int, typer.Option(min=0, help="Of the samples' order, and of the share that is held out.")] = 0,
    parameters: Annotated[
        Path | None,
        typer.Option(metavar="BLOCK", help="Start from learned parameters. Without --inputs, only write them."),
    ] = None,
    save_parameters: Annotated[
        Path | None, typer.Option(metavar="BLOCK", help="Also write the parameters for a board.")
    ] = None,
    reading: data.Reading,
    board: given.BoardName = None,
    port: given.Port = None,
    emulator: given.Emulator = None,
    cpu: given.CpuName = None,
    compiling: given.Compiling,
    as_json: given.AsJson = False,
) -> None:
    """Train a model's last layers as a board would, in the simulator or on the board."""
    given.require_board(board, port, emulator)
    if not inputs and not parameters:
        raise UsageError("give --inputs and --labels to learn from, or --parameters that were learned already")
    file_kind(output)
    chosen = given.chosen_options(compiling, cpu)
    image = given.open_image(model, {**chosen, "training": with_layers(learning, layers)}, board)
    examples: list[Example] = []
    read = [model, *filter(None, [labels, parameters])]
    if inputs:
        labelling = data.label_options(classes, label_column)
        if not (labels := data.label_source(labels, inputs, labelling)):
            raise UsageError("training needs --labels, or --classes and an --inputs folder with a subfolder for each")
        reading = replace(reading, other_files=[labels, *filter(None, [labelling.classes.file])])
        examples, files = read_examples(inputs, labels, image, reading, labelling)
        read += files
    spare_inputs(output, read)
    spare_inputs(save_parameters, [output, *(path for path in read if path != parameters)])
    rng = np.random.default_rng(seed)
    taught, held = split_off(examples, hold_out, rng) if examples else ([], [])
    _require_an_update(image, epochs * len(taught))
    facts: dict[str, Any] = {"samples": len(taught), "held_out": len(held), "losses": []}
    with Trainer(image, board=board, port=port, emulator=emulator) as trainer:
        if parameters:
            _restore(trainer, parameters)
        metric, measure = _metric(trainer.plan)
        scores = {"before": measure(trainer.machine, held)} if held else {}
        for epoch in range(1, 1 + epochs * bool(taught)):
            facts["losses"].append(_epoch(trainer, [taught[at] for at in rng.permutation(len(taught))], epoch))
            if not as_json:
                print_line(f"epoch {epoch} of {epochs}: loss {facts['losses'][-1]:.5g}")
        trainer.save(output)
        if save_parameters:
            write_file(save_parameters, trainer.save_parameters())
        if held:
            saved = Simulator(as_image(output, plugins=image.source.plugins))
            scores |= {"after": measure(trainer.machine, held), "saved": measure(saved, held)}
    if as_json:
        print_json(facts | {metric: scores})
        return
    if held:
        _print_scores(metric, scores, len(held))
    print_line(f"wrote {output}" + (f" and {save_parameters}" if save_parameters else ""))


def _restore(trainer: Trainer, block: Path) -> None:
    try:
        trainer.restore_parameters(read_file(block))
    except InputError as error:
        raise InputError(f"{block}: {error}") from None


def _metric(plan: TrainingPlan) -> tuple[str, Callable[[Runner, Sequence[Example]], float]]:
    if not plan.loss.classes:
        return "mse", error_on
    is_single_logit = plan.loss.scores.size == 1 and plan.loss.scores in plan.graph.outputs
    return "accuracy", partial(accuracy_on, is_single_logit=is_single_logit)


def _require_an_update(image: Image, steps: int) -> None:
    assert image.options.training
    if 0 < steps < (size := image.options.training.batch_size):
        raise UsageError(f"--batch-size {size} is more than the {steps} steps of all the epochs: nothing would learn")


def _print_scores(metric: str, scores: dict[str, float], count: int) -> None:
    titles = {"before": "before", "after": "after, as it learned", "saved": "after, as it is saved"}
    rows = ((titles[key], f"{value:.2%}" if metric == "accuracy" else f"{value:.5g}") for key, value in scores.items())
    print_table((f"on {count} held-out samples", metric), rows, to_the_right=[metric])


def _epoch(trainer: Trainer, examples: Sequence[Example], number: int) -> float:
    """The mean loss."""
    total = 0.0
    for example in with_progress(examples, len(examples), f"epoch {number}"):
        trainer.reset()
        try:
            total += trainer.step(example.arrays if len(example.arrays) > 1 else example.arrays[0], example.target)
        except ExecutionError as error:
            raise ExecutionError(
                f"in epoch {number}, {example.name}: {error}; check it, or lower --learning-rate"
            ) from None
    return total / len(examples)
