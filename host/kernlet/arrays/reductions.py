"""The array functions that work along dimensions, with PyTorch's arguments."""

import math
from functools import partialmethod
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from kernlet.arrays.elementwise import abs, maximum, minimum, relu, sqrt, square, sub, to
from kernlet.arrays.operands import Dims, Value, apply, as_axis, as_integer, as_type, as_value, listed, promoted
from kernlet.arrays.shaping import sliced_along
from kernlet.errors import UsageError
from kernlet.frontends.python.values import Traced, add_members, method, plain, record, with_numpy_keywords


@method()
def sum(x: Value, dim: Dims | None = None, keepdim: bool = False, dtype: DTypeLike | None = None) -> Any:
    """Adds along `dim`, or along every dimension. Each element is first cast to `dtype`, and integers wrap."""
    return _reduce("SUM", x, dim, keepdim, dtype)


@method()
def mean(x: Value, dim: Dims | None = None, keepdim: bool = False, dtype: DTypeLike | None = None) -> Any:
    """An integer mean truncates toward zero."""
    return _reduce("MEAN", x, dim, keepdim, dtype)


@method()
def prod(x: Value, dim: Dims | None = None, keepdim: bool = False, dtype: DTypeLike | None = None) -> Any:
    """Multiplies along `dim`, or along every dimension. Integers wrap."""
    return _reduce("REDUCE_PROD", x, dim, keepdim, dtype)


@method()
def amax(x: Value, dim: Dims | None = None, keepdim: bool = False, dtype: DTypeLike | None = None) -> Any:
    """The greatest element along `dim`, or NaN if one is NaN."""
    return _reduce("REDUCE_MAX", x, dim, keepdim, dtype)


@method()
def amin(x: Value, dim: Dims | None = None, keepdim: bool = False, dtype: DTypeLike | None = None) -> Any:
    """The least element along `dim`, or NaN if one is NaN."""
    return _reduce("REDUCE_MIN", x, dim, keepdim, dtype)


@method()
def var(
    x: Value, dim: Dims | None = None, unbiased: bool = True, keepdim: bool = False, *, correction: float | None = None
) -> Any:
    """The sum of squared distances from the mean, over the count less `correction`, which is 1 if it is unbiased."""
    (value,) = promoted(x, needs_float=True)
    correction = bool(unbiased) if correction is None else correction
    return apply(_variance, [value], _axes(dim, value.ndim), correction, bool(keepdim))


@method()
def std(
    x: Value, dim: Dims | None = None, unbiased: bool = True, keepdim: bool = False, *, correction: float | None = None
) -> Any:
    """The square root of `var`."""
    return _root(var(x, dim, unbiased, keepdim, correction=correction))


@method()
def norm(x: Value, p: float = 2, dim: Dims | None = None, keepdim: bool = False) -> Any:
    """The length of the vectors along `dim`, for a `p` of 1, 2 or infinity. Integers are measured in float32."""
    (value,) = promoted(x, needs_float=True)
    if p not in (1, 2, math.inf):
        raise UsageError(f"p must be 1, 2 or inf, not {p!r}")
    return _root(sum(square(value), dim, keepdim)) if p == 2 else (sum if p == 1 else amax)(abs(value), dim, keepdim)


@method()
def argmax(x: Value, dim: SupportsIndex | None = None, keepdim: bool = False) -> Any:
    """The int64 position of the first greatest element along `dim`, or in the flattened array."""
    return _position("ARG_MAX", x, dim, keepdim)


@method()
def argmin(x: Value, dim: SupportsIndex | None = None, keepdim: bool = False) -> Any:
    """The int64 position of the first least element along `dim`, or in the flattened array."""
    return _position("ARG_MIN", x, dim, keepdim)


@method()
def cumsum(x: Value, dim: SupportsIndex, dtype: DTypeLike | None = None) -> Any:
    """Running sums along `dim`. Integers wrap."""
    value = as_value(x)
    return apply(_running_sums, [value], as_axis(dim, value.ndim), value.dtype if dtype is None else as_type(dtype))


