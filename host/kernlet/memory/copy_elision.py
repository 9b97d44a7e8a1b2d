"""Copy elision: a copy is dropped, and its source is computed at its target. This makes most concatenations free."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np

from kernlet.ir.graph import Array
from kernlet.ir.program import Access, Buffer, Constant, Label, Program, Region

Uses = dict[Buffer | Constant, list[tuple[int, Access]]]


def uses_of(program: Program) -> Uses:
    uses: Uses = defaultdict(list)
    for time, step in enumerate(program.steps):
        for access in step.accesses:
            uses[access.region.home].append((time, access))
    return uses


def elide_copies(program: Program) -> Program:
    uses = uses_of(program)

    @cache
    def table_of(home: Buffer | Constant) -> Array:
        """Arrays, because the target of a concatenation may have thousands of uses, and each copy looks at all."""
        return np.array([(time, use.writes, use.region.start, use.region.stop) for time, use in uses[home]]).T

    inputs = {region.home for _, region in program.inputs}
    homes: dict[Buffer | Constant, Region] = {}
    elided = set()
    for time in unconditional_steps(program):
        step = program.steps[time]
        if step.kernel == "copy":
            source, target = step.fields["input"].region, step.fields["output"].region
            if source.home not in homes and target.home not in inputs and _can_share(source, target, time, table_of):
                homes[source.home] = target
                elided.add(time)
    return relocated(program, homes, elided)


def unconditional_steps(program: Program) -> list[int]:
    """The steps outside every loop and branch. An invocation runs each once, unless a SKIP_UNLESS leaves it out."""
    depth = [0] * (len(program.steps) + 2)
    for time, step in enumerate(program.steps):
        for target in (label.step or 0 for label in step.labels if not label.is_resumption):
            depth[min(time, target)] += 1
            depth[max(time + 1, target)] -= 1
    spanned = list(accumulate(depth))
    return [time for time in range(program.reset_steps, len(program.steps)) if not spanned[time]]


def fits_in(source: Region, target: Region) -> bool:
    """Whether the source is a whole buffer, which is not state and would be aligned at the target's place."""
    ours, theirs = source.home, target.home
    if not isinstance(ours, Buffer) or ours.is_state or ours is theirs or source.size != ours.size:
        return False
    return theirs.alignment >= ours.alignment and target.start % ours.alignment == 0


def _can_share(source: Region, target: Region, time: int, table_of: Callable[[Buffer | Constant], Array]) -> bool:
    """Whether the source is never written after the copy, and the target never holds any other value."""
    if not isinstance(target.home, Buffer) or target.home.is_state or not fits_in(source, target):
        return False
    when, writes, _, _ = table_of(source.home)
    if writes[when >= time].any():
        return False
    when, writes, start, stop = table_of(target.home)
    overlaps = (when != time) & (start < target.stop) & (target.start < stop)
    return not (writes[overlaps].any() or (when[overlaps] < time).any())


def relocated(program: Program, homes: Mapping[Buffer | Constant, Region], elided: set[int]) -> Program:
    """The program without the `elided` steps, and with each buffer in `homes` moved into the region given there."""
    if not elided:
        return program
    renumbered = list(accumulate((time not in elided for time in range(len(program.steps))), initial=0))

    def moved(region: Region) -> Region:
        while region.home in homes:
            region = homes[region.home].part(region.start, region.size)
        return region

    def rewrite(value: Any) -> Any:
        if isinstance(value, Access):
            return replace(value, region=moved(value.region))
        if isinstance(value, Label):
            return replace(value, step=renumbered[value.step or 0])
        if isinstance(value, Mapping):
            return {key: rewrite(item) for key, item in value.items()}
        return list(map(rewrite, value)) if isinstance(value, list | tuple) else value

    kept = (step for time, step in enumerate(program.steps) if time not in elided)
    return replace(
        program,
        steps=[replace(step, fields=rewrite(step.fields)) for step in kept],
        reset_steps=renumbered[program.reset_steps],
        load_steps=renumbered[program.load_steps],
        entries=[(renumbered[first], renumbered[stop]) for first, stop in program.entries],
        inputs=[(info, moved(region)) for info, region in program.inputs],
        outputs=[(info, moved(region)) for info, region in program.outputs],
        products=[replace(p, region=moved(p.region), ready=renumbered[p.ready]) for p in program.products],
    )
