"""Operators that read or write at positions which another tensor holds."""

import math

import numpy as np

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, translates
from kernlet.frontends.onnx.operators.arithmetic import select
from kernlet.frontends.onnx.operators.movement import joined, require_positions, sliced, taken
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Array, Shape
from kernlet.ops.base import require, resolve_axis
from kernlet.ops.composite import TRUTH


def _resolved(indices: Array, sizes: int | Shape) -> Array:
    """Counted from the start. With several sizes, the last axis holds an index for each."""
    require(indices.dtype.kind == "i", f"the indices must be signed integers, not {indices.dtype.name}")
    bounds = np.array(sizes, np.int64)
    require(((-bounds <= indices) & (indices < bounds)).all(), f"an index is out of range for the size {sizes}")
    return np.asarray(np.where(indices < 0, indices + bounds, indices), np.int64)


def _wrapped(build: Builder, indices: Value, size: int) -> Value:
    is_negative = build.elementwise("LESS", indices, 0, like=TRUTH)
    return select(build, is_negative, build.elementwise("ADD", indices, size), indices)


@translates("Gather", coded=(0,))
def gather(build: Builder, call: Call) -> Value:
    source, indices, axis = call.input(0), call.input(1), call.axis()
    shape = (*source.shape[:axis], *indices.shape, *source.shape[axis + 1 :])
    if indices.is_constant:
        return build.view(taken(build, source, _resolved(indices.data, source.shape[axis]).ravel(), axis), shape)
    tensor = build("GATHER", build.stored(source), build.arrange(indices), axis=source.order.index(axis))
    listed = (*source.shape[:axis], indices.size, *source.shape[axis + 1 :])
    return build.view(Value(tensor, listed, source.order), shape)


def _flat_positions(source: Value, indices: Value, axis: int) -> Array:
    """For each of the indices, where in the source its own position is, with 0 in place of the axis."""
    others = [at for at in range(source.rank) if at != axis]
    fits = indices.rank == source.rank and all(indices.shape[at] <= source.shape[at] for at in others)
    require(fits, f"the indices {indices} do not suit {source}")
    require_positions(indices.size)
    grid = np.indices(indices.shape, sparse=True)
    return sum((grid[at] * math.prod(source.shape[at + 1 :]) for at in others), np.zeros(indices.shape, np.int64))


@translates("GatherElements", coded=(0,))
def gather_elements(build: Builder, call: Call) -> Value:
    source, indices, axis = call.input(0), call.input(1), call.axis()
    starts, stride = _flat_positions(source, indices, axis), math.prod(source.shape[axis + 1 :])
    if indices.is_constant:
        indices = Value.constant(_resolved(indices.data, source.shape[axis]))
    # An index out of range must not reach a neighbouring row, so it goes through a GATHER that checks it.
    require_positions(source.shape[axis])
    offsets = build.constant(np.arange(source.shape[axis], dtype=np.int32) * stride)
    along = build("GATHER", offsets, build.arrange(_wrapped(build, indices, source.shape[axis])))
    positions = build("ADD", along, build.constant(starts.astype(np.int32)))
    return Value.of(build("GATHER", build.arrange(source, shape=(source.size,)), positions))


@translates("GatherND", coded=(0,))
def gather_nd(build: Builder, call: Call) -> Value:
    source, indices, shared = call.input(0), call.input(1), call.integer("batch_dims", 0)
    fits = 0 <= shared < indices.rank and source.shape[:shared] == indices.shape[:shared]
    require(fits, f"{source} and {indices} cannot share {shared} batch axes")
    if shared:
        require_positions(indices.size * shared)
        batches = np.moveaxis(np.indices(indices.shape[:-1])[:shared], 0, -1).astype(indices.dtype)
        indices = joined(build, [Value.of(build.constant(batches)), indices], indices.rank - 1)
    return Value.of(build("GATHER_ND", build.arrange(source), build.arrange(indices)))


@translates("ScatterND", coded=(0, 2))
def scatter_nd(build: Builder, call: Call) -> Value:
    target, indices, updates = call.input(0), call.constant(1, "list of indices"), call.input(2)
    depth = indices.shape[-1] if indices.ndim else 0
    fits = 0 < depth <= target.rank and updates.shape == (*indices.shape[:-1], *target.shape[depth:])
    require(fits, f"{updates} at the positions {call.input(1)} does not suit {target}")
    return _scattered(build, call, _resolved(indices, target.shape[:depth]).reshape(-1, depth))


@translates("ScatterElements", "Scatter", coded=(0, 2))
def scatter_elements(build: Builder, call: Call) -> Value:
    target, indices, axis = call.input(0), call.constant(1, "list of indices"), call.axis()
    require(call.input(2).shape == indices.shape, f"{call.input(2)} does not suit the indices {call.input(1)}")
    along = _resolved(indices, target.shape[axis]) * math.prod(target.shape[axis + 1 :])
    positions = (_flat_positions(target, call.input(1), axis) + along).ravel()
    return _scattered(build, call, np.stack(np.unravel_index(positions, target.shape), axis=-1))


def _scattered(build: Builder, call: Call, positions: Array) -> Value:
    """Operand 0 with the rows of operand 2 at these positions, each of which indexes its leading axes."""
    call.choice("reduction", "none")
    target, updates, depth = call.input(0), call.input(2), positions.shape[1]
    if not updates.size:
        return target
    first, block = positions[0], tuple(int(size) for size in positions[-1] - positions[0] + 1)
    is_box = min(block) > 0 and math.prod(block) == len(positions)
    if is_box and (positions - first == np.indices(block).reshape(depth, -1).T).all():  # as for x[a:b] = y
        update = build.view(updates, (*block, *target.shape[depth:]))
        if update.shape == target.shape:
            return update
        start = [int(first[axis]) if axis < depth else 0 for axis in target.order]
        tensor = build("DYNAMIC_UPDATE_SLICE", build.stored(target), build.arrange(update, target.order), start)
        return target.holding(tensor)
    count, rest = math.prod(target.shape[:depth]), target.shape[depth:]
    require_positions(count)
    sources = np.arange(count)
    sources[np.ravel_multi_index(tuple(positions.T), target.shape[:depth])] = count + np.arange(len(positions))
    rows = joined(build, [build.view(target, (count, *rest)), build.view(updates, (len(positions), *rest))], 0)
    return build.view(taken(build, rows, sources, 0), target.shape)


@translates("OneHot")
def one_hot(build: Builder, call: Call) -> Value:
    indices, depth, values = build.cast(call.input(), np.int64), call.scalar(1, "depth"), call.input(2)
    require(0 < depth < 1 << 31 and values.shape == (2,), f"it cannot have a depth of {depth} and the values {values}")
    if call.opset >= 11:
        indices = _wrapped(build, indices, int(depth))
    off, on = (build.arrange(sliced(build, values, {0: range(at, at + 1)}), shape=()) for at in (0, 1))
    axis = resolve_axis(call.integer("axis"), indices.rank + 1)
    return Value.of(build("ONE_HOT", build.arrange(indices), int(depth), on, off, like=on, axis=axis))
