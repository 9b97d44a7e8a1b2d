"""What the reference, the simulator and a device have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from threading import Lock
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from kernlet.errors import ExecutionError, InputError, UsageError
from kernlet.image.image import Image
from kernlet.ir.graph import Array, TensorInfo, describe
from kernlet.ir.stream import Stream
from kernlet.native import describe_status
from kernlet.runners.inputs import prepare_input


class Outputs(list[Array]):
    """A list of arrays that can also be indexed by the outputs' names."""

    def __init__(self, arrays: Iterable[Array], names: Iterable[str]) -> None:
        super().__init__(arrays)
        self.names = tuple(names)

    def __getitem__(self, key: SupportsIndex | slice | str) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        if key not in self.names:
            raise UsageError(f"there is no output {key!r}; the outputs are {', '.join(map(repr, self.names))}")
        return super().__getitem__(self.names.index(key))


class Runner(ABC):
    def __init__(
        self, inputs: tuple[TensorInfo, ...], outputs: tuple[TensorInfo, ...], stream: Stream | None = None
    ) -> None:
        self.inputs = inputs
        self.outputs = outputs
        self.stream = stream  # if the model has an audio front end
        self._lock = Lock()

    def run(self, /, *arrays: ArrayLike, **named: ArrayLike) -> Outputs:
        """Takes one array for each input, by position or by name."""
        prepared = self.prepare(*arrays, **named)
        with self._lock:
            return Outputs(self._compute(prepared), (info.name for info in self.outputs))

    def listen(self, pcm: ArrayLike) -> Iterator[tuple[float, Outputs]]:
        """Resets a model that has a front end, and gives it a clip of int16 samples, a stride at a time.

        Yields each result, without `has_result`, after the time in the clip at which its last frame ends.
        """
        if not self.stream:
            raise UsageError("only a model that was compiled with a front end takes sound")
        if (samples := np.asarray(pcm)).dtype != np.int16 or samples.ndim != 1:
            raise InputError(f"a clip is one channel of int16 samples, not {describe(samples.dtype, samples.shape)}")
        self.reset()
        for count, stride in enumerate(self.stream.split(samples), 1):
            *arrays, has_result = outputs = self.run(stride)
            if has_result:
                yield self.stream.seconds_at(count), Outputs(arrays, outputs.names[:-1])

    def prepare(self, /, *arrays: ArrayLike, **named: ArrayLike) -> list[Array]:
        """The arrays as `run` would give them to the model."""
        rest = [info.name for info in self.inputs[len(arrays) :]]
        if len(arrays) > len(self.inputs) or sorted(named) != sorted(rest):
            wanted = ", ".join(f"{info.name!r} {info}" for info in self.inputs) or "no input"
            given = f"{len(arrays)} by position" + (f" and {', '.join(map(repr, named))} by name" if named else "")
            raise InputError(f"the model takes {wanted}, but got {given}")
        return list(map(prepare_input, [*arrays, *(named[name] for name in rest)], self.inputs))

    @abstractmethod
    def reset(self) -> None:
        """Clears what the model remembers between runs."""

    @abstractmethod
    def _compute(self, arrays: Sequence[Array]) -> list[Array]: ...


class Machine(Runner):
    """A runner that is the C runtime with its arena. An invocation can be taken in parts, to look inside."""

    def __init__(self, image: Image) -> None:
        super().__init__(image.inputs, image.outputs, image.stream)
        self.image = image

    @abstractmethod
    def write(self, offset: int, data: bytes) -> None: ...

    @abstractmethod
    def read(self, offset: int, size: int) -> bytes: ...

    @abstractmethod
    def checksum(self, offset: int, size: int) -> int:
        """zlib's CRC-32 of part of the arena, which a slow link delivers sooner than the bytes."""

    @abstractmethod
    def reload(self) -> None:
        """As `reset`, but it also clears what a reset keeps, such as learned parameters."""

    @abstractmethod
    def begin(self, entry: int = 0) -> None:
        """Starts an invocation, or a call of another entry point, and runs none of it."""

    @abstractmethod
    def run_until(self, stop: int) -> None:
        """Runs until the next step is `stop` or later. Raises ExecutionError if a step gives a status."""

    def call(self, entry: int) -> None:
        """Runs an entry point on what the arena holds."""
        self.begin(entry)
        self.run_until(self.image.entries[entry].stop)

    def write_inputs(self, arrays: Sequence[Array]) -> None:
        for offset, array in zip(self.image.input_offsets, arrays, strict=True):
            self.write(offset, array.tobytes())

    def read_outputs(self) -> list[Array]:
        return [
            np.frombuffer(self.read(offset, info.nbytes), info.dtype).reshape(info.shape).copy()
            for offset, info in zip(self.image.output_offsets, self.outputs, strict=True)
        ]

    def _compute(self, arrays: Sequence[Array]) -> list[Array]:
        self.write_inputs(arrays)
        self.call(0)
        return self.read_outputs()

    def _check_range(self, offset: int, size: int) -> None:
        if not 0 <= offset <= offset + size <= self.image.arena_bytes:
            raise UsageError(f"{size} bytes at {offset} leave the arena of {self.image.arena_bytes} bytes")
        if any(offset < edge < offset + size for edge in accumulate(self.image.region_bytes)):
            raise UsageError(f"{size} bytes at {offset} reach from one region of the arena into the next")

    def _check_entry(self, entry: int) -> None:
        if not 0 <= entry < len(self.image.entries):
            raise UsageError(f"there is no entry point {entry}: the last is {len(self.image.entries) - 1}")

    def _check_status(self, status: int, step: int) -> None:
        if status:
            raise ExecutionError(f"{describe_status(status)}, at {self.image.step_map.describe_step(step)}")
