"""PAD, PADV2 and MIRROR_PAD."""

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import Operator, Trait, Values, defines, integer_operand, integers, require, require_same_type
from kernlet.ops.flow import Flow
from kernlet.ops.movement.transpose import permuted
from kernlet.ops.options import Option

_MODE = Option("mode", "REFLECT")


def margins_of(node: Node, position: int, count: int, role: str) -> list[tuple[int, int]]:
    """An operand that says how much to add, or to remove, before and after each of `count` axes."""
    require(node.input(position).size == 2 * count, f"the {role} must be [{count},2], not {node.input(position)}")
    written = integer_operand(node, position, role)
    require(min(written, default=0) >= 0, f"the {role} {written} has a negative entry")
    return list(zip(written[::2], written[1::2], strict=True))


def padding_of(node: Node) -> list[tuple[int, int]]:
    return margins_of(node, 1, node.input().rank, "padding")


def padded_shape(shape: Shape, padding: list[tuple[int, int]]) -> Shape:
    return tuple(size + sum(margins) for size, margins in zip(shape, padding, strict=True))


class _Padding(Operator):
    traits = Trait.MOVES_DATA

    def layout_operands(self, node: Node) -> list[int]:
        return [0]

    def permute_axes(self, node: Node, permutation: tuple[int, ...]) -> Node:
        return node.with_operand(1, integers("padding", permuted(padding_of(node), permutation)))


@defines("PAD", "PADV2")
class Pad(_Padding):
    operands = (2, 3)
    optional_operands = (2,)

    def shapes(self, node: Node) -> list[Shape]:
        require_same_type(node, node.input())
        if filler := node.optional(2):
            require_same_type(node, filler)
            require(filler.size == 1, f"it pads with one value, not {filler}")
            same_scale = not filler.quantization or filler.quantization == node.output.quantization
            require(same_scale, "the value that it pads with is not quantised as its output is")
        return [padded_shape(node.input().shape, padding_of(node))]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        filler = values[2].reshape(()) if node.optional(2) else node.output.zero
        return [np.pad(values[0], padding_of(node), constant_values=filler) if values[0].ndim else values[0]]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor | None:
        begin = [before for before, _ in padding_of(node)]
        return None if position else flow("SLICE", flow.upstream, begin, node.input().shape)


def mirror_gap(node: Node) -> int:
    """1 if the mirror image leaves out the element at the edge."""
    mode = _MODE.of(node)
    require(mode in ("REFLECT", "SYMMETRIC"), f"the mode must be REFLECT or SYMMETRIC, not {mode}")
    return int(mode == "REFLECT")


@defines("MIRROR_PAD")
class MirrorPad(_Padding):
    options = (_MODE,)
    operands = (2, 2)

    def shapes(self, node: Node) -> list[Shape]:
        source, padding, gap = node.input(), padding_of(node), mirror_gap(node)
        require_same_type(node, source)
        for axis, (size, margins) in enumerate(zip(source.shape, padding, strict=True)):
            require(max(margins) <= max(size - gap, 0), f"axis {axis} of {source} cannot mirror {max(margins)} values")
        return [padded_shape(source.shape, padding)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        if not values[0].ndim:
            return [values[0]]
        return [np.pad(values[0], padding_of(node), "reflect" if mirror_gap(node) else "symmetric")]
