"""Operators that slice, join, pad and repeat. Each works in whichever order its operand's axes are."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np

from kernlet import limits
from kernlet.frontends.onnx.builder import Builder, broadcast_shape
from kernlet.frontends.onnx.call import Call, resolve_axes, translates
from kernlet.frontends.onnx.operators.arithmetic import select
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Array, Tensor
from kernlet.ops.base import require
from kernlet.ops.movement.slicing import Cut
from kernlet.ops.movement.transpose import permuted

Margins = Sequence[tuple[int, int]]  # before and after each axis


def sliced(build: Builder, value: Value, kept: Mapping[int, range]) -> Value:
    """The positions that are kept along some of the axes."""
    ranges = [kept.get(axis, range(size)) for axis, size in enumerate(value.shape)]
    shape = tuple(map(len, ranges))
    if ranges == list(map(range, value.shape)):
        return value
    if not all(shape):
        return Value.constant(np.empty(shape, value.dtype))
    if final := _final_state(build, value, ranges):
        return Value(final, shape, value.order)
    cuts = permuted([Cut(size, each) for size, each in zip(value.shape, ranges, strict=True)], value.order)
    bounds = zip(*(cut.strided_bounds for cut in cuts), strict=True)
    return Value.ordered(build("STRIDED_SLICE", build.stored(value), *bounds), value.order)


def _final_state(build: Builder, value: Value, ranges: Sequence[range]) -> Tensor | None:
    """A recurrent layer's state, if the slice is the last frame of its sequence. That then need not be kept."""
    state = build.last_frames.get(build.unreshaped(value.tensor))
    time, *others = value.long_axes(value.order)
    frames = value.shape[time]
    is_last = ranges[time] == range(frames - 1, frames) and all(ranges[at] == range(value.shape[at]) for at in others)
    return state if state and is_last and state.size * frames == value.size else None


@translates("Slice", coded=(0,))
def slice_(build: Builder, call: Call) -> Value:
    source, starts, ends = call.input(), call.required_list(1, "starts"), call.required_list(2, "ends")
    axes = resolve_axes(call.listed(3, "axes") or range(len(starts)), source.rank)
    steps = call.listed(4, "steps") or [1] * len(starts)
    require(len(starts) == len(ends) == len(axes) == len(steps), "its starts, ends, axes and steps differ in length")
    require(all(steps), "it has a step of 0")
    kept = {}
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        size = source.shape[axis]
        kept[axis] = range(size)[max(start, -size) : end : step]  # unlike Python, ONNX clamps a backward start to 0
    return sliced(build, source, kept)


