"""REVERSE_SEQUENCE, with which a bidirectional layer reads padded sequences backwards."""

import numpy as np

from kernlet.errors import ExecutionError
from kernlet.ir.graph import Array, Node, Shape
from kernlet.ops.base import Operator, Values, defines, require, require_same_type, require_type, resolve_axis
from kernlet.ops.options import Option

_BATCH_AXIS, _TIME_AXIS = Option("batch_dim", 0), Option("seq_dim", 0)


def sequence_axes(node: Node) -> tuple[int, int]:
    """The axis of the batch, and that of time."""
    return resolve_axis(_BATCH_AXIS.of(node), node.input().rank), resolve_axis(_TIME_AXIS.of(node), node.input().rank)


def _excess(lengths: Array, frames: int) -> str | None:
    longest = lengths.max(initial=0)
    return f"the length {longest} is out of range for an axis of {frames}" if longest > frames else None


@defines("REVERSE_SEQUENCE")
class ReverseSequence(Operator):
    options = (_BATCH_AXIS, _TIME_AXIS)
    operands = (2, 2)
    note = "A length past the end stops the model with a status. A negative one reverses nothing."

    def shapes(self, node: Node) -> list[Shape]:
        (source, lengths), (batch_axis, time_axis) = node.inputs, sequence_axes(node)
        require_same_type(node, source)
        require_type(lengths, ("int32", "int64"), "lengths")
        require(batch_axis != time_axis, f"axis {time_axis} cannot be both the batch and the sequence")
        batches = source.shape[batch_axis]
        require(lengths.shape == (batches,), f"{lengths} is not a length for each of {batches} sequences")
        if lengths.data is not None:
            fault = _excess(lengths.data, source.shape[time_axis])
            require(not fault, fault or "")
        return [source.shape]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        result = np.array(values[0])
        sequences = np.moveaxis(result, sequence_axes(node), (0, 1))
        if result.size and (fault := _excess(values[1], sequences.shape[1])):
            raise ExecutionError(fault)
        for sequence, length in zip(sequences, np.maximum(values[1], 0), strict=True):
            sequence[:length] = sequence[:length][::-1].copy()
        return [result]

    def operand_range(self, node: Node, position: int) -> tuple[int, int] | None:
        return (0, node.input().shape[sequence_axes(node)[1]]) if position == 1 else None
