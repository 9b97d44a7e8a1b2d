"""The mel filter bank in float32. No file has this operator: an audio front end adds it."""

import numpy as np

from kernlet.ir.graph import Array, Node, Shape
from kernlet.ops.base import Operator, Values, constant_operand, defines, require, require_rank, require_same_type
from kernlet.ops.options import Option

MEL_BANDS = "MEL_BANDS"

TAKES_MAGNITUDES = Option("takes_magnitudes", False)  # and not their squares


@defines(MEL_BANDS)
class MelBands(Operator):
    """From the real and imaginary part of each bin, and constant weights of [bands, bins]."""

    is_internal = True
    options = (TAKES_MAGNITUDES,)
    types = ("float32",)
    operands = (2, 2)

    def shapes(self, node: Node) -> list[Shape]:
        require_same_type(node, *node.inputs)
        require_rank(node.input(1), 2, "matrix of weights")
        bands, bins = constant_operand(node, 1, "matrix of weights").shape
        require(node.input().size == 2 * bins < 1 << 17, f"{node.input()} is not a spectrum of {bins} bins")
        return [(bands,)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        powers = np.square(values[0].reshape(-1, 2).astype(np.float64)).sum(axis=1)
        return [np.asarray(values[1] @ (np.sqrt(powers) if TAKES_MAGNITUDES.of(node) else powers), np.float32)]
