"""Operators that repeat a tensor, or a single value."""

import numpy as np

from kernlet import limits
from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import Operator, Trait, Values, defines, integer_operand, integers, require, require_same_type
from kernlet.ops.flow import Flow
from kernlet.ops.movement.transpose import permuted


@defines("TILE")
class Tile(Operator):
    traits = Trait.MOVES_DATA
    operands = (2, 2)

    def shapes(self, node: Node) -> list[Shape]:
        source, multiples = node.input(), integer_operand(node, 1, "multiple")
        require_same_type(node, source)
        require(len(multiples) == source.rank, f"it has {len(multiples)} multiples for {source}")
        require(min(multiples, default=0) >= 0, f"the multiples {multiples} have a negative entry")
        return [tuple(size * multiple for size, multiple in zip(source.shape, multiples, strict=True))]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        if not node.output.size:
            return [np.empty(node.output.shape, node.output.dtype)]
        return [np.tile(values[0], integer_operand(node, 1, "multiple"))]

    def layout_operands(self, node: Node) -> list[int]:
        return [0]

    def permute_axes(self, node: Node, permutation: tuple[int, ...]) -> Node:
        multiples = permuted(integer_operand(node, 1, "multiple"), permutation)
        return node.with_operand(1, integers("multiples", multiples))


@defines("BROADCAST_TO")
class BroadcastTo(Operator):
    traits = Trait.MOVES_DATA
    operands = (2, 2)

    def shapes(self, node: Node) -> list[Shape]:
        source, shape = node.input(), integer_operand(node, 1, "shape")
        require_same_type(node, source)
        fits = all(size in (1, wanted) for size, wanted in zip(source.shape[::-1], shape[::-1], strict=False))
        require(fits and source.rank <= len(shape), f"{source} does not broadcast to {shape}")
        return [tuple(shape)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        return [np.broadcast_to(values[0], node.output.shape).copy()]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow.summed_to(flow.upstream, node.input().shape)


@defines("FILL")
class Fill(Operator):
    operands = (2, 2)
    typed_operand = 1

    def shapes(self, node: Node) -> list[Shape]:
        require_same_type(node, node.input(1))
        require(node.input(1).size == 1, f"it fills with one value, not {node.input(1)}")
        return [tuple(integer_operand(node, 0, "shape"))]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        return [np.full(node.output.shape, values[1].reshape(()))]


@defines("ZEROS_LIKE")
class ZerosLike(Operator):
    note = "A quantised result holds its zero point."

    def shapes(self, node: Node) -> list[Shape]:
        require_same_type(node, node.input())
        return [node.input().shape]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        return [np.full(node.output.shape, node.output.zero)]

    def known_outputs(self, node: Node) -> list[Array] | None:
        """A short result is computed at once, because a slice may use it as its bounds."""
        return self.evaluate(node, []) if node.output.size <= limits.RANK else None
