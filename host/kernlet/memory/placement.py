"""Gives each buffer its offset in the arena: greedily first, then by a beam search for a smaller arena."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress

from kernlet.ir.program import WORD, Buffer, Program
from kernlet.memory.conflicts import Conflicts, Interval, find_all_conflicts, find_step_conflicts
from kernlet.memory.liveness import LiveRange, find_live_ranges
from kernlet.memory.occupancy import Occupancy

_BEAM_WIDTH = 48
_SEARCH_EFFORT = 40_000  # conflicts looked at in one attempt; it narrows the beam for a large model
_ATTEMPTS = 10
_UNLIMITED = 1 << 62

Offsets = dict[Buffer, int]


@dataclass(frozen=True)
class Plan:
    offsets: Offsets  # of every buffer that is not empty
    arena_bytes: int
    live_ranges: list[LiveRange]
    region_bytes: tuple[int, ...] = ()  # how the arena is divided, if it is


def plan_arena(program: Program) -> Plan:
    ranges = find_live_ranges(program)
    offsets = place(program, ranges)
    return Plan(offsets, extent(offsets), ranges)


def place(program: Program, ranges: list[LiveRange]) -> Offsets:
    """Packs the buffers of these ranges as tightly as it can."""
    step_conflicts = find_step_conflicts(program, ranges)
    by_birth = _order(ranges, lambda live: -live.buffer.size)
    orders = (by_birth[::-1], by_birth, sorted(by_birth, key=lambda buffer: buffer.size)[::-1])
    best = min((place_greedily(order, ranges, step_conflicts) for order in orders), key=extent)
    # The search looks at each pair from both sides, and needs a beam of two at least.
    if conflicts := find_all_conflicts(ranges, step_conflicts, _SEARCH_EFFORT // 4):
        best = _shrink(best, ranges, conflicts)
    return best


def _shrink(best: Offsets, ranges: list[LiveRange], conflicts: Conflicts) -> Offsets:
    width = min(_BEAM_WIDTH, _SEARCH_EFFORT // max(sum(map(len, conflicts.values())), 1))
    # Each order finds placements that the other misses.
    orders = _order(ranges, lambda live: live.buffer.size), _order(ranges, lambda live: -live.buffer.size)
    too_small = _lower_bound(ranges) - 1
    best = _bisect(best, too_small, orders, conflicts, width)
    # Going backwards leaves room for the leads of later steps. It seldom helps, so one attempt decides.
    backwards, size = orders[0][::-1], extent(best) - 2 * WORD
    if size > too_small and (found := _place_within(size, backwards, conflicts, width)):
        return _bisect(found, too_small, [backwards], conflicts, width)
    return best


def _bisect(best: Offsets, too_small: int, orders: Sequence[list[Buffer]], conflicts: Conflicts, width: int) -> Offsets:
    """A binary search for the smallest arena in which the beam search finds a placement."""
    for _ in range(_ATTEMPTS):
        if extent(best) - too_small <= 2 * WORD:
            break
        size = (too_small + extent(best)) // 2
        if found := next(filter(None, (_place_within(size, order, conflicts, width) for order in orders)), None):
            best = found
        else:
            too_small = size
    return best


def _order(ranges: list[LiveRange], tie_break: Callable[[LiveRange], int]) -> list[Buffer]:
    """The buffers in the order in which they become live."""
    return list(dict.fromkeys(live.buffer for live in sorted(ranges, key=lambda live: (live.first, tie_break(live)))))


def extent(offsets: Offsets) -> int:
    return max((offset + buffer.size for buffer, offset in offsets.items()), default=0)


def _lower_bound(ranges: list[LiveRange]) -> int:
    """The most bytes that are live between two steps. No arena can be smaller."""
    changes: Counter[int] = Counter()
    for live in ranges:
        changes[live.first] += live.stop - live.start
        changes[live.last] -= live.stop - live.start
    held = accumulate(changes[time] for time in sorted(changes))
    return max([0, *held, *(live.buffer.size for live in ranges)])


def _forbidden(buffer: Buffer, placed: Mapping[Buffer, int], conflicts: Conflicts) -> list[Interval]:
    """The offsets at which the buffer would conflict with one that is already placed."""
    return [
        (placed[other] + low, placed[other] + high)
        for other, intervals in conflicts[buffer].items()
        if other in placed
        for low, high in intervals
    ]


def _gaps(buffer: Buffer, forbidden: list[Interval], size: int) -> Iterator[tuple[int, int]]:
    """The lowest and the highest offset that the buffer can have in each gap, in an arena of that size."""
    lowest, top = 0, size - buffer.size
    for low, high in [*sorted(forbidden), (top, _UNLIMITED)]:
        highest = min(low, top) - min(low, top) % buffer.alignment
        if lowest <= highest:
            yield lowest, highest
        lowest = max(lowest, high + -high % buffer.alignment)


def place_greedily(
    order: Iterable[Buffer], ranges: list[LiveRange], step_conflicts: Conflicts, size: int = _UNLIMITED
) -> Offsets:
    """First fit: each buffer in turn takes the lowest offset that is free. One that would pass `size` is left out."""
    ranges_of: dict[Buffer, list[LiveRange]] = defaultdict(list)
    for live in ranges:
        ranges_of[live.buffer].append(live)
    occupancy = Occupancy(max((live.last for live in ranges), default=0))
    offsets: Offsets = {}
    for buffer in order:
        forbidden = _forbidden(buffer, offsets, step_conflicts)
        for live in ranges_of[buffer]:
            taken = occupancy.taken(live.first, live.intact_until)
            forbidden += ((start - live.stop, stop - live.start) for start, stop in taken)
        if (gap := next(_gaps(buffer, forbidden, size), None)) is None:
            continue
        offsets[buffer] = offset = gap[0]
        for live in ranges_of[buffer]:
            # With the padding after it, a buffer forms one span with its neighbour.
            padding = -buffer.size % WORD if live.stop == buffer.size else 0
            occupancy.take(offset + live.start, offset + live.stop + padding, live.first, live.intact_until)
    return offsets


@dataclass(frozen=True)
class _Partial:
    """The offsets of the buffers placed so far, as a linked list that starts with the latest."""

    offset: int
    earlier: "_Partial | None"


def _place_within(size: int, order: list[Buffer], conflicts: Conflicts, width: int) -> Offsets | None:
    """A beam search that tries each buffer at both ends of each gap.

    Two placements count as one if they agree on every buffer that conflicts with a buffer still to be placed.
    """
    turn = {buffer: index for index, buffer in enumerate(order)}
    last_met = {buffer: max(map(turn.__getitem__, conflicts[buffer]), default=0) for buffer in order}
    frontier: list[Buffer] = []
    beam: dict[tuple[int, ...], _Partial | None] = {(): None}
    for index, buffer in enumerate(order):
        kept = [last_met[known] > index for known in (*frontier, buffer)]
        reached: dict[tuple[int, ...], _Partial | None] = {}
        for state, partial in beam.items():
            placed = dict(zip(frontier, state, strict=True))
            for offset in [end for gap in _gaps(buffer, _forbidden(buffer, placed, conflicts), size) for end in gap]:
                if (next_state := tuple(compress((*state, offset), kept))) not in reached:
                    reached[next_state] = _Partial(offset, partial)
        if not reached:
            return None
        beam = {state: reached[state] for state in _spread(sorted(reached), width)}
        frontier = list(compress((*frontier, buffer), kept))
    offsets, partial = {}, beam[()]
    for buffer in reversed(order):
        assert partial
        offsets[buffer], partial = partial.offset, partial.earlier
    return offsets


def _spread(states: list[tuple[int, ...]], count: int) -> list[tuple[int, ...]]:
    """An evenly spaced sample. It includes the first and the last state, because those leave the largest gaps."""
    if len(states) <= count:
        return states
    return [states[index * (len(states) - 1) // (count - 1)] for index in range(count)]
