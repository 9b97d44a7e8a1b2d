"""The array functions that work on each element, with PyTorch's names. Their operands broadcast."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from kernlet.arrays.operands import FLOAT32, Value, apply, as_type, as_value, cast, in_float32, promoted
from kernlet.errors import UsageError
from kernlet.frontends.python.values import Traced, add_members, method, plain, record


@method("__add__", "__radd__", numpy="add")
def add(x: Value, y: Value) -> Any:
    return apply(_operation, promoted(x, y), "ADD")


@method("__sub__", "__rsub__", numpy="subtract")
def sub(x: Value, y: Value) -> Any:
    return apply(_operation, promoted(x, y), "SUB")


@method("__mul__", "__rmul__", numpy="multiply")
def mul(x: Value, y: Value) -> Any:
    return apply(_operation, promoted(x, y), "MUL")


@method("__truediv__", "__rtruediv__", numpy="divide")
def div(x: Value, y: Value) -> Any:
    """Integers are divided in float32."""
    return apply(_operation, promoted(x, y, needs_float=True), "DIV")


@method("__floordiv__", "__rfloordiv__", numpy="floor_divide")
def floor_divide(x: Value, y: Value) -> Any:
    return apply(_operation, promoted(x, y), "FLOOR_DIV")


@method("__mod__", "__rmod__", numpy="remainder")
def remainder(x: Value, y: Value) -> Any:
    """It has the sign of y."""
    return apply(_operation, promoted(x, y), "FLOOR_MOD")


@method(numpy="maximum")
def maximum(x: Value, y: Value) -> Any:
    return apply(_operation, promoted(x, y), "MAXIMUM")


@method(numpy="minimum")
def minimum(x: Value, y: Value) -> Any:
    return apply(_operation, promoted(x, y), "MINIMUM")


@method("__pow__", "__rpow__", numpy="power")
def pow(x: Value, y: Value) -> Any:
    is_square = isinstance(y, int | float) and y == 2
    base, exponent = promoted(x, y)
    return (
        apply(_operation, [base], "SQUARE")
        if is_square and base.dtype.kind == "f"
        else apply(_operation, [base, exponent], "POW")
    )


@method("__eq__", numpy="equal")
def eq(x: Value, y: Value) -> Any:
    return apply(_comparison, promoted(x, y), "EQUAL")


@method("__ne__", numpy="not_equal")
def ne(x: Value, y: Value) -> Any:
    return apply(_comparison, promoted(x, y), "NOT_EQUAL")


@method("__lt__", numpy="less")
def lt(x: Value, y: Value) -> Any:
    return apply(_comparison, promoted(x, y), "LESS")


@method("__le__", numpy="less_equal")
def le(x: Value, y: Value) -> Any:
    return apply(_comparison, promoted(x, y), "LESS_EQUAL")


@method("__gt__", numpy="greater")
def gt(x: Value, y: Value) -> Any:
    return apply(_comparison, promoted(x, y), "GREATER")


@method("__ge__", numpy="greater_equal")
def ge(x: Value, y: Value) -> Any:
    return apply(_comparison, promoted(x, y), "GREATER_EQUAL")


@method("__and__", "__rand__", numpy="bitwise_and logical_and")
def logical_and(x: Value, y: Value) -> Any:
    return apply(_operation, promoted(x, y), "LOGICAL_AND")


@method("__or__", "__ror__", numpy="bitwise_or logical_or")
def logical_or(x: Value, y: Value) -> Any:
    return apply(_operation, promoted(x, y), "LOGICAL_OR")


@method("__invert__", numpy="invert logical_not")
def logical_not(x: Value) -> Any:
    return apply(_operation, [as_value(x)], "LOGICAL_NOT")


def where(condition: Value, x: Value, y: Value) -> Any:
    """x where the bool condition holds, and y elsewhere."""
    return apply(_selection, [as_value(condition), *promoted(x, y)])


@method("clip")
def clamp(x: Value, min: Value | None = None, max: Value | None = None) -> Any:
    if min is None and max is None:
        raise UsageError("clamp needs a min, a max or both")
    raised = x if min is None else where(lt(x, min), min, x)
    return raised if max is None else where(gt(raised, max), max, raised)


@method("astype")
def to(x: Value, dtype: DTypeLike) -> Any:
    """A float that becomes an integer truncates and saturates, and NaN gives 0."""
    return apply(cast, [as_value(x)], as_type(dtype))


@method("__neg__", numpy="negative")
def neg(x: Value) -> Any:
    return apply(_operation, [as_value(x)], "NEG")


@method("__abs__", numpy="absolute")
def abs(x: Value) -> Any:
    return apply(_operation, [as_value(x)], "ABS")


@method(numpy="sign")
def sign(x: Value) -> Any:
    return apply(_operation, [as_value(x)], "SIGN")


@method(numpy="square")
def square(x: Value) -> Any:
    return mul(x, x)


@method(numpy="reciprocal")
def reciprocal(x: Value) -> Any:
    return div(1, x)


@method(numpy="floor")
def floor(x: Value) -> Any:
    return apply(_rounding, promoted(x), "FLOOR")


@method(numpy="ceil")
def ceil(x: Value) -> Any:
    return apply(_rounding, promoted(x), "CEIL")


@method("__round__", numpy="rint")
def round(x: Value) -> Any:
    return apply(_rounding, promoted(x), "ROUND")


@method(numpy="exp")
def exp(x: Value) -> Any:
    return apply(_curve, promoted(x), "EXP")


@method(numpy="log")
def log(x: Value) -> Any:
    return apply(_curve, promoted(x), "LOG")


@method(numpy="log2")
def log2(x: Value) -> Any:
    return div(log(x), math.log(2))


@method(numpy="log10")
def log10(x: Value) -> Any:
    return div(log(x), math.log(10))


@method(numpy="log1p")
def log1p(x: Value) -> Any:
    return apply(_log_of_one_more, promoted(x, needs_float=True))


@method(numpy="sqrt")
def sqrt(x: Value) -> Any:
    return apply(_curve, promoted(x), "SQRT")


@method()
def rsqrt(x: Value) -> Any:
    return apply(_curve, promoted(x), "RSQRT")


@method(numpy="sin")
def sin(x: Value) -> Any:
    return apply(_curve, promoted(x), "SIN")


@method(numpy="cos")
def cos(x: Value) -> Any:
    return apply(_curve, promoted(x), "COS")


@method(numpy="tanh")
def tanh(x: Value) -> Any:
    return apply(_curve, promoted(x), "TANH")


@method()
def sigmoid(x: Value) -> Any:
    return apply(_curve, promoted(x), "LOGISTIC")


@method()
def elu(x: Value, alpha: float = 1.0) -> Any:
    unit = apply(_curve, promoted(x), "ELU")
    return unit if alpha == 1 else leaky_relu(unit, alpha)


@method()
def softplus(x: Value) -> Any:
    """Above 20 it is x, as in PyTorch, so the exponential cannot overflow."""
    return where(gt(x, 20.0), x, log1p(exp(clamp(x, max=20.0))))


@method()
def hardsigmoid(x: Value) -> Any:
    return div(relu6(add(x, 3.0)), 6)


@method()
def hardswish(x: Value) -> Any:
    return apply(_curve, promoted(x), "HARD_SWISH")


@method()
def relu(x: Value) -> Any:
    value = as_value(x)
    return apply(_operation, [value], "RELU") if value.dtype == FLOAT32 else where(le(value, 0), 0, value)


@method()
def relu6(x: Value) -> Any:
    value = as_value(x)
    return apply(_operation, [value], "RELU6") if value.dtype == FLOAT32 else where(ge(value, 6), 6, relu(value))


@method()
def leaky_relu(x: Value, negative_slope: float = 0.01) -> Any:
    return apply(_curve, promoted(x), "LEAKY_RELU", (("alpha", float(negative_slope)),))


@method()
def silu(x: Value) -> Any:
    return mul(x, sigmoid(x))


@method()
def gelu(x: Value, approximate: str = "none") -> Any:
    if approximate not in ("none", "tanh"):
        raise UsageError(f"approximate must be 'none' or 'tanh', not {approximate!r}")
    return apply(_curve, promoted(x), "GELU", (("approximate", approximate == "tanh"),))


def _operation(*arguments: Any) -> Traced:
    *operands, op = arguments
    return record(op, *operands)


def _comparison(x: Traced, y: Traced, op: str) -> Traced:
    return record(op, x, y, like=plain(np.bool_))


def _selection(condition: Traced, x: Traced, y: Traced) -> Traced:
    return record("SELECT_V2", condition, x, y, like=plain(x.dtype))


def _curve(x: Traced, op: str, options: tuple[tuple[str, Any], ...] = ()) -> Traced:
    return in_float32(lambda real: record(op, real, **dict(options)), op, x)


def _log_of_one_more(x: Traced) -> Traced:
    """The sum loses the low bits of a small x, so the last term puts them back."""
    whole = add(x, 1)
    lost = where(lt(abs(x), 0.5), sub(x, sub(whole, 1)), 0)
    result: Traced = add(log(whole), div(lost, maximum(whole, 0.5)))
    return result


def _rounding(x: Traced, op: str) -> Traced:
    return _curve(x, op) if x.dtype.kind == "f" else x


_CASTS = {"half": "float16", "float": "float32", "double": "float64", "bool": "bool"}
_CASTS |= {"short": "int16", "int": "int32", "long": "int64"}

add_members(
    **{name: lambda x, dtype=dtype: to(x, dtype) for name, dtype in _CASTS.items()},
    clamp_min=lambda x, min: clamp(x, min=min),
    clamp_max=lambda x, max: clamp(x, max=max),
    __pos__=lambda x: x,
)
