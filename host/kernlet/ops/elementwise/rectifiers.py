"""Functions that are a straight line on each side of zero, and so only rescale quantised values."""

import math
from typing import Any, ClassVar

import numpy as np

from kernlet.ir.graph import Array, Node, Tensor
from kernlet.ops.base import FLOATS, QUANTIZED, defines, require, require_quantized
from kernlet.ops.common.fixed_point import quantize
from kernlet.ops.elementwise.base import Elementwise, is_quantized
from kernlet.ops.elementwise.conversion import Slopes
from kernlet.ops.flow import Flow
from kernlet.ops.options import Option

CLAMPS = {"RELU": (0.0, math.inf), "RELU6": (0.0, 6.0), "RELU_N1_TO_1": (-1.0, 1.0), "RELU_0_TO_1": (0.0, 1.0)}
CLAMP = "kernlet.CLAMP"
LOW, HIGH = Option("low", -math.inf), Option("high", math.inf)
_ALPHA = Option("alpha", 0.0)
_SIGNED = (*FLOATS, *QUANTIZED, "int32", "int64")


class Rectifier(Elementwise):
    types: ClassVar[tuple[str, ...]] = ("float32", *QUANTIZED)

    def plain(self, node: Node, values: Array) -> Array:
        """For values that are not quantised."""
        raise NotImplementedError

    def compute(self, node: Node, *values: Array) -> Array:
        if not is_quantized(node.output):
            return self.plain(node, values[0])
        return np.asarray(np.clip(slopes_of(node).apply(values[0], node.input(), node.output), *clamp_range(node)))

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        above, below = gains_of(node)
        if above == below:
            return flow.multiply(flow.upstream, above)
        slope = (
            flow("SIGN", node.input())
            if node.op == "ABS"
            else flow.where(flow.compare("GREATER", node.input(), 0), above, below)
        )
        return flow.multiply(flow.upstream, slope)


def gains_of(node: Node) -> tuple[float, float]:
    """The slope above zero, and below it."""
    if node.op == "LEAKY_RELU":
        return 1.0, _ALPHA.of(node)
    return {"ABS": (1.0, -1.0), "NEG": (-1.0, -1.0)}.get(node.op, (1.0, 1.0))


def slopes_of(node: Node) -> Slopes:
    return Slopes.of(*(node.input().scale * gain / node.output.scale for gain in gains_of(node)))


def clamp_range(node: Node) -> tuple[Any, Any]:
    """The least and greatest stored value that a rectifier gives."""
    low, high = CLAMPS.get(node.op, (LOW.of(node), HIGH.of(node)))
    if node.output.dtype.kind == "f":
        return low, high
    return int(quantize(low, node.output)), int(quantize(high, node.output))


class _Activation(Rectifier):
    def check(self, node: Node) -> None:
        super().check(node)
        if node.output.dtype.kind != "f":
            require_quantized(node.input(), node.output)


@defines(*CLAMPS)
class Clamp(_Activation):
    def plain(self, node: Node, values: Array) -> Array:
        return np.asarray(np.clip(values, *clamp_range(node)))

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow.between(node.output, *clamp_range(node))


@defines(CLAMP)
class BoundedClamp(Clamp):
    """Gives a float the range of the quantised tensor that it stands for, and so has 0 between its bounds."""

    options = (LOW, HIGH)
    types = ("float32",)
    is_internal = True


@defines("LEAKY_RELU")
class LeakyRelu(_Activation):
    options = (_ALPHA,)

    def check(self, node: Node) -> None:
        super().check(node)
        alpha = gains_of(node)[1]
        require(math.isfinite(alpha), f"alpha must be finite, not {alpha}")

    def plain(self, node: Node, values: Array) -> Array:
        return np.where(values >= 0, values, values * np.float32(gains_of(node)[1]))


@defines("ABS")
class Abs(Rectifier):
    types = _SIGNED

    def plain(self, node: Node, values: Array) -> Array:
        return np.asarray(np.abs(values))


@defines("NEG")
class Neg(Rectifier):
    types = _SIGNED

    def plain(self, node: Node, values: Array) -> Array:
        return np.asarray(np.negative(values))
