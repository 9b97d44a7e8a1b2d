"""The labelled samples of `compare` and `quantize`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from kernlet.audio.joining import FEATURES
from kernlet.cli import sample_arguments as data
from kernlet.cli.console import print_problem, with_progress
from kernlet.cli.groups import Group
from kernlet.compiler import compile_source
from kernlet.data.clips import Clips
from kernlet.data.samples import ReadOptions
from kernlet.data.spool import Spool
from kernlet.errors import UsageError
from kernlet.image.image import Image
from kernlet.ir.graph import Array
from kernlet.quantization.fidelity import Trial
from kernlet.quantization.samples import SampleSet
from kernlet.runners.simulator import Simulator


@dataclass(frozen=True)
class DataOptions:
    inputs: Sequence[Path]
    labelling: data.Labelling
    sequence_length: int | None
    is_order_stated: bool

    def open(self, image: Image, reading: ReadOptions, outputs: Sequence[Path | None]) -> tuple[Trial, Array | None]:
        """None of the `outputs` may be a file that it reads. Behind a front end, the trial is of the model alone."""
        samples, truth = self.labelling.open(self.inputs, image, reading, outputs)
        if not image.stream:
            return Trial(image, SampleSet.of(samples, self.sequence_length, with_progress)), truth
        if not isinstance(samples, Clips):
            raise UsageError("with a front end, --inputs is a sound file or a folder of them")
        if self.is_order_stated:
            raise UsageError("each clip is a sequence, so --reset, --no-reset and --sequence-length have no place")
        features = _Features(image, samples)
        found = SampleSet(features, np.arange(len(features)), np.array(features.clips), with_progress)
        return Trial(without_frontend(image), found), None if truth is None else truth[features.clips]

    def warn_of_state(self, trial: Trial) -> None:
        is_unclear = not self.is_order_stated and not isinstance(trial.samples.samples, _Features)
        if is_unclear and trial.image.has_state and len(trial.samples) > 1:
            advice = "add --reset if they are independent, --no-reset if they are one sequence, or --sequence-length"
            print_problem("warning", f"the model's state carries over from each sample to the next: {advice}")


def data_options(
    inputs: Annotated[list[Path], typer.Option("--inputs", metavar="PATH", help=data.INPUTS_HELP)],
    labels: data.Labels = None,
    classes: data.ClassNames = None,
    label_column: data.LabelColumn = None,
    reset: data.Reset = None,
    sequence_length: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Clear a model's state after every N samples.")
    ] = None,
) -> DataOptions:
    if reset is not None and sequence_length:
        raise UsageError("--sequence-length replaces --reset and --no-reset: give only one of them")
    is_stated = reset is not None or sequence_length is not None
    return DataOptions(
        inputs, data.Labelling(labels, classes, label_column), 1 if reset else sequence_length, is_stated
    )


Data = Annotated[DataOptions, Group(data_options)]


def without_frontend(image: Image) -> Image:
    if not image.stream:
        return image
    return compile_source(image.source, replace(image.options, frontend=None, run_every=None))


class _Features:
    """What a front end gives its model, each time that the model runs."""

    def __init__(self, image: Image, clips: Clips) -> None:
        frontend = Simulator(compile_source(image.source, replace(image.options, outputs=(FEATURES,))))
        self._info, self._spool = frontend.outputs[0], Spool()
        self.clips: list[int] = []  # the one that each sample comes from
        for index, sound in enumerate(with_progress(clips.sounds(), len(clips.names), "listening")):
            for _, features in frontend.listen(sound):
                self._spool.append(features)
                self.clips.append(index)

    def __len__(self) -> int:
        return len(self.clips)

    def __iter__(self) -> Iterator[list[Array]]:
        info = self._info
        return ([self._spool.read(index * info.nbytes, info.dtype, info.shape)] for index in range(len(self)))
