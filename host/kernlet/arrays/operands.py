"""The arguments of the array functions, and how one is applied: as nodes of a trace, or at once in the simulator."""

import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache, reduce
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from kernlet.errors import UsageError
from kernlet.frontends.python.tracing import trace_call
from kernlet.frontends.python.values import Traced, as_array, plain, record
from kernlet.image.image import Image
from kernlet.ir.graph import Array, Shape, Tensor
from kernlet.opening import as_image
from kernlet.ops.base import ALL_TYPES
from kernlet.runners.simulator import Simulator

Dims: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
Value: TypeAlias = ArrayLike | Traced
Rule: TypeAlias = Callable[..., Traced]

FLOAT32 = np.dtype(np.float32)

_CACHED_PROGRAMS = 512
_KIND_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2}


def apply(rule: Rule, values: Sequence[Array | Traced], *settings: Hashable) -> Any:
    """`rule(*values, *settings)`, which gets only traced values. Beside a traced value, an array is a constant."""
    if (traced := next((value for value in values if isinstance(value, Traced)), None)) is not None:
        return rule(*(_traced_beside(traced, value) for value in values), *settings)
    forms = tuple((value.dtype, value.shape) for value in values)
    # Only the program is cached. An arena for each call keeps threads apart, and holds no memory afterwards.
    return Simulator(program(rule, forms, settings)).run(*values)[0]


@lru_cache(_CACHED_PROGRAMS)
def program(rule: Rule, forms: tuple[tuple[np.dtype[Any], Shape], ...], settings: tuple[Hashable, ...]) -> Image:
    return as_image(trace_call(lambda *values: rule(*values, *settings), list(forms))[0])


def _traced_beside(traced: Traced, value: Array | Traced) -> Traced:
    return value if isinstance(value, Traced) else Traced(traced.recording, Tensor.constant("constant", value.copy()))


def as_value(x: Value) -> Array | Traced:
    return x if isinstance(x, Traced) else as_array(x)


def promoted(*operands: Value, needs_float: bool = False) -> list[Array | Traced]:
    """The operands in one type, by PyTorch's rules. A constant beside a traced value counts as a Python number does."""
    values = list(map(as_value, operands))
    deciding: list[Array | Traced] = [value for value in values if isinstance(value, Traced)]
    deciding = deciding or [value for value, given in zip(values, operands, strict=True) if not _is_number(given)]
    highest = max(_KIND_RANKS[value.dtype.kind] for value in values)
    highest = _KIND_RANKS["f"] if needs_float else highest
    types = [value.dtype for value in deciding if _KIND_RANKS[value.dtype.kind] == highest]
    dtype = reduce(np.promote_types, types) if types else (np.dtype(np.bool_), np.dtype(np.int32), FLOAT32)[highest]
    return [cast(value, dtype) if isinstance(value, Traced) else _converted(value, dtype) for value in values]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, np.generic)


def _converted(array: Array, dtype: np.dtype[Any]) -> Array:
    with np.errstate(over="ignore"):
        converted = array.astype(dtype, copy=False)
    if dtype.kind != "f" and len(lost := array[converted != array]):
        raise UsageError(f"{lost[0]} does not fit {dtype.name}: widen the other operand first, with kernlet.to")
    return converted


def cast(x: Traced, dtype: np.dtype[Any]) -> Traced:
    return x if x.dtype == dtype else record("CAST", x, like=plain(dtype))


def in_float32(rule: Rule, name: str, *operands: Traced) -> Traced:
    """For a rule whose kernels are float32 alone. A float64 is refused, because it would quietly lose its precision."""
    dtype = operands[0].dtype
    if dtype == np.float64:
        raise UsageError(f"{name} computes in float32, but got {operands[0].tensor}: convert it to float32 first")
    return cast(rule(*(cast(operand, FLOAT32) for operand in operands)), dtype if dtype.kind == "f" else FLOAT32)


def as_type(dtype: DTypeLike) -> np.dtype[Any]:
    try:
        name = np.dtype(dtype).name
    except (TypeError, ValueError):
        name = repr(dtype)
    if name not in ALL_TYPES:
        raise UsageError(f"dtype must be {', '.join(ALL_TYPES)}, not {name}")
    return np.dtype(name)


def listed(dims: Any) -> list[Any]:
    return list(dims) if np.iterable(dims) and not isinstance(dims, str | bytes) else [dims]


def as_integer(value: Any, role: str) -> int:
    is_integer = (
        value.dtype.kind in "iu" and not value.ndim if isinstance(value, np.ndarray) else hasattr(value, "__index__")
    )
    if isinstance(value, bool | np.bool_) or not is_integer:
        raise UsageError(f"{role} must be an integer, not {value!r}")
    number = operator.index(value)
    if not -(1 << 31) <= number < 1 << 31:
        raise UsageError(f"{role} must fit 32 bits, unlike {number}")
    return number


def as_axis(dim: SupportsIndex, rank: int) -> int:
    """As in PyTorch, a scalar takes dimension 0 or -1."""
    axis, count = as_integer(dim, "a dimension"), max(rank, 1)
    if not -count <= axis < count:
        raise UsageError(f"dimension {axis} is out of range for rank {rank}: it must be from {-count} to {count - 1}")
    return axis % count
