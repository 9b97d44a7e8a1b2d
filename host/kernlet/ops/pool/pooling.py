"""AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D. Padding is left out of a window and of its count."""

import math
from functools import reduce

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import QUANTIZED, Trait, Values, defines, require, require_quantized, require_same_type
from kernlet.ops.common.fixed_point import ACTIVATION, Factor, activate, activation_range, rescale, to_factor
from kernlet.ops.common.window import WINDOW_OPTIONS, Window, WindowAxis, Windowed, window_of
from kernlet.ops.flow import POOL_GRADIENT, Flow
from kernlet.ops.options import Option

_ROOT_UNITS = 256  # an integer root mean square is found to this fraction of an input quantum

_FILTER_HEIGHT, _FILTER_WIDTH = Option("filter_height", 0), Option("filter_width", 0)
POOL_WINDOW_OPTIONS = (*WINDOW_OPTIONS, _FILTER_HEIGHT, _FILTER_WIDTH)


def pool_window(node: Node) -> Window:
    return window_of(node, _FILTER_HEIGHT.of(node), _FILTER_WIDTH.of(node))


def keeps_quantization(node: Node) -> bool:
    """Whether input and output have the same quantisation. Converters let equal scales differ in the last digits."""
    source, target = node.input(), node.output
    return source.zero_point == target.zero_point and math.isclose(source.scale, target.scale, rel_tol=1e-6)


def pool_rescaling(node: Node) -> tuple[int, Factor, int]:
    """The zero point to take off the inputs, the factor for what is pooled from them, and the zero point to add."""
    source, target = node.input(), node.output
    if node.op == "L2_POOL_2D":
        return source.zero_point, to_factor(source.scale / target.scale / _ROOT_UNITS), target.zero_point
    if keeps_quantization(node):  # TFLM rounds the stored values, so its ties move away from 0, not from the zero point
        return 0, to_factor(1), 0
    return source.zero_point, to_factor(source.scale / target.scale), target.zero_point


def _spans(axis: WindowAxis) -> Array:
    """The start and stop in the input of each output's window."""
    return np.add.outer(axis.coordinates(0), [0, axis.taps]).clip(0, axis.input)


def pixels_inside(window: Window) -> Array:
    """How many pixels of each window are not padding, as [row, column, 1]."""
    return np.asarray(np.diff(_spans(window.rows)) * np.diff(_spans(window.columns)).T)[..., None]


def _combine(operation: np.ufunc, images: Array, window: Window) -> Array:
    def along(values: Array, axis: int) -> Array:
        spans = _spans(window.rows if axis == 1 else window.columns)
        return np.stack([operation.reduce(values.take(range(*span), axis), axis) for span in spans], axis)

    return reduce(along, (1, 2), images)


@defines("MAX_POOL_2D", "L2_POOL_2D")
class Pool(Windowed):
    options = (*POOL_WINDOW_OPTIONS, ACTIVATION)
    traits = Trait.WINDOWED | Trait.POOL | Trait.FUSES_ACTIVATION
    types = ("float32", *QUANTIZED)
    note = "A quantised output may have a scale and a zero point of its own."

    def window(self, node: Node) -> Window:
        return pool_window(node)

    def shapes(self, node: Node) -> list[Shape]:
        source, window = node.input(), pool_window(node)
        require_same_type(node, source)
        for axis in (window.rows, window.columns):
            require(max(axis.padding, axis.trailing_padding) < axis.taps, "a window holds nothing but padding")
        if source.dtype.kind != "f":
            require_quantized(source, node.output)
            pixels = math.prod(min(axis.taps, axis.input) for axis in (window.rows, window.columns))
            most = 1 << (30 - 8 * source.dtype.itemsize)  # so that twice a sum fits 32 bits
            fits = node.op == "MAX_POOL_2D" or pixels <= most
            require(fits, f"a window holds {pixels:,} pixels, past the limit of {most:,} for {source.dtype.name}")
        activation_range(node)
        return [window.output_shape(source.shape[3])]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        window = pool_window(node)
        pool = _pool_floats if node.output.dtype.kind == "f" else _pool_integers
        return [activate(pool(node, values[0], window, pixels_inside(window)), node)]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        source, window = node.input(), {option.name: option.of(node) for option in POOL_WINDOW_OPTIONS}
        if node.op == "MAX_POOL_2D":
            return flow(POOL_GRADIENT, flow.upstream, source, like=source, **window)
        if node.op == "AVERAGE_POOL_2D":
            return flow(POOL_GRADIENT, flow.upstream, like=source, **window)
        per_unit = flow.where(flow.compare("EQUAL", node.output, 0), 0, flow.divide(flow.upstream, node.output))
        return flow.multiply(flow(POOL_GRADIENT, per_unit, like=source, **window), source)


@defines("AVERAGE_POOL_2D")
class AveragePool(Pool):
    traits = Pool.traits | Trait.SUMS_INPUT


def _pool_floats(node: Node, stored: Array, window: Window, counts: Array) -> Array:
    images = stored.astype(np.float64)
    if node.op == "MAX_POOL_2D":
        return np.asarray(np.fmax(_combine(np.fmax, images, window), -np.inf))
    if node.op == "AVERAGE_POOL_2D":
        return np.asarray(_combine(np.add, images, window) / counts)
    return np.asarray(np.sqrt(_combine(np.add, images**2, window) / counts))


def _pool_integers(node: Node, stored: Array, window: Window, counts: Array) -> Array:
    input_zero_point, factor, output_zero_point = pool_rescaling(node)
    images = stored.astype(np.int64) - input_zero_point
    if node.op == "MAX_POOL_2D":
        result = rescale(_combine(np.maximum, images, window), factor)
    elif node.op == "AVERAGE_POOL_2D":
        sums = rescale(_combine(np.add, images, window), factor)
        result = np.sign(sums) * ((np.abs(sums) + counts // 2) // counts)
    else:
        mean_squares = _combine(np.add, images**2, window) * _ROOT_UNITS**2 // counts
        result = rescale(np.sqrt(mean_squares).astype(np.int64), factor)
    return np.asarray(result + output_zero_point)
