"""Replaces float operators that TFLite lacks, or that quantise badly, with others that compute the same."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.common.fixed_point import ACTIVATION, activation
from kernlet.ops.common.weighted import ADJ_X, ADJ_Y, bias_tensor, filter_of
from kernlet.ops.composing import Composer
from kernlet.ops.normalize.normalization import channel_axis, epsilon_of, parameter_shape
from kernlet.ops.pool.pooling import pool_window
from kernlet.quantization.norms import center_before_scaling
from kernlet.quantization.roles import is_float

Producers = dict[Tensor, Node]
Expansion = Callable[[Node, Composer, Producers], Tensor | None]  # gives None to leave the node alone


def expand_operators(graph: Graph) -> None:
    nodes: list[Node] = []
    producers = graph.producers()
    for node in graph.nodes:
        parts: list[Node] = []
        expand = _EXPANSIONS.get(node.op) if node.outputs and is_float(node.output) else None
        is_expanded = expand and expand(node, Composer(parts.append), producers)
        nodes += standing_for(parts, node.output, node.layers) if is_expanded else [node]
    graph.nodes = nodes


def standing_for(parts: list[Node], result: Tensor, layers: tuple[int, ...]) -> list[Node]:
    """The last of the new nodes gives the result, and the others' tensors are named after it."""
    for part in parts:
        part.layers = layers
        for tensor in part.outputs:
            tensor.name = f"{result.name}/{tensor.name}"
    parts[-1].outputs = [result]
    return parts


def _fused(node: Node) -> dict[str, Any]:
    return {ACTIVATION.name: activation(node)}


def _scalar(tensor: Tensor) -> float | None:
    return float(tensor.data.item()) if tensor.data is not None and tensor.size == 1 else None


def _parameter(node: Node, position: int, compose: Composer) -> Tensor | Array:
    tensor, shape = node.input(position), parameter_shape(node, position)
    return compose("RESHAPE", tensor, shape) if tensor.data is None else tensor.data.reshape(shape)


def _normalized(node: Node, values: Tensor, axes: list[int], compose: Composer) -> Tensor:
    power = compose("MEAN", compose("MUL", values, values), axes, keep_dims=True)
    inverse = compose("RSQRT", compose("ADD", power, np.float32(epsilon_of(node))))
    return compose("MUL", compose("MUL", values, inverse), _parameter(node, 1, compose))


def _rms_norm(node: Node, compose: Composer, producers: Producers) -> Tensor:
    return _normalized(node, node.input(), [node.input().rank - 1], compose)


def _instance_norm(node: Node, compose: Composer, producers: Producers) -> Tensor:
    axes = [axis for axis in range(1, node.input().rank) if axis != channel_axis(node)]
    centered = compose("SUB", node.input(), compose("MEAN", node.input(), axes, keep_dims=True))
    return compose("ADD", _normalized(node, centered, axes, compose), _parameter(node, 2, compose), **_fused(node))


def _division(node: Node, compose: Composer, producers: Producers) -> Tensor | None:
    dividend, divisor = node.inputs
    if divisor.data is not None:
        is_sound = (np.abs(divisor.data) >= np.finfo(np.float32).tiny).all()
        return compose("MUL", dividend, np.asarray(1 / divisor.data), **_fused(node)) if is_sound else None
    root, floor = producers.get(divisor), None
    if root and root.op == "MAXIMUM" and (floor := _scalar(root.input(1))) and floor > 0:  # as in PyTorch's normalize
        root = producers.get(root.input())
    if not root or root.op != "SQRT":
        return None
    squares = compose("MAXIMUM", root.input(), np.float32(floor**2)) if floor else root.input()
    return compose("MUL", dividend, compose("RSQRT", squares), **_fused(node))


def _power(node: Node, compose: Composer, producers: Producers) -> Tensor | None:
    base, exponent = node.input(), _scalar(node.input(1))
    if base.shape != node.output.shape:
        return None
    if exponent in (2, 3, 4):
        return reduce(lambda product, _: compose("MUL", product, base), range(int(exponent) - 1), base)
    return compose("SQRT" if exponent > 0 else "RSQRT", base) if exponent and abs(exponent) == 0.5 else None


def _matrix_product(node: Node, compose: Composer, producers: Producers) -> Tensor | None:
    """Only a dense layer has a scale for each channel, and a bias to correct."""
    left, right = node.inputs
    if right.data is None or ADJ_X.of(node) or right.size != right.shape[-1] * right.shape[-2]:
        return None
    matrix = right.data.reshape(right.shape[-2:])
    weights = Tensor.constant(right.name, np.ascontiguousarray(matrix if ADJ_Y.of(node) else matrix.T))
    rows = compose("FULLY_CONNECTED", left, weights, keep_num_dims=True)
    return rows if rows.shape == node.output.shape else compose("RESHAPE", rows, node.output.shape)


def _computed_weights(node: Node, compose: Composer, producers: Producers) -> Tensor | None:
    """A dense layer's integer weights must be symmetric. A matrix product's operands need not be."""
    weights, bias = filter_of(node), bias_tensor(node)
    if weights.data is not None:
        return None
    sums = compose("BATCH_MATMUL", compose("RESHAPE", node.input(), [-1, weights.shape[1]]), weights, adj_y=True)
    if bias and (bias.data is None or np.count_nonzero(bias.data)):
        sums = compose("ADD", sums, bias)
    return compose(
        "RESHAPE", sums if activation(node) == "NONE" else compose(activation(node), sums), node.output.shape
    )


def _global_average(node: Node, compose: Composer, producers: Producers) -> Tensor | None:
    """A pool must keep its input's scale. A mean has its own, and needs a far finer one."""
    window = pool_window(node)
    is_global = all(
        axis.output == 1 and axis.taps - axis.padding >= axis.input for axis in (window.rows, window.columns)
    )
    return compose("MEAN", node.input(), [1, 2], keep_dims=True) if is_global and activation(node) == "NONE" else None


def _unit_clamp(node: Node, compose: Composer, producers: Producers) -> Tensor:
    """TFLM lacks it. This way a hard sigmoid fuses with the layer before, and the last product only rescales."""
    return compose("MUL", compose("RELU6", compose("MUL", node.input(), np.float32(6))), np.float32(1 / 6))


def _sum_of_many(node: Node, compose: Composer, producers: Producers) -> Tensor | None:
    return reduce(lambda total, term: compose("ADD", total, term), node.inputs) if len(node.inputs) > 1 else None


_EXPANSIONS: dict[str, Expansion] = {
    "RMS_NORM": _rms_norm,
    "INSTANCE_NORM": _instance_norm,
    "DIV": _division,
    "POW": _power,
    "BATCH_MATMUL": _matrix_product,
    "FULLY_CONNECTED": _computed_weights,
    "AVERAGE_POOL_2D": _global_average,
    "ADD": center_before_scaling,
    "ADD_N": _sum_of_many,
    "RELU_0_TO_1": _unit_clamp,
    # TFLM has these two in float only.
    "NEG": lambda node, compose, _: compose("MUL", node.input(), np.float32(-1)),
    "SQUARE": lambda node, compose, _: compose("MUL", node.input(), node.input()),
}
