"""A convolution or a dense layer as a product of matrices: [groups, pixels, K] by [groups, K, channels of a group]."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kernlet.ir.graph import Array, Node
from kernlet.ops.common.weighted import centered_input, filter_of, has_constant_weights
from kernlet.ops.conv.convolution import convolution_window, groups_of
from kernlet.ops.conv.transpose_convolution import forward_axes

_CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D")


def is_matrix_layer(node: Node) -> bool:
    return node.op in (*_CONVOLUTIONS, "TRANSPOSE_CONV", "FULLY_CONNECTED") and has_constant_weights(node)


def _group_count(node: Node) -> int:
    return groups_of(node) if node.op in _CONVOLUTIONS else 1


def filter_matrices(node: Node, weights: Array) -> Array:
    """`weights` has the shape of the node's filter."""
    rows = np.moveaxis(weights, 3, 0) if node.op == "DEPTHWISE_CONV_2D" else weights
    groups = _group_count(node)
    return rows.reshape(groups, len(rows) // groups, -1).swapaxes(1, 2).astype(np.float64)


def filter_from(node: Node, matrices: Array) -> Array:
    """Undoes `filter_matrices`."""
    rows, shape = matrices.swapaxes(1, 2), filter_of(node).shape
    return np.ascontiguousarray(
        (rows.reshape(shape[3], -1).T if node.op == "DEPTHWISE_CONV_2D" else rows).reshape(shape)
    )


def patch_matrices(node: Node, stored: Array) -> Array:
    """The inputs under the filter for each pixel, in float64 and less their zero point."""
    values, groups = centered_input(node, stored).astype(np.float64, copy=False), _group_count(node)
    if node.op == "FULLY_CONNECTED":
        return values.reshape(1, -1, filter_of(node).shape[1])
    windows = _scattered_windows(node, values) if node.op == "TRANSPOSE_CONV" else _windows(node, values)
    batches, rows, columns, _, height, width = windows.shape
    by_group = windows.reshape(batches, rows, columns, groups, -1, height, width).transpose(3, 0, 1, 2, 5, 6, 4)
    return by_group.reshape(groups, batches * rows * columns, -1)


def _windows(node: Node, images: Array) -> Array:
    """[batches, rows, columns, channels, height, width]"""
    window = convolution_window(node)
    rows, columns = window.rows, window.columns
    if window.is_padded:
        margins = [(axis.padding, axis.trailing_padding) for axis in (rows, columns)]
        images = np.pad(images, [(0, 0), *margins, (0, 0)])
    spans = sliding_window_view(images, (rows.span, columns.span), (1, 2))
    windows = spans[:, :: rows.stride, :: columns.stride, :, :: rows.dilation, :: columns.dilation]
    return np.asarray(windows[:, : rows.output, : columns.output])


def _scattered_windows(node: Node, images: Array) -> Array:
    """A transposed convolution slides its filter, flipped, over the input with zeros between its pixels."""
    rows, columns = forward_axes(node)
    canvas = np.zeros((len(images), rows.input + rows.taps - 1, columns.input + columns.taps - 1, images.shape[3]))
    y, x = rows.coordinates(rows.taps - 1), columns.coordinates(columns.taps - 1)
    y, x = y[y < canvas.shape[1]], x[x < canvas.shape[2]]
    canvas[:, y[:, None], x] = images[:, : len(y), : len(x)]
    return np.asarray(sliding_window_view(canvas, (rows.taps, columns.taps), (1, 2))[..., ::-1, ::-1])
