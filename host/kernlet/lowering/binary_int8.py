"""The quick forms of int8 ADD, SUB and MUL. Where one would not be exact, the general kernel takes over."""

from dataclasses import replace
from typing import Any

import numpy as np

from kernlet.graph import Node
from kernlet.lowering.binary import lower_quantized
from kernlet.lowering.broadcasting import broadcast_fields
from kernlet.lowering.builder import Builder
from kernlet.lowering.mapping import intermediate
from kernlet.lowering.rules import lowers
from kernlet.lowering.tables import emit_lookup
from kernlet.native import lib
from kernlet.ops.elementwise import compute, every_byte, is_quantized
from kernlet.ops.fixed_point import INT32, activation_range
from kernlet.ops.quantized_arithmetic import scaling_of

Fields = dict[str, Any]


def fit_sum(node: Node) -> Fields | None:
    """Constants with which kl_add_s8_record's formula equals the reference for every pair of operands.

    There are none if a scale is extreme, or if sums fall on ties of both signs, which TFLM rounds away from zero.
    """
    bits, values = lib.KL_ADD_FRACTION_BITS, every_byte(node.output)
    wanted = compute(replace(node, options={}), values[:, None], values).astype(np.int64)
    gains = np.array([node.input(0).scale, node.input(1).scale * (-1 if node.op == "SUB" else 1)]) / node.output.scale
    if np.abs(gains).max() * 2 ** (bits + 8) >= INT32.max:
        return None
    multipliers = np.round(gains * 2 ** (bits + 8)).astype(np.int64)
    first, second = multipliers[:, None] * values >> 8
    sums = first[:, None] + second
    # Each pair allows an interval of offsets, which is open at one end where the result saturates.
    least = (wanted << bits) - sums
    lowest = max(least[wanted > -128].max(initial=INT32.min), INT32.min - sums.min())
    highest = min((least + (1 << bits) - 1)[wanted < 127].min(initial=INT32.max), INT32.max - sums.max())
    # The partial sum must not overflow either, since Helium would saturate it.
    if lowest > highest or abs(lowest) + np.abs(first).max() > INT32.max:
        return None
    return {"multipliers": multipliers.tolist(), "offset": int(lowest)}


def fit_product(node: Node) -> Fields | None:
    """The constants of kl_requantize, which takes factors below a half."""
    factor = scaling_of(node).result
    if factor.shift >= 0:
        return None
    return {
        "offsets": [-tensor.zero_point for tensor in node.inputs],
        "multiplier": 2 * int(factor.multiplier) - (1 << 32),
        "shift": -int(factor.shift) - 1,
        "output_offset": 2 * node.output.zero_point + 1,
    }


def _is_int8(_: Builder, node: Node) -> bool:
    return is_quantized(node.output) and all(tensor.dtype == np.int8 for tensor in (*node.inputs, node.output))


@lowers("ADD", "SUB", kernels=("add_s8",), when=_is_int8, priority=2)
def lower_int8_sum(builder: Builder, node: Node) -> None:
    _emit(builder, "add_s8", node, fit_sum(node))


@lowers("MUL", kernels=("mul_s8",), when=_is_int8, priority=2)
def lower_int8_product(builder: Builder, node: Node) -> None:
    _emit(builder, "mul_s8", node, fit_product(node))


def _emit(builder: Builder, kernel: str, node: Node, fields: Fields | None) -> None:
    """The kernels only saturate. A converter makes the output's range that of its activation, so this is enough."""
    if fields is None:
        lower_quantized(builder, node)
        return
    bounds = activation_range(node)
    result = node.output if bounds == (-128, 127) else intermediate(node.output)
    builder.emit(kernel, {"broadcast": broadcast_fields(builder, node.input(0), node.input(1), result), **fields})
    if result is not node.output:
        emit_lookup(builder, result, node.output, np.clip(every_byte(result), *bounds))
