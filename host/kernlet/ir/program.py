"""A model as a list of kernel steps, whose operands have no addresses yet."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from kernlet.ir.decisions import Decision
from kernlet.ir.graph import Origin, TensorInfo

WORD = 4  # every tensor starts at a multiple of this or of its element's width, whichever is larger


@dataclass(eq=False)
class Buffer:
    """Bytes of the arena that stay together."""

    name: str
    size: int
    alignment: int = WORD
    is_state: bool = False  # lives for as long as the model


@dataclass(frozen=True)
class Constant:
    """Bytes of the payload. Equal ones are stored once."""

    data: bytes = field(repr=False)
    alignment: int = WORD

    @property
    def size(self) -> int:
        return len(self.data)


@dataclass(frozen=True)
class Region:
    home: Buffer | Constant
    start: int
    size: int

    @staticmethod
    def whole(home: Buffer | Constant) -> Region:
        return Region(home, 0, home.size)

    @property
    def stop(self) -> int:
        return self.start + self.size

    def part(self, offset: int, size: int) -> Region:
        assert 0 <= offset <= offset + size <= self.size, f"{size} bytes at {offset} leave a region of {self.size}"
        return Region(self.home, self.start + offset, size)


@dataclass(frozen=True)
class Access:
    """A field of a record that points into a region, and says what the step does there. Scratch is only written."""

    region: Region
    reads: bool
    writes: bool
    offset: int = 0  # of the pointer, in the region
    lead: int | None = None  # for a read: the step's output may overlap it, if it starts this much lower or more
    is_scratch: bool = False
    exact_lead: int | None = None  # for a read with a lead: the output may also start exactly this much lower

    def at(self, offset: int) -> Access:
        return replace(self, offset=self.offset + offset)


@dataclass(eq=False)
class Label:
    """A field of a record that holds the index of a step to jump to."""

    step: int | None = None
    is_resumption: bool = False  # of SKIP_UNLESS: only state carries values from the steps jumped over to later ones


@dataclass(frozen=True)
class Work:
    """What a step does, counted in the terms that a price list has for its kind."""

    kind: str  # the kernel's name, unless several kernels share their loops
    counts: Mapping[str, float]
    waits: float = 0  # cycles that it waits for constants in flash

    @staticmethod
    def of_call(kind: str, **counts: float) -> Work:
        """For a kernel whose steps are short enough that the cost of starting one matters."""
        return Work(kind, {"call": 1, **counts})

    def times(self, factor: float) -> Work:
        return Work(self.kind, {name: count * factor for name, count in self.counts.items()}, self.waits * factor)


@dataclass(eq=False)
class Step:
    kernel: str
    fields: Mapping[str, Any]  # of its record: numbers, bytes, Access, Label, and dicts and lists of those
    layers: tuple[int, ...]
    macs: int = 0
    work: Work | None = None

    @cached_property
    def accesses(self) -> list[Access]:
        return [value for value in _leaves(self.fields) if isinstance(value, Access)]

    @cached_property
    def labels(self) -> list[Label]:
        return [value for value in _leaves(self.fields) if isinstance(value, Label)]


@dataclass(frozen=True)
class Product:
    """Values of the source model that verification reads. The region holds them just before the step `ready` runs."""

    origin: Origin
    region: Region
    ready: int


@dataclass
class Program:
    steps: list[Step]
    reset_steps: int
    max_jumps: int
    inputs: list[tuple[TensorInfo, Region]]
    outputs: list[tuple[TensorInfo, Region]]
    products: list[Product]
    decisions: list[Decision] = field(default_factory=list)  # only if they were asked for
    load_steps: int = 0  # the first so many of the reset steps run at a load, but not at a reset
    # The steps [first, stop) of each entry point. The first is the invocation, and without any it is all but the reset.
    # Only state carries values from one call to the next.
    entries: list[tuple[int, int]] = field(default_factory=list)

    @property
    def entry_ranges(self) -> list[tuple[int, int]]:
        return self.entries or [(self.reset_steps, len(self.steps))]

    @property
    def boundaries(self) -> set[int]:
        """The steps before which a load, a reset or a call starts or stops. No work may move across one."""
        return {self.load_steps, self.reset_steps, *(edge for entry in self.entries for edge in entry)}


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    else:
        yield value
