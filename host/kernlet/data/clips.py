"""Sound files as the samples of a model with a front end, and the class that a whole clip is given."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kernlet.data.folders import sound_files
from kernlet.data.samples import Progress, ReadOptions
from kernlet.data.scoring import is_class_number, predict
from kernlet.data.sounds import SoundOptions, read_sound
from kernlet.data.spool import Spool
from kernlet.errors import InputError
from kernlet.ir.graph import Array, TensorInfo
from kernlet.ir.stream import Stream
from kernlet.runners.outputs import real_values


class Clips:
    """Every file is read and checked first. Iterating gives the strides of them all, as one stream."""

    def __init__(self, path: Path, stream: Stream, options: ReadOptions, progress: Progress = iter) -> None:
        self.stream, self._spool = stream, Spool()
        self.files = sound_files(path, options.other_files) if path.is_dir() else [path]
        self.names = [file.relative_to(path if path.is_dir() else path.parent).as_posix() for file in self.files]
        self._places: list[tuple[int, int]] = []  # of each clip in the spool, and its samples
        for file in progress(self.files):
            try:
                samples = self._read(file, options.sound)
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
            self._places.append((self._spool.size, len(samples)))
            self._spool.append([samples])

    def sounds(self) -> Iterator[Array]:
        return (self._spool.read(offset, np.dtype("int16"), (length,)) for offset, length in self._places)

    def __len__(self) -> int:
        return sum(self.stream.strides_in(length) for _, length in self._places)

    def __iter__(self) -> Iterator[list[Array]]:
        return ([stride] for sound in self.sounds() for stride in self.stream.split(sound))

    def _read(self, file: Path, options: SoundOptions) -> Array:
        samples, least = read_sound(file, self.stream.sample_rate, options), self.stream.shortest_clip
        if len(samples) < least and not options.pad:
            lengths = f"it has {len(samples):,} samples, and the model needs {least:,} for one result"
            raise InputError(f"{lengths}: add --pad to fill it up with silence")
        return np.pad(samples, (0, max(least - len(samples), 0)))


@dataclass(frozen=True)
class Decision:
    label: int
    score: float | None  # real; None if the model gives the class itself


def decide(results: Iterable[Array], info: TensorInfo) -> Decision:
    """A detector's one score counts at its peak, and a classifier's scores by their means over the clip."""
    rows = np.array([real_values(result, info).ravel() for result in results])
    if rows.shape[1] == 1 and is_class_number(info):
        labels, counts = np.unique(rows, return_counts=True)
        return Decision(int(labels[counts.argmax()]), None)
    scores = rows.max(axis=0) if rows.shape[1] == 1 else rows.mean(axis=0)
    [label] = predict([scores], TensorInfo(info.name, np.dtype("float64"), scores.shape))
    return Decision(int(label), float(scores.max()))
