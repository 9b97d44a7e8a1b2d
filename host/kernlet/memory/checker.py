"""Checks that a plan overwrites no byte that is still needed.

It shares no reasoning with the planner: it walks the steps, and tracks which buffer last wrote each byte.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, combinations

import numpy as np

from kernlet.ir.program import Access, Buffer, Program, Region, Step
from kernlet.memory.placement import Plan


class UnsoundPlanError(AssertionError):
    """A fault of the compiler, never of the model."""


def check_plan(program: Program, plan: Plan) -> None:
    for buffer, offset in plan.offsets.items():
        if offset % buffer.alignment or not 0 <= offset <= plan.arena_bytes - buffer.size:
            raise UnsoundPlanError(f"{buffer.name} is misplaced at {offset}")
        if any(offset < edge < offset + buffer.size for edge in accumulate(plan.region_bytes)):
            raise UnsoundPlanError(f"{buffer.name} reaches from one region into the next")
    for time, step in enumerate(program.steps):
        _check_within_step(step, plan, time)
    walk = _Walk(program, plan)
    walk.set_inputs()
    walk.run(0, program.reset_steps)
    walk.call(*program.entry_ranges[0])
    # Each further call shows what those before it did to the state.
    for first, stop in [*program.entry_ranges[1:], program.entry_ranges[0]]:
        walk.forget([buffer for buffer in plan.offsets if not buffer.is_state])
        walk.set_inputs()
        walk.call(first, stop)


def _in_arena(step: Step) -> list[Access]:
    return [access for access in step.accesses if isinstance(access.region.home, Buffer) and access.region.size]


def _bounds(region: Region, plan: Plan) -> tuple[int, int]:
    assert isinstance(region.home, Buffer)
    return plan.offsets[region.home] + region.start, plan.offsets[region.home] + region.stop


def _check_within_step(step: Step, plan: Plan, time: int) -> None:
    for pair in combinations(_in_arena(step), 2):
        other, written = sorted(pair, key=lambda access: access.writes)
        (start, stop), (other_start, other_stop) = _bounds(written.region, plan), _bounds(other.region, plan)
        if (
            written.writes
            and written.region.home is not other.region.home
            and start < other_stop
            and other_start < stop
        ):
            stays_behind = other.lead is not None and start <= other_start - other.lead
            stays_behind |= other_start - start == other.exact_lead
            if other.writes or written.is_scratch or not stays_behind:
                raise UnsoundPlanError(f"step {time} ({step.kernel}) overwrites one of its own operands")


class _Walk:
    """Follows the steps. It walks each loop twice, and both sides of each branch, which can only add writes."""

    def __init__(self, program: Program, plan: Plan) -> None:
        self._program, self._plan = program, plan
        self._accesses = list(map(_in_arena, program.steps))
        self._observed: dict[int, list[Region]] = defaultdict(list)
        for product in program.products:
            self._observed[product.ready].append(product.region)
        # The arena is tracked in cells, between the edges of all the regions.
        edges = {edge for region in self._regions() if region.size for edge in _bounds(region, plan)}
        self._cell = {edge: cell for cell, edge in enumerate(sorted(edges))}
        self._numbers = {buffer: number for number, buffer in enumerate(plan.offsets)}
        self._owner = np.full(len(edges), -1, np.int32)
        self._written: dict[Buffer, int] = defaultdict(int)  # a bit for each cell that the buffer has written
        self._times: dict[object, list[int]] = defaultdict(list)
        for time, accesses in enumerate(self._accesses):
            for access in accesses:
                self._times[access.region.home].append(time)

    def _regions(self) -> Iterator[Region]:
        yield from (access.region for accesses in self._accesses for access in accesses)
        yield from (region for _, region in (*self._program.inputs, *self._program.outputs))
        yield from (product.region for product in self._program.products)

    def set_inputs(self) -> None:
        for _, region in self._program.inputs:
            self._touch(region, "the caller", writes=True)

    def call(self, first: int, stop: int) -> None:
        for region in (*(region for _, region in self._program.inputs), *self._observed[first]):
            self._touch(region, "the first step")
        self.run(first, stop)
        for _, region in self._program.outputs:
            self._touch(region, "the caller")

    def forget(self, buffers: list[Buffer]) -> None:
        for buffer in buffers:
            self._written.pop(buffer, None)

    def run(self, first: int, stop: int) -> None:
        for time in range(first, stop):
            step = self._program.steps[time]
            for access in sorted(self._accesses[time], key=lambda access: access.writes):
                self._touch(access.region, f"step {time} ({step.kernel})", access.writes)
            for region in self._observed[time + 1]:
                self._touch(region, f"verification after step {time}")
            for head in (label.step for label in step.labels if label.step is not None and label.step <= time):
                self.forget(self._temporaries(head, time))
                self.run(head, time)

    def _temporaries(self, head: int, tail: int) -> list[Buffer]:
        """The buffers that nothing outside the loop uses, and that each iteration starts by writing."""
        interface = {region.home for _, region in (*self._program.inputs, *self._program.outputs)}
        first_uses = {
            access.region.home: access for time in range(tail, head - 1, -1) for access in self._accesses[time]
        }
        return [
            buffer
            for buffer, access in first_uses.items()
            if isinstance(buffer, Buffer) and not (buffer.is_state or access.reads or buffer in interface)
            if head <= self._times[buffer][0] and self._times[buffer][-1] <= tail
        ]

    def _touch(self, region: Region, who: str, writes: bool = False) -> None:
        """A write is checked like a read, because it may leave some bytes of its region unchanged."""
        if not region.size:
            return
        buffer = region.home
        assert isinstance(buffer, Buffer)
        start, stop = (self._cell[edge] for edge in _bounds(region, self._plan))
        foreign = np.packbits(self._owner[start:stop] != self._numbers[buffer], bitorder="little")
        if int.from_bytes(foreign.tobytes(), "little") << start & self._written[buffer]:
            raise UnsoundPlanError(f"{who} needs bytes of {buffer.name} that were overwritten")
        if writes:
            self._owner[start:stop] = self._numbers[buffer]
            self._written[buffer] |= (1 << stop) - (1 << start)
