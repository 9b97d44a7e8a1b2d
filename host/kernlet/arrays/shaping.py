"""The array functions that move elements, with PyTorch's arguments."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, SupportsIndex

import numpy as np

from kernlet.arrays.operands import Dims, Value, apply, as_axis, as_integer, as_value, listed, promoted
from kernlet.errors import UsageError
from kernlet.frontends.python.values import Traced, add_members, method, record, refuse, with_numpy_keywords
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
def flip(x: Value, dims: Dims, *more: SupportsIndex) -> Any:
    value = as_value(x)
    return apply(_movement, [value], "REVERSE_V2", tuple(as_axis(dim, value.ndim) for dim in [*listed(dims), *more]))


@with_numpy_keywords
def cat(tensors: Sequence[Value], dim: SupportsIndex = 0) -> Any:
    """Joins arrays along a dimension that they have."""
    return _join("CONCATENATION", tensors, dim)


@with_numpy_keywords
def stack(tensors: Sequence[Value], dim: SupportsIndex = 0) -> Any:
    """Joins arrays of one shape along a new dimension."""
    return _join("PACK", tensors, dim)


def pad(x: Value, pad: Sequence[SupportsIndex], mode: str = "constant", value: float = 0) -> Any:
    """`pad` has how much to add before and after the last dimension, then the one before it, and so on."""
    if mode != "constant":
        raise UsageError(f"mode must be 'constant', not {mode!r}: join slices with kernlet.cat for another")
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


def sliced_along(x: Traced, axis: int, item: int | slice) -> Traced:
    return _indexed(x, (*[slice(None)] * axis, item))


def _rows(x: Traced) -> Iterator[Traced]:
    return (_indexed(x, row) for row in range(len(x)))


def _length(x: Traced, dim: SupportsIndex) -> tuple[int, int]:
    """The axis, and its size."""
    if not x.ndim:
        raise UsageError("a scalar cannot be cut into parts")
    axis = as_axis(dim, x.ndim)
    return axis, x.shape[axis]


def _positive(value: SupportsIndex, role: str) -> int:
    if (number := as_integer(value, role)) < 1:
        raise UsageError(f"{role} must be at least 1, not {number}")
    return number


def _unbind(x: Traced, dim: SupportsIndex = 0) -> tuple[Traced, ...]:
    axis, length = _length(x, dim)
    return tuple(sliced_along(x, axis, at) for at in range(length))


def _split(x: Traced, split_size: Dims, dim: SupportsIndex = 0) -> tuple[Traced, ...]:
    """Into parts of one size, of which the last may be short, or of the sizes that are listed."""
    axis, length = _length(x, dim)
    if np.iterable(split_size):
        sizes = _sizes(listed(split_size))
        if sum(sizes) != length or min(sizes, default=0) < 0:
            raise UsageError(f"a dimension of {length} cannot be split into {list(sizes)}")
        edges = [0, *accumulate(sizes)]
    else:
        edges = [*range(0, length, _positive(split_size, "a size")), length]
    return tuple(sliced_along(x, axis, slice(*bounds)) for bounds in pairwise(edges))


def _chunk(x: Traced, chunks: SupportsIndex, dim: SupportsIndex = 0) -> tuple[Traced, ...]:
    return _split(x, math.ceil(_length(x, dim)[1] / _positive(chunks, "chunks")), dim)


def _unfold(x: Traced, dimension: SupportsIndex, size: SupportsIndex, step: SupportsIndex) -> Any:
    """Windows along a dimension, each in a new last one. It takes a copy for each window, or for each place in one."""
    (axis, length), size, step = _length(x, dimension), _positive(size, "the size"), _positive(step, "the step")
    if size > length:
        raise UsageError(f"a window of {size} does not fit a dimension of {length}")
    starts = range(0, length - size + 1, step)
    if size <= len(starts):
        return stack([sliced_along(x, axis, slice(at, at + starts[-1] + 1, step)) for at in range(size)], -1)
    windows = stack([sliced_along(x, axis, slice(start, start + size)) for start in starts], axis)
    return permute(windows, [*(each for each in range(windows.ndim) if each != axis + 1), axis + 1])


def _expand(x: Traced, size: Dims, *more: SupportsIndex) -> Any:
    """A size of -1 stays as it is."""
    wanted = _sizes([*listed(size), *more])
    present = (*wanted[: len(wanted) - x.ndim], *x.shape)
    return broadcast_to(x, [old if new == -1 else new for new, old in zip(wanted, present, strict=False)])


def _reversed_axes(x: Traced) -> Any:
    return permute(x, range(x.ndim)[::-1])


add_members(
    __getitem__=_indexed,
    __iter__=_rows,
    unbind=with_numpy_keywords(_unbind),
    split=with_numpy_keywords(_split),
    chunk=with_numpy_keywords(_chunk),
    unfold=_unfold,
    expand=_expand,
    dim=lambda x: x.ndim,
    numel=lambda x: x.tensor.size,
    contiguous=lambda x: x,
    clone=lambda x: x,
    t=_reversed_axes,
    T=property(_reversed_axes),
    mT=property(lambda x: transpose(x, -2, -1)),
)
