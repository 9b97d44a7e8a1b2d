"""Circle's GRU as a WHILE loop of TFLite's operators."""

import numpy as np

from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.base import integers
from kernlet.ops.composing import Composer
from kernlet.ops.composite import TRUTH
from kernlet.ops.recurrent.gru import (
    INITIAL_STATE,
    INPUT_BIAS,
    INPUT_WEIGHTS,
    RECURRENT_BIAS,
    RECURRENT_WEIGHTS,
    time_axis_of,
)
from kernlet.passes.rewriting import reshaping

_UPDATE, _RESET, _CANDIDATE = range(3)


def expand_grus(graph: Graph) -> None:
    graph.nodes = [part for node in graph.nodes for part in (_as_loop(node) if _is_expandable(node) else [node])]


def _is_expandable(node: Node) -> bool:
    parameters = map(node.optional, (INPUT_WEIGHTS, INPUT_BIAS, RECURRENT_WEIGHTS, RECURRENT_BIAS))
    return node.op == "GRU" and all(tensor is None or tensor.data is not None for tensor in parameters)


def _as_loop(node: Node) -> list[Node]:
    nodes: list[Node] = []
    time_axis, shape = time_axis_of(node), node.output.shape
    values = [integers("time", 0), node.input(), node.input(INITIAL_STATE)]
    if shape[time_axis] > 1:
        values.append(Composer(nodes.append)("FILL", shape, np.float32(0), like=node.output))

    def fresh_values() -> list[Tensor]:
        return [value.derive(data=None) for value in values]

    condition, body = (Graph(name, [], fresh_values(), []) for name in ("cond", "body"))
    frames = node.input().shape[time_axis]
    condition.outputs = [Composer(condition.nodes.append)("LESS", condition.inputs[0], frames, like=TRUTH)]
    body.outputs = _advance(node, Composer(body.nodes.append), *body.inputs)
    loop = Node("WHILE", [*values], fresh_values(), {"cond_subgraph": condition, "body_subgraph": body})
    for tensor in (*body.producers(), *loop.outputs):
        tensor.name = f"{node.output.name}/{tensor.name}"
    nodes += [loop, reshaping(loop.outputs[-1], node.output, ())]
    for part in (*nodes, *condition.nodes, *body.nodes):
        part.layers = node.layers
    return nodes


def _advance(
    node: Node, compose: Composer, time: Tensor, sequence: Tensor, state: Tensor, *history: Tensor
) -> list[Tensor]:
    """Each gate has dense layers of its own, and so its own scales."""
    time_axis = time_axis_of(node)
    frame = compose("GATHER", sequence, time, axis=time_axis)

    def sums(gate: int) -> list[Tensor]:
        found = []
        for rows, *positions in ((frame, INPUT_WEIGHTS, INPUT_BIAS), (state, RECURRENT_WEIGHTS, RECURRENT_BIAS)):
            parts = [tensor and np.split(tensor.value, 3)[gate] for tensor in map(node.optional, positions)]
            found.append(compose("FULLY_CONNECTED", rows, *parts))
        return found

    update, reset = (compose("LOGISTIC", compose("ADD", *sums(gate))) for gate in (_UPDATE, _RESET))
    direct, recurrent = sums(_CANDIDATE)
    candidate = compose("TANH", compose("ADD", direct, compose("MUL", reset, recurrent)))
    state = compose("ADD", candidate, compose("MUL", update, compose("SUB", state, candidate)))
    results = [compose("ADD", time, 1), sequence, state]
    for outputs in history:
        start = compose("MUL", time, [int(axis == time_axis) for axis in range(3)])
        results.append(compose("DYNAMIC_UPDATE_SLICE", outputs, compose("EXPAND_DIMS", state, time_axis), start))
    return results
