"""What the signal operators share."""

import numpy as np

from kernlet.ir.graph import Array, Node, Tensor
from kernlet.ops.base import require, require_rank, require_type
from kernlet.ops.options import Ignored, Option

ELEMENT_TYPE = Ignored("T", "the input has it")


def option_within(node: Node, option: Option[int], least: int, most: int = 2**31 - 1) -> int:
    value = option.of(node)
    require(least <= value <= most, f"its {option.name} must be from {least:,} to {most:,}, not {value:,}")
    return int(value)


def last_axis(tensor: Tensor, role: str) -> int:
    require(tensor.rank and tensor.size, f"the {role} must have an axis and must not be empty, unlike {tensor}")
    return tensor.shape[-1]


def vector_length(tensor: Tensor, dtype: str, role: str) -> int:
    require_rank(tensor, 1, role)
    require_type(tensor, (dtype,), role)
    return last_axis(tensor, role)


def require_output_types(node: Node, *types: str) -> None:
    for position, (tensor, dtype) in enumerate(zip(node.outputs, types, strict=False)):
        require_type(tensor, (dtype,), "second output" if position else "output")


def bit_length(values: Array) -> Array:
    """For values of up to 32 bits, which a float64 holds exactly."""
    return np.asarray(np.frexp(values.astype(np.float64))[1], np.int64)
