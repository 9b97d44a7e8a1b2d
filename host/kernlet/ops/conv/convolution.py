"""CONV_2D."""

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import Values, defines, require, require_rank
from kernlet.ops.common.weighted import (
    BIAS_TYPE,
    WEIGHTED_OPTIONS,
    Weighted,
    add_products,
    centered_filter,
    centered_input,
    channels_of,
    filter_of,
    finish_sums,
    require_weighted,
)
from kernlet.ops.common.window import DILATED_WINDOW_OPTIONS, Window, Windowed, window_of
from kernlet.ops.flow import FILTER_GRADIENT, INPUT_GRADIENT, Flow


class Convolving(Weighted, Windowed):
    traits = Weighted.traits | Windowed.traits

    def window(self, node: Node) -> Window:
        return convolution_window(node)

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        own = node.input(position)
        if position == 2:
            return flow.reshape(flow.sum(flow.upstream, (0, 1, 2)), own.shape)
        window = {option.name: option.of(node) for option in DILATED_WINDOW_OPTIONS}
        op, other = (INPUT_GRADIENT, FILTER_GRADIENT)[position], node.input(1 - position)
        return flow(op, flow.upstream, other, like=own, is_depthwise=node.op == "DEPTHWISE_CONV_2D", **window)


def convolution_window(node: Node) -> Window:
    return window_of(node, *filter_of(node).shape[1:3])


def groups_of(node: Node) -> int:
    """Each group of input channels feeds a run of output channels of its own."""
    depth = node.input().shape[3]
    return depth if node.op == "DEPTHWISE_CONV_2D" else depth // filter_of(node).shape[3]


def checked_window(node: Node) -> Window:
    require(node.input().rank == 4, f"the input of {node.op} is not of rank 4, but {node.input()}")
    require_rank(filter_of(node), 4, "filter")
    require(filter_of(node).size, f"the filter {filter_of(node)} is empty")
    return convolution_window(node)


@defines("CONV_2D")
class Convolution(Convolving):
    options = (*DILATED_WINDOW_OPTIONS, *WEIGHTED_OPTIONS, BIAS_TYPE)
    note = "With groups. Weights may have 4, 8 or 16 bits; with a float input, float16 or 8 bits."

    def shapes(self, node: Node) -> list[Shape]:
        window, weights = checked_window(node), filter_of(node)
        channels, depth = channels_of(node), node.input().shape[3]
        fits = depth % weights.shape[3] == 0 and channels % groups_of(node) == 0
        require(fits, f"the filter {weights} does not suit an input of {depth} channels")
        require_weighted(node, weights.size // channels)
        return [window.output_shape(channels)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        weights, groups = centered_filter(node, values[1]), groups_of(node)
        channels, height, width, depth = weights.shape
        by_tap = weights.reshape(groups, -1, height, width, depth).transpose(2, 3, 0, 4, 1)
        sums = np.zeros((groups, node.output.size // channels, channels // groups), weights.dtype)
        for row, column, pixels in convolution_window(node).taps(centered_input(node, values[0]), 0):
            add_products(sums, pixels.reshape(-1, groups, depth).swapaxes(0, 1), by_tap[row, column])
        return [finish_sums(node, sums.swapaxes(0, 1).reshape(-1, channels), *values[2:])]
