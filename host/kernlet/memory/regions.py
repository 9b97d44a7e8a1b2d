"""Divides the arena into regions that may lie apart: one for each RAM bank, and one for the state.

A buffer lies whole in one region. Regions are filled one after another, and the last takes what is left.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

from kernlet.ir.program import Buffer, Program
from kernlet.memory.conflicts import find_step_conflicts
from kernlet.memory.liveness import LiveRange, find_live_ranges
from kernlet.memory.placement import Offsets, Plan, extent, place, place_greedily
from kernlet.native import lib


def plan_regions(program: Program, capacities: Sequence[int], separate_state: bool) -> Plan | None:
    """`capacities` are the sizes of the banks, the fastest first. Without any, there is one of any size.

    The region of a separate state comes last. Returns None if it finds no way to fit the banks.
    """
    ranges = find_live_ranges(program)
    state = [live for live in ranges if separate_state and live.buffer.is_state]
    rest = [live for live in ranges if not (separate_state and live.buffer.is_state)]
    whole = place(program, rest)
    if not capacities and not state:
        return Plan(whole, extent(whole), ranges)
    banks = _Spreader(program, rest, whole).spread(capacities) if capacities else [whole]
    if banks is None:
        return None
    return end_to_end([*banks, place(program, state)] if separate_state else banks, ranges)


def count_traffic(program: Program) -> Counter[Buffer]:
    """Estimates the accesses to each buffer in one pass through the steps.

    A step goes through each operand once. For its products it reads its scratch again, which holds its packed inputs,
    or else its inputs themselves.
    """
    traffic: Counter[Buffer] = Counter()
    for step in program.steps[program.reset_steps :]:
        accesses = [(access.region.home, access) for access in step.accesses if access.region.size]
        in_arena = [(buffer, access) for buffer, access in accesses if isinstance(buffer, Buffer)]
        for buffer, access in in_arena:
            traffic[buffer] += access.region.size * (access.reads + access.writes)
        scratch = [buffer for buffer, access in in_arena if access.is_scratch]
        factors = scratch or [buffer for buffer, access in in_arena if access.reads]
        for buffer in factors:
            traffic[buffer] += step.macs // len(factors)
    return traffic


def end_to_end(regions: list[Offsets], ranges: list[LiveRange]) -> Plan:
    offsets: Offsets = {}
    sizes: list[int] = []
    for region in regions:
        start = sum(sizes)
        offsets |= {buffer: start + offset for buffer, offset in region.items()}
        sizes.append(extent(region) + -extent(region) % lib.KL_ALIGNMENT)
    return Plan(offsets, sum(sizes), ranges, tuple(sizes))


class _Spreader:
    def __init__(self, program: Program, ranges: list[LiveRange], whole: Offsets) -> None:
        """`whole` places all the buffers in one region."""
        self._program, self._ranges, self._whole = program, ranges, whole
        self._conflicts = find_step_conflicts(program, ranges)

    def spread(self, capacities: Sequence[int]) -> list[Offsets] | None:
        usable = [capacity - capacity % lib.KL_ALIGNMENT for capacity in capacities]
        fastest_first = tuple(range(len(usable)))
        largest_first = tuple(sorted(fastest_first, key=lambda bank: -usable[bank]))
        for banks, order in product(dict.fromkeys([fastest_first, largest_first]), self._orders()):
            if filled := self._fill([usable[bank] for bank in banks], order):
                return [filled[banks.index(bank)] for bank in fastest_first]
        return None

    def _orders(self) -> Iterator[list[Buffer]]:
        """The busiest buffers choose first, if that fits. The other orders give up speed to leave less for later."""
        traffic, footprint = count_traffic(self._program), Counter[Buffer]()
        for live in self._ranges:
            footprint[live.buffer] += (live.stop - live.start) * (live.last - live.first + 1)
        by_birth = list(dict.fromkeys(live.buffer for live in sorted(self._ranges, key=lambda live: live.first)))
        yield sorted(by_birth, key=lambda buffer: -traffic[buffer] / footprint[buffer])
        yield sorted(by_birth, key=lambda buffer: -buffer.size)
        yield by_birth[::-1]
        yield by_birth

    def _fill(self, capacities: list[int], order: list[Buffer]) -> list[Offsets] | None:
        """Each bank takes all the buffers that are left if it can, and else those that fit when their turn comes."""
        filled: list[Offsets] = []
        for capacity in capacities:
            offsets = self._packed(order)
            if extent(offsets) > capacity:
                offsets = place_greedily(order, self._ranges, self._conflicts, capacity)
            filled.append(offsets)
            order = [buffer for buffer in order if buffer not in offsets]
        return None if order else filled

    def _packed(self, buffers: list[Buffer]) -> Offsets:
        """Placement is a heuristic, so some buffers could otherwise take more room than all of them."""
        kept = {buffer: self._whole[buffer] for buffer in buffers}
        if len(kept) == len(self._whole):
            return kept
        return min(place(self._program, [live for live in self._ranges if live.buffer in kept]), kept, key=extent)
