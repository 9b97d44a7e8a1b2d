"""The true class of each sample: from a .npy, from a table, or from the subfolders that the samples are in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np

from kernlet.data.arrays import read_npy
from kernlet.data.classes import CLASS_LIMIT, Classes
from kernlet.data.label_tables import read_label_table
from kernlet.data.scoring import class_count
from kernlet.errors import InputError, UsageError
from kernlet.ir.graph import Array, TensorInfo


@dataclass(frozen=True)
class LabelOptions:
    classes: Classes = field(default_factory=Classes)
    column: str | None = None  # the heading of the labels in a table


def read_labels(path: Path, samples: Sequence[str], output: TensorInfo, options: LabelOptions | None = None) -> Array:
    """`path` is a file, or the folder that the samples' names start from."""
    options = options or LabelOptions()
    count = count_classes(output, options.classes)
    if options.column and (path.is_dir() or path.suffix.lower() == ".npy"):
        raise UsageError(f"--label-column names a column of a CSV, and {path} is not one")
    try:
        if path.is_dir():
            labels = np.array([_from_subfolder(sample, options.classes) for sample in samples])
        elif path.suffix.lower() == ".npy":
            if len(labels := _from_array(read_npy(path), options.classes)) != len(samples):
                raise InputError(f"it has {len(labels)} labels, but there are {len(samples)} samples")
        else:
            labels = np.array(read_label_table(path, samples, options.classes, options.column))
        if len(wrong := np.flatnonzero((labels < 0) | (labels >= count))):
            sample = samples[wrong[0]]
            raise InputError(f"{sample} is labelled {labels[wrong[0]]}, but the model's classes are 0 to {count - 1}")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return labels


def count_classes(output: TensorInfo, classes: Classes) -> int:
    count, named = class_count(output), len(classes.names)
    if count and named not in (0, count):
        raise UsageError(f"--classes has {named} names, but the model's first output, {output}, has {count} classes")
    return count or named or int(np.iinfo(output.dtype).max)


def _from_subfolder(sample: str, classes: Classes) -> int:
    """A folder at any depth may have a class's name. Only the outermost may be a class's number."""
    if not (folders := PurePosixPath(sample).parts[:-1]):
        raise InputError(f"{sample} is in no subfolder, so it has no class: move it, or give --labels a file")
    named = sorted({number for number in map(classes.named, folders) if number is not None})
    if len(named) > 1:
        raise InputError(f"the folders of {sample} name several classes: {', '.join(map(classes.name, named))}")
    if (number := named[0] if named else classes.find(folders[0])) is None:
        raise InputError(f"the folder of {sample}: {classes.describe_unknown(folders[0])}")
    return number


def _from_array(array: Array, classes: Classes) -> Array:
    if array.dtype.kind in "SU":
        names = [name.decode(errors="replace") if isinstance(name, bytes) else name for name in array.ravel().tolist()]
        if None in (numbers := list(map(classes.find, names))):
            raise InputError(classes.describe_unknown(names[numbers.index(None)]))
        return np.array(numbers)
    if array.dtype.kind not in "biuf" or not array.size:
        raise InputError(f"labels are numbers or names of classes, not {array.size} of {array.dtype}")
    rows = array.reshape(len(array) if array.ndim else 1, -1)
    if rows.shape[1] > 1 and np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all():
        return np.asarray(rows.argmax(axis=1))
    if rows.shape[1] > 1 or not ((np.abs(rows) < CLASS_LIMIT) & (rows == np.round(rows.astype(np.float64)))).all():
        raise InputError(f"its {list(array.shape)} values are neither whole numbers, one to a sample, nor one-hot rows")
    return _from_array(rows.astype(np.int64).astype(str), classes) if classes.names else rows[:, 0].astype(np.int64)
