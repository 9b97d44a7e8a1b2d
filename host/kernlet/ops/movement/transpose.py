"""TRANSPOSE."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import (
    Operator,
    Trait,
    Values,
    defines,
    integer_operand,
    require,
    require_same_type,
    resolve_axis,
)
from kernlet.ops.flow import Flow

_Item = TypeVar("_Item")


def permutation_of(node: Node) -> tuple[int, ...]:
    """For each output axis, the input axis that it comes from."""
    rank, written = node.input().rank, integer_operand(node, 1, "permutation")
    permutation = tuple(resolve_axis(axis, rank) for axis in written)
    require(sorted(permutation) == list(range(rank)), f"{written} is not a permutation of {rank} axes")
    return permutation


def permuted(values: Sequence[_Item], permutation: Iterable[int]) -> tuple[_Item, ...]:
    return tuple(values[axis] for axis in permutation)


def inverse(permutation: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted(range(len(permutation)), key=permutation.__getitem__))


def moved_block(shape: Shape, permutation: Sequence[int]) -> int:
    """The size of the blocks inside which a transpose reorders elements, each in the same way. 1 if it moves none."""
    order = [axis for axis in permutation if shape[axis] != 1]
    first = next((at for at, axis in enumerate(sorted(order)) if axis != order[at]), len(order))
    return max(math.prod(permuted(shape, order[first:])), 1)


@defines("TRANSPOSE")
class Transpose(Operator):
    traits = Trait.MOVES_DATA
    operands = (2, 2)

    def shapes(self, node: Node) -> list[Shape]:
        permutation = permutation_of(node)
        require_same_type(node, node.input())
        return [permuted(node.input().shape, permutation)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        return [values[0].transpose(permutation_of(node))]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow("TRANSPOSE", flow.upstream, inverse(permutation_of(node)))
