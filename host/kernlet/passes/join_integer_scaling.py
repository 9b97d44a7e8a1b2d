"""Joins int32 arithmetic with scalar constants, and the casts around it, into one node."""

import numpy as np

from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.base import OPERATORS
from kernlet.ops.common.fixed_point import activation
from kernlet.ops.signal.integer_scaling import SCALE_INTEGERS, SCALING, Scaling
from kernlet.passes.rewriting import Uses, layers_of

_COMMUTATIVE = ("ADD", "MUL", "MINIMUM", "MAXIMUM")
_FEWEST_ELEMENTS = 8  # less is arithmetic on counters and indices, which is not worth a kernel's code


def join_integer_scaling(graph: Graph) -> None:
    uses, joined = Uses(graph), set[Node]()
    for first in graph.nodes:
        sources = [tensor for tensor in first.inputs if tensor.data is None]
        if first in joined or len(sources) != 1 or not _can_be_scaled(sources[0]):
            continue
        run, scaling = list[Node](), Scaling()
        value, node = sources[0], first
        while longer := _followed_by(scaling, node, value):
            run.append(node)
            scaling, value = longer, node.output
            if value.dtype != np.int32 or not (user := uses.sole_consumer(value)):
                break
            node = user
        if len(run) > 1 and scaling != Scaling():
            joined.update(run)
            last = run[-1]
            last.op, last.operands, last.options = SCALE_INTEGERS, [*sources], {SCALING.name: scaling}
            last.layers = layers_of(run)


def _can_be_scaled(tensor: Tensor) -> bool:
    return tensor.dtype.name in OPERATORS[SCALE_INTEGERS].types and tensor.size >= _FEWEST_ELEMENTS


def _followed_by(scaling: Scaling, node: Node, value: Tensor) -> Scaling | None:
    """The scaling that gave `value`, with the node after it."""
    if node.op == "CAST":
        return scaling if node.output.dtype.kind in "iu" and node.output.dtype.itemsize <= 4 else None
    if node.op not in (*_COMMUTATIVE, "SUB", "DIV") or value.dtype != np.int32 or activation(node) != "NONE":
        return None
    left, right = node.inputs
    constant = left if right is value and node.op in _COMMUTATIVE else right
    if constant.data is None or constant.size != 1 or node.output.shape != value.shape:
        return None
    return scaling.then(node.op, constant.data.item())
