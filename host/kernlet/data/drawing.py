"""Draws detections on the images that they were found in, at those images' own size."""

import colorsys
import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from kernlet.data.classes import Classes
from kernlet.data.detections import Detection
from kernlet.data.images import open_picture
from kernlet.errors import InputError
from kernlet.files import write_files

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
_JPEG_QUALITY = 95
_GOLDEN_TURN = (math.sqrt(5) - 1) / 2  # steps of it around the colour wheel keep any few classes far apart
_LEAST_TEXT_PIXELS = 10


def drawn_name(name: str) -> str:
    """Pillow reads more formats than it writes, so the rarer ones become PNG."""
    return name if Path(name).suffix.lower() in _FORMATS else f"{name}.png"


def colour_of(label: int) -> tuple[int, ...]:
    return tuple(round(255 * share) for share in colorsys.hsv_to_rgb(label * _GOLDEN_TURN % 1, 0.6, 1))


def write_drawings(drawings: Mapping[Path, tuple[Path, Sequence[Detection]]], classes: Classes) -> None:
    """Each file to write has an image and its detections. If one fails, none is written."""
    write_files(
        {
            target: partial(_draw, source, detections, classes, _FORMATS[target.suffix.lower()])
            for target, (source, detections) in drawings.items()
        }
    )


def _draw(source: Path, detections: Sequence[Detection], classes: Classes, kind: str, file: BinaryIO) -> None:
    from PIL import ImageDraw, ImageFont

    try:
        picture = open_picture(source, "RGBA").convert("RGB")
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    (width, height), canvas = picture.size, ImageDraw.Draw(picture)
    font = ImageFont.load_default(max(min(width, height) // 30, _LEAST_TEXT_PIXELS))
    for detection in reversed(detections):  # the best ends up on top
        corners = np.clip(np.nan_to_num(detection.box), 0, 1).reshape(2, 2) * (height, width)
        (top, left), (bottom, right) = np.sort(
            np.minimum(corners, (height - 1, width - 1)).astype(int), axis=0
        ).tolist()
        colour = colour_of(detection.label)
        canvas.rectangle((left, top, right, bottom), outline=colour, width=max(min(width, height) // 120, 1))
        text = ", ".join(f"{classes.name(label)}: {score:.2f}" for label, score in detection.scores.items())
        _, _, text_width, text_height = canvas.textbbox((1, 0), text, font)
        x, y = max(min(left, width - text_width - 1), 0), max(top - text_height - 1, 0)
        canvas.rectangle((x, y, x + text_width, y + text_height), fill=colour)
        canvas.text((x + 1, y), text, "black", font)
    picture.info.clear()  # an orientation, a profile or a transparent colour of the original no longer holds
    picture.save(file, kind, quality=_JPEG_QUALITY)
