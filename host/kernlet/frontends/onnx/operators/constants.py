"""Operators whose results are known at compile time, or are their operands."""

import math

import numpy as np

from kernlet import limits
from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, translates
from kernlet.frontends.onnx.file import dtype_of, is_4bit
from kernlet.frontends.onnx.values import Value
from kernlet.ops.base import Refusal, require


@translates("Constant")
def constant(build: Builder, call: Call) -> Value:
    match list(call.attributes):
        case ["value"]:
            tensor = build.constant(call.array("value"))
            tensor.is_4bit = is_4bit(call.attributes["value"].t)
            return Value.of(tensor)
        case ["value_float"]:
            return Value.constant(call.real("value_float"), np.float32)
        case ["value_floats"]:
            return Value.constant(call.reals("value_floats"), np.float32)
        case ["value_int"]:
            return Value.constant(call.integer("value_int"), np.int64)
        case ["value_ints"]:
            return Value.constant(call.integers("value_ints", []), np.int64)
    raise Refusal("it must hold one dense tensor of numbers")


@translates("ConstantOfShape")
def constant_of_shape(build: Builder, call: Call) -> Value:
    filler = call.array("value") if "value" in call.attributes else np.zeros(1, np.float32)
    require(filler.size == 1, f"it fills with one value, not {filler.size}")
    return Value.of(build("BROADCAST_TO", filler.reshape(()), call.required_list(0, "sizes")))


@translates("Shape", takes_codings=True)
def shape(build: Builder, call: Call) -> Value:
    sizes = call.input().shape
    return Value.constant(sizes[call.integer("start", 0) : call.integer("end", len(sizes))], np.int64)


@translates("Size", takes_codings=True)
def size(build: Builder, call: Call) -> Value:
    return Value.constant(call.input().size, np.int64)


@translates("Range")
def number_range(build: Builder, call: Call) -> Value:
    start, limit, step = (call.scalar(at, role) for at, role in enumerate(("start", "limit", "step")))
    count = (limit - start) / step if step else math.inf
    require(abs(count) <= limits.TENSOR_BYTES // 8, f"it cannot count from {start} to {limit} in steps of {step}")
    numbers = start + np.arange(max(math.ceil(count), 0)) * step
    return Value.of(build.constant(numbers.astype(call.input().dtype)))


@translates("EyeLike")
def eye(build: Builder, call: Call) -> Value:
    source = call.input()
    require(source.rank == 2, f"the input must be a matrix, not {source}")
    dtype = dtype_of(call.integer("dtype")) if "dtype" in call.attributes else source.dtype
    rows, columns = source.shape
    return Value.of(build.constant(np.eye(rows, columns, min(max(call.integer("k"), -rows), columns), dtype)))


@translates("Identity", takes_codings=True)
def identity(build: Builder, call: Call) -> Value:
    return call.input()


@translates("Dropout", coded=(0,))
def dropout(build: Builder, call: Call) -> list[Value]:
    is_training = call.optional(2) and call.scalar(2, "training mode")
    drops = is_training and (not call.optional(1) or call.scalar(1, "ratio"))
    require(not drops, "it is in training mode: call model.eval() before the export")
    if not call.wants(1):
        return [call.input()]
    mask = np.ones(call.input().shape, np.bool_ if call.opset >= 10 else call.input().dtype)
    return [call.input(), Value.of(build.constant(mask))]
