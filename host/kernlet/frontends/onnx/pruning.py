"""Drops what the translation made and nothing uses."""

from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.control.control_flow import subgraph_of


def prune(graph: Graph) -> None:
    """The reader makes no node with state, so any may go."""
    needed, kept = set(graph.outputs), []
    for node in reversed(graph.nodes):
        if needed.intersection(node.outputs):
            if node.op == "WHILE":
                _prune_loop(node, needed)
            needed.update(node.inputs)
            kept.append(node)
    graph.nodes = kept[::-1]


def _prune_loop(node: Node, needed: set[Tensor]) -> None:
    """A recurrent layer need not collect its sequence if only its last state is used."""
    condition, body = subgraph_of(node, "cond"), subgraph_of(node, "body")
    collected = body.producers().get(body.outputs[-1])
    if collected and collected.op == "DYNAMIC_UPDATE_SLICE" and node.outputs[-1] not in needed:
        for tensors in (node.operands, node.outputs, condition.inputs, body.inputs, body.outputs):
            tensors.pop()
    prune(body)
