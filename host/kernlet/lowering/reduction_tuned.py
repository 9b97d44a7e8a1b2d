"""Sums and extremes of 8-bit and 16-bit integers and of float32, which have kernels of their own."""

from typing import Any

import numpy as np

from kernlet.graph import Node
from kernlet.lowering.builder import Builder
from kernlet.lowering.reduction_layout import layout_fields
from kernlet.lowering.rules import lowers
from kernlet.ops.fixed_point import INT32
from kernlet.ops.reduction import count_of
from kernlet.ops.reduction_arithmetic import scaling_of

_MINIMA = ("REDUCE_MIN", "REDUCE_ALL")
_EXTREMES = ("REDUCE_MAX", "REDUCE_ANY", *_MINIMA)
_WORD_MASK = 0xFFFF_FFFF


def _is_float32(builder: Builder, node: Node) -> bool:
    return node.input().dtype == node.output.dtype == np.float32


@lowers("SUM", "MEAN", kernels=("sum_f32",), when=_is_float32)
def lower_float_sum(builder: Builder, node: Node) -> None:
    fields = {"layout": layout_fields(builder, node), "is_mean": node.op == "MEAN", "divisor": count_of(node)}
    builder.emit("sum_f32", fields)


@lowers("REDUCE_MAX", "REDUCE_MIN", kernels=("extreme_f32",), when=_is_float32)
def lower_float_extreme(builder: Builder, node: Node) -> None:
    builder.emit("extreme_f32", {"layout": layout_fields(builder, node), "is_minimum": node.op in _MINIMA})


def _is_narrow_sum(builder: Builder, node: Node) -> bool:
    source, output = node.input(), node.output
    if source.dtype.name not in ("int8", "uint8", "int16") or not builder.offers(_kernel("sum", node)):
        return False
    if not output.quantization:  # it wraps, so the low bits of a 32-bit sum are right
        return node.op == "SUM" and output.dtype.kind in "iu" and output.dtype.itemsize <= 4
    bounds = np.iinfo(source.dtype)
    return count_of(node) * max(bounds.max - source.zero_point, source.zero_point - bounds.min) <= INT32.max


@lowers("SUM", "MEAN", when=_is_narrow_sum)
def lower_narrow_sum(builder: Builder, node: Node) -> None:
    source = node.input()
    flip = 0x80 if source.dtype == np.int8 else 0
    _emit_narrow(builder, node, "sum", flip, {"bias": -count_of(node) * (flip + source.zero_point) & _WORD_MASK})


def _is_narrow_extreme(builder: Builder, node: Node) -> bool:
    source, output = node.input(), node.output
    is_narrow = source.dtype.kind != "f" and source.dtype.itemsize <= 2
    keeps_order = source.dtype == output.dtype or output.quantization is not None
    return is_narrow and keeps_order and builder.offers(_kernel("extreme", node))


@lowers(*_EXTREMES, when=_is_narrow_extreme)
def lower_narrow_extreme(builder: Builder, node: Node) -> None:
    source = node.input()
    values = 1 << 8 * source.dtype.itemsize
    sign = values // 2 if source.dtype.kind == "i" else 0
    complement = values - 1 if node.op in _MINIMA else 0
    fields = {"complement": complement, "bias": -(sign + source.zero_point) & _WORD_MASK}
    _emit_narrow(builder, node, "extreme", sign ^ complement, fields)


def _kernel(family: str, node: Node) -> str:
    return f"{family}_{8 * node.input().dtype.itemsize}"


def _emit_narrow(builder: Builder, node: Node, family: str, flip: int, fields: dict[str, Any]) -> None:
    repeated = flip * (0x0101_0101 if node.input().dtype.itemsize == 1 else 0x0001_0001)
    layout = layout_fields(builder, node)
    builder.emit(_kernel(family, node), {"layout": layout, "flip": repeated, **fields, **_output_stage(node)})


def _output_stage(node: Node) -> dict[str, Any]:
    output = node.output
    if not output.quantization:
        return {"low": INT32.min, "high": INT32.max}
    bounds, scaling = np.iinfo(output.dtype), scaling_of(node, count_of(node))
    shift = scaling.left - scaling.right
    return {
        "is_scaled": (scaling.multiplier, shift) != (1 << 30, 1),
        "factor": {"multiplier": scaling.multiplier, "shift": shift},
        "low": bounds.min - output.zero_point,
        "high": bounds.max - output.zero_point,
        "zero_point": output.zero_point,
    }
