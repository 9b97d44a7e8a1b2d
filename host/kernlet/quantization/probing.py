"""An interpreter for looking inside a model on many samples."""

from collections import Counter

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.base import OPERATORS, Values
from kernlet.ops.common.weighted import bias_tensor, centered_filter, filter_of, finish_sums, input_position
from kernlet.ops.elementwise.base import compute, every_byte, is_elementwise, is_quantized
from kernlet.ops.state_rules import variable_value
from kernlet.quantization.matrices import filter_matrices, is_matrix_layer, patch_matrices
from kernlet.quantization.samples import Call
from kernlet.runners.reference import Interpreter


def all_nodes(graph: Graph) -> list[Node]:
    return [node for part in graph.walk() for node in part.nodes]


def count_readers(graph: Graph) -> Counter[Tensor]:
    """How often each tensor is an operand, in subgraphs too. A filter may be rewritten only if that is once."""
    return Counter(tensor for node in all_nodes(graph) for tensor in node.inputs)


def has_state(graph: Graph) -> bool:
    return any(variable_value(node) or OPERATORS[node.op].state_operands for node in all_nodes(graph))


def _is_function_of_bytes(node: Node) -> bool:
    are_bytes = all(tensor.dtype.itemsize == 1 and is_quantized(tensor) for tensor in node.inputs)
    return (
        are_bytes
        and len(node.operands) <= 2
        and is_elementwise(node)
        and not any(t.has_channel_scales for t in node.inputs)
    )


class Probe(Interpreter):
    """A subclass sees every result, those in subgraphs too, and may change it.

    Layers with weights are matrix products, many times as fast as the reference's. Integer results are the same. Float
    sums are taken in float64, so the order in which a machine adds them hardly ever shows in float32.
    """

    def __init__(self, graph: Graph, max_iterations: int) -> None:
        super().__init__(max_iterations)
        self.graph = graph
        self.nodes_run = 0
        self._tables: dict[Node, Array | None] = dict.fromkeys(filter(_is_function_of_bytes, all_nodes(graph)))
        self._filters = {
            node: filter_matrices(node, centered_filter(node, filter_of(node).value))
            for node in all_nodes(graph)
            if is_matrix_layer(node)
        }

    def run(self, call: Call) -> list[Array]:
        if call.is_first:
            self.state.clear()
        return self.call(self.graph, list(map(self.see, self.graph.inputs, call.arrays)))

    def see(self, tensor: Tensor, values: Array) -> Array:
        """Gets an input of the model or a result of a node, and gives the values to go on with."""
        return values

    def see_patches(self, node: Node, patches: Array) -> None:
        """Gets the left operand of a layer's matrix product."""

    def bias_for(self, node: Node, sums: Array) -> Array | None:
        """Gets a layer's sums as [pixels, channels], and gives what to add to them."""
        bias = bias_tensor(node)
        return bias.value if bias else None

    def compute(self, node: Node, operands: list[Array | None]) -> list[Array]:
        if node in self._tables:
            return [self._look_up(node, operands)]
        if node not in self._filters:
            return super()._execute(node, operands)
        source = operands[input_position(node)]
        assert source is not None
        patches = patch_matrices(node, source)
        with np.errstate(all="ignore"):
            self.see_patches(node, patches)
            sums = (patches @ self._filters[node]).swapaxes(0, 1).reshape(patches.shape[1], -1)
            return [finish_sums(node, sums, self.bias_for(node, sums))]

    def _look_up(self, node: Node, operands: Values) -> Array:
        """Fixed-point arithmetic takes dozens of NumPy calls, so it is done once, for every byte or pair of bytes."""
        if (table := self._tables[node]) is None:
            table = self._tables[node] = compute(node, *np.ix_(*map(every_byte, node.inputs)))
        return np.asarray(table[tuple(operand.view(np.uint8) for operand in operands)])

    def _execute(self, node: Node, operands: list[Array | None]) -> list[Array]:
        self.nodes_run += 1
        return list(map(self.see, node.outputs, self.compute(node, operands)))
