"""REVERSE_SEQUENCE, as a gather of frames. Their positions are worked out on the device only if the lengths vary."""

import numpy as np

from kernlet.ir.graph import Node
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.copying import CopyAxis
from kernlet.lowering.common.views import View, produce
from kernlet.lowering.composite import lowering_composer
from kernlet.lowering.movement.gathering import IndexAxis, emit_indexed_copy
from kernlet.lowering.rules import lowers
from kernlet.ops.composite import TRUTH
from kernlet.ops.movement.reverse_sequence import sequence_axes


@lowers("REVERSE_SEQUENCE", kernels=("indexed_copy", "strided_copy"), through=("LESS", "SUB", "SELECT_V2"))
def lower_reverse_sequence(builder: Builder, node: Node) -> None:
    (source, lengths), (batch_axis, time_axis) = node.inputs, sequence_axes(node)
    whole, batches, frames = View.of(builder, source), source.shape[batch_axis], source.shape[time_axis]
    if lengths.data is not None and (lengths.data == frames).all():
        produce(builder, node.output, whole.along(time_axis, range(frames)[::-1]))
        return
    compose, times = lowering_composer(builder), np.arange(frames, dtype=lengths.dtype)
    column = compose("EXPAND_DIMS", lengths, 1)
    is_inside, mirrored = compose("LESS", times, column, like=TRUTH), compose("SUB", column, times + 1)
    positions = compose("SELECT_V2", is_inside, mirrored, times, like=mirrored)
    first, target = (
        view.along(batch_axis, range(1)).along(time_axis, range(1)) for view in (whole, View.of(builder, node.output))
    )
    batch_stride, time_stride = whole.strides[batch_axis], whole.strides[time_axis]
    emit_indexed_copy(
        builder,
        first,
        target,
        positions,
        [IndexAxis(0, frames - 1, time_stride)],
        tuples=CopyAxis(frames, 0, time_stride),
        batches=CopyAxis(batches, batch_stride, batch_stride),
    )
