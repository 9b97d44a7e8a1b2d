"""QuantizeLinear and DequantizeLinear, and the QOperator form, in which a layer has those two inside it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, translate, translates
from kernlet.frontends.onnx.coding import coding_of, dequantize, dequantize_constant, plain, quantize, quantize_array
from kernlet.frontends.onnx.file import dtype_of
from kernlet.frontends.onnx.operators.activations import affine
from kernlet.frontends.onnx.values import Value, channels_last
from kernlet.ir.graph import Array, Shape
from kernlet.ops.base import require, resolve_axis
from kernlet.ops.movement.transpose import inverse

_MICROSOFT = "com.microsoft."
_UNARY = ("Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool", "ReduceMean")


def _parameters(call: Call, scale_at: int, zero_point_at: int) -> tuple[Array, Array]:
    scales = call.constant(scale_at, "scale")
    require(scales.dtype.kind == "f" and scales.size, f"the scale must be a float, not {call.input(scale_at)}")
    if call.optional(zero_point_at) is None:
        return scales.astype(np.float32), np.zeros(scales.shape, np.int64)
    zero_points = call.constant(zero_point_at, "zero point")
    fits = zero_points.dtype.kind in "iu" and zero_points.size in (1, scales.size)
    require(fits, f"the zero point {call.input(zero_point_at)} does not suit the scale {call.input(scale_at)}")
    return scales.astype(np.float32), np.resize(zero_points, scales.shape).astype(np.int64)


def _scale_indices(shape: Shape, scales: Array, axis: int, block: int) -> Array:
    """Which of the scales each element has, in an array that broadcasts to the shape."""
    if scales.size == 1:
        return np.zeros((), np.int32)
    axis, indices = resolve_axis(axis, len(shape)), np.arange(scales.size, dtype=np.int32)
    if block <= 0:
        require(scales.size == shape[axis], f"it has {scales.size} scales for an axis of {shape[axis]}")
        return indices.reshape(-1, *[1] * (len(shape) - 1 - axis))
    blocks = (*shape[:axis], -(-shape[axis] // block), *shape[axis + 1 :])
    require(scales.shape == blocks, f"blocks of {block} need the scales {list(blocks)}, not {list(scales.shape)}")
    return indices.reshape(blocks).take(np.arange(shape[axis]) // block, axis)


def _real(build: Builder, call: Call, positions: Sequence[int], axis: int = 1, block: int = 0) -> Value:
    """The operand at the first position, dequantised by the scale and the zero point at the other two."""
    value, (scales, zero_points) = call.input(positions[0]), _parameters(call, *positions[1:])
    dtype, zero_point = value.declared_type, call.optional(positions[2])
    require(dtype.kind in "iu", f"it takes integers, not {value}")
    require(not zero_point or zero_point.dtype == dtype, f"the zero point of {dtype.name} cannot be {zero_point}")
    indices = _scale_indices(value.shape, scales, axis, block)
    if value.is_constant and not value.coding:
        return dequantize_constant(build, value, scales.ravel(), zero_points.ravel(), indices)
    if scales.size == 1 and dtype.itemsize <= 2:
        return dequantize(build, value, coding_of(dtype, scales.item(), zero_points.item()))
    scale, offset = (Value.constant(each.ravel()[indices], np.float32) for each in (scales, zero_points))
    return build.elementwise(
        "MUL", build.elementwise("SUB", build.cast(plain(build, value), np.float32), offset), scale
    )


def _coded(build: Builder, call: Call, value: Value, scale_at: int, dtype: np.dtype[Any]) -> Value:
    """A layer's result, quantised by the scale at that position and the zero point after it."""
    scales, zero_points = _parameters(call, scale_at, scale_at + 1)
    require(scales.size == 1, f"its output must have one scale, not {scales.size}")
    zero_point = call.optional(scale_at + 1)
    return quantize(
        build, value, coding_of(zero_point.dtype if zero_point else dtype, scales.item(), zero_points.item())
    )


@translates("DequantizeLinear", f"{_MICROSOFT}DequantizeLinear", takes_codings=True)
def dequantize_linear(build: Builder, call: Call) -> Value:
    real = _real(build, call, (0, 1, 2), call.integer("axis", 1), call.integer("block_size", 0))
    return build.cast(real, dtype_of(code) if (code := call.integer("output_dtype", 0)) else call.input(1).dtype)


