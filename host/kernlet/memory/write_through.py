"""Computes a new value directly in the state, or in the result of a loop or a branch, instead of copying it there.

A loop that fills a sequence then writes one row in each iteration. Otherwise it would copy the whole sequence twice.
"""

from bisect import bisect_left, bisect_right

from kernlet.ir.program import Access, Buffer, Constant, Program, Region, Step
from kernlet.memory.copy_elision import Uses, fits_in, relocated, unconditional_steps, uses_of


def write_through(program: Program) -> Program:
    uses, plain = uses_of(program), set(unconditional_steps(program))
    block_starts = _block_starts(program)
    needed_until = {product.region.home: product.ready for product in sorted(program.products, key=lambda p: p.ready)}
    pinned = {region.home for _, region in (*program.inputs, *program.outputs)}
    homes: dict[Buffer | Constant, Region] = {}
    elided = set()
    for time, step in enumerate(program.steps):
        if step.kernel != "copy":
            continue
        source, target = _source_and_target(step)
        first, last = uses[source.home][0][0], uses[source.home][-1][0]
        is_wanted = time not in plain or (isinstance(target.home, Buffer) and target.home.is_state)
        is_short_lived = last == time and needed_until.get(source.home, 0) <= time and source.home not in pinned
        is_straight = bisect_right(block_starts, first) == bisect_right(block_starts, time)
        if is_wanted and is_short_lived and is_straight and fits_in(source, target):
            birth = program.steps[first]
            if _is_free(target, source, birth, range(first, time), uses):
                homes[source.home] = target
                pinned.add(target.home)
                elided.add(time)
                if birth.kernel == "copy" and _source_and_target(birth) == (target, source):
                    elided.add(first)
    return relocated(program, homes, elided)


def _source_and_target(copy: Step) -> tuple[Region, Region]:
    return copy.fields["input"].region, copy.fields["output"].region


def _block_starts(program: Program) -> list[int]:
    """The first step of each basic block: a run of steps that no jump enters or leaves in the middle."""
    jumps = ((time, label) for time, step in enumerate(program.steps) for label in step.labels)
    return sorted({*program.boundaries, *(start for time, label in jumps for start in (time + 1, label.step or 0))})


def _is_free(target: Region, source: Region, birth: Step, life: range, uses: Uses) -> bool:
    """Whether no step uses the target while the source is live. The first step may, if it works in place."""
    outputs = [access.region for access in birth.accesses if access.writes and not access.is_scratch]

    def is_in_place(access: Access) -> bool:
        return access.region == target and access.lead is not None and access.lead <= 0 and outputs == [source]

    first, stop = (bisect_left(uses[target.home], time, key=lambda use: use[0]) for time in (life.start, life.stop))
    return all(when == life.start and is_in_place(access) for when, access in uses[target.home][first:stop])
