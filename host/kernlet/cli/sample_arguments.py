"""The options that say which samples to run, and how to read them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from kernlet.cli.console import with_progress
from kernlet.cli.groups import Group
from kernlet.data.classes import Classes, read_classes
from kernlet.data.clips import Clips
from kernlet.data.folders import kind_of
from kernlet.data.images import RESIZE_METHODS, ImageOptions
from kernlet.data.labels import LabelOptions, read_labels
from kernlet.data.samples import ReadOptions, Samples, read_samples
from kernlet.data.sounds import MIX, SoundOptions
from kernlet.data.tables import TableOptions
from kernlet.errors import UsageError
from kernlet.files import is_same_file, spare_inputs
from kernlet.image.image import Image
from kernlet.ir.graph import Array

INPUTS_HELP = "A .npy, .npz, .bin, CSV, image or sound file, or a folder of them. Once for each input, or one .npz."

Inputs = Annotated[list[Path] | None, typer.Option("--inputs", metavar="PATH", help=INPUTS_HELP)]
PixelRange = Annotated[
    str | None,
    typer.Option("--pixel-range", metavar="BLACK,WHITE", help="The real values of an image's pixels, such as 0,1."),
]
Resize = Annotated[
    str | None, typer.Option("--resize", metavar="|".join(RESIZE_METHODS), help="Resize images to the input's size.")
]
CsvValues = Annotated[
    str | None,
    typer.Option("--csv-values", metavar="real|stored", help="Whether a CSV's numbers are still to be quantised."),
]
CsvHeader = Annotated[
    bool | None, typer.Option("--csv-header/--no-csv-header", help="Whether a first row of numbers names the columns.")
]
CsvColumns = Annotated[
    str | None,
    typer.Option("--csv-columns", metavar="A,B,...", help="The headings of the columns to take, in the input's order."),
]
Resample = Annotated[bool, typer.Option("--resample", help="Convert sound to the front end's sample rate.")]
Channel = Annotated[
    str | None,
    typer.Option("--channel", metavar=f"N|{MIX}", help="Which channel of a sound file, from 0, or their mean."),
]
Pad = Annotated[bool, typer.Option("--pad", help="Add silence to a clip that is too short for one result.")]
Labels = Annotated[
    Path | None,
    typer.Option(
        "--labels", metavar="PATH", help="Each sample's class, for the accuracy: a .npy, a CSV, or the --inputs folder."
    ),
]
ClassNames = Annotated[
    str | None,
    typer.Option(
        "--classes",
        metavar="A,B,...|FILE",
        help="The classes' names, in the order of the model's outputs. Without --labels, subfolders are the labels.",
    ),
]
LabelColumn = Annotated[
    str | None, typer.Option("--label-column", metavar="HEADING", help="The column of a CSV that has the labels.")
]
Reset = Annotated[
    bool | None, typer.Option("--reset/--no-reset", help="Whether a model's state is cleared before each sample.")
]
MinAccuracy = Annotated[
    str | None, typer.Option("--min-accuracy", metavar="SHARE", help="Fail below this accuracy on --labels: 0.9, 90%.")
]


@dataclass(frozen=True)
class Labelling:
    """What the user said about labels."""

    labels: Path | None
    classes: str | None
    column: str | None

    @property
    def is_given(self) -> bool:
        return (self.labels, self.classes, self.column) != (None, None, None)

    def open(
        self, inputs: Sequence[Path], image: Image, reading: ReadOptions, outputs: Sequence[Path | None] = ()
    ) -> tuple[Samples | Clips, Array | None]:
        """The samples, and their classes if there are labels. None of the `outputs` may be a file that it reads."""
        options = label_options(self.classes, self.column)
        labels = label_source(self.labels, inputs, options)
        other_files = [path for path in (labels, options.classes.file) if path]
        samples = open_samples(inputs, image, replace(reading, other_files=other_files))
        for output in outputs:
            spare_inputs(output, [*other_files, *samples.files])
        return samples, read_labels(labels, samples.names, image.outputs[0], options) if labels else None


def least_accuracy(text: str | None) -> float | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,3}\.?[0-9]*|\.[0-9]+) ?(%?)", text.strip())
    if not match or (share := float(f"{match[1]}e{-2 if match[2] else 0}")) > 1:
        raise UsageError(f"--min-accuracy takes a share from 0 to 1, or a percentage, such as 0.9 or 90%, not {text!r}")
    return share


def label_source(labels: Path | None, inputs: Sequence[Path], options: LabelOptions) -> Path | None:
    """The file of labels, or the folder whose subfolders are the classes. None if the user gave no labels."""
    if labels is None and options.column:
        raise UsageError("--label-column needs --labels")
    if labels is None and options.classes.names:
        if inputs[0].is_file():
            raise UsageError("--classes needs --labels, or an --inputs folder with a subfolder for each class")
        return inputs[0]
    if labels and labels.is_dir() and not is_same_file(labels, inputs[0]):
        raise UsageError(f"--labels takes a file, or the folder that --inputs names, which is not {labels}")
    return labels


def label_options(classes: str | None, column: str | None) -> LabelOptions:
    if classes == "":
        raise UsageError("--classes is empty: give names with commas between them, or a file")
    return LabelOptions(read_classes(classes) if classes else Classes(), column)


def read_options(
    pixel_range: PixelRange = None,
    resize: Resize = None,
    csv_values: CsvValues = None,
    csv_header: CsvHeader = None,
    csv_columns: CsvColumns = None,
    resample: Resample = False,
    channel: Channel = None,
    pad: Pad = False,
) -> ReadOptions:
    """Every command that reads samples takes these."""
    table = TableOptions(csv_values, csv_header, () if csv_columns is None else tuple(csv_columns.split(",")))
    return ReadOptions(
        table,
        ImageOptions(_pair(pixel_range) if pixel_range else None, resize),
        sound=SoundOptions(resample, channel, pad),
    )


Reading = Annotated[ReadOptions, Group(read_options)]


def open_samples(paths: Sequence[Path], image: Image, options: ReadOptions) -> Samples | Clips:
    if image.stream and takes_clips(paths, image):
        return Clips(paths[0], image.stream, options, _reading)
    return read_samples(paths, image.inputs, options, _reading)


def takes_clips(paths: Sequence[Path], image: Image) -> bool:
    """Behind a front end, any other file holds strides of PCM, as it would hold any model's samples."""
    return bool(image.stream) and len(paths) == 1 and kind_of(paths[0]) is None


def _reading(files: Sequence[Path]) -> Iterator[Path]:
    return iter(with_progress(files, len(files), "reading"))


def _pair(text: str) -> tuple[float, float]:
    try:
        black, white = map(float, text.split(","))
    except ValueError:
        raise UsageError(f"--pixel-range takes two numbers, such as 0,1 or -1,1, not {text!r}") from None
    return black, white
