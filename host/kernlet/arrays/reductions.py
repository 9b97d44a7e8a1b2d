"""The array functions that work along dimensions, with PyTorch's arguments."""

import math
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from kernlet.arrays.elementwise import sqrt
from kernlet.arrays.operands import Dims, Value, apply, as_axis, as_type, as_value, listed, promoted
from kernlet.errors import UsageError
from kernlet.frontends.python.values import Traced, method, plain, record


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
def var(x: Value, dim: Dims | None = None, *, correction: float = 1, keepdim: bool = False) -> Any:
    """The sum of squared distances from the mean, over the count less `correction`."""
    (value,) = promoted(x, needs_float=True)
    return apply(_variance, [value], _axes(dim, value.ndim), correction, bool(keepdim))


@method()
def std(x: Value, dim: Dims | None = None, *, correction: float = 1, keepdim: bool = False) -> Any:
    """The square root of `var`."""
    return sqrt(var(x, dim, correction=correction, keepdim=keepdim))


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
