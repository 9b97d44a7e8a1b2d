"""The real values of a model's constants."""

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Quantization, Tensor
from kernlet.ops.backward import needed_nodes
from kernlet.ops.base import OPERATORS, Trait, has_trait
from kernlet.ops.common.fixed_point import dequantize
from kernlet.ops.common.weighted import bias_position, channel_axis, filter_of, input_of
from kernlet.ops.composite import fold


def constants_of(graph: Graph) -> set[Tensor]:
    """Those that are stored, and those that follow from them alone, such as float16 weights once they are widened."""
    found = {tensor for tensor in graph.tensors() if tensor.data is not None}
    for node in graph.nodes:
        if OPERATORS[node.op].is_pure and found.issuperset(node.inputs):
            found.update(node.outputs)
    return found


def value_of(graph: Graph, constant: Tensor) -> Array:
    part = Graph("constant", needed_nodes(graph.nodes, [constant]), [], [constant]).copy()
    for node in part.nodes:
        if any(tensor.data is None for tensor in node.outputs):
            fold(node)
    return part.outputs[0].value


def as_used(node: Node, position: int) -> Tensor:
    """The operand with the quantisation that the operator gives it, whatever the file says."""
    tensor = node.input(position)
    if not has_trait(node, Trait.WEIGHTED) or tensor.dtype.kind == "f" or not (scales := filter_of(node).quantization):
        return tensor
    if position == 1:
        return tensor.derive(quantization=Quantization(scales.scales, scales.zero_points, channel_axis(node)))
    if position == bias_position(node):
        return tensor.derive(quantization=Quantization.of(scales.scales * input_of(node).scale, axis=tensor.rank - 1))
    return tensor


def real_value(graph: Graph, node: Node, position: int) -> Array:
    """Of an operand that is constant."""
    stored, tensor = value_of(graph, node.input(position)), as_used(node, position)
    return np.asarray(stored if stored.dtype.kind == "f" else dequantize(stored, tensor), np.float32)
