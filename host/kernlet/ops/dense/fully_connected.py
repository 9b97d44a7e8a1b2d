"""FULLY_CONNECTED."""

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import Values, defines, require, require_rank
from kernlet.ops.common.weighted import (
    ASYMMETRIC_INPUTS,
    BIAS_TYPE,
    WEIGHTED_OPTIONS,
    Weighted,
    add_products,
    centered_filter,
    centered_input,
    channels_of,
    filter_of,
    filter_scales,
    filter_zero_points,
    finish_sums,
    require_weighted,
)
from kernlet.ops.flow import FILTER_GRADIENT, INPUT_GRADIENT, Flow
from kernlet.ops.options import Option

_WEIGHTS_FORMAT = Option("weights_format", "DEFAULT")
_KEEP_NUM_DIMS = Option("keep_num_dims", False)

HYBRID_UNIT = np.float32(2.0**-24)  # of a weight whose scale is applied to the sum
_MOST_ROWS_SCALED_ONCE = 3  # more rows share the cost of scaling each weight


def is_scaled_once(node: Node) -> bool:
    """Whether a hybrid layer adds the products with its stored weights, and then scales each sum."""
    weights = filter_of(node)
    if node.output.dtype.kind != "f" or weights.dtype != np.int8 or weights.is_4bit or weights.data is None:
        return False
    is_symmetric = not filter_zero_points(node).any() and weights.data.min() > np.iinfo(np.int8).min
    has_few_rows = node.output.size <= _MOST_ROWS_SCALED_ONCE * channels_of(node)
    return bool(has_few_rows and is_symmetric and filter_scales(node).max() <= np.finfo(np.float32).max * HYBRID_UNIT)


@defines("FULLY_CONNECTED")
class FullyConnected(Weighted):
    options = (*WEIGHTED_OPTIONS, BIAS_TYPE, _WEIGHTS_FORMAT, _KEEP_NUM_DIMS, ASYMMETRIC_INPUTS)
    note = "Weights as for CONV_2D. A quantised output need not have the input's type."

    def shapes(self, node: Node) -> list[Shape]:
        source, weights = node.input(), filter_of(node)
        layout = _WEIGHTS_FORMAT.of(node)
        require(layout == "DEFAULT", f"the weights format {layout} is not supported")
        require_rank(weights, 2, "filter")
        channels, depth = weights.shape
        require_weighted(node, depth)
        keeps_axes = _KEEP_NUM_DIMS.of(node)
        fits = source.shape[-1:] == (depth,) if keeps_axes else source.size % depth == 0
        require(fits, f"the input {source} does not consist of rows of {depth} values")
        return [(*source.shape[:-1], channels) if keeps_axes else (source.size // depth, channels)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        scales_sums = is_scaled_once(node)
        weights = values[1] * HYBRID_UNIT if scales_sums else centered_filter(node, values[1])
        rows = centered_input(node, values[0]).reshape(-1, weights.shape[1])
        sums = add_products(np.zeros((len(rows), len(weights)), weights.dtype), rows, weights.T)
        if scales_sums:
            sums *= filter_scales(node) / HYBRID_UNIT
        return [finish_sums(node, sums, *values[2:])]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        """It is that of a convolution with one tap. With one row, the filter's is an outer product."""
        own, (channels, depth) = node.input(position), filter_of(node).shape
        rows = node.output.size // channels
        if not rows:
            return flow.zeros(own)
        if position == 2:
            return flow.reshape(flow.sum(flow.reshape(flow.upstream, (rows, channels)), [0]), own.shape)
        if position == 1 and rows == 1:
            return flow.multiply(flow.reshape(flow.upstream, (channels, 1)), flow.reshape(node.input(), (1, depth)))
        shapes = (1, 1, rows, depth), (channels, 1, 1, depth)
        upstream, other = (
            flow.reshape(flow.upstream, (1, 1, rows, channels)),
            flow.reshape(node.input(1 - position), shapes[1 - position]),
        )
        op, like = (INPUT_GRADIENT, FILTER_GRADIENT)[position], own.derive(shape=shapes[position])
        return flow.reshape(flow(op, upstream, other, like=like, stride_h=1, stride_w=1), own.shape)
