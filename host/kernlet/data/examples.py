"""Samples with their targets, to learn from and to test on. They stay in memory, because each epoch shuffles them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kernlet.data.labels import LabelOptions, read_labels
from kernlet.data.samples import ReadOptions, read_samples
from kernlet.data.scoring import predict
from kernlet.errors import InputError, UsageError
from kernlet.image.image import Image
from kernlet.ir.graph import Array, TensorInfo
from kernlet.runners.base import Runner
from kernlet.runners.outputs import real_values


@dataclass(frozen=True)
class Example:
    name: str
    arrays: list[Array]  # one for each input
    target: Array  # a class number, or the real values of the output


def read_examples(
    inputs: Sequence[Path], labels: Path, image: Image, reading: ReadOptions, labelling: LabelOptions
) -> tuple[list[Example], list[Path]]:
    """The examples, and the files that were read. For the squared error, the labels are samples of the output."""
    assert image.options.training
    samples, output = read_samples(inputs, image.inputs, reading), image.outputs[0]
    if image.options.training.loss == "mse":
        real = TensorInfo("target", np.dtype(np.float32), output.shape)
        targets = [arrays[0] for arrays in read_samples([labels], [real], ReadOptions())]
        if len(targets) != len(samples):
            raise InputError(f"{labels} has {len(targets)} targets, but there are {len(samples)} samples")
        for name, target in zip(samples.names, targets, strict=True):
            if not np.isfinite(target).all():
                raise InputError(f"{labels}: the target of {name} is not finite")
    else:
        targets = list(read_labels(labels, samples.names, output, labelling))
    return list(map(Example, samples.names, samples, targets)), list(samples.files)


def split_off(
    examples: Sequence[Example], held: float, rng: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Those to learn from, and the rest: a share that is taken at random, or else the last so many."""
    if not (held < 1 or held.is_integer()):
        raise UsageError(f"--hold-out takes a share below 1 or a count, not {held}")
    count = round(held * len(examples)) if held < 1 else int(held)
    if count >= len(examples):
        raise UsageError(f"--hold-out {held:g} leaves none of the {len(examples)} samples to learn from")
    ordered = [examples[at] for at in rng.permutation(len(examples))] if held < 1 else list(examples)
    return ordered[: len(ordered) - count], ordered[len(ordered) - count :]


def accuracy_on(runner: Runner, examples: Sequence[Example], is_single_logit: bool = False) -> float:
    """A single logit means class 1 from 0 up, where a single probability does from 0.5."""
    outputs, info = _outputs(runner, examples), runner.outputs[0]
    predicted = (
        np.array([real_values(each, info).item() > 0 for each in outputs])
        if is_single_logit
        else predict(outputs, info)
    )
    return float(np.mean(predicted == [example.target for example in examples]))


def error_on(runner: Runner, examples: Sequence[Example]) -> float:
    """The mean squared error."""
    outputs = [real_values(output, runner.outputs[0]) for output in _outputs(runner, examples)]
    return float(np.mean(np.square(np.array(outputs, np.float64) - [example.target for example in examples])))


def _outputs(runner: Runner, examples: Sequence[Example]) -> Iterator[Array]:
    for example in examples:
        runner.reset()
        yield runner.run(*example.arrays)[0]
