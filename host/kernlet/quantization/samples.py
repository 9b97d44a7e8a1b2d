"""The samples that a model is calibrated or compared on, and the sequences that they form."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from kernlet.errors import InputError, KernletWarning, UsageError
from kernlet.ir.graph import Array, TensorInfo, describe
from kernlet.runners.inputs import InputConverter
from kernlet.runners.outputs import real_values

FEW_SAMPLES = 32

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]  # takes the items, their number and a description


def no_progress(items: Iterable[Any], count: int, description: str) -> Iterable[Any]:
    return items


class Readable(Protocol):
    """It can be read again and again. Each sample has an array for each input."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Sequence[Array]]: ...


class Call(NamedTuple):
    arrays: Sequence[Array]
    is_first: bool  # of a sequence, so the model's state is cleared before it


@dataclass(frozen=True)
class SampleSet:
    """Some of the samples, by position. None is held in memory."""

    samples: Readable
    positions: Array
    sequences: Array  # for each of all the samples, the number of its sequence
    progress: Progress = no_progress
    convert: Callable[[Sequence[Array]], Sequence[Array]] = list

    @staticmethod
    def of(samples: Readable, sequence_length: int | None = None, progress: Progress = no_progress) -> "SampleSet":
        """Without a length, they are all one sequence."""
        if sequence_length is not None and sequence_length < 1:
            raise UsageError(f"a sequence has at least 1 sample, not {sequence_length}")
        positions = np.arange(len(samples))
        return SampleSet(samples, positions, positions // (sequence_length or len(samples) or 1), progress)

    def __len__(self) -> int:
        return len(self.positions)

    def at_most(self, count: int, has_state: bool) -> "SampleSet":
        """Spread evenly, because data is often sorted by class. State needs the calls of a sequence in a row."""
        sequences = self.sequences[self.positions] if has_state else self.positions
        known = np.unique(sequences)
        wanted = np.clip(count * len(known) // len(self), 1, len(known))
        chosen = known[np.linspace(0, len(known) - 1, wanted).round().astype(int)]
        return replace(self, positions=self.positions[np.isin(sequences, chosen)][:count])

    def converted(self, given: Sequence[TensorInfo], wanted: Sequence[TensorInfo]) -> "SampleSet":
        """The same real values, for a model whose inputs have other types."""

        def convert(arrays: Sequence[Array]) -> list[Array]:
            return [
                InputConverter(target).convert(real_values(array, source))
                for array, source, target in zip(self.convert(arrays), given, wanted, strict=True)
            ]

        return replace(self, convert=convert)

    def calls(self, description: str) -> Iterable[Call]:
        """With a progress bar."""
        return self.progress(iter(self), len(self), description)

    def __iter__(self) -> Iterator[Call]:
        unread, previous = enumerate(self.samples), None
        for position in self.positions:
            arrays = next(arrays for at, arrays in unread if at == position)
            yield Call(self.convert(arrays), bool(self.sequences[position] != previous))
            previous = self.sequences[position]


class ArraySamples:
    """Arrays as a caller in Python has them: [samples, *input], where an input's batch of 1 may be left out."""

    def __init__(self, given: Any, inputs: Sequence[TensorInfo]) -> None:
        is_listed = isinstance(given, list | tuple) and len(given) == len(inputs)
        if not is_listed and len(inputs) != 1:
            raise InputError(f"the model has {len(inputs)} inputs, so give a list with the samples of each")
        if is_listed and len(inputs) == 1 and _as_array(given[0], inputs[0]).shape == inputs[0].shape:
            is_listed = False  # a list of one sample
        self._inputs, self._stacks = inputs, list(map(_stack_for, given if is_listed else [given], inputs))
        if len(counts := {len(stack) for stack in self._stacks}) != 1:
            raise InputError(f"the inputs differ in their number of samples: {', '.join(map(str, sorted(counts)))}")

    def __len__(self) -> int:
        return len(self._stacks[0])

    def __iter__(self) -> Iterator[list[Array]]:
        for index in range(len(self)):
            yield [
                InputConverter(info).convert(stack[index, ...].reshape(info.shape))
                for stack, info in zip(self._stacks, self._inputs, strict=True)
            ]


def _as_array(given: Any, info: TensorInfo) -> Array:
    try:
        return np.asarray(given)
    except (ValueError, TypeError) as error:
        raise InputError(f"the samples for input {info.name!r} are not an array: {error}") from None


def _stack_for(given: Any, info: TensorInfo) -> Array:
    stack = _as_array(given, info)
    shapes = (info.shape, info.shape[1:]) if info.shape[:1] == (1,) else (info.shape,)
    if not stack.ndim or stack.shape[1:] not in shapes:
        wanted = ",".join(map(str, ("n", *info.shape)))
        found = describe(stack.dtype, stack.shape)
        raise InputError(f"input {info.name!r} is {info}, so its samples must be [{wanted}], not {found}")
    return stack


def screened(samples: SampleSet, inputs: Sequence[TensorInfo]) -> SampleSet:
    """The samples that are finite. It warns of what would give ranges that real data leaves."""
    is_finite, varies = np.zeros(len(samples), bool), np.zeros(len(inputs), bool)
    first: Sequence[Array] | None = None
    for index, call in enumerate(samples.calls("checking")):
        if all(np.isfinite(array).all() for array in call.arrays):
            is_finite[index], first = True, first or call.arrays
            varies |= [not np.array_equal(*pair) for pair in zip(first, call.arrays, strict=True)]
    count = int(is_finite.sum())
    if not count:
        raise InputError("no sample is finite: each holds NaN or infinity" if len(samples) else "there are no samples")
    if count < len(samples):
        lost = f"{len(samples) - count} of {len(samples)} samples are not finite"
        _warn(f"{lost}, and were left out: the first with NaN or infinity is sample {is_finite.argmin()}")
    if count < FEW_SAMPLES:
        few = "1 sample is" if count == 1 else f"{count} samples are"
        _warn(f"{few} too few to show each layer's range: give at least {FEW_SAMPLES}, and better a few hundred")
    for info, is_varied in zip(inputs, varies, strict=True):
        if count > 1 and not is_varied:
            _warn(f"input {info.name!r} is constant: it is the same in every sample, so other data may be clipped")
    return replace(samples, positions=samples.positions[is_finite])


def _warn(text: str) -> None:
    warnings.warn(text, KernletWarning, stacklevel=5)
