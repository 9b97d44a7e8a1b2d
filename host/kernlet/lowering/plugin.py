"""A plugin is lowered as the operators of its body, or as one step that calls its C."""

from typing import Any

from kernlet.ir.graph import Graph, Node, Tensor, describe_interface
from kernlet.ir.program import Access, Buffer, Region
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.assigning import emit_assignment
from kernlet.lowering.common.descriptors import pack_tensor
from kernlet.lowering.control.control_flow import lower_call
from kernlet.lowering.rules import lowers
from kernlet.native import lib
from kernlet.native.plugin_kernels import plugin_of
from kernlet.ops.plugin import PLUGIN, STATEFUL_PLUGIN, CallOfC, layer_of
from kernlet.passes import run_passes


@lowers(PLUGIN, STATEFUL_PLUGIN)
def lower_plugin(builder: Builder, node: Node) -> None:
    layer = layer_of(node)
    if isinstance(layer.implementation, CallOfC):
        _emit_call(builder, node, layer.implementation)
    else:
        _lower_body(builder, node, layer.implementation.copy(), list(map(node.input, layer.traced_operands)))


def _lower_body(builder: Builder, node: Node, body: Graph, arguments: list[Tensor]) -> None:
    for parameter, argument in zip(body.inputs, arguments, strict=True):
        parameter.data = argument.data  # the passes may have made a constant of it
    for part in body.nodes:
        part.layers = builder.layers
    run_passes(body)
    for output, result in zip(node.outputs, lower_call(builder, body, arguments), strict=True):
        builder.alias(output, builder.place(result))


def _bytes(access: Access) -> dict[str, Any]:
    return {"start": access, "bytes": access.region.size}


def _emit_call(builder: Builder, node: Node, call: CallOfC) -> None:
    tensors = describe_interface([*node.inputs, *node.outputs], ())
    fields = {
        "name": _bytes(builder.constant(plugin_of(call.kernel).encode())),
        "tensors": builder.constant(b"".join(map(pack_tensor, tensors))),
        "input_count": len(node.inputs),
        "output_count": len(node.outputs),
        "inputs": list(map(builder.read, node.inputs)),
        "outputs": list(map(builder.write, node.outputs)),
    }
    if call.parameters:
        fields["parameters"] = _bytes(builder.constant(call.parameters, lib.KL_ALIGNMENT))
    if call.scratch_bytes:
        fields["scratch"] = _bytes(builder.scratch(call.scratch_bytes, lib.KL_ALIGNMENT))
    if call.initial_state is not None:
        state = Region.whole(
            Buffer(f"state of {node.title}", call.initial_state.nbytes, lib.KL_ALIGNMENT, is_state=True)
        )
        with builder.on_reset():
            emit_assignment(builder, Tensor.constant("initial state", call.initial_state), state)
        fields["state"] = _bytes(builder.update(state))
    builder.emit(call.kernel, fields)
