"""The learned state, the end of inference, and the optimisers."""

import numpy as np

from kernlet.ir.graph import Node, Tensor
from kernlet.ir.program import Buffer, Region
from kernlet.lowering.builder import Builder
from kernlet.lowering.candidates import Fields
from kernlet.lowering.common.copying import emit_copy, emit_fill
from kernlet.lowering.rules import lowers
from kernlet.ops.base import OPERATORS
from kernlet.ops.learning.step import (
    ADAM,
    BATCH_SIZE,
    END_OF_INFERENCE,
    LEARNED_STATE,
    RECORD_LOSS,
    REQUIRE_FINITE,
    SGD,
    Update,
)
from kernlet.ops.options import Option


@lowers(LEARNED_STATE, kernels=("copy", "fill"))
def lower_learned_state(builder: Builder, node: Node) -> None:
    """The payload's first step writes the start of the state, which is how the host finds it."""
    assert not builder.reset_steps
    state, at = Region.whole(Buffer("learned state", sum(each.nbytes for each in node.outputs), is_state=True)), 0
    for tensor in node.outputs:
        builder.alias(tensor, state.part(at, tensor.nbytes))
        at += tensor.nbytes
    initial = Tensor.constant("initial state", np.concatenate([tensor.value.ravel() for tensor in node.inputs]))
    with builder.on_reset():
        emit_copy(builder, initial, state.part(0, initial.nbytes))
        emit_fill(builder, state.part(initial.nbytes, state.size - initial.nbytes), np.zeros((), np.float32))
    builder.load_steps = len(builder.reset_steps)


@lowers(END_OF_INFERENCE)
def lower_end_of_inference(builder: Builder, node: Node) -> None:
    builder.mark(builder.end_of_inference)


@lowers(RECORD_LOSS, kernels=("copy",))
def lower_record_loss(builder: Builder, node: Node) -> None:
    emit_copy(builder, *node.inputs)


@lowers(REQUIRE_FINITE, kernels=("require_finite_f32",))
def lower_require_finite(builder: Builder, node: Node) -> None:
    builder.emit("require_finite_f32", _outer_product(builder, *node.inputs))


@lowers(SGD, kernels=("sgd_f32",))
@lowers(ADAM, kernels=("adam_f32",))
def lower_optimizer(builder: Builder, node: Node) -> None:
    update = Update.of(node)
    kernel, memory = ("sgd_f32", "velocity") if node.op == SGD else ("adam_f32", "moments")
    common = {
        "gradient": _outer_product(builder, update.left, update.right),
        "parameters": builder.update(update.parameters),
        "rate": builder.read(update.rate),
        "batch_size": BATCH_SIZE.of(node),
        **({"batch": builder.update(update.batch)} if update.batch else {}),
    }
    own = (each for each in OPERATORS[node.op].options if isinstance(each, Option) and each is not BATCH_SIZE)
    fields = {"update": common, **{option.name: option.of(node) for option in own}}
    builder.emit(
        kernel, fields | ({memory: builder.update(update.memory)} if update.memory else {}), update.parameters.size
    )


def _outer_product(builder: Builder, left: Tensor, right: Tensor) -> Fields:
    return {"left": builder.read(left), "right": builder.read(right), "rows": left.size, "columns": right.size}
