"""The array functions that move elements, with PyTorch's arguments."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, SupportsIndex

import numpy as np

from kernlet.arrays.operands import Dims, Value, apply, as_axis, as_integer, as_value, listed, promoted
from kernlet.errors import UsageError
from kernlet.frontends.python.values import Traced, add_members, method, record, refuse
from kernlet.ir.graph import Shape
from kernlet.ops.movement.slicing import Cut


@method()
def transpose(x: Value, dim0: SupportsIndex, dim1: SupportsIndex) -> Any:
    """A copy with two dimensions swapped."""
    value = as_value(x)
    first, second = (as_axis(dim, value.ndim) for dim in (dim0, dim1))
    swapped = {first: second, second: first}
    return apply(_movement, [value], "TRANSPOSE", tuple(swapped.get(axis, axis) for axis in range(value.ndim)))


@method()
def permute(x: Value, dims: Dims, *more: SupportsIndex) -> Any:
    """A copy whose dimension i is dimension dims[i] of x."""
    value, written = as_value(x), [*listed(dims), *more]
    axes = tuple(as_axis(dim, value.ndim) for dim in written)
    if sorted(axes) != list(range(value.ndim)):
        raise UsageError(f"dims must name each of the {value.ndim} dimensions once, unlike {list(map(int, written))}")
    return apply(_movement, [value], "TRANSPOSE", axes)


@method("view")
def reshape(x: Value, shape: Dims, *more: SupportsIndex) -> Any:
    """One size may be -1."""
    return apply(_movement, [as_value(x)], "RESHAPE", _sizes([*listed(shape), *more]))


@method()
def flatten(x: Value, start_dim: SupportsIndex = 0, end_dim: SupportsIndex = -1) -> Any:
    value = as_value(x)
    start, stop, shape = as_axis(start_dim, value.ndim), as_axis(end_dim, value.ndim) + 1, value.shape
    if start >= stop:
        raise UsageError(f"start_dim must not come after end_dim, unlike {start} and {stop - 1}")
    return reshape(value, (*shape[:start], math.prod(shape[start:stop]), *shape[stop:]))


@method()
def squeeze(x: Value, dim: Dims | None = None) -> Any:
    """Drops those of the dimensions that have size 1."""
    value = as_value(x)
    axes = range(value.ndim) if dim is None else [as_axis(each, value.ndim) for each in listed(dim)]
    return reshape(value, [size for axis, size in enumerate(value.shape) if size != 1 or axis not in axes])


@method()
def unsqueeze(x: Value, dim: SupportsIndex) -> Any:
    value = as_value(x)
    axis = as_axis(dim, value.ndim + 1)
    return reshape(value, (*value.shape[:axis], 1, *value.shape[axis:]))


@method()
def broadcast_to(x: Value, shape: Dims) -> Any:
    return apply(_movement, [as_value(x)], "BROADCAST_TO", _sizes(listed(shape)))


@method()
def flip(x: Value, dims: Dims) -> Any:
    value = as_value(x)
    return apply(_movement, [value], "REVERSE_V2", tuple(as_axis(dim, value.ndim) for dim in listed(dims)))


def cat(tensors: Sequence[Value], dim: SupportsIndex = 0) -> Any:
    """Joins arrays along a dimension that they have."""
    return _join("CONCATENATION", tensors, dim)


def stack(tensors: Sequence[Value], dim: SupportsIndex = 0) -> Any:
    """Joins arrays of one shape along a new dimension."""
    return _join("PACK", tensors, dim)


def pad(x: Value, pad: Sequence[SupportsIndex], *, value: float = 0) -> Any:
    """`pad` has how much to add before and after the last dimension, then the one before it, and so on."""
    source, filler = promoted(x, value)
    sizes = _sizes(listed(pad))
    if len(sizes) % 2 or len(sizes) > 2 * source.ndim:
        raise UsageError(f"pad must have two sizes for each of up to {source.ndim} dimensions, unlike {list(sizes)}")
    margins = [*zip(sizes[::2], sizes[1::2], strict=True), *[(0, 0)] * (source.ndim - len(sizes) // 2)]
    return apply(_padding, [source, filler], tuple(margins[::-1]))


def _sizes(written: Sequence[Any]) -> Shape:
    return tuple(as_integer(size, "a size") for size in written)


def _movement(x: Traced, op: str, integers: Shape) -> Traced:
    return record(op, x, integers)


def _padding(x: Traced, filler: Traced, margins: tuple[tuple[int, int], ...]) -> Traced:
    is_zero = filler.tensor.data is not None and not any(filler.tensor.data.tobytes())
    return record("PAD", x, margins) if is_zero else record("PADV2", x, margins, filler)


def _join(op: str, tensors: Sequence[Value], dim: SupportsIndex) -> Any:
    if not isinstance(tensors, list | tuple) or not tensors:
        raise UsageError(f"give a list or a tuple of one array or more, not {tensors!r:.60}")
    values = promoted(*tensors)
    return apply(_joining, values, op, as_axis(dim, values[0].ndim + (op == "PACK")))


def _joining(*arguments: Any) -> Traced:
    *parts, op, axis = arguments
    return record(op, *parts, axis=axis)


def _indexed(x: Traced, index: Any) -> Traced:
    """NumPy's basic indexing: integers, slices, None and an ellipsis."""
    items = list(index) if isinstance(index, tuple) else [index]
    for item in items:
        if isinstance(item, Traced | list | np.ndarray | bool):
            refuse("indexing by an array or a mask", "use integers and slices, or kernlet.where")
    try:
        shape = np.broadcast_to(0, x.shape)[tuple(items)].shape
    except (IndexError, TypeError, ValueError) as error:
        raise UsageError(f"{x.tensor} cannot be indexed by {index!r}: {error}") from None
    items = [item for item in items if item is not None]
    at = items.index(...) if ... in items else len(items)
    items[at : at + 1] = [slice(None)] * (x.ndim - len(items) + (... in items))
    kept = [range(size)[item] for size, item in zip(x.shape, items, strict=True)]
    ranges = [each if isinstance(each, range) else range(each, each + 1) for each in kept]
    if not all(ranges):
        x = record("SLICE", x, [0] * x.ndim, [0] * x.ndim)
    elif ranges != list(map(range, x.shape)):
        bounds = (Cut(size, each).strided_bounds for size, each in zip(x.shape, ranges, strict=True))
        x = record("STRIDED_SLICE", x, *zip(*bounds, strict=True))
    return x if x.shape == shape else record("RESHAPE", x, shape)


def _rows(x: Traced) -> Iterator[Traced]:
    return (_indexed(x, row) for row in range(len(x)))


add_members(
    __getitem__=_indexed,
    __iter__=_rows,
    T=property(lambda x: permute(x, range(x.ndim)[::-1])),
    mT=property(lambda x: transpose(x, -2, -1)),
)
