"""QUANTIZE, DEQUANTIZE and CAST."""

from typing import NamedTuple

import numpy as np

from kernlet.ir.graph import Array, Node, Tensor
from kernlet.ops.base import QUANTIZED, Trait, defines, require, require_quantized, require_type
from kernlet.ops.common.fixed_point import INT32, Factor, cast, dequantize, quantize, rescale, saturate, to_factor
from kernlet.ops.elementwise.base import Elementwise, centered, stored_as
from kernlet.ops.flow import Flow
from kernlet.ops.options import Ignored, Option

# ONNX rounds so. A TFLite file cannot say it, and rounds a tie away from zero.
TIES_TO_EVEN = Option("ties_to_even", False, is_hint=True)


class Slopes(NamedTuple):
    """A change of scale with one factor for each side of the zero point. Their multipliers may be negative."""

    above: Factor
    below: Factor

    @staticmethod
    def of(above: float, below: float) -> "Slopes":
        factors = [(to_factor(abs(real)), -1 if real < 0 else 1) for real in (above, below)]
        return Slopes(*(Factor(factor.multiplier * sign, factor.shift) for factor, sign in factors))

    def apply(self, stored: Array, source: Tensor, target: Tensor) -> Array:
        quanta = np.clip(centered(stored, source), INT32.min, INT32.max)
        return stored_as(np.where(quanta < 0, rescale(quanta, self.below), rescale(quanta, self.above)), target)


def requantization_slopes(source: Tensor, target: Tensor) -> Slopes:
    return Slopes.of(source.scale / target.scale, source.scale / target.scale)


def requantize(stored: Array, source: Tensor, target: Tensor) -> Array:
    return requantization_slopes(source, target).apply(stored, source, target)


def _require_centered_int32(tensor: Tensor) -> None:
    is_centered = tensor.dtype != np.int32 or tensor.zero_point == 0
    require(is_centered, f"an int32 that stands for a float must have zero point 0, not {tensor.zero_point}")


class _Conversion(Elementwise):
    traits = Trait.ELEMENTWISE | Trait.MIXES_TYPES


@defines("QUANTIZE")
class Quantize(_Conversion):
    options = (TIES_TO_EVEN,)
    types = ("float32", *QUANTIZED, "int32")
    note = "to int8, uint8, int16 or int32"

    def check(self, node: Node) -> None:
        require_type(node.output, (*QUANTIZED, "int32"), "output")
        require_quantized(*(tensor for tensor in (node.input(), node.output) if tensor.dtype.kind != "f"))
        if node.input().dtype.kind == "f":
            _require_centered_int32(node.output)

    def compute(self, node: Node, *values: Array) -> Array:
        if node.input().dtype.kind == "f" and TIES_TO_EVEN.of(node):
            quanta = np.nan_to_num(np.rint(values[0] / np.float32(node.output.scale)).astype(np.float64))
            return saturate(quanta + node.output.zero_point, node.output.dtype)
        if node.input().dtype.kind == "f":
            return quantize(values[0], node.output)
        return requantize(values[0], node.input(), node.output)


@defines("DEQUANTIZE")
class Dequantize(_Conversion):
    types = ("float16", *QUANTIZED, "int32")
    note = "a constant may have a scale for each channel"

    def check(self, node: Node) -> None:
        source = node.input()
        require_type(node.output, ("float32",), "output")
        if source.dtype.kind != "f" and not (source.data is not None and source.quantization):
            require_quantized(source)
            _require_centered_int32(source)

    def compute(self, node: Node, *values: Array) -> Array:
        real = values[0] if node.input().dtype.kind == "f" else dequantize(values[0], node.input())
        return real.astype(np.float32)


@defines("CAST")
class Cast(_Conversion):
    options = (Ignored("in_data_type", "the input has it"), Ignored("out_data_type", "the output has it"))
    note = "to any type; a float truncates and saturates, and NaN gives 0"

    def check(self, node: Node) -> None:
        require_type(node.output, self.types, "output")

    def compute(self, node: Node, *values: Array) -> Array:
        return cast(values[0], node.output.dtype)

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow.cast(flow.upstream, node.input().dtype)
