"""Operators that remember a stream."""

import numpy as np

from kernlet.ir.graph import Node, Tensor
from kernlet.ir.program import WORD, Buffer, Label, Region, Work
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.assigning import new_state
from kernlet.lowering.common.copying import CopyAxis, emit_fill, emit_strided_copy
from kernlet.lowering.common.loops import JUMP
from kernlet.lowering.rules import lowers
from kernlet.lowering.signal.fourier import TYPE_SUFFIXES
from kernlet.ops.base import OPERATORS
from kernlet.ops.signal.framing import CIRCULAR_BUFFER, DELAY, FRAME_STEP, FRAMER, OVERLAP_ADD, STACKER, FramingOperator


def _state_word(builder: Builder, name: str, initial: int) -> Region:
    word = Region.whole(Buffer(name, WORD, is_state=True))
    with builder.on_reset():
        emit_fill(builder, word, np.array(initial, np.uint32))
    return word


def _emit_first_step_repeated(builder: Builder, source: Tensor, history: Region) -> None:
    is_first, after = _state_word(builder, "is first", 1), Label()
    builder.emit("jump_unless", {"condition": builder.read(is_first), "target": after}, work=JUMP)
    emit_strided_copy(
        builder, source, history, source.nbytes, [CopyAxis(history.size // source.nbytes, 0, source.nbytes)]
    )
    emit_fill(builder, is_first, np.array(0, np.uint32))
    builder.mark(after)


@lowers(DELAY, kernels=("frame",))
@lowers(FRAMER, STACKER, CIRCULAR_BUFFER, kernels=("frame", "countdown"))
def lower_framing(builder: Builder, node: Node) -> None:
    operator, source, width = OPERATORS[node.op], node.input(), node.output.dtype.itemsize
    assert isinstance(operator, FramingOperator)
    framing = operator.framing(node)
    history = new_state(builder, "history", node.output.derive(shape=(max(framing.rows * framing.history, 1),)))
    if framing.repeats_first and framing.history:
        _emit_first_step_repeated(builder, source, history)
    frames = source.size // framing.step
    fields = {
        "input": builder.read(source),
        "output": builder.write(node.output),
        "history": builder.update(history),
        "oldest": builder.update(_state_word(builder, "oldest", 0)),
        "rows": framing.rows,
        "frames": frames // framing.rows,
        "step_bytes": framing.step * width,
        "frame_bytes": framing.size * width,
        "history_bytes": framing.history * width,
    }
    builder.emit("frame", fields, work=Work("frame", {"frame": frames, "byte": source.nbytes + node.output.nbytes}))
    for flag in node.outputs[1:]:
        counter = builder.update(_state_word(builder, "countdown", framing.wait))
        fields = {"counter": counter, "output": builder.write(flag), "restart": framing.period - 1}
        builder.emit("countdown", fields, work=Work.of_call("countdown"))


@lowers(OVERLAP_ADD, kernels=("overlap_add_s16", "overlap_add_f32"))
def lower_overlap_add(builder: Builder, node: Node) -> None:
    source = node.input()
    frames, size = source.shape[-2:]
    rows = source.size // (frames * size)
    fields = {
        "input": builder.read(source, lead=0),
        "output": builder.write(node.output),
        "pending": builder.update(new_state(builder, "overlap", Tensor("overlap", source.dtype, (rows, size)))),
        "rows": rows,
        "frames": frames,
        "step": FRAME_STEP.of(node),
        "size": size,
    }
    kernel = f"overlap_add_{TYPE_SUFFIXES[source.dtype.name]}"
    builder.emit(kernel, fields, work=Work.of_call(kernel, element=source.size))
