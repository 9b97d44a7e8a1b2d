"""BATCH_MATMUL."""

from itertools import zip_longest

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import Operator, Trait, Values, defines, require
from kernlet.ops.common.weighted import (
    ADJ_X,
    ADJ_Y,
    ASYMMETRIC_INPUTS,
    FACTOR,
    HAS_WIDE_SUMS,
    SCALE_PRODUCT,
    Weighted,
    add_products,
    centered_filter,
    centered_input,
    finish_sums,
    require_weighted,
)
from kernlet.ops.flow import Flow


def matrix_shape(node: Node, position: int) -> Shape:
    """The rows and columns of an operand's matrices, once they are transposed if the node says so."""
    stored = node.input(position).shape[-2:]
    return stored[::-1] if (ADJ_X, ADJ_Y)[position].of(node) else stored


def _batch_shape(left: Tensor, right: Tensor) -> Shape:
    pairs = list(zip_longest(left.shape[-3::-1], right.shape[-3::-1], fillvalue=1))[::-1]
    require(all(a == b or 1 in (a, b) for a, b in pairs), f"the batches of {left} and {right} do not broadcast")
    return tuple(b if a == 1 else a for a, b in pairs)


@defines("BATCH_MATMUL")
class BatchMatMul(Operator):
    options = (ADJ_X, ADJ_Y, FACTOR, HAS_WIDE_SUMS, SCALE_PRODUCT, ASYMMETRIC_INPUTS)
    traits = Trait.WEIGHTED
    types = Weighted.types
    operands = (2, 2)
    note = "Batches broadcast. A constant matrix on the right makes it a FULLY_CONNECTED."

    def shapes(self, node: Node) -> list[Shape]:
        left, right = node.inputs
        for operand in node.inputs:
            require(operand.rank >= 2, f"each operand must be of rank 2 or more, not {operand}")
        (rows, depth), (right_depth, columns) = matrix_shape(node, 0), matrix_shape(node, 1)
        require(depth == right_depth, f"it multiplies rows of {depth} values by columns of {right_depth}")
        require_weighted(node, depth)
        return [(*_batch_shape(left, right), rows, columns)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        left, right = centered_input(node, values[0]), centered_filter(node, values[1])
        left = left.swapaxes(-1, -2) if ADJ_X.of(node) else left
        right = right.swapaxes(-1, -2) if ADJ_Y.of(node) else right
        return [finish_sums(node, add_products(np.zeros(node.output.shape, right.dtype), left, right))]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        upstream, (left, right), adj_x, adj_y = flow.upstream, node.inputs, ADJ_X.of(node), ADJ_Y.of(node)
        # Each factor comes with whether it is transposed.
        if position == 0:
            factors = ((right, adj_y), (upstream, True)) if adj_x else ((upstream, False), (right, not adj_y))
        else:
            factors = ((upstream, True), (left, adj_x)) if adj_y else ((left, not adj_x), (upstream, False))
        product = flow(node.op, factors[0][0], factors[1][0], adj_x=factors[0][1], adj_y=factors[1][1])
        return flow.summed_to(product, node.input(position).shape)