@translates("QuantizeLinear", f"{_MICROSOFT}QuantizeLinear")
def quantize_linear(build: Builder, call: Call) -> Value:
    source, zero_point, code = build.cast(call.input(), np.float32), call.optional(2), call.integer("output_dtype", 0)
    require(not (zero_point and zero_point.tensor.is_4bit), "kernlet has 4-bit values only as stored weights")
    dtype = zero_point.dtype if zero_point else dtype_of(code) if code else np.dtype(np.uint8)
    require(dtype.kind in "iu", f"it gives integers, not {dtype.name}")
    scales, zero_points = _parameters(call, 1, 2)
    if scales.size == 1 and dtype.itemsize <= 2:
        return _coded(build, call, source, 1, dtype)
    indices = _scale_indices(source.shape, scales, call.integer("axis", 1), call.integer("block_size", 0))
    scales, zero_points = scales.ravel()[indices], zero_points.ravel()[indices]
    if source.is_constant:
        return Value.of(build.constant(quantize_array(source.data, scales, zero_points, dtype)))
    quanta = build.elementwise("ROUND", build.elementwise("DIV", source, Value.constant(scales)))
    return build.cast(build.elementwise("ADD", quanta, Value.constant(zero_points, np.float32)), dtype)


def _in_float(build: Builder, call: Call, op: str, *operands: Value | None) -> Value:
    """The standard operator that a quantised one stands for. They name their attributes alike."""
    opset = call.integer("opset", 13)  # which only a softmax has
    (result,) = translate(build, replace(call, op=op, opset=opset, operands=operands, wanted=(True,)))
    assert result
    return result


def _real_bias(build: Builder, call: Call, position: int, source_scale_at: int, filter_scale_at: int) -> Value | None:
    """It is stored on the scale of the layer's sums."""
    if (bias := call.optional(position)) is None:
        return None
    scales = call.constant(filter_scale_at, "scale").ravel() * call.scalar(source_scale_at, "scale")
    return build.elementwise("MUL", build.cast(plain(build, bias), np.float32), Value.constant(scales, np.float32))


@translates("QLinearConv", takes_codings=True)
def quantized_convolution(build: Builder, call: Call) -> Value:
    source, weights = _real(build, call, (0, 1, 2)), _real(build, call, (3, 4, 5), axis=0)
    result = _in_float(build, call, "Conv", source, weights, _real_bias(build, call, 8, 1, 4))
    return _coded(build, call, result, 6, call.input().declared_type)


@translates("QLinearMatMul", f"{_MICROSOFT}QLinearAdd", f"{_MICROSOFT}QLinearMul", takes_codings=True)
def quantized_binary(build: Builder, call: Call) -> Value:
    left, right = _real(build, call, (0, 1, 2), axis=-2), _real(build, call, (3, 4, 5), axis=-1)
    result = _in_float(build, call, call.op.rpartition("QLinear")[2], left, right)
    return _coded(build, call, result, 6, call.input().declared_type)


@translates(f"{_MICROSOFT}QGemm", takes_codings=True)
def quantized_gemm(build: Builder, call: Call) -> Value:
    """Unlike a Gemm's, its addend is multiplied by alpha too."""
    left, right = (
        _real(build, call, (0, 1, 2)),
        _real(build, call, (3, 4, 5), axis=0 if call.integer("transB", 0) else 1),
    )
    bias = _real_bias(build, call, 6, 1, 4)
    result = _in_float(build, call, "Gemm", left, right, bias and affine(build, bias, call.real("alpha", 1)))
    return _coded(build, call, result, 7, call.input().declared_type) if call.optional(7) else result


@translates(*(f"{_MICROSOFT}QLinear{name}" for name in _UNARY), takes_codings=True)
def quantized_unary(build: Builder, call: Call) -> Value:
    source = _real(build, call, (0, 1, 2))
    is_channels_last = call.integer("channels_last", 0) and source.rank > 2
    order = channels_last(source.rank) if is_channels_last else tuple(range(source.rank))
    result = _in_float(build, call, call.op.rpartition("QLinear")[2], source.transposed(inverse(order)))
    result = result.transposed(order) if is_channels_last and result.rank == source.rank else result
    return _coded(build, call, result, 3, call.input().declared_type)


@translates(f"{_MICROSOFT}QLinearConcat", takes_codings=True)
def quantized_concatenation(build: Builder, call: Call) -> Value:
    parts = [_real(build, call, range(first, first + 3)) for first in range(2, len(call.operands), 3)]
    return _coded(build, call, _in_float(build, call, "Concat", *parts), 0, call.input(2).declared_type)


@translates(f"{_MICROSOFT}QLinearWhere", takes_codings=True)
def quantized_selection(build: Builder, call: Call) -> Value:
    choices = _real(build, call, (1, 2, 3)), _real(build, call, (4, 5, 6))
    return _coded(build, call, _in_float(build, call, "Where", call.input(), *choices), 7, call.input(1).declared_type)
