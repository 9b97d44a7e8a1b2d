"""Chooses offsets."""

from collections.abc import Iterable
from dataclasses import dataclass

from kernlet.lowering.program import Buffer, Program
from kernlet.memory.conflicts import Conflicts, find_conflicts
from kernlet.memory.lifetimes import Piece, find_pieces


@dataclass(frozen=True)
class Plan:
    offsets: dict[Buffer, int]  # of every buffer that is not empty
    arena_bytes: int
    pieces: list[Piece]


def plan_arena(program: Program) -> Plan:
    pieces = find_pieces(program)
    conflicts = find_conflicts(program, pieces)
    by_birth = list(dict.fromkeys(piece.buffer for piece in sorted(pieces, key=lambda piece: piece.first)))
    orders = (by_birth[::-1], by_birth, sorted(by_birth, key=lambda buffer: buffer.size)[::-1])
    offsets = min((_place(order, conflicts) for order in orders), key=_extent)
    return Plan(offsets, _extent(offsets), pieces)


def _extent(offsets: dict[Buffer, int]) -> int:
    return max((offset + buffer.size for buffer, offset in offsets.items()), default=0)


def _place(order: Iterable[Buffer], conflicts: Conflicts) -> dict[Buffer, int]:
    """Each buffer in turn takes the lowest offset that is open to it."""
    offsets: dict[Buffer, int] = {}
    for buffer in order:
        closed = sorted(
            (offsets[other] + low, offsets[other] + high)
            for other, intervals in conflicts[buffer].items()
            if other in offsets
            for low, high in intervals
        )
        offset = 0
        for low, high in closed:
            if low < offset < high:
                offset = high + -high % buffer.alignment
        offsets[buffer] = offset
    return offsets
