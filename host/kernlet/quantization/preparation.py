"""Brings a float graph into the shape in which it is quantised: every rounding that folding can save is saved."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from kernlet.compiler import number_layers
from kernlet.ir.graph import Graph, Node, Tensor, describe_interface
from kernlet.ops.base import Trait, has_trait
from kernlet.ops.common.fixed_point import activation, dequantize
from kernlet.ops.common.weighted import channel_axis
from kernlet.ops.control.control_flow import invariants_of, subgraph_of
from kernlet.ops.elementwise.base import is_quantized
from kernlet.passes.cancel_transposes import cancel_transposes
from kernlet.passes.fold_affine import fold_affine
from kernlet.passes.fold_constants import fold_constants
from kernlet.passes.fold_dense_transposes import fold_dense_transposes
from kernlet.passes.fold_dilation import fold_dilation
from kernlet.passes.fold_padding import fold_padding
from kernlet.passes.fold_transposed_reductions import fold_transposed_reductions
from kernlet.passes.fuse_activations import fuse_activations
from kernlet.passes.join_transposes import join_transposes
from kernlet.passes.remove_dead_nodes import remove_dead_nodes
from kernlet.passes.reshape_idle_transposes import reshape_idle_transposes
from kernlet.passes.rewriting import Uses
from kernlet.quantization.expansions import expand_operators
from kernlet.quantization.gru import expand_grus
from kernlet.quantization.roles import FLOAT32, LSTM, is_float
from kernlet.quantization.scalings import join_scalings
from kernlet.quantization.standard_form import standardize


def has_quantized_activations(graph: Graph) -> bool:
    results = (tensor for part in graph.walk() for tensor in (*part.inputs, *part.producers()))
    return any(is_quantized(tensor) and tensor.data is None for tensor in results)


def prepare(graph: Graph) -> None:
    """Its results change only by float rounding. Each node's `layers` say where it came from."""
    graph.input_names = tuple(info.name for info in describe_interface(graph.inputs, graph.input_names))
    graph.output_names = tuple(info.name for info in describe_interface(graph.outputs, graph.output_names))
    number_layers(graph)
    for rewrite in _REWRITES:
        for part in list(graph.walk()):
            rewrite(part)
            remove_dead_nodes(part)
    _name_apart(graph)


def _move_constants_inside(graph: Graph) -> None:
    """A constant that is passed to a subgraph becomes the subgraph's own, so that it can be a layer's weights."""
    lists: list[list[Any]]
    for node in graph.nodes:
        if node.op == "WHILE":
            body = subgraph_of(node, "body")
            kept = [
                value.data is None or not is_fixed
                for value, is_fixed in zip(node.inputs, invariants_of(body), strict=True)
            ]
            lists = [node.operands, node.outputs, body.inputs, body.outputs, subgraph_of(node, "cond").inputs]
        elif node.op == "IF":
            kept = [value.data is None for value in node.inputs[1:]]
            lists = [node.operands, *(branch.inputs for branch in node.subgraphs)]
        else:
            continue
        for values in lists:
            start = len(values) - len(kept)
            values[start:] = [value for value, is_kept in zip(values[start:], kept, strict=True) if is_kept]


def _widen_weights(graph: Graph) -> None:
    """Those of hybrid and float16 layers."""
    widened: dict[Tensor, Tensor] = {}
    for node in graph.nodes:
        has_weights = has_trait(node, Trait.WEIGHTED) or node.op in (LSTM, "SVDF", "GRU", "EMBEDDING_LOOKUP")
        for position, stored in enumerate(node.operands if has_weights and is_float(node.output) else ()):
            if stored and stored.data is not None and (is_quantized(stored) or stored.dtype == np.float16):
                node.operands[position] = widened.setdefault(stored, _in_float32(node, stored))


def _in_float32(node: Node, stored: Tensor) -> Tensor:
    if stored.quantization and has_trait(node, Trait.WEIGHTED):
        stored = stored.derive(quantization=replace(stored.quantization, axis=channel_axis(node)))
    return Tensor.constant(stored.name, dequantize(stored.value, stored).astype(FLOAT32))


def _hoist_clamps(graph: Graph) -> None:
    """Moves a RELU above the maxima and movements before it, to fuse with a layer whose range it then halves."""
    uses = Uses(graph)
    for clamp in [node for node in graph.nodes if node.op in ("RELU", "RELU6", "RELU_N1_TO_1")]:
        path, tensor = [], clamp.input()
        while (before := uses.producers.get(tensor)) and uses.sole_consumer(tensor) and _commutes_with_clamp(before):
            path.append(before)
            tensor = before.input()
        if not (path and before and uses.sole_consumer(tensor) and has_trait(before, Trait.FUSES_ACTIVATION)):
            continue
        for node in path:
            node.output.name += "/clamped"
        path[0].outputs, clamp.outputs = clamp.outputs, [tensor.derive(name=f"{tensor.name}/clamped")]
        clamp.operands, path[-1].operands[0] = [tensor], clamp.output
        graph.nodes.remove(clamp)
        graph.nodes.insert(graph.nodes.index(path[-1]), clamp)
        uses = Uses(graph)


def _commutes_with_clamp(node: Node) -> bool:
    picks = node.op in ("TRANSPOSE", "SLICE", "STRIDED_SLICE", "MAX_POOL_2D") and activation(node) == "NONE"
    return picks or has_trait(node, Trait.RESHAPE)


def _name_apart(graph: Graph) -> None:
    """`compare` pairs the layers of the float model and of the integer one by their results' names."""
    counts: Counter[str] = Counter()
    results = [tensor for part in graph.walk() for tensor in part.producers()]
    for tensor in dict.fromkeys([*graph.inputs, *graph.outputs, *results]):
        name = tensor.name
        while counts[tensor.name]:
            counts[name] += 1
            tensor.name = f"{name}_{counts[name]}"
        counts[tensor.name] += 1


_REWRITES: tuple[Callable[[Graph], None], ...] = (
    _move_constants_inside,
    fold_constants,
    _widen_weights,
    expand_grus,
    expand_operators,
    join_transposes,
    cancel_transposes,
    fold_dilation,
    fold_padding,
    fold_affine,
    fold_dense_transposes,
    fold_transposed_reductions,
    reshape_idle_transposes,
    _hoist_clamps,
    fuse_activations,
    join_scalings,
    standardize,
)