@translates("Split", coded=(0,))
def split(build: Builder, call: Call) -> list[Value | None]:
    source, axis, count = call.input(), call.axis(), len(call.wanted)
    size = source.shape[axis]
    part = -(-size // count)
    sizes = call.listed(1, "split") or [*[part] * (count - 1), size - part * (count - 1)]
    fits = len(sizes) == count and min(sizes) >= 0 and sum(sizes) == size
    require(fits, f"axis {axis} of {source} does not split into {count} parts of {sizes[:16]}")
    parts = pairwise(accumulate(sizes, initial=0))
    return [sliced(build, source, {axis: range(*part)}) if call.wants(at) else None for at, part in enumerate(parts)]


def joined(build: Builder, values: Sequence[Value], axis: int) -> Value:
    first = values[0]
    for value in values:
        fits = value.rank == first.rank and value.dtype == first.dtype
        require(fits or not value.size, f"{first} and {value} cannot be joined")
    parts = [value for value in values if value.size] or list(values)
    require(all(axis < part.rank == parts[0].rank for part in parts), f"they cannot be joined along axis {axis}")
    if len(parts) == 1:
        return parts[0]
    order = build.cheapest_order(parts).order
    tensors = [build.arrange(part, order) for part in parts]
    return Value.ordered(build("CONCATENATION", *tensors, axis=order.index(axis)), order)


@translates("Concat", coded=None)
def concatenate(build: Builder, call: Call) -> Value:
    rank = max(value.rank for value in call.inputs)
    return joined(build, call.inputs, resolve_axes([call.integer("axis")], rank)[0])


def padded(build: Builder, value: Value, margins: Margins, filler: Value | None = None) -> Value:
    """A negative margin crops. Without a filler it pads with zeros."""
    value = _cropped(build, value, margins)
    padding = permuted([(max(before, 0), max(after, 0)) for before, after in margins], value.order)
    if not any(map(any, padding)):
        return value
    if filler is None or (filler.is_constant and not np.count_nonzero(filler.data)):
        return Value.ordered(build("PAD", build.stored(value), padding), value.order)
    return Value.ordered(build("PADV2", build.stored(value), padding, build.arrange(filler, shape=())), value.order)


def _cropped(build: Builder, value: Value, margins: Margins) -> Value:
    kept = [
        range(max(-before, 0), size + min(after, 0)) for size, (before, after) in zip(value.shape, margins, strict=True)
    ]
    require(all(each.start <= each.stop for each in kept), f"it crops more than there is of {value}")
    return sliced(build, value, dict(enumerate(kept)))


@translates("Pad", coded=(0, 2))
def pad(build: Builder, call: Call) -> Value:
    source, pads = call.input(), call.required_list(1, "pads")
    axes = resolve_axes(call.listed(3, "axes") or range(source.rank), source.rank)
    require(len(pads) == 2 * len(axes), f"it has {len(pads)} pads for {len(axes)} axes")
    given = {axis: (pads[at], pads[at + len(axes)]) for at, axis in enumerate(axes)}
    margins = [given.get(axis, (0, 0)) for axis in range(source.rank)]
    mode = call.choice("mode", "constant", "reflect", "edge", "wrap")
    if mode == "constant":
        filler = call.optional(2) or Value.constant(np.array(call.real("value", 0)).astype(source.dtype))
        return padded(build, source, margins, filler if filler.size else None)
    result = _cropped(build, source, margins)
    margins = [(max(before, 0), max(after, 0)) for before, after in margins]
    require(result.size, f"the input {source} has nothing to pad with")
    if not any(map(any, margins)):
        return result
    # A margin of one element that mirrors the edge repeats it.
    mirrors = {"reflect": all(max(pair) < size for pair, size in zip(margins, result.shape, strict=True))}
    if mirrors.get(mode) or (mode == "edge" and max(map(max, margins)) == 1):
        kind = "REFLECT" if mode == "reflect" else "SYMMETRIC"
        tensor = build("MIRROR_PAD", build.stored(result), permuted(margins, result.order), mode=kind)
        return Value.ordered(tensor, result.order)
    for axis, pair in enumerate(margins):
        if any(pair):
            require_positions(result.shape[axis] + sum(pair))
            result = taken(build, result, np.pad(np.arange(result.shape[axis]), pair, mode), axis)  # type: ignore[call-overload]
    return result


def require_positions(count: float) -> None:
    """Before a list of positions is made."""
    require(count <= limits.TENSOR_BYTES // 8, f"it lists {count:,} positions, which is past the limit for a tensor")


def taken(build: Builder, value: Value, positions: Array, axis: int) -> Value:
    """The elements at a list of valid positions along one axis."""
    step = int(positions[1] - positions[0]) if len(positions) > 1 else 1
    if not len(positions) or (step and (np.diff(positions) == step).all()):
        first = int(positions[0]) if len(positions) else 0
        return sliced(build, value, {axis: range(first, first + step * len(positions), step)})
    indices = build.constant(positions.astype(np.int32))
    return Value.ordered(build("GATHER", build.stored(value), indices, axis=value.order.index(axis)), value.order)


def expanded(build: Builder, value: Value, shape: Sequence[int]) -> Value:
    value = build.lift(value, len(shape))
    if value.shape == tuple(shape):
        return value
    result = Value.ordered(build("BROADCAST_TO", build.stored(value), permuted(shape, value.order)), value.order)
    build.unexpanded[result] = value
    return result


@translates("Expand", coded=(0,))
def expand(build: Builder, call: Call) -> Value:
    sizes = call.required_list(1, "sizes")
    require(len(sizes) <= limits.RANK, f"it gives rank {len(sizes)}, past the limit of {limits.RANK}")
    return expanded(build, call.input(), broadcast_shape(call.input().shape, tuple(sizes)))


@translates("Tile", coded=(0,))
def tile(build: Builder, call: Call) -> Value:
    source, repeats = call.input(), call.required_list(1, "repeats")
    require(len(repeats) == source.rank, f"it has {len(repeats)} repeats for {source}")
    if set(repeats) <= {1}:
        return source
    return Value.ordered(build("TILE", build.stored(source), permuted(repeats, source.order)), source.order)


@translates("Trilu")
def triangle(build: Builder, call: Call) -> Value:
    source, diagonal = call.input(), call.scalar(1, "diagonal") if call.optional(1) else 0
    require(source.rank >= 2, f"the input must hold matrices, unlike {source}")
    rows, columns = source.shape[-2:]
    offsets = np.arange(columns, dtype=np.int32) - np.arange(rows, dtype=np.int32)[:, None]
    is_dropped = offsets < diagonal if call.integer("upper") else offsets > diagonal
    return select(build, Value.of(build.constant(is_dropped)), 0, source)
