"""The gradients that have kernels of their own."""

from kernlet.ir.graph import Node
from kernlet.ir.program import Work
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.window import window_fields
from kernlet.lowering.rules import lowers
from kernlet.ops.common.weighted import channels_of, filter_of
from kernlet.ops.conv.convolution import convolution_window, groups_of
from kernlet.ops.elementwise.rectifiers import HIGH, LOW
from kernlet.ops.flow import CLAMP_GRADIENT, FILTER_GRADIENT, INPUT_GRADIENT, POOL_GRADIENT
from kernlet.ops.learning.gradients import forward_of
from kernlet.ops.pool.pooling import pool_window


@lowers(CLAMP_GRADIENT, kernels=("clamp_gradient_f32",))
def lower_clamp_gradient(builder: Builder, node: Node) -> None:
    upstream, clamped = (builder.read(tensor, lead=0) for tensor in node.inputs)
    fields = {"upstream": upstream, "clamped": clamped, "output": builder.write(node.output), "count": node.output.size}
    builder.emit("clamp_gradient_f32", fields | {"low": LOW.of(node), "high": HIGH.of(node)})


@lowers(INPUT_GRADIENT, kernels=("input_gradient_f32", "depthwise_gradient_f32"))
@lowers(FILTER_GRADIENT, kernels=("filter_gradient_f32", "depthwise_gradient_f32"))
def lower_layer_gradient(builder: Builder, node: Node) -> None:
    forward, is_of_filter = forward_of(node), node.op == FILTER_GRADIENT
    groups, channels = groups_of(forward), channels_of(forward)
    layer = {
        "window": window_fields(convolution_window(forward)),
        "groups": groups,
        "depth": forward.input().shape[3] // groups,
        "channels": channels // groups,
        "upstream": builder.read(node.input()),
        "other": builder.read(node.input(1)),
        "output": builder.write(node.output),
    }
    if forward.op == "DEPTHWISE_CONV_2D":
        kernel, fields = "depthwise_gradient_f32", {"layer": layer, "is_of_filter": is_of_filter}
    else:
        kernel, fields = "filter_gradient_f32" if is_of_filter else "input_gradient_f32", layer
    macs = forward.output.size * filter_of(forward).size // channels
    builder.emit(kernel, fields, macs, Work(kernel, {"mac": macs}))


@lowers(POOL_GRADIENT, kernels=("pool_gradient_f32",))
def lower_pool_gradient(builder: Builder, node: Node) -> None:
    source = node.optional(1)
    fields = {
        "window": window_fields(pool_window(forward_of(node))),
        "channels": node.output.shape[3],
        "upstream": builder.read(node.input()),
        "output": builder.write(node.output),
        **({"input": builder.read(source), "is_maximum": True} if source else {}),
    }
    builder.emit("pool_gradient_f32", fields)
