"""Operators that change a shape and leave the bytes alone."""

import math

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
    single_integer,
)
from kernlet.ops.flow import Flow
from kernlet.ops.options import Option

RESHAPES = ("RESHAPE", "SQUEEZE", "EXPAND_DIMS")

_NEW_SHAPE = Option[Shape | None]("new_shape", None, (tuple, list))
_SQUEEZE_DIMS = Option[Shape]("squeeze_dims", ())


class _Reshaping(Operator):
    traits = Trait.MOVES_DATA | Trait.RESHAPE

    def shapes(self, node: Node) -> list[Shape]:
        require_same_type(node, node.input())
        return [self.new_shape(node)]

    def new_shape(self, node: Node) -> Shape:
        raise NotImplementedError

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        return [values[0].reshape(node.output.shape)]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow.reshape(flow.upstream, node.input().shape)


@defines("RESHAPE")
class Reshape(_Reshaping):
    options = (_NEW_SHAPE,)
    operands = (1, 2)
    optional_operands = (1,)

    def new_shape(self, node: Node) -> Shape:
        source = node.input()
        if node.optional(1):
            wanted = integer_operand(node, 1, "shape")
        else:
            stored = _NEW_SHAPE.of(node)
            wanted = list(node.output.shape if stored is None else stored)
        if wanted == [0] and source.size == 1:  # how old converters wrote a scalar
            return ()
        known = math.prod(size for size in wanted if size != -1)
        shape = tuple(source.size // max(known, 1) if size == -1 else size for size in wanted)
        require(wanted.count(-1) <= 1 and math.prod(shape) == source.size, f"{source} cannot take the shape {wanted}")
        return shape


@defines("SQUEEZE")
class Squeeze(_Reshaping):
    options = (_SQUEEZE_DIMS,)

    def new_shape(self, node: Node) -> Shape:
        shape = node.input().shape
        axes = {resolve_axis(axis, len(shape)) for axis in _SQUEEZE_DIMS.of(node)}
        for axis in axes:
            require(shape[axis] == 1, f"axis {axis} of {node.input()} is not of size 1")
        return tuple(size for axis, size in enumerate(shape) if size != 1 or (axes and axis not in axes))


@defines("EXPAND_DIMS")
class ExpandDims(_Reshaping):
    operands = (2, 2)

    def new_shape(self, node: Node) -> Shape:
        shape = node.input().shape
        axis = resolve_axis(single_integer(node, 1, "axis"), len(shape) + 1)
        return (*shape[:axis], 1, *shape[axis:])
