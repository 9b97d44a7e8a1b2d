"""The true class of each sample, and the score of a model against them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path, PurePosixPath

import numpy as np

from kernlet.data.arrays import read_npy
from kernlet.data.tables import Row, read_text, separator_of, split_rows
from kernlet.errors import InputError
from kernlet.graph import Array, TensorInfo
from kernlet.runners.outputs import real_values

_CLASS = re.compile(r"[+-]?[0-9]{1,9}([.,]0*)?|[0-9]\.[0-9]+e\+0[0-8]")  # the second is how NumPy saves text


@dataclass(frozen=True)
class Score:
    classes: list[int]  # those that are the label or the prediction of some sample
    confusion: list[list[int]]  # samples, by true class and then by predicted class

    @property
    def correct(self) -> int:
        return sum(row[index] for index, row in enumerate(self.confusion))

    @property
    def total(self) -> int:
        return sum(map(sum, self.confusion))


def read_labels(file: Path, samples: Sequence[str], output: TensorInfo) -> Array:
    """From a .npy of classes or one-hot rows, or from text with a class in each row, alone or after a file's name."""
    try:
        labels = _from_array(read_npy(file)) if file.suffix.lower() == ".npy" else _from_text(read_text(file), samples)
        if len(labels) != len(samples):
            raise InputError(f"it has {len(labels)} labels, but there are {len(samples)} samples")
        if len(wrong := np.flatnonzero((labels < 0) | (labels >= (count := _class_count(output))))):
            sample = samples[wrong[0]]
            raise InputError(f"{sample} is labelled {labels[wrong[0]]}, but the model's classes are 0 to {count - 1}")
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    return labels


def predict(outputs: Array, info: TensorInfo) -> Array:
    """The class with the highest score. A single integer is the class itself, and a single score is cut at 0.5."""
    scores = outputs.reshape(len(outputs), -1)
    if scores.shape[1] > 1:
        return np.asarray(scores.argmax(axis=1))
    return (scores[:, 0] if _is_class(info) else real_values(scores[:, 0], info) > 0.5).astype(np.int64)


def score(labels: Array, predictions: Array) -> Score:
    classes, indices = np.unique(np.stack([labels, predictions]), return_inverse=True)
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, tuple(indices.reshape(2, -1)), 1)
    return Score(classes.tolist(), confusion.tolist())


def _is_class(info: TensorInfo) -> bool:
    return info.dtype.kind in "iu" and info.scale is None


def _class_count(output: TensorInfo) -> int:
    sizes = [size for size in output.shape if size != 1]
    if len(sizes) > 1 or 0 in sizes:
        raise InputError(f"the model's first output is {output}, which is not one score for each class")
    return sizes[0] if sizes else np.iinfo(output.dtype).max if _is_class(output) else 2


def _from_array(array: Array) -> Array:
    if array.dtype.kind not in "biuf" or not array.size:
        raise InputError(f"labels are numbers of classes, not {array.size} of {array.dtype}")
    rows = array.reshape(len(array) if array.ndim else 1, -1)
    if rows.shape[1] > 1 and np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all():
        return np.asarray(rows.argmax(axis=1))
    if rows.shape[1] > 1 or not ((np.abs(rows) < 1 << 31) & (rows == np.round(rows.astype(np.float64)))).all():
        raise InputError(f"its {list(array.shape)} values are neither whole numbers, one to a sample, nor one-hot rows")
    return rows[:, 0].astype(np.int64)


def _from_text(text: str, samples: Sequence[str]) -> Array:
    rows = list(dropwhile(lambda row: not _CLASS.fullmatch(row.cells[-1]), split_rows(text, separator_of(text))))
    for row in rows:
        if not _CLASS.fullmatch(row.cells[-1]) or len(row.cells) != min(len(rows[0].cells), 2):
            raise InputError(f"line {row.line} is neither the number of a class, nor a file's name and that number")
    classes = [int(float(row.cells[-1].replace(",", "."))) for row in rows]
    return np.array(_by_name(rows, classes, samples) if rows and len(rows[0].cells) == 2 else classes, np.int64)


def _by_name(rows: list[Row], classes: list[int], samples: Sequence[str]) -> list[int]:
    known: dict[str, int] = {}
    for row, label in zip(rows, classes, strict=True):
        if known.setdefault(row.cells[0].replace("\\", "/").casefold(), label) != label:
            raise InputError(f"line {row.line} gives {row.cells[0]} a second label")
    labels = []
    for sample in samples:
        path = PurePosixPath(sample.casefold())
        if not (keys := [key for key in (str(path), path.name, path.stem) if key in known]):
            raise InputError(f"no row names {sample}")
        labels.append(known[keys[0]])
    return labels
