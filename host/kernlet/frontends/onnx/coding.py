"""Conversions between real numbers and the integers of a quantised ONNX model.

Layers are translated in float, between the QUANTIZE and DEQUANTIZE nodes that are made here. `integer_layers.py` then
joins each layer with those.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from kernlet.frontends.onnx.builder import Builder, Grid
from kernlet.frontends.onnx.values import Coding, Value
from kernlet.ir.graph import Array, Tensor
from kernlet.ops.base import require
from kernlet.ops.common.fixed_point import cast

REAL = Tensor("real", np.dtype(np.float32), ())
CODED_TYPES = ("int8", "uint8", "int16", "uint16")


def coding_of(dtype: np.dtype[Any], scale: float, zero_point: int) -> Coding:
    require(dtype.name in CODED_TYPES, f"quantised values must be {' or '.join(CODED_TYPES)}, not {dtype.name}")
    require(0 < scale < math.inf, f"a scale must be positive and finite, not {scale}")
    return Coding(dtype, scale, zero_point)


def quantize(build: Builder, value: Value, coding: Coding) -> Value:
    """The integers nearest to the real value."""
    if value.is_constant:
        return Value.constant(quantize_array(value.data, np.float32(coding.scale), coding.zero_point, coding.dtype))
    stored = build("QUANTIZE", value.tensor, like=coding.signed, ties_to_even=True)
    return replace(value, tensor=build("DEQUANTIZE", stored, like=REAL), coding=coding)


def quantize_array(real: Array, scales: Any, zero_points: Any, dtype: np.dtype[Any]) -> Array:
    """ONNX rounds ties to the even integer."""
    return cast(np.asarray(np.rint(real / scales).astype(np.float64) + zero_points), dtype)


def dequantize(build: Builder, value: Value, coding: Coding) -> Value:
    """The real numbers that the value's integers stand for."""
    if value.coding == coding:
        return replace(value, coding=None)
    if value.is_constant:
        scales, zero_points = np.array([coding.scale], np.float32), np.array([coding.zero_point])
        return dequantize_constant(build, value, scales, zero_points, np.zeros((), np.int32))
    tensor = plain(build, value).tensor
    if coding.dtype == np.uint16:  # kernlet has no quantised uint16
        centered = build("SUB", build("CAST", tensor, like=REAL), np.float32(coding.zero_point))
        tensor = build("QUANTIZE", build("MUL", centered, np.float32(coding.scale)), like=coding.signed)
    else:
        tensor = build("RESHAPE", tensor, tensor.shape, like=coding.declared)
    if tensor.dtype.kind == "u":
        tensor = build("QUANTIZE", tensor, like=coding.signed)
    return value.holding(build("DEQUANTIZE", tensor, like=REAL))


def dequantize_constant(build: Builder, value: Value, scales: Array, zero_points: Array, indices: Array) -> Value:
    """`indices` broadcasts to the value's shape, and picks each element's scale and zero point."""
    real = (value.data.astype(np.int64) - zero_points[indices]).astype(np.float32) * scales[indices]
    tensor = build.constant(np.asarray(real, np.float32))
    tensor.name = value.tensor.name
    spread = np.broadcast_to(indices, value.shape)
    build.ledger.grids[tensor] = Grid(value.dtype, value.tensor.is_4bit, scales, zero_points, spread)
    return Value.of(tensor)


def labelled(build: Builder, value: Value) -> Value:
    """The value's integers in the file's type, with their scale if they have one."""
    if (coding := value.coding) is None:
        return value
    if coding.dtype == np.uint16:
        quanta = build("ROUND", build("DIV", value.tensor, np.float32(coding.scale)))
        return build.cast(value.holding(build("ADD", quanta, np.float32(coding.zero_point))), coding.dtype)
    return value.holding(build("QUANTIZE", value.tensor, like=coding.declared))


def plain(build: Builder, value: Value) -> Value:
    """The value as the numbers that ONNX has in it."""
    tensor = (value := labelled(build, value)).tensor
    if tensor.quantization is None:
        return value
    return value.holding(build("RESHAPE", tensor, tensor.shape, like=Tensor("plain", tensor.dtype, ())))
