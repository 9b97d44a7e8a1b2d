"""What the element-wise operators share."""

import math

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import (
    OPERATORS,
    QUANTIZED,
    Operator,
    Refusal,
    Trait,
    Values,
    has_trait,
    require_quantized,
    require_same_type,
)
from kernlet.ops.common.fixed_point import activation_range, saturate
from kernlet.ops.flow import Flow


class Elementwise(Operator):
    """Each output element depends only on the operands' elements at its own position, once they are broadcast.

    So transposing every operand alike, at the output's rank, transposes the result.
    """

    traits = Trait.ELEMENTWISE

    def shapes(self, node: Node) -> list[Shape]:
        self.check(node)
        if Trait.FUSES_ACTIVATION in self.traits:
            activation_range(node)
        try:
            return [np.broadcast_shapes(*(tensor.shape for tensor in node.inputs))]
        except ValueError:
            raise Refusal(f"{' and '.join(map(str, node.inputs))} cannot be broadcast to one shape") from None

    def check(self, node: Node) -> None:
        """Refuses types and quantisation that `compute` cannot take."""
        require_same_type(node, *node.inputs)
        if any(map(is_quantized, (*node.inputs, node.output))):
            require_quantized(*node.inputs, node.output)

    def compute(self, node: Node, *values: Array) -> Array:
        """The results in the output's type. The values may have any shapes that broadcast, as a table's do."""
        raise NotImplementedError

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        return [np.asarray(self.compute(node, *values))]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor | None:
        gradient = self.broadcast_gradient(node, position, flow)
        return gradient and flow.summed_to(gradient, node.input(position).shape)

    def broadcast_gradient(self, node: Node, position: int, flow: Flow) -> Tensor | None:
        """The gradient of an operand, as if that had the output's shape."""
        return None

    def layout_operands(self, node: Node) -> list[int]:
        return [at for at, tensor in enumerate(node.inputs) if tensor.size != 1]


def is_elementwise(node: Node) -> bool:
    return has_trait(node, Trait.ELEMENTWISE)


def compute(node: Node, *values: Array) -> Array:
    """What an element-wise node gives for operands of any shapes."""
    with np.errstate(all="ignore"):
        return OPERATORS[node.op].evaluate(node, values)[0]


def is_quantized(tensor: Tensor) -> bool:
    """Wider integers are plain numbers, even if a converter left a scale on them."""
    return tensor.quantization is not None and tensor.dtype.name in QUANTIZED


def has_quantization(tensor: Tensor, scale: float, zero_point: int) -> bool:
    """The scale may be off by 0.1%, which TFLM allows where it prescribes one."""
    return math.isclose(tensor.scale, scale, rel_tol=1e-3) and tensor.zero_point == zero_point


def centered(stored: Array, tensor: Tensor) -> Array:
    """The stored values less their zero point, in int64. They count quanta: one quantum is the tensor's scale."""
    return np.asarray(stored.astype(np.int64) - tensor.zero_point)


def stored_as(quanta: Array, tensor: Tensor) -> Array:
    """Undoes `centered`, and saturates."""
    return saturate(quanta + tensor.zero_point, tensor.dtype)


def every_byte(tensor: Tensor) -> Array:
    """The 256 values of a tensor with one byte to an element, in the order of those bytes."""
    return np.arange(256).astype(tensor.dtype)
