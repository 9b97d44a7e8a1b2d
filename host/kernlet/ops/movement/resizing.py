"""RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR. Coordinates are rounded as TensorFlow Lite Micro rounds them."""

from typing import NamedTuple

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import (
    OPERATORS,
    QUANTIZED,
    Operator,
    Values,
    defines,
    integer_operand,
    require,
    require_rank,
    require_same_type,
)
from kernlet.ops.common.fixed_point import round_half_away, rounding_shift
from kernlet.ops.flow import Flow
from kernlet.ops.inference import infer_node
from kernlet.ops.movement.joining import rescaling_of
from kernlet.ops.options import Option

_ALIGN_CORNERS, _HALF_PIXEL_CENTERS = Option("align_corners", False), Option("half_pixel_centers", False)
_SHARE_BITS = 10
_WHOLE = 1 << _SHARE_BITS
_MOST = 0xFFFF


class Blend(NamedTuple):
    """For each output along an axis: the two inputs that it lies between, and the weight of the second."""

    lower: Array
    upper: Array
    share: Array  # of 1 for floats, and of 1024 for integers


def _spacing(node: Node, axis: int) -> tuple[int, int]:
    """The distance between two outputs, in input pixels, as a numerator and a denominator."""
    inputs, outputs = node.input().shape[axis], node.output.shape[axis]
    return (inputs - 1, outputs - 1) if _ALIGN_CORNERS.of(node) and outputs > 1 else (inputs, outputs)


def _half_pixel(node: Node) -> np.float32:
    return np.float32(0.5 if _HALF_PIXEL_CENTERS.of(node) else 0)


def _positions(node: Node, axis: int) -> Array:
    inputs, outputs = map(np.float32, _spacing(node, axis))
    return np.asarray((np.arange(node.output.shape[axis], dtype=np.float32) + _half_pixel(node)) * (inputs / outputs))


def nearest_inputs(node: Node, axis: int) -> Array:
    rounding = round_half_away if _ALIGN_CORNERS.of(node) else np.floor
    return np.asarray(np.minimum(rounding(_positions(node, axis)), node.input().shape[axis] - 1), np.int32)


def blend_along(node: Node, axis: int) -> Blend:
    positions: Array
    if node.output.dtype.kind == "f":
        whole, positions = 1, _positions(node, axis) - _half_pixel(node)
    else:
        inputs, outputs = _spacing(node, axis)
        whole, stride = _WHOLE, (_WHOLE * inputs + outputs // 2) // outputs
        positions = np.arange(node.output.shape[axis]) * stride + (
            stride // 2 - _WHOLE // 2 if _half_pixel(node) else 0
        )
    inside = np.clip(positions, 0, (node.input().shape[axis] - 1) * whole)
    return Blend((inside // whole).astype(np.int64), -(-inside // whole).astype(np.int64), inside % whole)


def final_rescaling(node: Node) -> Node | None:
    """A QUANTIZE from the resized values, if the output has a scale or a zero point of its own."""
    return rescaling_of(node.input().derive(shape=node.output.shape, data=None), node.output)


class _Resize(Operator):
    options = (_ALIGN_CORNERS, _HALF_PIXEL_CENTERS)
    types = ("float32", *QUANTIZED)
    operands = (2, 2)
    note = "The size must be constant. An output with a scale of its own is rescaled as by QUANTIZE."

    def shapes(self, node: Node) -> list[Shape]:
        source, size = node.input(), integer_operand(node, 1, "size")
        require_rank(source, 4, "input")
        require_same_type(node, source)
        require(len(size) == 2, f"the size must be a height and a width, not {size}")
        for length in (*source.shape[1:3], *size):
            require(0 < length <= _MOST, f"a height or a width must be from 1 to {_MOST}, not {length}")
        if rescaling := rescaling_of(source, node.output):
            infer_node(rescaling)
        return [(source.shape[0], *size, source.shape[3])]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        resized, rescaling = self.resize(node, values[0]), final_rescaling(node)
        return OPERATORS["QUANTIZE"].evaluate(rescaling, [resized]) if rescaling else [resized]

    def resize(self, node: Node, images: Array) -> Array:
        raise NotImplementedError

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        """Along each axis a resize is a product with a matrix, and its gradient is one with the transpose."""
        (batches, height, width, channels), gradient = node.input().shape, flow.upstream
        for axis, shape in ((1, (batches, node.output.shape[1], -1)), (2, (batches * height, -1, channels))):
            gradient = flow("BATCH_MATMUL", self.shares(node, axis).T.astype(np.float32), flow.reshape(gradient, shape))
        return flow.reshape(gradient, (batches, height, width, channels))

    def shares(self, node: Node, axis: int) -> Array:
        """How much each output along the axis takes of each input."""
        raise NotImplementedError


@defines("RESIZE_NEAREST_NEIGHBOR")
class ResizeNearest(_Resize):
    def resize(self, node: Node, images: Array) -> Array:
        return np.asarray(images[:, nearest_inputs(node, 1)][:, :, nearest_inputs(node, 2)])

    def shares(self, node: Node, axis: int) -> Array:
        return np.asarray(np.arange(node.input().shape[axis]) == nearest_inputs(node, axis)[:, None])


@defines("RESIZE_BILINEAR")
class ResizeBilinear(_Resize):
    def shapes(self, node: Node) -> list[Shape]:
        both = _ALIGN_CORNERS.of(node) and _HALF_PIXEL_CENTERS.of(node)
        require(not both, "align_corners and half_pixel_centers cannot both be set")
        return super().shapes(node)

    def resize(self, node: Node, images: Array) -> Array:
        is_float = images.dtype.kind == "f"
        values, whole = (images.astype(np.float64), 1) if is_float else (images.astype(np.int64), _WHOLE)
        for axis in (2, 1):
            lower, upper, share = blend_along(node, axis)
            share = share.reshape(-1, *[1] * (3 - axis))
            values = values.take(lower, axis) * (whole - share) + values.take(upper, axis) * share
        return (values if is_float else rounding_shift(values, 2 * _SHARE_BITS)).astype(images.dtype)

    def shares(self, node: Node, axis: int) -> Array:
        inputs, (lower, upper, share) = np.arange(node.input().shape[axis]), blend_along(node, axis)
        return np.asarray(
            (inputs == lower[:, None]) * (1 - share[:, None]) + (inputs == upper[:, None]) * share[:, None]
        )