@method()
def diff(x: Value, n: SupportsIndex = 1, dim: SupportsIndex = -1) -> Any:
    """Each element less the one before it along `dim`, n times over. Integers wrap."""
    value, count = as_value(x), as_integer(n, "n")
    if count < 0 or not value.ndim:
        raise UsageError(f"diff needs a dimension and an n from 0, not the shape {list(value.shape)} and {count}")
    axis = as_axis(dim, value.ndim)
    return apply(_differences, [value], axis, min(count, value.shape[axis]))


def _differences(x: Traced, axis: int, count: int) -> Traced:
    for _ in range(count):
        x = sub(sliced_along(x, axis, slice(1, None)), sliced_along(x, axis, slice(-1)))
    return x


def _root(squares: Value) -> Any:
    """The ReLU changes no value. At 0 it stops the root's infinite slope, so the gradient is 0 as in PyTorch."""
    return sqrt(relu(squares))


def _axes(dim: Dims | None, rank: int) -> tuple[int, ...]:
    chosen = range(rank) if dim is None else {as_axis(each, rank) for each in listed(dim)}
    return tuple(axis for axis in range(rank) if axis in chosen)


def _reduce(op: str, x: Value, dim: Dims | None, keepdim: bool, dtype: DTypeLike | None) -> Any:
    if not isinstance(keepdim, int | np.bool_):  # NumPy has the dtype in this place
        raise UsageError(f"keepdim must be True or False, not {keepdim!r}")
    value = as_value(x)
    result_type = value.dtype if dtype is None else as_type(dtype)
    if result_type.kind == "b" and op not in ("REDUCE_MAX", "REDUCE_MIN"):
        raise UsageError(f"the result of {op} cannot be bool: pass a dtype, such as dtype=numpy.int32")
    return apply(_reduction, [value], op, _axes(dim, value.ndim), result_type, bool(keepdim))


def _reduction(x: Traced, op: str, axes: tuple[int, ...], dtype: np.dtype[Any], keepdim: bool) -> Traced:
    return record(op, x, axes, like=x.tensor.derive(dtype=dtype), keep_dims=keepdim)


def _variance(x: Traced, axes: tuple[int, ...], correction: float, keepdim: bool) -> Traced:
    squares = record("SQUARED_DIFFERENCE", x, mean(x, axes, keepdim=True))
    count = math.prod(x.shape[axis] for axis in axes)
    return record("DIV", sum(squares, axes, keepdim), np.array(max(count - correction, 0), x.dtype))


def _position(op: str, x: Value, dim: SupportsIndex | None, keepdim: bool) -> Any:
    value = as_value(x)
    return apply(_extreme_position, [value], op, None if dim is None else as_axis(dim, value.ndim), bool(keepdim))


def _extreme_position(x: Traced, op: str, axis: int | None, keepdim: bool) -> Traced:
    source = record("RESHAPE", x, [x.size]) if axis is None else x
    positions = record(op, source, axis or 0, like=plain(np.int64))
    kept = [1 if axis in (None, each) else size for each, size in enumerate(x.shape)]
    return record("RESHAPE", positions, kept) if keepdim else positions


def _running_sums(x: Traced, axis: int, dtype: np.dtype[Any]) -> Traced:
    return record("CUMSUM", x, axis, like=plain(dtype))


class Extremes(NamedTuple):
    values: Traced
    indices: Traced


@with_numpy_keywords
def _extreme(x: Traced, dim: Any = None, keepdim: bool = False, *, is_greatest: bool) -> Any:
    """PyTorch's max and min: of all the elements, of two arrays, or along a dimension with their positions."""
    pairwise, reduce, find = (maximum, amax, argmax) if is_greatest else (minimum, amin, argmin)
    if dim is None:
        return reduce(x, keepdim=keepdim)
    if isinstance(dim, Traced | np.ndarray):
        return pairwise(x, dim)
    return Extremes(reduce(x, as_axis(dim, x.ndim), keepdim), find(x, dim, keepdim))


add_members(
    max=partialmethod(_extreme, is_greatest=True),
    min=partialmethod(_extreme, is_greatest=False),
    any=with_numpy_keywords(lambda x, dim=None, keepdim=False: amax(to(x, bool), dim, keepdim)),
    all=with_numpy_keywords(lambda x, dim=None, keepdim=False: amin(to(x, bool), dim, keepdim)),
)
