"""Finds the files of samples in a folder, and names those that are left out."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from kernlet.data.images import image_suffixes
from kernlet.data.sounds import FRONTEND_ADVICE, is_sound
from kernlet.errors import FileError, KernletWarning
from kernlet.files import is_same_file, reading

KNOWN_FILES = ".npy, .npz, .bin, .csv, .tsv, .txt, or an image's ending such as .png or .jpg"

_KINDS = {".npy": "npy", ".npz": "npz", ".bin": "raw", ".csv": "table", ".tsv": "table", ".txt": "table"}
# Pillow has no decoder for these, or may have been built without one.
_OTHER_IMAGES = (".heic", ".heif", ".hif", ".avif", ".webp", ".jxl", ".svg", ".eps", ".dng", ".cr2", ".nef", ".arw")


def kind_of(file: Path) -> str | None:
    suffix = file.suffix.lower()
    return _KINDS.get(suffix) or ("image" if suffix in image_suffixes() else None)


def sample_files(folder: Path, others: Sequence[Path]) -> list[Path]:
    """In natural order, so that 2.png comes before 10.png. `others` have another use, such as the labels."""
    found = _sorted_files(folder, others)
    if any(map(is_sound, found)) and not any(map(kind_of, found)):
        raise FileError(f"{folder}: {FRONTEND_ADVICE}")
    has_images = any(kind_of(file) == "image" for file in found)
    return _chosen(folder, found, lambda file: _reason_to_leave_out(file, has_images), KNOWN_FILES)


def sound_files(folder: Path, others: Sequence[Path]) -> list[Path]:
    """As `sample_files`."""
    reason = "the ending is not that of a WAV or FLAC file"
    return _chosen(
        folder, _sorted_files(folder, others), lambda file: None if is_sound(file) else reason, ".wav or .flac"
    )


def has_subfolders(path: Path) -> bool:
    return path.is_dir() and any(file.parent != path for file in _walk(path, ()))


def _sorted_files(folder: Path, others: Sequence[Path]) -> list[Path]:
    found = (file for file in _walk(folder, ()) if not any(is_same_file(file, other) for other in others))
    return sorted(found, key=lambda file: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), file.as_posix().lower()))


def _chosen(folder: Path, found: list[Path], objection: Callable[[Path], str | None], endings: str) -> list[Path]:
    files, left_out = [], defaultdict(list)
    for file in found:
        if reason := objection(file):
            left_out[reason].append(file.relative_to(folder).as_posix())
        else:
            files.append(file)
    for reason, names in left_out.items():
        message = f"left out {len(names)} of the files in {folder} ({reason}): {', '.join(names)}"
        warnings.warn(message, KernletWarning, stacklevel=2)
    if not files:
        raise FileError(f"{folder} has no file that ends in {endings}")
    return files


def _reason_to_leave_out(file: Path, has_images: bool) -> str | None:
    if kind := kind_of(file):
        return "text beside images is taken for labels or notes" if kind == "table" and has_images else None
    if file.suffix.lower() in _OTHER_IMAGES:
        return "Pillow cannot read these images; convert them to PNG or JPEG"
    return "the ending is not that of an array, a table or an image"


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Unlike rglob, it follows links and reports a folder that it cannot read. It skips hidden files."""
    with reading(folder):
        for path in (path for path in folder.iterdir() if not path.name.startswith(".")):
            if not path.is_dir():
                yield path
            elif not any(map(path.samefile, (*above, folder))):
                yield from _walk(path, (*above, folder))
