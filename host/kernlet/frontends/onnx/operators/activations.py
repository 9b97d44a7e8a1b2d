"""Functions of one value."""

import math

import numpy as np

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, translates
from kernlet.frontends.onnx.idioms import error_function
from kernlet.frontends.onnx.operators.arithmetic import select
from kernlet.frontends.onnx.values import Value
from kernlet.ops.base import require
from kernlet.ops.composite import TRUTH
from kernlet.ops.elementwise.rectifiers import CLAMPS

_DIRECT = {
    **{name: name.upper() for name in ("Abs", "Ceil", "Cos", "Exp", "Floor", "Log", "Neg", "Round", "Sign", "Sin")},
    **{"Sqrt": "SQRT", "Tanh": "TANH", "Sigmoid": "LOGISTIC", "HardSwish": "HARD_SWISH", "Not": "LOGICAL_NOT"},
}
_CLAMP_NAMES = {bounds: name for name, bounds in CLAMPS.items()}
_GREATEST = float(np.finfo(np.float32).max)


@translates(*_DIRECT)
def direct(build: Builder, call: Call) -> Value:
    return build.elementwise(_DIRECT[call.op], call.input())


def clamp(build: Builder, value: Value, low: float, high: float) -> Value:
    if value.dtype == np.float32 and (low, high) in _CLAMP_NAMES:
        return build.elementwise(_CLAMP_NAMES[low, high], value)
    value = value if low == -math.inf else build.elementwise("MAXIMUM", value, low)
    return value if high == math.inf else build.elementwise("MINIMUM", value, high)


@translates("Relu")
def relu(build: Builder, call: Call) -> Value:
    return clamp(build, call.input(), 0, math.inf)


@translates("Clip", coded=(0, 1, 2))
def clip(build: Builder, call: Call) -> Value:
    value, bounds = call.input(), [call.optional(1), call.optional(2)]
    if all(bound is None or bound.is_constant for bound in bounds):
        low = call.scalar(1, "bound") if bounds[0] else call.real("min", -math.inf)
        high = call.scalar(2, "bound") if bounds[1] else call.real("max", math.inf)
        if value.dtype == np.float32:  # which is how older operator sets say that there is no bound
            low, high = -math.inf if low == -_GREATEST else low, math.inf if high == _GREATEST else high
        return clamp(build, value, low, high)
    for op, bound in zip(("MAXIMUM", "MINIMUM"), bounds, strict=True):
        value = build.elementwise(op, value, bound) if bound else value
    return value


def affine(build: Builder, value: Value, scale: float, offset: float = 0) -> Value:
    value = value if scale == 1 else build.elementwise("MUL", value, scale)
    return build.elementwise("ADD", value, offset) if offset else value


def hard_sigmoid_of(build: Builder, value: Value, alpha: float, beta: float) -> Value:
    return clamp(build, affine(build, value, alpha, beta), 0, 1)


@translates("HardSigmoid")
def hard_sigmoid(build: Builder, call: Call) -> Value:
    return hard_sigmoid_of(build, call.input(), call.real("alpha"), call.real("beta"))


@translates("LeakyRelu")
def leaky_relu(build: Builder, call: Call) -> Value:
    return build.elementwise("LEAKY_RELU", call.input(), alpha=call.real("alpha", 0.01))


@translates("PRelu")
def prelu(build: Builder, call: Call) -> Value:
    result = build.elementwise("PRELU", call.input(0), call.input(1))
    require(result.shape == call.input().shape, f"the slopes {call.input(1)} do not suit the input {call.input()}")
    return result


@translates("Elu", "Selu")
def elu(build: Builder, call: Call) -> Value:
    result, alpha = build.elementwise("ELU", call.input()), call.real("alpha")
    result = result if alpha == 1 else build.elementwise("LEAKY_RELU", result, alpha=alpha)
    return affine(build, result, call.real("gamma", 1))


@translates("Gelu", "com.microsoft.Gelu")
def gelu(build: Builder, call: Call) -> Value:
    return build.elementwise("GELU", call.input(), approximate=call.choice("approximate", "none", "tanh") == "tanh")


@translates("Erf")
def erf(build: Builder, call: Call) -> Value:
    return error_function(build, call.input())


@translates("Softplus")
def softplus(build: Builder, call: Call) -> Value:
    """As max(x, 0) + log(1 + exp(-|x|)), which cannot overflow."""
    decay = build.elementwise("EXP", build.elementwise("NEG", build.elementwise("ABS", call.input())))
    return build.elementwise("ADD", relu(build, call), build.elementwise("LOG", build.elementwise("ADD", decay, 1)))


@translates("ThresholdedRelu")
def thresholded_relu(build: Builder, call: Call) -> Value:
    is_low = build.elementwise("LESS_EQUAL", call.input(), call.real("alpha"), like=TRUTH)
    return select(build, is_low, 0, call.input())


@translates("Reciprocal")
def reciprocal(build: Builder, call: Call) -> Value:
    source = call.input()
    if (root := build.producers.get(source.tensor)) and root.op == "SQRT":
        return source.holding(build("RSQRT", root.input()))
    return build.elementwise("DIV", 1, source)


@translates("Tan")
def tangent(build: Builder, call: Call) -> Value:
    return build.elementwise("DIV", build.elementwise("SIN", call.input()), build.elementwise("COS", call.input()))
