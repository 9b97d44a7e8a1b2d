"""Makes the nodes of a graph for the ONNX reader. What depends on constants alone is computed at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kernlet import limits
from kernlet.errors import ModelError
from kernlet.frontends.onnx.values import Order, Value
from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import OPERATORS, Refusal, Trait, has_trait, require
from kernlet.ops.common.fixed_point import INT32
from kernlet.ops.composing import Composer
from kernlet.ops.composite import fold
from kernlet.ops.movement.transpose import permuted

_MOST_MADE_NODES = 10 * limits.OPERATORS  # with those that are folded, or that prove to be unused
_MOST_CONSTANT_BYTES = 2 * limits.PAYLOAD_BYTES  # weights are copied a few times on their way to a kernel's layout
_REARRANGING = ("RESHAPE", "TRANSPOSE", "STRIDED_SLICE", "REVERSE_V2")


@dataclass(frozen=True)
class Grid:
    """The integers that a float constant was dequantised from: for each element, the index of its scale."""

    dtype: np.dtype[Any]
    is_4bit: bool
    scales: Array
    zero_points: Array
    indices: Array


@dataclass
class Ledger:
    """What the builders of one model share."""

    grids: dict[Tensor, Grid] = field(default_factory=dict)
    nodes: int = 0
    constant_bytes: int = 0

    def spend(self, nodes: int = 0, constant_bytes: int = 0) -> None:
        self.nodes += nodes
        self.constant_bytes += constant_bytes
        if self.nodes > _MOST_MADE_NODES:
            raise ModelError(f"it unfolds into more than the limit of {_MOST_MADE_NODES:,} nodes")
        if self.constant_bytes > _MOST_CONSTANT_BYTES:
            raise ModelError(f"it computes more than the limit of {_MOST_CONSTANT_BYTES:,} bytes of constants")


class Builder:
    """Every method may raise Refusal."""

    def __init__(self, ledger: Ledger, name: str = "") -> None:
        self.ledger = ledger
        self.name = name  # of the ONNX value that is being computed
        self.nodes: list[Node] = []
        self.producers: dict[Tensor, Node] = {}
        self.normal_shares: dict[Tensor, Tensor] = {}  # for each value of the normal distribution, its argument
        self.last_frames: dict[Tensor, Tensor] = {}  # for the sequence of a recurrent layer, its final state
        self.unexpanded: dict[Value, Value] = {}  # for a broadcast, the value that it repeats
        self._unmerged: dict[Value, Value] = {}  # for a view that moved elements, the value that it is a view of
        self._compose = Composer(self.add)
        self._rearranged: dict[tuple[Tensor, Shape, Order], Tensor] = {}

    def __call__(self, op: str, *operands: Any, like: Tensor | None = None, **options: Any) -> Tensor:
        """As a Composer."""
        return self.several(1, op, *operands, like=like, **options)[0]

    def several(self, count: int, op: str, *operands: Any, like: Tensor | None = None, **options: Any) -> list[Tensor]:
        for numbers in (np.array(each, float) for each in operands if isinstance(each, int | list | tuple)):
            require((np.abs(numbers) <= INT32.max).all(), "a size or an index does not fit 32 bits")
        return self._compose.several(count, op, *operands, like=like, **options)

    def add(self, node: Node) -> None:
        """Takes a node that has been checked."""
        self.ledger.spend(nodes=1)
        for tensor in node.outputs:
            tensor.name = f"{self.name}/{node.op.lower()}"
        if not (OPERATORS[node.op].is_pure and all(tensor.data is not None for tensor in node.inputs)):
            if any(tensor.size for tensor in node.outputs):
                self._append(node)
                return
            for tensor in node.outputs:
                tensor.data = np.empty(tensor.shape, tensor.dtype)
        elif node.op == "FILL" and node.output.data is None:  # a step costs less flash than its result
            self._append(node)
        else:
            self._fold(node)

    def _append(self, node: Node) -> None:
        self.nodes.append(node)
        self.producers.update(dict.fromkeys(node.outputs, node))

    def _fold(self, node: Node) -> None:
        if not has_trait(node, Trait.RESHAPE):
            self.ledger.spend(constant_bytes=sum(tensor.nbytes for tensor in node.outputs))
        fold(node)
        if node.op in _REARRANGING and (grid := self.ledger.grids.get(node.input())):
            (indices,) = OPERATORS[node.op].evaluate(node, [grid.indices])
            self.ledger.grids[node.output] = replace(grid, indices=indices)

    def constant(self, data: Array) -> Tensor:
        self.ledger.spend(constant_bytes=data.nbytes)
        return Tensor.constant(f"{self.name}/constant", data)

    def unreshaped(self, tensor: Tensor) -> Tensor:
        """The tensor that this one is a reshape of, or else itself."""
        node = self.producers.get(tensor)
        is_alias = node and node.op == "RESHAPE" and node.input().quantization == tensor.quantization
        return node.input() if node and is_alias else tensor

    def reshape(self, tensor: Tensor, shape: Sequence[int]) -> Tensor:
        source = self.unreshaped(tensor)
        if tuple(shape) in (tensor.shape, source.shape):
            return tensor if tuple(shape) == tensor.shape else source
        if (key := (source, tuple(shape), ())) not in self._rearranged:
            self._rearranged[key] = self("RESHAPE", source, tuple(shape))
        return self._rearranged[key]

    def arrange(self, value: Value, order: Sequence[int] | None = None, shape: Sequence[int] | None = None) -> Tensor:
        """A tensor of the value's elements with its axes in this order, which by default is the file's."""
        order = tuple(range(value.rank) if order is None else order)
        tensor = value.tensor
        if value.size and not value.is_in(order) and (moved := self._before_merging(value, order)):
            tensor = moved
        elif value.size and not value.is_in(order):
            if (key := self._transposition(value, order)) not in self._rearranged:
                # Axes of size 1 are kept if the tensor has them, which spares a reshape.
                is_whole = tensor.shape == permuted(value.shape, value.order)
                before, after = (each if is_whole else value.long_axes(each) for each in (value.order, order))
                source = self.reshape(tensor, permuted(value.shape, before))
                self._rearranged[key] = self("TRANSPOSE", source, [before.index(axis) for axis in after])
            tensor = self._rearranged[key]
        return self.reshape(tensor, permuted(value.shape, order) if shape is None else shape)

    def _before_merging(self, value: Value, order: Order) -> Tensor | None:
        """If a view moved the elements to merge axes, it moves them from where they were before, and so only once."""
        source = self.unmerged(value)
        groups = _matching_axes(source.shape, value.shape)
        if source is value or any(len(new) > 1 for _, new in groups):
            return None
        merged = [axis for old, _ in sorted(groups, key=lambda pair: order.index(pair[1][0])) for axis in old]
        return self.arrange(source, (*(axis for axis in range(source.rank) if axis not in merged), *merged))

    def _transposition(self, value: Value, order: Order) -> tuple[Tensor, Shape, Order]:
        before = value.long_axes(value.order)
        permutation = tuple(before.index(axis) for axis in value.long_axes(order))
        return self.unreshaped(value.tensor), permuted(value.shape, before), permutation

    def stored(self, value: Value) -> Tensor:
        """The value's tensor, with an axis for each of the value's. Nothing is moved."""
        return self.arrange(value, value.order)

    def cheapest_order(self, values: Sequence[Value]) -> Value:
        """Of values of one rank, the one in whose order the fewest elements have to be moved."""
        computed = [value for value in values if not value.is_constant]

        def cost(leader: Value) -> tuple[int, int]:
            moved = (value for value in computed if not value.is_in(leader.order))
            unmade = (value for value in moved if self._transposition(value, leader.order) not in self._rearranged)
            return sum(value.size for value in unmade), -leader.size

        largest_first = sorted(computed or values, key=lambda value: -value.size)
        return min({value.order: value for value in reversed(largest_first[:4])}.values(), key=cost)

    def view(self, value: Value, shape: Sequence[int]) -> Value:
        """The value in a new shape. Elements move only if axes are merged that are not neighbours in memory."""
        shape = tuple(shape)
        require(len(shape) <= limits.RANK, f"it gives rank {len(shape)}, past the limit of {limits.RANK}")
        require(min(shape, default=0) >= 0 and math.prod(shape) == value.size, f"{value} cannot become {list(shape)}")
        if not value.size:
            return Value.of(self.reshape(value.tensor, shape))
        value = self.unmerged(value)
        groups = sorted(_matching_axes(value.shape, shape), key=lambda pair: min(map(value.order.index, pair[0])))
        needed = [axis for old, _ in groups for axis in old]
        units = [axis for axis in range(value.rank) if axis not in needed]
        tensor = value.tensor if value.is_in(needed) else self.arrange(value, (*units, *needed))
        order = [axis for _, new in groups for axis in new]
        for axis in (axis for axis, size in enumerate(shape) if size == 1):
            order.insert(order.index(axis - 1) + 1 if axis else 0, axis)
        result = Value(tensor, shape, tuple(order))
        if tensor is not value.tensor:
            self._unmerged[result] = value
        return result

    def unmerged(self, value: Value) -> Value:
        """The value before a view merged its axes at a cost, or else the value itself."""
        return self._unmerged.get(value, value)

    def lift(self, value: Value, rank: int) -> Value:
        """With leading axes of size 1, as broadcasting adds them."""
        return value if value.rank >= rank else self.view(value, (1,) * (rank - value.rank) + value.shape)

    def elementwise(self, op: str, *operands: Value | float, like: Tensor | None = None, **options: Any) -> Value:
        """The operands are broadcast. A number takes the type of the last value among them."""
        dtype = [operand.dtype for operand in operands if isinstance(operand, Value)][-1]
        values = [each if isinstance(each, Value) else _scalar(each, dtype) for each in operands]
        shape = broadcast_shape(*(value.shape for value in values))
        values = [self.lift(value, len(shape)) for value in self._without_broadcasts(values, shape)]
        leader = self.cheapest_order(values)
        # The leader's own shape is kept where possible, so that no reshape parts a layer from its activation.
        frame, axes = leader.tensor.shape, leader.long_axes(leader.order)
        keeps_frame = leader.shape == shape and [size for size in frame if size != 1] == list(permuted(shape, axes))

        def operand(value: Value) -> Tensor:
            sizes, long_sizes = permuted(value.shape, leader.order), iter(permuted(value.shape, axes))
            if keeps_frame:
                sizes = tuple(1 if size == 1 else next(long_sizes) for size in frame)
            while value.is_constant and sizes[:1] == (1,):
                sizes = sizes[1:]
            return self.arrange(value, leader.order, sizes)

        return Value(self(op, *map(operand, values), like=like, **options), shape, leader.order)

    def _without_broadcasts(self, values: Sequence[Value], shape: Shape) -> Sequence[Value]:
        """An operator broadcasts for nothing, so `x * gate.expand_as(x)` needs no copy of the gate."""
        sources = [self.unexpanded.get(value, value) for value in values]
        return sources if broadcast_shape(*(source.shape for source in sources)) == shape else values

    def cast(self, value: Value, dtype: Any) -> Value:
        if value.dtype == dtype:
            return value
        return value.holding(self("CAST", value.tensor, like=Tensor("cast", np.dtype(dtype), ())))


def _scalar(number: float, dtype: np.dtype[Any]) -> Value:
    require(dtype.kind == "f" or float(number).is_integer(), f"{dtype.name} cannot hold {number}")
    return Value.constant(np.array(number).astype(dtype))


def broadcast_shape(*shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise Refusal(f"{' and '.join(str(list(shape)) for shape in shapes)} cannot be broadcast") from None


def _matching_axes(before: Shape, after: Shape) -> list[tuple[list[int], list[int]]]:
    """The shortest runs of axes that hold the same elements in two shapes of one size. Axes of size 1 are in none."""
    old, new = ([axis for axis, size in enumerate(shape) if size != 1] for shape in (before, after))
    groups = []
    while old:
        left, right = [old.pop(0)], [new.pop(0)]
        while excess := math.prod(permuted(before, left)) - math.prod(permuted(after, right)):
            run, rest = (right, new) if excess > 0 else (left, old)
            run.append(rest.pop(0))
        groups.append((left, right))
    return groups
