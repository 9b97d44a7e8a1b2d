"""Gives an LSTM its state back. With float16 weights, TensorFlow's converter takes the state's zeros for a weight."""

import numpy as np

from kernlet.ir.graph import Graph, Node
from kernlet.ops.base import OPERATORS


def restore_state(model: Graph) -> None:
    for graph in model.walk():
        frozen = {node.output for node in graph.nodes if _widens_zeros(node)}
        for node in graph.nodes:
            for position in OPERATORS[node.op].state_operands if node.op in OPERATORS else ():
                if (state := node.optional(position)) and state in frozen:
                    node.operands[position] = state.derive(is_variable=True)


def _widens_zeros(node: Node) -> bool:
    if node.op != "DEQUANTIZE" or len(node.inputs) != 1 or len(node.outputs) != 1:
        return False
    (stored,) = node.inputs
    return stored.data is not None and stored.dtype.kind == "f" and not np.count_nonzero(stored.data)
