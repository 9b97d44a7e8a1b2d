"""SKIP_UNLESS and RESUME: a jump, and the step that it leads to. COUNT_STRIDES gives the conditions."""

import numpy as np

from kernlet.ir.graph import Node, Tensor
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.assigning import new_state
from kernlet.lowering.common.loops import JUMP
from kernlet.lowering.rules import lowers
from kernlet.ops.control.skipping import COUNT_STRIDES, EVERY, FIRST_FRAME, FIRST_RESULT, RESUME, SKIP_UNLESS


@lowers(SKIP_UNLESS, kernels=("jump_unless",))
def lower_skip(builder: Builder, node: Node) -> None:
    builder.emit("jump_unless", {"condition": builder.read(node.input()), "target": builder.resumption}, work=JUMP)


@lowers(RESUME)
def lower_resume(builder: Builder, node: Node) -> None:
    builder.mark(builder.resumption)


@lowers(COUNT_STRIDES, kernels=("count_strides",))
def lower_count_strides(builder: Builder, node: Node) -> None:
    fields = {
        "count": builder.update(new_state(builder, "strides", Tensor("strides", np.dtype("uint32"), ()))),
        "has_frame": builder.write(node.outputs[0]),
        "has_result": builder.write(node.outputs[1]),
        "first_frame": FIRST_FRAME.of(node),
        "first_result": FIRST_RESULT.of(node),
        "second_result": FIRST_RESULT.of(node) + EVERY.of(node),
    }
    builder.emit("count_strides", fields, work=JUMP)
