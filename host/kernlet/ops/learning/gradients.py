"""The gradients that have kernels of their own. Operand 0 is the gradient of the forward operator's output.

A saved backward pass holds them as custom operators. Their output has the shape that is stored for it.
"""

from collections.abc import Iterator

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import Operator, Values, defines, require, require_same_type
from kernlet.ops.common.window import DILATED_WINDOW_OPTIONS, Window
from kernlet.ops.conv.convolution import convolution_window, groups_of
from kernlet.ops.elementwise.rectifiers import HIGH, LOW
from kernlet.ops.flow import CLAMP_GRADIENT, FILTER_GRADIENT, INPUT_GRADIENT, POOL_GRADIENT
from kernlet.ops.inference import infer_node
from kernlet.ops.options import Option
from kernlet.ops.pool.pooling import POOL_WINDOW_OPTIONS, pixels_inside, pool_window

_IS_DEPTHWISE = Option("is_depthwise", False)


class _Gradient(Operator):
    types = ("float32",)
    operands = (2, 2)
    is_internal = True


@defines(CLAMP_GRADIENT)
class ClampGradient(_Gradient):
    """Operand 1 is the clamped result."""

    options = (LOW, HIGH)

    def shapes(self, node: Node) -> list[Shape]:
        upstream, clamped = node.inputs
        require_same_type(node, upstream, clamped)
        require(upstream.shape == clamped.shape, f"{upstream} is not the gradient of {clamped}")
        require(LOW.of(node) <= 0 <= HIGH.of(node), "its bounds must have 0 between them")
        return [upstream.shape]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        with np.errstate(over="ignore"):
            low, high = np.float32(LOW.of(node)), np.float32(HIGH.of(node))
        return [np.where((values[1] > low) & (values[1] < high), values[0], np.float32(0))]

    def layout_operands(self, node: Node) -> list[int]:
        return [0, 1]


def forward_of(node: Node) -> Node:
    """The convolution or the pool whose gradient the node is."""
    own, options = node.output.derive(data=None), dict(node.options)
    operands: list[Tensor | None]
    if node.op == POOL_GRADIENT:
        op, operands = "MAX_POOL_2D" if len(node.operands) == 2 else "AVERAGE_POOL_2D", [own]
    else:
        op = "DEPTHWISE_CONV_2D" if options.pop(_IS_DEPTHWISE.name, False) else "CONV_2D"
        operands = [own, node.input(1)] if node.op == INPUT_GRADIENT else [node.input(1), own]
    return Node(op, operands, [node.input().derive(data=None)], options)


class _WindowGradient(_Gradient):
    def shapes(self, node: Node) -> list[Shape]:
        require_same_type(node, *node.inputs)
        infer_node(forward := forward_of(node))
        require(forward.output.shape == node.input().shape, f"{node.input()} is not the gradient of {forward.output}")
        return [node.output.shape]


def _taps(window: Window) -> Iterator[tuple[int, int, tuple[slice, Array, Array], tuple[slice, Array, Array]]]:
    """For each tap: its row and column, and the indices of the pixels of the input and of the output that it joins."""

    def inside(coordinates: Array, size: int) -> tuple[Array, Array]:
        outputs = np.flatnonzero((coordinates >= 0) & (coordinates < size))
        return coordinates[outputs], outputs

    for row in range(window.rows.taps):
        input_rows, output_rows = inside(window.rows.coordinates(row), window.rows.input)
        for column in range(window.columns.taps):
            input_columns, output_columns = inside(window.columns.coordinates(column), window.columns.input)
            yield (
                row,
                column,
                (slice(None), input_rows[:, None], input_columns),
                (slice(None), output_rows[:, None], output_columns),
            )


def _by_group(array: Array, groups: int) -> Array:
    return array.reshape(*array.shape[:-1], groups, array.shape[-1] // groups).astype(np.float64)


def _filter_by_tap(forward: Node, weights: Array) -> Array:
    """A view as [row, column, group, channel, depth]."""
    groups, (_, rows, columns, depth) = groups_of(forward), weights.shape
    if forward.op == "DEPTHWISE_CONV_2D":
        return weights.reshape(rows, columns, groups, -1, 1)
    return weights.reshape(groups, -1, rows, columns, depth).transpose(2, 3, 0, 1, 4)


@defines(INPUT_GRADIENT)
class InputGradient(_WindowGradient):
    """Operand 1 is the filter."""

    options = (*DILATED_WINDOW_OPTIONS, _IS_DEPTHWISE)

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        forward = forward_of(node)
        upstream, weights = _by_group(values[0], groups_of(forward)), _filter_by_tap(forward, values[1])
        sums = _by_group(np.zeros(node.output.shape), groups_of(forward))
        for row, column, inputs, outputs in _taps(convolution_window(forward)):
            sums[inputs] += np.einsum("nhwgc,gcd->nhwgd", upstream[outputs], weights[row, column])
        return [sums.reshape(node.output.shape).astype(np.float32)]


@defines(FILTER_GRADIENT)
class FilterGradient(_WindowGradient):
    """Operand 1 is the input."""

    options = InputGradient.options

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        forward, sums = forward_of(node), np.zeros(node.output.shape, np.float32)
        upstream, images = (_by_group(value, groups_of(forward)) for value in values)
        by_tap = _filter_by_tap(forward, sums)
        for row, column, inputs, outputs in _taps(convolution_window(forward)):
            by_tap[row, column] = np.einsum("nhwgc,nhwgd->gcd", upstream[outputs], images[inputs])
        return [sums]


@defines(POOL_GRADIENT)
class PoolGradient(_WindowGradient):
    """With the pool's input as operand 1, the first maximum of each window gets it. Without, each pixel has a share."""

    options = POOL_WINDOW_OPTIONS
    operands = (1, 2)

    def shapes(self, node: Node) -> list[Shape]:
        require(all(each.shape == node.output.shape for each in node.inputs[1:]), "it must have its input's shape")
        return super().shapes(node)

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        window, sums = pool_window(forward_of(node)), np.zeros(node.output.shape)
        if len(values) == 1:
            for _, _, inputs, outputs in _taps(window):
                sums[inputs] += (values[0] / pixels_inside(window))[outputs]
            return [sums.astype(np.float32)]
        best, winner = np.full(node.input().shape, -np.inf), np.full(node.input().shape, -1)
        for tap, (_, _, inputs, outputs) in enumerate(_taps(window)):
            is_greater = values[1][inputs] > best[outputs]
            best[outputs] = np.where(is_greater, values[1][inputs], best[outputs])
            winner[outputs] = np.where(is_greater | (winner[outputs] < 0), tap, winner[outputs])
        for tap, (_, _, inputs, outputs) in enumerate(_taps(window)):
            sums[inputs] += np.where(winner[outputs] == tap, values[0][outputs], 0)
        return [sums.astype(np.float32)]
