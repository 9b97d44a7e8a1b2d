"""Functions of one value, where a lookup table cannot be used."""

import numpy as np

from kernlet.ir.graph import Node
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.conditions import (
    FLOAT32,
    NOT_QUANTIZED,
    QUANTIZED,
)
from kernlet.lowering.common.copying import emit_copy
from kernlet.lowering.common.mapping import factor_fields, intermediate, lower_as, map_fields, scalar_like
from kernlet.lowering.elementwise.conversion import emit_rescale
from kernlet.lowering.rules import lowers, only
from kernlet.native import lib
from kernlet.ops.common.fixed_functions import sigmoid_table
from kernlet.ops.elementwise.base import is_quantized
from kernlet.ops.elementwise.curves import function_name, knots_of, rsqrt_factor, sigmoid_scaling
from kernlet.ops.elementwise.rectifiers import CLAMP, CLAMPS, clamp_range, gains_of, slopes_of

_SIGMOIDS = ("LOGISTIC", "TANH")
_OTHER_ACTIVATIONS = ("ELU", "EXP", "GELU", "HARD_SWISH")
_SMOOTH_MATH = ("COS", "LOG", "SIN")
_OTHER_MATH = ("ABS", "CEIL", "FLOOR", "ROUND", "RSQRT", "SQRT")


@only("quantised int16")
def _is_int16(node: Node) -> bool:
    return is_quantized(node.output) and node.output.dtype == np.int16


def _emit(builder: Builder, kernel: str, node: Node, **fields: object) -> None:
    builder.emit(kernel, {"map": map_fields(builder, node.input(), node.output), **fields})


@lowers(*_SIGMOIDS, *_OTHER_ACTIVATIONS, kernels=("activation_f32",), when=[FLOAT32])
def lower_float_activation(builder: Builder, node: Node) -> None:
    _emit(builder, "activation_f32", node, function=getattr(lib, f"KL_ACTIVATION_{function_name(node)}"))


@lowers(*_SMOOTH_MATH, *_OTHER_MATH, kernels=("math_f32",), when=[FLOAT32])
def lower_float_math(builder: Builder, node: Node) -> None:
    fields = {"map": map_fields(builder, node.input(), node.output), "function": getattr(lib, f"KL_MATH_{node.op}")}
    builder.emit("math_f32", fields, work=builder.work_per_element("abs_f32" if node.op == "ABS" else "math_f32"))


@lowers(CLAMP, *CLAMPS, kernels=("clamp_f32",), when=[FLOAT32])
def lower_float_clamp(builder: Builder, node: Node) -> None:
    low, high = clamp_range(node)
    _emit(builder, "clamp_f32", node, low=low, high=high)


@lowers("LEAKY_RELU", through=("PRELU",), when=[NOT_QUANTIZED])
@lowers("NEG", through=("MUL",), when=[NOT_QUANTIZED])
def lower_as_product(builder: Builder, node: Node) -> None:
    source = node.input()
    gain = scalar_like(source, np.asarray(-1) if node.op == "NEG" else gains_of(node)[1])
    lower_as(builder, "MUL" if node.op == "NEG" else "PRELU", [source, gain], node.output)


@lowers("SQUARE", through=("MUL",), when=[NOT_QUANTIZED])
def lower_square(builder: Builder, node: Node) -> None:
    lower_as(builder, "MUL", [node.input(), node.input()], node.output)


@lowers("ABS", through=("SUB", "MAXIMUM"), when=[NOT_QUANTIZED])
def lower_abs(builder: Builder, node: Node) -> None:
    source = node.input()
    if source.dtype.kind == "u":
        emit_copy(builder, source, node.output)
        return
    # Subtracting from 0 gives the positive zero for either zero, and of two equals MAXIMUM takes the second.
    negated = lower_as(builder, "SUB", [scalar_like(source, 0), source], intermediate(node.output))
    lower_as(builder, "MAXIMUM", [source, negated], node.output)


@lowers(*CLAMPS, "ABS", "LEAKY_RELU", "NEG", kernels=("rescale",), when=[QUANTIZED])
def lower_quantized_rectifier(builder: Builder, node: Node) -> None:
    emit_rescale(builder, node.input(), node.output, slopes_of(node), clamp_range(node))


@lowers(*_SIGMOIDS, kernels=("sigmoid_s16", "interpolate_s16"), when=[_is_int16])
@lowers(*_OTHER_ACTIVATIONS, *_SMOOTH_MATH, "SQUARE", kernels=("interpolate_s16",), when=[_is_int16])
def lower_int16_curve(builder: Builder, node: Node) -> None:
    if node.op in _SIGMOIDS and (scaling := sigmoid_scaling(node)):
        table, (multiplier, shift) = builder.constant(sigmoid_table().astype(np.uint16)), scaling
        _emit(builder, "sigmoid_s16", node, table=table, multiplier=multiplier, shift=shift, is_tanh=node.op == "TANH")
    else:
        _emit(builder, "interpolate_s16", node, knots=builder.constant(knots_of(node)))


@lowers("RSQRT", kernels=("rsqrt_s16",), when=[_is_int16])
def lower_int16_rsqrt(builder: Builder, node: Node) -> None:
    source, target = node.input(), node.output
    zero_points = {"input_zero_point": source.zero_point, "output_zero_point": target.zero_point}
    _emit(builder, "rsqrt_s16", node, factor=factor_fields(rsqrt_factor(source, target)), **zero_points)
