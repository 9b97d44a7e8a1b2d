"""Operators whose results are evenly spaced parts of one tensor."""

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from kernlet.errors import ExecutionError
from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import (
    OPERATORS,
    Operator,
    Trait,
    Values,
    defines,
    integer_operand,
    integers,
    require,
    require_same_type,
    require_type,
    resolve_axis,
    single_integer,
)
from kernlet.ops.flow import Flow
from kernlet.ops.movement.transpose import permuted
from kernlet.ops.options import Ignored, Option

INDEX_TYPES = ("int16", "int32", "int64")
MOST_BOUNDS = 32  # a mask has no more bits
SLICINGS = ("SLICE", "STRIDED_SLICE")
SPLITTINGS = ("SPLIT", "SPLIT_V", "UNPACK")

# Where bounds depend on the data only in part: the constant entries, and (entry, end - begin) where that is constant.
KNOWN_BEGIN = Option[tuple[int | None, ...]]("known_begin", (), is_hint=True)
KNOWN_END = Option[tuple[int | None, ...]]("known_end", (), is_hint=True)
KNOWN_LENGTHS = Option[tuple[tuple[int, int], ...]]("known_lengths", (), is_hint=True)
_HINTS = (KNOWN_BEGIN, KNOWN_END, KNOWN_LENGTHS)
_MASKS = {mask: Option(f"{mask}_mask", 0) for mask in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")}
_OFFSET = Option("offset", False)
_AXIS = Option("axis", 0)
_NUM_SPLITS = Ignored("num_splits", "it is the number of outputs")


@dataclass(frozen=True)
class Cut:
    """The positions that a slice keeps along one axis of length `size`.

    If the begin depends on the data, `entry` is its index in the begin operand, and positions are relative to it.
    """

    size: int
    positions: range
    entry: int | None = None
    wraps: bool = False  # a negative begin counts from the end

    @property
    def last_begin(self) -> int:
        return self.size - (self.positions[-1] + 1 if self.positions else 0)

    @property
    def strided_bounds(self) -> tuple[int, int, int]:
        """The begin, end and stride. Backwards, the end counts from the end of the axis: -1 is the last element."""
        stride = self.positions.step if len(self.positions) > 1 else 1
        return self.positions[0], self.positions[-1] + (1 if stride > 0 else -1 - self.size), stride


class _Slicing(Operator):
    traits = Trait.MOVES_DATA
    note = "The begin may depend on the data if the shape does not."

    def cuts(self, node: Node) -> tuple[list[Cut], Shape]:
        """A cut for each axis of the input, and the output's shape."""
        raise NotImplementedError

    def shapes(self, node: Node) -> list[Shape]:
        require_same_type(node, node.input())
        for tensor in node.inputs[1:]:
            require_type(tensor, INDEX_TYPES, "bounds")
            require(tensor.size == node.input(1).size, f"its bounds differ in length: {node.input(1)} and {tensor}")
            require(tensor.size <= MOST_BOUNDS, f"its bounds are too long: {tensor}")
        cuts, shape = self.cuts(node)
        for cut in cuts:
            require(cut.entry is None or cut.last_begin >= 0, f"the slice is longer than its axis of {cut.size}")
        return [shape]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        cuts, shape = self.cuts(node)
        result = values[0]
        for axis, cut in enumerate(cuts):
            begin = 0 if cut.entry is None else int(values[1].flat[cut.entry])
            start = begin + cut.size if cut.wraps and begin < 0 else begin
            if cut.entry is not None and not 0 <= start <= cut.last_begin and all(shape):
                raise ExecutionError(f"a slice that begins at {begin} leaves its axis of {cut.size}")
            result = result.take(np.array(cut.positions, np.intp) + (start if all(shape) else 0), axis)
        return [result.reshape(shape)]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        cuts = self.cuts(node)[0]
        require(all(cut.entry is None for cut in cuts), "its begin depends on the data")
        if not node.output.size:
            return flow.zeros(node.input())
        gradient = flow.reshape(flow.upstream, tuple(len(cut.positions) for cut in cuts))
        for axis, cut in enumerate(cuts):
            gradient = _with_gaps(flow, gradient, axis, cut.positions) if len(cut.positions) > 1 else gradient
        starts = [min(cut.positions[0], cut.positions[-1]) for cut in cuts]
        margins = [
            (start, cut.size - start - size) for cut, start, size in zip(cuts, starts, gradient.shape, strict=True)
        ]
        return flow("PAD", gradient, margins) if np.any(margins) else gradient

    def operand_range(self, node: Node, position: int) -> tuple[int, int] | None:
        limits = [cut.last_begin for cut in self.cuts(node)[0] if cut.entry is not None]
        return (0, min(limits)) if position == 1 and limits else None

    def layout_operands(self, node: Node) -> list[int]:
        """The bounds must be constant, and no axis may be added or dropped."""
        cuts, shape = self.cuts(node)
        is_plain = all(cut.entry is None for cut in cuts) and shape == tuple(len(cut.positions) for cut in cuts)
        return [0] if is_plain else []

    def permute_axes(self, node: Node, permutation: tuple[int, ...]) -> Node:
        bounds = (cut.strided_bounds for cut in permuted(self.cuts(node)[0], permutation))
        operands = map(integers, ("begin", "end", "strides"), zip(*bounds, strict=True))
        return Node("STRIDED_SLICE", [node.input(), *operands], list(node.outputs), {}, node.layers)


def _with_gaps(flow: Flow, tensor: Tensor, axis: int, positions: range) -> Tensor:
    """Puts the elements along an axis in the order of their positions, with zeros at the positions between them."""
    tensor = flow("REVERSE_V2", tensor, [axis]) if positions.step < 0 else tensor
    step, before, after = abs(positions.step), tensor.shape[:axis], tensor.shape[axis + 1 :]
    if step == 1:
        return tensor
    outer, inner, span = math.prod(before), math.prod(after), (len(positions) - 1) * step + 1
    spaced = flow("PAD", flow.reshape(tensor, (outer * len(positions), inner)), [(0, 0), (0, (step - 1) * inner)])
    rows = flow("SLICE", flow.reshape(spaced, (outer, spaced.size // outer)), (0, 0), (outer, span * inner))
    return flow.reshape(rows, (*before, span, *after))


def cuts_of(node: Node) -> tuple[list[Cut], Shape]:
    operator = OPERATORS[node.op]
    assert isinstance(operator, _Slicing)
    return operator.cuts(node)


def _entries(node: Node, position: int, hint: Option[tuple[int | None, ...]]) -> list[int | None]:
    """A list of bounds, with None for each that depends on the data. The reader leaves a hint where only some do."""
    tensor = node.input(position)
    if tensor.data is not None:
        return list(integer_operand(node, position, "bound"))
    known = hint.of(node)
    return list(known) if len(known) == tensor.size else [None] * tensor.size


def _varying(axis: int) -> str:
    return f"the size of axis {axis} depends on the data, but must be known at compile time"


@defines("SLICE")
class Slice(_Slicing):
    options = _HINTS
    operands = (3, 3)

    def cuts(self, node: Node) -> tuple[list[Cut], Shape]:
        source, cuts = node.input(), []
        begins, counts = _entries(node, 1, KNOWN_BEGIN), integer_operand(node, 2, "size")
        require(len(begins) == source.rank, f"it has {len(begins)} bounds for {source}")
        for axis, (size, begin, count) in enumerate(zip(source.shape, begins, counts, strict=True)):
            require(count >= -1, f"axis {axis} cannot have the size {count}")
            if begin is None:
                require(count != -1, _varying(axis))
                cuts.append(Cut(size, range(min(count, size + 1)), axis))
            else:
                stop = size if count == -1 else begin + count
                require(0 <= begin <= stop <= size, f"{begin}:{stop} leaves axis {axis} of {source}")
                cuts.append(Cut(size, range(begin, stop)))
        return cuts, tuple(len(cut.positions) for cut in cuts)


@defines("STRIDED_SLICE")
class StridedSlice(_Slicing):
    options = (*_MASKS.values(), _OFFSET, *_HINTS)
    operands = (4, 4)

    def cuts(self, node: Node) -> tuple[list[Cut], Shape]:
        source, entries = node.input(), range(node.input(1).size)
        ellipses = [entry for entry in entries if _is_set(node, "ellipsis", entry)]
        added = [entry for entry in entries if _is_set(node, "new_axis", entry) and entry not in ellipses]
        unnamed = source.rank - (len(entries) - len(ellipses) - len(added))
        require(len(ellipses) <= 1, f"it has {len(ellipses)} ellipses")
        require(unnamed >= 0, f"it has {source.rank - unnamed} bounds for {source}")
        cuts: list[Cut] = []
        shape: list[int] = []
        for entry in range(len(entries) + (not ellipses)):
            if entry in ellipses or entry == len(entries):
                whole = source.shape[len(cuts) : len(cuts) + unnamed]
                cuts += [Cut(size, range(size)) for size in whole]
                shape += whole
            elif entry in added:
                shape.append(1)
            else:
                cuts.append(_strided_cut(node, entry, len(cuts)))
                shape += [] if _is_set(node, "shrink_axis", entry) else [len(cuts[-1].positions)]
        return cuts, tuple(shape)


def _is_set(node: Node, mask: str, entry: int) -> bool:
    return bool(_MASKS[mask].of(node) >> entry & 1)


def _strided_cut(node: Node, entry: int, axis: int) -> Cut:
    size, stride = node.input().shape[axis], integer_operand(node, 3, "stride")[entry]
    require(stride != 0, f"axis {axis} has a stride of 0")
    begin, end = _entries(node, 1, KNOWN_BEGIN)[entry], _entries(node, 2, KNOWN_END)[entry]
    has_end, is_offset = not _is_set(node, "end", entry), _OFFSET.of(node)
    if _is_set(node, "begin", entry):
        begin = 0 if stride > 0 else -1
    if _is_set(node, "shrink_axis", entry):
        if begin is None:
            return Cut(size, range(1), entry, wraps=True)
        require(-size <= begin < size, f"index {begin} leaves axis {axis} of {node.input()}")
        return Cut(size, range(begin % size, begin % size + 1))
    if begin is None:
        length = end if is_offset else dict(KNOWN_LENGTHS.of(node)).get(entry)
        require(has_end and length is not None and length >= 0 and stride > 0, _varying(axis))
        # Without `offset`, a negative begin is not allowed: its end might count from the other side of the axis.
        return Cut(size, range(0, length or 0, stride), entry, wraps=is_offset)
    require(end is not None or not has_end, _varying(axis))
    if is_offset and end is not None:
        end += range(size)[begin::stride].start
    return Cut(size, range(size)[begin : end if has_end else None : stride])


class _Splitting(Operator):
    """Each output is one range of one axis of operand `typed_operand`."""

    traits = Trait.MOVES_DATA
    outputs = None

    def parts(self, node: Node) -> tuple[int, list[range]]:
        raise NotImplementedError

    def shapes(self, node: Node) -> list[Shape]:
        source = node.input(self.typed_operand)
        require(node.outputs, "it has no outputs")
        require_same_type(node, source, *node.outputs)
        axis, parts = self.parts(node)
        kept = [() if node.op == "UNPACK" else (len(part),) for part in parts]
        return [(*source.shape[:axis], *size, *source.shape[axis + 1 :]) for size in kept]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        axis, parts = self.parts(node)
        pieces = np.split(values[self.typed_operand], [part.start for part in parts[1:]], axis)
        return [piece.reshape(output.shape) for piece, output in zip(pieces, node.outputs, strict=True)]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow("PACK" if node.op == "UNPACK" else "CONCATENATION", *flow.upstreams, axis=self.parts(node)[0])


def parts_of(node: Node) -> tuple[int, list[range]]:
    operator = OPERATORS[node.op]
    assert isinstance(operator, _Splitting)
    return operator.parts(node)


def _consecutive(sizes: list[int]) -> list[range]:
    return [range(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]


@defines("SPLIT")
class Split(_Splitting):
    options = (_NUM_SPLITS,)
    operands = (2, 2)
    typed_operand = 1

    def parts(self, node: Node) -> tuple[int, list[range]]:
        source, count = node.input(1), len(node.outputs)
        axis = resolve_axis(single_integer(node, 0, "axis"), source.rank)
        require(source.shape[axis] % count == 0, f"axis {axis} of {source} does not split into {count} equal parts")
        return axis, _consecutive([source.shape[axis] // count] * count)

    def layout_operands(self, node: Node) -> list[int]:
        return [1]

    def permute_axes(self, node: Node, permutation: tuple[int, ...]) -> Node:
        return node.with_operand(0, integers("axis", permutation.index(self.parts(node)[0])))


@defines("SPLIT_V")
class SplitBySizes(_Splitting):
    options = (_NUM_SPLITS,)
    operands = (3, 3)

    def parts(self, node: Node) -> tuple[int, list[range]]:
        source = node.input()
        require(node.input(1).size == len(node.outputs), f"it has {len(node.outputs)} outputs for {node.input(1)}")
        axis, written = resolve_axis(single_integer(node, 2, "axis"), source.rank), integer_operand(node, 1, "size")
        rest = source.shape[axis] - sum(size for size in written if size != -1)
        sizes = [rest if size == -1 else size for size in written]
        fits = written.count(-1) <= 1 and min(sizes) >= 0 and sum(sizes) == source.shape[axis]
        require(fits, f"axis {axis} of {source} does not split into {written}")
        return axis, _consecutive(sizes)

    def layout_operands(self, node: Node) -> list[int]:
        return [0]

    def permute_axes(self, node: Node, permutation: tuple[int, ...]) -> Node:
        return node.with_operand(2, integers("axis", permutation.index(self.parts(node)[0])))


@defines("UNPACK")
class Unpack(_Splitting):
    options = (_AXIS, Ignored("num", "it is the number of outputs"))

    def parts(self, node: Node) -> tuple[int, list[range]]:
        source, count = node.input(), len(node.outputs)
        axis = resolve_axis(_AXIS.of(node), source.rank)
        require(source.shape[axis] == count, f"axis {axis} of {source} does not unpack into {count} outputs")
        return axis, _consecutive([1] * count)


def reversed_axes(node: Node) -> list[int]:
    written = integer_operand(node, 1, "axis")
    axes = [resolve_axis(axis, node.input().rank) for axis in written]
    require(len(set(axes)) == len(axes), f"{written} names an axis twice")
    return axes


@defines("REVERSE_V2")
class Reverse(Operator):
    traits = Trait.MOVES_DATA
    operands = (2, 2)

    def shapes(self, node: Node) -> list[Shape]:
        require_same_type(node, node.input())
        reversed_axes(node)
        return [node.input().shape]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        return [np.flip(values[0], tuple(reversed_axes(node)))]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow(node.op, flow.upstream, node.input(1))

    def layout_operands(self, node: Node) -> list[int]:
        return [0]

    def permute_axes(self, node: Node, permutation: tuple[int, ...]) -> Node:
        return node.with_operand(1, integers("axes", [permutation.index(axis) for axis in reversed_axes(node)]))
