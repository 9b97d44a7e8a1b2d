"""Uses state where it lies, instead of copying it out and back.

A streaming layer reads its old frames, appends a new one, computes from them all, and stores all but the oldest.
If that whole window is the state, one copy does it: the frames move down, and the new one is computed behind them.
"""

from bisect import bisect_left, bisect_right
from dataclasses import replace

from kernlet.ir.program import Buffer, Constant, Program, Region
from kernlet.memory.copy_elision import Uses, fits_in, relocated, unconditional_steps, uses_of

_MOST_WINDOW = 2  # a window may be this many times its state, since all of it stays in RAM for ever


def keep_state_in_place(program: Program) -> Program:
    """Returns the same program if there is nothing to gain."""
    return _slide_windows(_read_in_place(program))


def _is_state(home: Buffer | Constant) -> bool:
    return isinstance(home, Buffer) and home.is_state


def _plain_copies(program: Program) -> list[tuple[int, Region, Region]]:
    steps = ((time, program.steps[time]) for time in unconditional_steps(program))
    return [(time, s.fields["input"].region, s.fields["output"].region) for time, s in steps if s.kernel == "copy"]


def _interface(program: Program) -> set[Buffer | Constant]:
    return {region.home for _, region in (*program.inputs, *program.outputs)}


def _write_times(uses: Uses, home: Buffer | Constant, since: int = 0) -> list[int]:
    return [time for time, access in uses[home] if access.writes and time >= since]


def _read_in_place(program: Program) -> Program:
    """Drops a copy of the state, if the last use of that copy comes before the state changes."""
    reads = [copy for copy in _plain_copies(program) if _is_state(copy[1].home)]
    if not reads:
        return program
    uses, plain, interface = uses_of(program), set(unconditional_steps(program)), _interface(program)
    observed = {product.region.home: product.ready for product in sorted(program.products, key=lambda p: p.ready)}
    homes: dict[Buffer | Constant, Region] = {}
    elided = set()
    for time, state, copy in reads:
        if copy.home in interface or not fits_in(copy, state) or _write_times(uses, copy.home) != [time]:
            continue
        changes = _write_times(uses, state.home, time)[:1]
        needed_until = max(uses[copy.home][-1][0] + 1, observed.get(copy.home, 0))
        if all(change in plain and change >= needed_until for change in changes):
            homes[copy.home] = state
            elided.add(time)
    return relocated(program, homes, elided)


def _slide_windows(program: Program) -> Program:
    """Drops the copy that stores a part of a window as the new state, and lets the state lie in that part."""
    stores = [copy for copy in _plain_copies(program) if _is_state(copy[2].home)]
    if not stores:
        return program
    uses, plain, taken = uses_of(program), unconditional_steps(program), _interface(program)
    homes: dict[Buffer | Constant, Region] = {}
    elided, hoisted = set(), {}
    jumps = [(time, label.step or 0) for time, step in enumerate(program.steps) for label in step.labels]
    for time, kept, state in stores:
        window, first = kept.home, uses[kept.home][0][0]
        if not isinstance(window, Buffer) or window.is_state or window in taken or not _can_hold(kept, state):
            continue
        is_straight = bisect_right(plain, time) - bisect_left(plain, first) == time + 1 - first
        # A skip may leave out all of these steps, but not some of them.
        is_straight &= not any(first <= jump <= time or first < target <= time for jump, target in jumps)
        is_straight &= not any(first < boundary <= time for boundary in program.boundaries)
        is_stored_once = _write_times(uses, state.home, program.reset_steps) == [time]
        if not is_straight or not is_stored_once or _write_times(uses, window, time):
            continue
        late_reads = [when for when, _ in uses[state.home] if first <= when < time]
        if len(late_reads) > 1 or not all(_can_go_first(program, when, kept, uses) for when in late_reads):
            continue
        homes[window] = Region.whole(replace(window, name=_name_of(state), is_state=True))
        homes[state.home] = kept
        taken.add(window)
        elided.add(time)
        hoisted.update(dict.fromkeys(late_reads, first))
        program = _observed_before(program, state.home, range(first, time + 1))
    if not elided:
        return program
    program, order = _reordered(program, hoisted)
    return relocated(program, homes, {now for now, before in enumerate(order) if before in elided})


def _name_of(state: Region) -> str:
    assert isinstance(state.home, Buffer)
    return state.home.name


def _can_hold(kept: Region, state: Region) -> bool:
    window, old = kept.home, state.home
    is_aligned = window.alignment >= old.alignment and kept.start % old.alignment == 0
    return is_aligned and state.size == old.size and window.size <= _MOST_WINDOW * old.size


def _can_go_first(program: Program, time: int, kept: Region, uses: Uses) -> bool:
    """Whether the step moves old frames down, to a part of the window that no step uses before it."""
    step = program.steps[time]
    if step.kernel != "copy":
        return False
    source, target = step.fields["input"].region, step.fields["output"].region
    earlier = (access.region for when, access in uses[kept.home] if when < time)
    is_free = all(other.stop <= target.start or target.stop <= other.start for other in earlier)
    return target.home is kept.home and target.start <= kept.start + source.start and is_free


def _observed_before(program: Program, state: Buffer | Constant, steps: range) -> Program:
    """Verification must read the old state before these steps overwrite it."""
    products = [
        replace(product, ready=steps.start) if product.region.home is state and product.ready in steps else product
        for product in program.products
    ]
    return replace(program, products=products)


def _reordered(program: Program, hoisted: dict[int, int]) -> tuple[Program, list[int]]:
    """Moves each of those steps to just before another. No jump leads in between, so the labels stay right."""
    keys = [(hoisted[time], 0) if time in hoisted else (time, 1) for time in range(len(program.steps))]
    order, places = sorted(range(len(keys)), key=keys.__getitem__), sorted(keys)
    products = [replace(product, ready=bisect_left(places, (product.ready, 0))) for product in program.products]
    return replace(program, steps=[program.steps[time] for time in order], products=products), order
