"""SKIP_UNLESS and RESUME: a jump, and the step that it leads to."""

from kernlet.ir.graph import Node
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.loops import JUMP
from kernlet.lowering.rules import lowers
from kernlet.ops.control.skipping import RESUME, SKIP_UNLESS


@lowers(SKIP_UNLESS, kernels=("jump_unless",))
def lower_skip(builder: Builder, node: Node) -> None:
    builder.emit("jump_unless", {"condition": builder.read(node.input()), "target": builder.resumption}, work=JUMP)


@lowers(RESUME)
def lower_resume(builder: Builder, node: Node) -> None:
    builder.mark(builder.resumption)
