"""The options that say which samples to run, and how to read them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from kernlet.cli.console import with_progress
from kernlet.data.images import RESIZE_METHODS, ImageOptions
from kernlet.data.samples import ReadOptions, Samples, read_samples
from kernlet.data.tables import TableOptions
from kernlet.errors import UsageError
from kernlet.image.image import Image

INPUTS_HELP = "A .npy, .npz, .bin, CSV, PNG or JPEG file, or a folder of them. Once for each input, or one .npz."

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


def read_options(pixel_range: str | None, resize: str | None, values: str | None, header: bool | None) -> ReadOptions:
    return ReadOptions(TableOptions(values, header), ImageOptions(_pair(pixel_range) if pixel_range else None, resize))


def open_samples(paths: Sequence[Path], image: Image, options: ReadOptions) -> Samples:
    return read_samples(paths, image.inputs, options, lambda files: iter(with_progress(files, "reading")))


def _pair(text: str) -> tuple[float, float]:
    try:
        black, white = map(float, text.split(","))
    except ValueError:
        raise UsageError(f"--pixel-range takes two numbers, such as 0,1 or -1,1, not {text!r}") from None
    return black, white
