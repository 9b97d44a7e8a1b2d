"""Arithmetic, comparisons and logic, on operands that broadcast."""

import math
from functools import reduce

import numpy as np

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, translates
from kernlet.frontends.onnx.coding import plain
from kernlet.frontends.onnx.file import dtype_of
from kernlet.frontends.onnx.idioms import simplified_product
from kernlet.frontends.onnx.values import Value
from kernlet.ops.base import require
from kernlet.ops.composite import TRUTH

_BINARY = {"Add": "ADD", "Sub": "SUB", "Div": "DIV", "And": "LOGICAL_AND", "Or": "LOGICAL_OR"}
_VARIADIC = {"Sum": "ADD", "Mean": "ADD", "Max": "MAXIMUM", "Min": "MINIMUM"}
_COMPARISONS = {
    "Equal": "EQUAL",
    "Xor": "NOT_EQUAL",
    "Less": "LESS",
    "LessOrEqual": "LESS_EQUAL",
    "Greater": "GREATER",
    "GreaterOrEqual": "GREATER_EQUAL",
}


@translates(*_BINARY)
def binary(build: Builder, call: Call) -> Value:
    return build.elementwise(_BINARY[call.op], call.input(0), call.input(1))


@translates("Mul")
def multiply(build: Builder, call: Call) -> Value:
    left, right = call.input(0), call.input(1)
    return simplified_product(build, left, right) or build.elementwise("MUL", left, right)


@translates(*_VARIADIC)
def variadic(build: Builder, call: Call) -> Value:
    result = reduce(lambda left, right: build.elementwise(_VARIADIC[call.op], left, right), call.inputs)
    return build.elementwise("DIV", result, len(call.inputs)) if call.op == "Mean" else result


@translates(*_COMPARISONS)
def compare(build: Builder, call: Call) -> Value:
    return build.elementwise(_COMPARISONS[call.op], call.input(0), call.input(1), like=TRUTH)


@translates("Pow")
def power(build: Builder, call: Call) -> Value:
    base, exponent = call.input(0), call.input(1)
    is_scalar = exponent.is_constant and exponent.size == 1 and exponent.rank <= base.rank
    match exponent.data.item() if is_scalar and base.dtype == np.float32 else None:
        case 1:
            return base
        case 2:
            return build.elementwise("MUL", base, base)
        case 3:
            return build.elementwise("MUL", build.elementwise("MUL", base, base), base)
        case 0.5:
            return build.elementwise("SQRT", base)
        case -0.5:
            return build.elementwise("RSQRT", base)
    common = np.dtype(np.float64) if base.dtype.kind != "f" and exponent.dtype.kind == "f" else base.dtype
    return build.cast(build.elementwise("POW", build.cast(base, common), build.cast(exponent, common)), base.dtype)


@translates("Mod")
def remainder(build: Builder, call: Call) -> Value:
    """With `fmod` the result has the dividend's sign, and otherwise the divisor's."""
    dividend, divisor = call.input(0), call.input(1)
    if not call.integer("fmod") or dividend.dtype.kind == "u":
        return build.elementwise("FLOOR_MOD", dividend, divisor)
    if dividend.dtype.kind == "i":
        return build.elementwise(
            "SUB", dividend, build.elementwise("MUL", build.elementwise("DIV", dividend, divisor), divisor)
        )
    rest = build.elementwise("FLOOR_MOD", build.elementwise("ABS", dividend), build.elementwise("ABS", divisor))
    return select(build, build.elementwise("LESS", dividend, 0, like=TRUTH), build.elementwise("NEG", rest), rest)


def select(build: Builder, condition: Value, chosen: Value | float, other: Value) -> Value:
    return build.elementwise("SELECT_V2", condition, chosen, other, like=other.tensor)


@translates("Where", coded=(1, 2))
def where(build: Builder, call: Call) -> Value:
    return select(build, call.input(0), call.input(1), call.input(2))


@translates("IsNaN")
def is_nan(build: Builder, call: Call) -> Value:
    return build.elementwise("NOT_EQUAL", call.input(), call.input(), like=TRUTH)


@translates("IsInf")
def is_infinite(build: Builder, call: Call) -> Value:
    source, positive, negative = call.input(), call.integer("detect_positive"), call.integer("detect_negative")
    require(source.dtype.kind == "f", f"it takes floats, not {source}")
    if positive and negative:
        source = build.elementwise("ABS", source)
    return build.elementwise("EQUAL", source, math.inf if positive else -math.inf if negative else math.nan, like=TRUTH)


@translates("Cast", "CastLike", takes_codings=True)
def cast(build: Builder, call: Call) -> Value:
    """PyTorch puts a cast that changes nothing between QuantizeLinear and DequantizeLinear."""
    source, like = call.input(), None if call.op == "Cast" else call.input(1)
    require(not (like and like.tensor.is_4bit), "kernlet has 4-bit values only as stored weights")
    dtype = like.declared_type if like else dtype_of(call.integer("to"))
    return source if source.declared_type == dtype else build.cast(plain(build, source), dtype)
