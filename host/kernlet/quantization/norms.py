"""Normalisation by a root mean square, as in LayerNorm and RMSNorm.

A variance is a square, so 8 bits hold few of them: those of quiet rows round to 0. L2_NORMALIZATION keeps its sum of
squares in 32 bits, but has no epsilon, and a fixed output scale that is coarse for long rows. The samples decide.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from kernlet.ir.graph import Graph, Node, Quantization, Tensor
from kernlet.ops.base import Trait, has_trait
from kernlet.ops.common.fixed_point import activation
from kernlet.ops.composing import Composer
from kernlet.ops.reduce.reduction import axes_of, count_of
from kernlet.quantization.histogram import Histogram
from kernlet.quantization.roles import is_float

L2_SCALE = 2.0**-7


@dataclass(frozen=True)
class Norm:
    """product = values * rsqrt(mean(values^2) + epsilon), along the last axis."""

    product: Node
    values: Tensor
    variance: Tensor
    epsilon: float
    statistics: tuple[Tensor, ...]  # from the squares to the inverse root

    @property
    def gain(self) -> float:
        """What turns a row of length 1 into one whose root mean square is 1."""
        return math.sqrt(self.values.shape[-1])

    @property
    def quantization(self) -> Quantization:
        return Quantization.of(L2_SCALE * self.gain)

    def suits_l2(self, variances: Histogram) -> bool:
        """Whether that has the smaller relative error, of the two forms in int8."""
        values, shares = variances.shares()
        step = variances.extremes()[1] / 255
        rounding = np.minimum(np.square(step / (2 * (values + self.epsilon))) / 12, 1)
        without_epsilon = np.square(1 - np.sqrt(values / (values + self.epsilon)))
        # The other form also rounds its product, whose range is about 4 to each side.
        return bool(
            without_epsilon @ shares + (L2_SCALE * self.gain) ** 2 / 12 < rounding @ shares + (8 / 255) ** 2 / 12
        )


class _Sources:
    """Looks through reshapes."""

    def __init__(self, graph: Graph) -> None:
        self._producers = graph.producers()

    def origin(self, tensor: Tensor) -> Tensor:
        while (node := self._producers.get(tensor)) and has_trait(node, Trait.RESHAPE):
            tensor = node.input()
        return tensor

    def node(self, tensor: Tensor, *ops: str) -> Node | None:
        node = self._producers.get(self.origin(tensor))
        return node if node and node.op in ops and activation(node) == "NONE" else None

    def origins(self, node: Node) -> set[Tensor]:
        return set(map(self.origin, node.inputs))


def find_norms(graph: Graph) -> Iterator[Norm]:
    for part in graph.walk():
        sources = _Sources(part)
        for node in part.nodes:
            if node.op == "MUL" and activation(node) == "NONE" and is_float(node.output):
                yield from filter(None, (_norm(node, node.input(at), node.input(1 - at), sources) for at in (0, 1)))


def _norm(product: Node, values: Tensor, inverse: Tensor, sources: _Sources) -> Norm | None:
    if not (root := sources.node(inverse, "RSQRT")) or values.shape != product.output.shape or not values.rank:
        return None
    variance, epsilon = root.input(), 0.0
    if sum_ := sources.node(variance, "ADD"):
        addend, variance = sorted(sum_.inputs, key=lambda tensor: tensor.data is None)
        epsilon = addend.data.item() if addend.data is not None and addend.size == 1 else -1.0
    mean = sources.node(variance, "MEAN")
    squares = sources.node(mean.input(), "MUL", "SQUARED_DIFFERENCE") if mean else None
    if not mean or not squares or epsilon < 0 or squares.output.size != values.size:
        return None
    difference = sources.node(values, "SUB")
    if squares.op == "MUL":
        is_of_values = sources.origins(squares) == {sources.origin(values)}
    else:
        is_of_values = bool(difference and sources.origins(squares) == sources.origins(difference))
    trailing = mean.input().shape[min(axes_of(mean), default=0) :]
    is_by_row = count_of(mean) == math.prod(trailing) == values.shape[-1] and inverse.shape[-1:] in ((), (1,))
    if not (is_of_values and is_by_row and inverse.size * count_of(mean) == values.size):
        return None
    return Norm(product, values, mean.output, epsilon, (squares.output, mean.output, root.input(), root.output))


def center_before_scaling(node: Node, compose: Composer, producers: Mapping[Tensor, Node]) -> Tensor | None:
    """Keras writes x * k + (beta - mean * k), with k = rsqrt(...) * gamma. Those terms cancel, so they round badly."""

    def operands(tensor: Tensor, op: str) -> list[Tensor]:
        source = producers.get(tensor)
        return source.inputs if source and source.op == op and activation(source) == "NONE" else []

    scaled, offset = operands(node.input(0), "MUL"), operands(node.input(1), "SUB")
    shift = operands(offset[1], "MUL") if offset else []
    if not (scaled and shift and scaled[1] is shift[1] and (factors := operands(scaled[1], "MUL"))):
        return None
    if not operands(factors[0], "RSQRT"):
        return None
    normalized = compose("MUL", compose("SUB", scaled[0], shift[0]), factors[0])
    return compose("ADD", compose("MUL", normalized, factors[1]), offset[0], **node.options)
