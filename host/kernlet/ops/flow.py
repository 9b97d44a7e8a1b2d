"""What an operator writes its gradients with."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kernlet.ir.graph import Node, Shape, Tensor
from kernlet.ops.base import custom
from kernlet.ops.composing import Composer
from kernlet.ops.composite import TRUTH

# The parts of a backward pass that no operator of TFLite does in one pass. ops/learning/ defines them.
CLAMP_GRADIENT = custom("kernlet.CLAMP_GRADIENT")
INPUT_GRADIENT = custom("kernlet.INPUT_GRADIENT")
FILTER_GRADIENT = custom("kernlet.FILTER_GRADIENT")
POOL_GRADIENT = custom("kernlet.POOL_GRADIENT")

Term = Tensor | float


class Flow(Composer):
    """A composer that holds the gradient of each of a node's outputs. A number takes the type of the first."""

    def __init__(self, accept: Callable[[Node], object], upstreams: Sequence[Tensor]) -> None:
        super().__init__(accept)
        self.upstreams = list(upstreams)

    @property
    def upstream(self) -> Tensor:
        return self.upstreams[0]

    def add(self, left: Term, right: Term) -> Tensor:
        return self("ADD", self._tensor(left), self._tensor(right))

    def subtract(self, left: Term, right: Term) -> Tensor:
        return self("SUB", self._tensor(left), self._tensor(right))

    def multiply(self, first: Term, *others: Term) -> Tensor:
        product = self._tensor(first)
        for other in others:
            product = product if other == 1 else self("MUL", product, self._tensor(other))
        return product

    def divide(self, left: Term, right: Term) -> Tensor:
        return self("DIV", self._tensor(left), self._tensor(right))

    def compare(self, op: str, left: Term, right: Term) -> Tensor:
        return self(op, self._tensor(left), self._tensor(right), like=TRUTH)

    def where(self, condition: Tensor, chosen: Term, other: Term) -> Tensor:
        return self("SELECT_V2", condition, self._tensor(chosen), self._tensor(other), like=self.upstream)

    def between(self, values: Tensor, low: float, high: float) -> Tensor:
        """The upstream gradient where the values lie strictly between the bounds, and 0 elsewhere."""
        return self(CLAMP_GRADIENT, self.upstream, values, low=low, high=high)

    def zeros(self, like: Tensor) -> Tensor:
        return self("BROADCAST_TO", np.zeros((), like.dtype), like.shape)

    def cast(self, tensor: Tensor, dtype: np.dtype[Any]) -> Tensor:
        return tensor if tensor.dtype == dtype else self("CAST", tensor, like=Tensor("cast", dtype, ()))

    def reshape(self, tensor: Tensor, shape: Shape) -> Tensor:
        return tensor if tensor.shape == shape else self("RESHAPE", tensor, shape)

    def sum(self, tensor: Tensor, axes: Sequence[int]) -> Tensor:
        """Keeps the axes."""
        axes = [axis for axis in axes if tensor.shape[axis] != 1]
        return self("SUM", tensor, axes, keep_dims=True) if axes else tensor

    def summed_to(self, gradient: Tensor, shape: Shape) -> Tensor:
        """The gradient of an operand of that shape, from the gradient of its broadcast."""
        padded = (1,) * (gradient.rank - len(shape)) + shape
        return self.reshape(self.sum(gradient, [axis for axis, size in enumerate(padded) if size == 1]), shape)

    def _tensor(self, term: Term) -> Tensor:
        return term if isinstance(term, Tensor) else Tensor.constant("constant", np.array(term, self.upstream.dtype))
