"""What TFLite's integer kernels ask of their operands' scales."""

from typing import Any

import numpy as np

from kernlet.ir.graph import Node, Quantization, Tensor
from kernlet.ops.base import Trait, has_trait

FLOAT32: np.dtype[Any] = np.dtype(np.float32)
INT8: np.dtype[Any] = np.dtype(np.int8)
INT16: np.dtype[Any] = np.dtype(np.int16)
LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
_GREATEST_FACTOR = 1e12

# Each result is one of the operands' values.
_SELECTING = (
    *("GATHER", "GATHER_ND", "EMBEDDING_LOOKUP", "DYNAMIC_UPDATE_SLICE", "RESIZE_NEAREST_NEIGHBOR", "FILL"),
    *("MAX_POOL_2D", "MAXIMUM", "MINIMUM", "REDUCE_MAX", "REDUCE_MIN", "SELECT", "SELECT_V2"),
)
# kernlet can rescale in most of these, but LiteRT and TFLM cannot.
_ALSO_SHARING = ("AVERAGE_POOL_2D", "RESIZE_BILINEAR", "ZEROS_LIKE", "TOPK_V2", "READ_VARIABLE", "ASSIGN_VARIABLE")
# Not CUMSUM: LiteRT has none for int8, and TFLM's is wrong.
_ALSO_RESCALING = ("SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION", "BATCH_MATMUL")

_PRESCRIBED = {
    ("LOGISTIC", INT8): (2**-8, -128),
    ("SOFTMAX", INT8): (2**-8, -128),
    ("TANH", INT8): (2**-7, 0),
    ("L2_NORMALIZATION", INT8): (2**-7, 0),
    ("LOG_SOFTMAX", INT8): (2**-4, 127),
    ("LOGISTIC", INT16): (2**-15, 0),
    ("SOFTMAX", INT16): (2**-15, 0),
    ("TANH", INT16): (2**-15, 0),
}


def is_float(tensor: Tensor) -> bool:
    return tensor.dtype == FLOAT32


def float_tensors(node: Node) -> list[Tensor]:
    return list(filter(is_float, (*node.inputs, *node.outputs)))


def selects_values(node: Node) -> bool:
    """Then it commutes with rounding and clipping."""
    return has_trait(node, Trait.MOVES_DATA) or node.op in _SELECTING


def shares_scale(node: Node) -> bool:
    """Whether all of its real operands and results must have one scale and zero point."""
    return selects_values(node) or node.op in _ALSO_SHARING


def rescales(node: Node) -> bool:
    """Whether each operand and result may have a scale of its own, if it has an integer form at all."""
    is_general = has_trait(node, Trait.ELEMENTWISE) or has_trait(node, Trait.REDUCTION)
    return (is_general and not has_trait(node, Trait.MIXES_TYPES)) or node.op in _ALSO_RESCALING


def prescribed_output(op: str, dtype: np.dtype[Any]) -> Quantization | None:
    fixed = _PRESCRIBED.get((op, dtype))
    return Quantization.of(*fixed) if fixed else None


def scalar_product(node: Node) -> tuple[float, Tensor] | None:
    """The factor and the other operand of a product with a positive number, which changes only the scale."""
    if node.op != "MUL":
        return None
    factor, source = sorted(node.inputs, key=lambda tensor: tensor.data is None)
    if factor.data is None or factor.size != 1 or source.data is not None:
        return None
    return (factor.data.item(), source) if 1 / _GREATEST_FACTOR < factor.data.item() < _GREATEST_FACTOR else None
