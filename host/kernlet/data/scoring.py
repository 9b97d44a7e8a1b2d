"""The class that a model predicts, and its accuracy."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kernlet.errors import InputError, KernletWarning
from kernlet.ir.graph import Array, TensorInfo
from kernlet.runners.outputs import real_values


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

    @property
    def accuracy(self) -> float:
        return self.correct / self.total

    def __str__(self) -> str:
        return f"{self.accuracy:.2%} ({self.correct} of {self.total})"


def class_count(output: TensorInfo) -> int | None:
    """None if the output is the number of a class, which does not show how many there are."""
    sizes = [size for size in output.shape if size != 1]
    if len(sizes) > 1 or 0 in sizes:
        raise InputError(f"the model's first output is {output}, which is not one score for each class")
    return sizes[0] if sizes else None if is_class_number(output) else 2


def predict(outputs: Iterable[Array], info: TensorInfo) -> Array:
    """For each sample, the class with the highest score.

    A single integer is the class itself. A single score means class 1 if it is above 0.5, and else class 0.
    """
    classes, with_nan = [], 0
    for scores in outputs:
        with_nan += bool(np.isnan(scores).any())
        if scores.size > 1:
            classes.append(int(scores.argmax()))
        else:
            classes.append(int(scores.item() if is_class_number(info) else real_values(scores, info).item() > 0.5))
    if with_nan:
        message = f"{with_nan} samples have a score of NaN, so their class is arbitrary"
        warnings.warn(message, KernletWarning, stacklevel=2)
    return np.array(classes, np.int64)


def score(labels: Array, predictions: Array) -> Score:
    classes, indices = np.unique(np.stack([labels, predictions]), return_inverse=True)
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, tuple(indices.reshape(2, -1)), 1)
    return Score(classes.tolist(), confusion.tolist())


def is_class_number(info: TensorInfo) -> bool:
    return info.dtype.kind in "iu" and info.scale is None
