"""QUANTIZE, DEQUANTIZE and CAST, where a lookup table cannot be used."""

import numpy as np

from kernlet.ir.graph import Node, Tensor
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.conditions import FLOAT_INPUT, INTEGER_INPUT
from kernlet.lowering.common.copying import emit_copy
from kernlet.lowering.common.mapping import (
    factor_fields,
    intermediate,
    lower_as,
    map_fields,
    scalar_like,
    storage_fields,
)
from kernlet.lowering.rules import lowers, only
from kernlet.native import TYPE_IDS
from kernlet.ops.base import QUANTIZED
from kernlet.ops.elementwise.conversion import TIES_TO_EVEN, Slopes, requantization_slopes


def emit_rescale(
    builder: Builder, source: Tensor, target: Tensor, slopes: Slopes, bounds: tuple[int, int] | None = None
) -> None:
    fields = {
        "map": map_fields(builder, source, target),
        "input": storage_fields(source),
        "output": storage_fields(target, bounds),
        "above": factor_fields(slopes.above),
        "below": factor_fields(slopes.below),
    }
    builder.emit("rescale", fields)


def _emit_with_floats(builder: Builder, kernel: str, node: Node, integers: Tensor) -> None:
    fields = map_fields(builder, node.input(), node.output)
    builder.emit(kernel, {"map": fields, "integers": storage_fields(integers), "scale": integers.scale})


@lowers("QUANTIZE", kernels=("rescale",), when=[INTEGER_INPUT])
def lower_requantize(builder: Builder, node: Node) -> None:
    emit_rescale(builder, node.input(), node.output, requantization_slopes(node.input(), node.output))


@lowers("QUANTIZE", kernels=("quantize", "quantize_even"), when=[FLOAT_INPUT])
def lower_quantize(builder: Builder, node: Node) -> None:
    _emit_with_floats(builder, "quantize_even" if TIES_TO_EVEN.of(node) else "quantize", node, node.output)


@only("floats whose ties round to even")
def _rounds_to_even(node: Node) -> bool:
    return node.input().dtype.kind == "f" and TIES_TO_EVEN.of(node)


@lowers("QUANTIZE", through=("DIV", "ROUND"), when=[_rounds_to_even])
def lower_rounding_first(builder: Builder, node: Node) -> None:
    """For fixed firmware that lacks the kernel which does it in one step."""
    source, target = node.input(), node.output
    quanta = lower_as(builder, "DIV", [source, scalar_like(source, target.scale)], intermediate(source))
    whole = lower_as(builder, "ROUND", [quanta], intermediate(source))
    fields = {"map": map_fields(builder, whole, target), "integers": storage_fields(target), "scale": 1.0}
    builder.emit("quantize", fields)


@lowers("DEQUANTIZE", kernels=("dequantize",), when=[INTEGER_INPUT])
def lower_dequantize(builder: Builder, node: Node) -> None:
    _emit_with_floats(builder, "dequantize", node, node.input())


@only("integers that become float32")
def _is_integer_to_float(node: Node) -> bool:
    return node.input().dtype.name in (*QUANTIZED, "int32") and node.output.dtype == np.float32


@lowers("CAST", kernels=("dequantize",), when=[_is_integer_to_float])
def lower_integer_to_float(builder: Builder, node: Node) -> None:
    _emit_with_floats(builder, "dequantize", node, node.input().derive(quantization=None))


@only("a cast that keeps the bytes")
def _keeps_bytes(node: Node) -> bool:
    source, target = node.input().dtype, node.output.dtype
    return source == target or (source.itemsize == target.itemsize and {source.kind, target.kind} == {"i", "u"})


@lowers("CAST", kernels=("copy",), when=[_keeps_bytes])
def lower_renaming_cast(builder: Builder, node: Node) -> None:
    emit_copy(builder, node.input(), node.output)


@lowers("DEQUANTIZE", kernels=("cast",), when=[FLOAT_INPUT])
@lowers("CAST", kernels=("cast",))
def lower_cast(builder: Builder, node: Node) -> None:
    source, target = node.input(), node.output
    types = {"input_type": TYPE_IDS[source.dtype], "output_type": TYPE_IDS[target.dtype]}
    builder.emit("cast", {"map": map_fields(builder, source, target), **types})
