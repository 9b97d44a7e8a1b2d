"""Ends an invocation at a CIRCULAR_BUFFER that is not ready, which is how TFLM runs a strided streaming model.

A buffer with a second output says there whether it is ready, and leaves the choice to the model.
"""

import numpy as np

from kernlet.errors import UnsupportedModelError
from kernlet.ir.graph import RESOURCE, Graph, Node, Tensor
from kernlet.ops.base import Refusal
from kernlet.ops.composing import Composer
from kernlet.ops.control.skipping import RESUME, SKIP_UNLESS
from kernlet.ops.inference import obstacle
from kernlet.ops.signal.framing import CIRCULAR_BUFFER, CYCLES_MAX, buffer_period
from kernlet.ops.state_rules import nested_nodes

_CONTAINER = "kernlet.paused"


def pause_at_buffers(graph: Graph, holds_outputs: bool) -> None:
    """The graph has been checked. With `holds_outputs`, an output keeps its value while its layer is left out."""
    _note_fifth_buffer(graph)
    for index, node in enumerate(graph.nodes):
        if any(map(_pauses, nested_nodes(node)[1:])):
            reason = Refusal("a CIRCULAR_BUFFER in a subgraph needs a second output, or a cycles_max of 1")
            raise UnsupportedModelError(graph.name, [obstacle(index, node, reason)])
    nodes: list[Node] = []
    compose, variables, may_be_skipped = Composer(nodes.append), dict[Tensor, Tensor](), False
    for node in graph.nodes:
        nodes.append(node)
        for output in (
            tensor for tensor in node.outputs if may_be_skipped and holds_outputs and tensor in graph.outputs
        ):
            names = {"container": _CONTAINER, "shared_name": str(len(variables))}
            variables[output] = compose("VAR_HANDLE", like=Tensor("handle", RESOURCE, ()), **names)
            compose.several(0, "ASSIGN_VARIABLE", variables[output], output)
        if _pauses(node):
            node.outputs.append(Tensor("is ready", np.dtype(np.bool_), ()))
            nodes.append(Node(SKIP_UNLESS, [node.outputs[1]], []))
            may_be_skipped = True
    if may_be_skipped and holds_outputs:
        nodes.append(Node(RESUME, [], []))
        held = {output: output.derive(data=None) for output in variables}
        nodes += (Node("READ_VARIABLE", [variables[output]], [held[output]]) for output in variables)
        graph.outputs = [held.get(output, output) for output in graph.outputs]
    graph.nodes = nodes


def _pauses(node: Node) -> bool:
    return node.op == CIRCULAR_BUFFER and len(node.outputs) == 1 and buffer_period(node) > 1


def _note_fifth_buffer(graph: Graph) -> None:
    """Where a file has no cycles_max, TFLM also gives a period of 1 to the fifth buffer in a row, if it is 2 by 96."""
    in_a_row = 0
    for node in (node for node in graph.nodes if node.op == CIRCULAR_BUFFER and CYCLES_MAX.of(node) <= 0):
        in_a_row += 1
        if in_a_row == 5 and node.output.shape[2:] == (2, 96):
            node.options[CYCLES_MAX.name] = 1
        if buffer_period(node) == 1:
            in_a_row = 0
