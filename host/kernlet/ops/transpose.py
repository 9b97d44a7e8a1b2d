"""TRANSPOSE."""

from kernlet.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import (
    Compose,
    Operator,
    Values,
    defines,
    integer_operand,
    require,
    require_same_type,
    resolve_axis,
)


def permutation_of(node: Node) -> tuple[int, ...]:
    """For each output axis, the input axis that it comes from."""
    rank, written = node.input().rank, integer_operand(node, 1, "permutation")
    permutation = tuple(resolve_axis(axis, rank) for axis in written)
    require(sorted(permutation) == list(range(rank)), f"{written} is not a permutation of {rank} axes")
    return permutation


@defines("TRANSPOSE")
class Transpose(Operator):
    operands = (2, 2)

    def shapes(self, node: Node) -> list[Shape]:
        permutation = permutation_of(node)
        require_same_type(node, node.input())
        return [tuple(node.input().shape[axis] for axis in permutation)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        return [values[0].transpose(permutation_of(node))]

    def gradient(self, node: Node, upstream: Tensor, compose: Compose) -> Tensor:
        permutation = permutation_of(node)
        return compose("TRANSPOSE", upstream, [permutation.index(axis) for axis in range(len(permutation))])
