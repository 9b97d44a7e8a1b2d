"""Makes a node compute in float32 if it stands between quantised and float tensors, or has no quantised form.

tico leaves the layers that it cannot quantise as they are, with no DEQUANTIZE before them and no QUANTIZE after.
This comes before any node is checked.
"""

import numpy as np

from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.base import OPERATORS, Trait, has_trait
from kernlet.ops.common.fixed_point import cast, dequantize
from kernlet.ops.common.weighted import bias_position
from kernlet.ops.elementwise.base import is_quantized

_FLOAT32 = np.dtype(np.float32)


def bridge_float_nodes(model: Graph) -> None:
    for graph in model.walk():
        graph.nodes = [part for node in graph.nodes for part in (in_floats(node) if _needs_floats(node) else [node])]


def _is_packed_filter(node: Node, position: int) -> bool:
    """Float layers read 8-bit weights as they are."""
    weights = node.input(position)
    return (
        has_trait(node, Trait.WEIGHTED) and position == 1 and weights.data is not None and weights.dtype.itemsize == 1
    )


def _needs_floats(node: Node) -> bool:
    operator = OPERATORS.get(node.op)
    if not operator or not operator.is_pure or "float32" not in operator.types or Trait.MIXES_TYPES in operator.traits:
        return False
    operands = [tensor for at, tensor in enumerate(node.operands) if tensor and not _is_packed_filter(node, at)]
    tensors, typed = [*operands, *node.outputs], node.optional(operator.typed_operand)
    if typed and is_quantized(typed) and typed.dtype.name not in operator.types:
        return True
    return any(map(is_quantized, tensors)) and any(tensor.dtype == _FLOAT32 for tensor in tensors)


def _in_float32(tensor: Tensor) -> Tensor:
    return Tensor(tensor.name, _FLOAT32, tensor.shape)


def in_floats(node: Node) -> list[Node]:
    """Changes the node, and gives it with the conversions before and after it."""
    before, after = [], []
    for position, operand in enumerate(node.operands):
        if not operand or not operand.quantization or _is_packed_filter(node, position):
            continue
        # DEQUANTIZE does not take an int64 bias, so a constant one is converted here.
        if has_trait(node, Trait.WEIGHTED) and position == bias_position(node) and operand.data is not None:
            real = cast(dequantize(operand.data, operand), _FLOAT32)
            node.operands[position] = Tensor.constant(operand.name, real)
        elif is_quantized(operand):
            before.append(Node("DEQUANTIZE", [operand], [_in_float32(operand)]))
            node.operands[position] = before[-1].output
    for position, output in enumerate(node.outputs):
        if is_quantized(output):
            after.append(Node("QUANTIZE", [_in_float32(output)], [output]))
            node.outputs[position] = after[-1].input()
    return [*before, node, *after]
