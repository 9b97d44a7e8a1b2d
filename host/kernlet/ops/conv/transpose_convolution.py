"""TRANSPOSE_CONV."""

from typing import Any

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import Values, defines, integer_operand, require, require_rank
from kernlet.ops.common.weighted import (
    WEIGHTED_OPTIONS,
    Weighted,
    add_products,
    centered_filter,
    centered_input,
    channels_of,
    filter_of,
    finish_sums,
    input_of,
    require_weighted,
)
from kernlet.ops.common.window import PADDING, STRIDE_H, STRIDE_W, WINDOW_LIMIT, WINDOW_OPTIONS, WindowAxis
from kernlet.ops.flow import FILTER_GRADIENT, Flow
from kernlet.ops.options import Ignored

_MOST_PHASES = 1024  # each is a convolution of its own
_SWAPPED = (3, 1, 2, 0)  # a filter's axes, with its channels and its depth exchanged

_BIAS_TYPE = Ignored("quantized_bias_type", "TFLM ignores it here: without a bias, int16 sums have 64 bits")


def forward_axes(node: Node) -> tuple[WindowAxis, WindowAxis]:
    """The rows and columns of the convolution that the node transposes, whose input is the node's output."""
    shape, padding = integer_operand(node, 0, "output shape"), PADDING.of(node)
    require(len(shape) == 4 and min(shape[1:]) > 0, f"the output shape must be four positive sizes, not {shape}")
    require(shape[3] == channels_of(node), f"the output shape {shape} does not suit the filter {filter_of(node)}")
    require(padding in ("SAME", "VALID"), f"the padding {padding} is unknown")

    def along(axis: int, stride: int) -> WindowAxis:
        size, taps = shape[axis], filter_of(node).shape[axis]
        require(stride > 0, f"the stride must be positive, not {stride}")
        require(taps <= WINDOW_LIMIT, f"the filter size must be from 1 to {WINDOW_LIMIT}, not {taps}")
        total = max((size - 1) // stride * stride + taps - size, 0) if padding == "SAME" else 0
        return WindowAxis(size, input_of(node).shape[axis], taps, stride, 1, total // 2)

    return along(1, STRIDE_H.of(node)), along(2, STRIDE_W.of(node))


@defines("TRANSPOSE_CONV")
class TransposeConvolution(Weighted):
    options = (*WINDOW_OPTIONS, *WEIGHTED_OPTIONS, _BIAS_TYPE)
    typed_operand = 2
    operands = (3, 4)
    optional_operands = (3,)
    note = "If the output shape is an input of the model, the stored shape is used. Weights as for CONV_2D."

    def shapes(self, node: Node) -> list[Shape]:
        source, weights = input_of(node), filter_of(node)
        require_rank(source, 4, "input")
        require_rank(weights, 4, "filter")
        require(source.size, f"the input {source} is empty")
        depth = source.shape[3]
        require(weights.shape[3] == depth, f"the filter {weights} does not suit an input of {depth} channels")
        require_weighted(node, depth * weights.shape[1] * weights.shape[2])
        rows, columns = forward_axes(node)
        phases = rows.stride * columns.stride
        require(phases <= _MOST_PHASES, f"the strides multiply to {phases:,}, past the limit of {_MOST_PHASES:,}")
        return [(source.shape[0], rows.input, columns.input, channels_of(node))]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        images, weights = centered_input(node, values[2]), centered_filter(node, values[1])
        rows, columns = forward_axes(node)
        sums = np.zeros(node.output.shape, weights.dtype)
        for row, column in reversed(list(np.ndindex(rows.taps, columns.taps))):  # so inputs arrive in their order
            y, x = rows.coordinates(row), columns.coordinates(column)
            y_inside, x_inside = (y >= 0) & (y < rows.input), (x >= 0) & (x < columns.input)
            reached = (slice(None), y[y_inside, None], x[x_inside])
            sums[reached] = add_products(sums[reached], images[:, y_inside][:, :, x_inside], weights[:, row, column].T)
        return [finish_sums(node, sums, *values[3:])]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        """Those of the convolution that it transposes, with the input and the upstream gradient in swapped roles."""
        if position == 3:
            return flow.reshape(flow.sum(flow.upstream, (0, 1, 2)), node.input(3).shape)
        rows, columns = axes = forward_axes(node)
        spans = [(axis.output - 1) * axis.stride + axis.taps for axis in axes]
        margins = [
            (axis.padding, max(span - axis.padding - axis.input, 0)) for axis, span in zip(axes, spans, strict=True)
        ]
        images = flow("SLICE", flow("PAD", flow.upstream, [(0, 0), *margins, (0, 0)]), [0] * 4, [-1, *spans, -1])
        window: dict[str, Any] = {"padding": "VALID", "stride_h": rows.stride, "stride_w": columns.stride}
        if position == 2:
            return flow("CONV_2D", images, flow("TRANSPOSE", filter_of(node), _SWAPPED), **window)
        swapped = filter_of(node).derive(shape=tuple(filter_of(node).shape[axis] for axis in _SWAPPED), data=None)
        return flow("TRANSPOSE", flow(FILTER_GRADIENT, input_of(node), images, like=swapped, **window), _SWAPPED)
