"""Reads the UINT8 weights of a hybrid layer as int8, as LiteRT does. Old converters had no type for signed bytes.

Such weights are symmetric. Weights with a zero point, and those in a Circle file, are really unsigned.
"""

import numpy as np

from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.elementwise.base import is_quantized

# The operators that LiteRT treats so, with the positions of their weights. It refuses UINT8 weights in other layers.
_WEIGHT_POSITIONS = {
    "CONV_2D": (1,),
    "EMBEDDING_LOOKUP": (1,),
    "FULLY_CONNECTED": (1,),
    "SVDF": (1, 2),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": (*range(1, 12), 16),
}
_INT8 = np.dtype(np.int8)


def restore_signed_weights(model: Graph) -> None:
    for graph in model.walk():
        signed: dict[Tensor, Tensor] = {}
        nodes = []
        for node in graph.nodes:
            for position in _WEIGHT_POSITIONS.get(node.op, ()) if _computes_floats(node) else ():
                if (weights := node.optional(position)) and _is_symmetric_uint8(weights):
                    if weights not in signed:
                        signed[weights] = _as_int8(weights)
                        if weights.data is None:
                            nodes.append(Node("CAST", [weights], [signed[weights]]))
                    node.operands[position] = signed[weights]
            nodes.append(node)
        graph.nodes = nodes


def _computes_floats(node: Node) -> bool:
    """An EMBEDDING_LOOKUP takes indices, so the input is only checked for not being quantised."""
    source = node.optional(0)
    return bool(source and not is_quantized(source)) and any(tensor.dtype == np.float32 for tensor in node.outputs)


def _is_symmetric_uint8(tensor: Tensor) -> bool:
    scaling = tensor.quantization
    return tensor.dtype == np.uint8 and not tensor.is_4bit and scaling is not None and not scaling.zero_points.any()


def _as_int8(weights: Tensor) -> Tensor:
    return weights.derive(dtype=_INT8, data=None if weights.data is None else weights.data.view(_INT8))
