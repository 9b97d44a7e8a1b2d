"""Reads images with Pillow. The user says how to scale and resize them, because a wrong guess would go unnoticed."""

import math
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from kernlet import limits
from kernlet.errors import InputError, UsageError
from kernlet.files import open_file
from kernlet.ir.graph import Array, TensorInfo
from kernlet.runners.inputs import real_range

if TYPE_CHECKING:
    from PIL import Image  # it is slow to import and seldom needed, so functions import it themselves

RESIZE_METHODS = ("nearest", "bilinear", "bicubic")
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
# Pillow recognises these, but has no decoder of its own. For EPS it would run Ghostscript on the file.
_NOT_DECODED = ("BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF")
_FIRST_FRAME_IS_THE_IMAGE = ("MPO", "PNG", "PSD")  # the others are previews, an optional animation, or layers
_TOO_LARGE = f"more than the limit of {limits.IMAGE_PIXELS:,} pixels: scale it down first"


@dataclass(frozen=True)
class ImageOptions:
    pixel_range: tuple[float, float] | None = None  # the real values that black and white stand for
    resize: str | None = None

    def __post_init__(self) -> None:
        if self.resize not in (None, *RESIZE_METHODS):
            raise UsageError(f"--resize takes {', '.join(RESIZE_METHODS)}, not {self.resize!r}")
        if self.pixel_range and not all(map(math.isfinite, self.pixel_range)):
            raise UsageError(f"--pixel-range takes finite numbers, not {self.pixel_range}")


@cache
def image_suffixes() -> frozenset[str]:
    from PIL import Image

    readable = {*_formats(), "MPO"}  # the reader of JPEG opens MPO too
    return frozenset(suffix for suffix, name in Image.registered_extensions().items() if name in readable)


@cache
def _formats() -> list[str]:
    from PIL import Image

    Image.preinit()  # the usual formats register first, and so are tried first
    Image.init()
    return [name for name in Image.ID if name not in _NOT_DECODED]


def read_image(file: Path, info: TensorInfo, options: ImageOptions) -> Array:
    """One sample of real values, as [1, *shape]."""
    height, width, channels, is_planar = _layout(info)
    if options.pixel_range is None:
        raise InputError(_ask_for_range(info))
    image = open_picture(file, _MODES[channels])
    pixels = np.asarray(_resized(image, (width, height), options.resize), np.float64)
    black, white = options.pixel_range
    real = (pixels.reshape(height, width, channels) * (white - black) / 255.0 + black).astype(np.float32)
    real = (real.transpose(2, 0, 1) if is_planar else real).reshape(1, *info.shape)
    return np.rint(real).astype(np.int64) if info.dtype.kind in "iu" and info.scale is None else real


def open_picture(file: Path, mode: str) -> "Image.Image":
    """Upright, and in that one of Pillow's modes."""
    with open_file(file, limits.DATA_BYTES) as stream:
        return _decode(stream, mode)


def _layout(info: TensorInfo) -> tuple[int, int, int, bool]:
    """Height, width, channels, and whether the channels come first."""
    shape = info.shape[1:] if len(info.shape) > 2 and info.shape[0] == 1 else info.shape
    if len(shape) == 2 and 0 not in shape:
        return *shape, 1, False
    if len(shape) == 3 and 0 not in shape and shape[2] in _MODES:
        return *shape, False
    if len(shape) == 3 and 0 not in shape and shape[0] in _MODES:
        return shape[1], shape[2], shape[0], True
    raise InputError(f"input {info.name!r} is {info}, which is not one image of 1, 3 or 4 channels")


def _ask_for_range(info: TensorInfo) -> str:
    hint = ""
    if info.scale is not None:
        low, high = real_range(info, info.scale)
        hint = f" (the input can hold {low:.4g} to {high:.4g})"
    return f"say what black and white were in training, with --pixel-range 0,1 or -1,1 or 0,255{hint}"


def _decode(stream: BinaryIO, mode: str) -> "Image.Image":
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image: Image.Image = Image.open(stream, formats=_formats())
            _require_one_picture(image)
            ImageOps.exif_transpose(image, in_place=True)
        if image.has_transparency_data:
            image = image.convert("RGBA")
            if mode != "RGBA" and np.asarray(image.getchannel("A")).min() < 255:
                raise InputError("it has transparent pixels, whose colour is unknown: save it on a background")
        return image.convert(mode)
    except UnidentifiedImageError:
        raise InputError("it is not an image that Pillow can read: convert it to PNG or JPEG") from None
    except Image.DecompressionBombError:
        raise InputError(f"it has {_TOO_LARGE}") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each of Pillow's decoders raises errors of its own on a damaged file
        raise InputError(f"the image cannot be read: {error}") from None


def _require_one_picture(image: "Image.Image") -> None:
    """Looks only at the header, so a huge image is refused before it is decoded."""
    if image.width * image.height > limits.IMAGE_PIXELS:
        raise InputError(f"it is {image.width:,} by {image.height:,}, which is {_TOO_LARGE}")
    if image.mode.startswith(("I", "F")):
        raise InputError("it has 16 bits a channel or more: save it with 8, or as a .npy")
    if getattr(image, "is_animated", False) and image.format not in _FIRST_FRAME_IS_THE_IMAGE:
        raise InputError("it has several frames or pages: save each as an image of its own")


def _resized(image: "Image.Image", size: tuple[int, int], method: str | None) -> "Image.Image":
    from PIL import Image

    if image.size == size:
        return image
    if method is None:
        sizes = f"it is {image.width} by {image.height} pixels, but the model takes {size[0]} by {size[1]}"
        raise InputError(f"{sizes}: add --resize {'|'.join(RESIZE_METHODS)}")
    return image.resize(size, Image.Resampling[method.upper()])
