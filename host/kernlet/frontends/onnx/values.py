"""What an ONNX value is while a model is being read: a tensor, and the way in which that holds its elements."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernlet.ir.graph import Array, Quantization, Shape, Tensor, describe
from kernlet.ops.movement.transpose import inverse, permuted

Order = tuple[int, ...]  # axes, from the outermost in memory to the innermost


@dataclass(frozen=True)
class Coding:
    """How the integers of an ONNX value stand for real numbers."""

    dtype: np.dtype[Any]
    scale: float
    zero_point: int

    @property
    def declared(self) -> Tensor:
        """A tensor that stores them as the file says."""
        return Tensor("coded", self.dtype, (), Quantization.of(self.scale, self.zero_point))

    @property
    def signed(self) -> Tensor:
        """A tensor that stores the same numbers in a signed type, which is what the tuned kernels take."""
        shift = 1 << (8 * self.dtype.itemsize - 1) if self.dtype.kind == "u" else 0
        dtype = np.dtype(f"i{self.dtype.itemsize}")
        return Tensor("coded", dtype, (), Quantization.of(self.scale, self.zero_point - shift))


@dataclass(frozen=True)
class Value:
    """The tensor has the elements of an array of `shape` whose axes were put into `order`. Its own shape may be any.

    So a Transpose costs nothing, and nor do most Reshapes. Elements are moved only once an operator needs another
    order, and a convolution's result stays channels-last for the next one.

    With a `coding`, the value is integers, but the tensor holds the real numbers that they stand for.
    """

    tensor: Tensor
    shape: Shape
    order: Order
    coding: Coding | None = None

    @staticmethod
    def of(tensor: Tensor) -> "Value":
        return Value(tensor, tensor.shape, tuple(range(tensor.rank)))

    @staticmethod
    def constant(data: Any, dtype: Any = None) -> "Value":
        return Value.of(Tensor.constant("constant", np.asarray(data, dtype)))

    @staticmethod
    def ordered(tensor: Tensor, order: Sequence[int]) -> "Value":
        """For a tensor that has an axis for each of the value's."""
        return Value(tensor, permuted(tensor.shape, inverse(order)), tuple(order))

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.tensor.dtype

    @property
    def declared_type(self) -> np.dtype[Any]:
        """The type that the value has in ONNX."""
        return self.coding.dtype if self.coding else self.dtype

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_constant(self) -> bool:
        return self.tensor.data is not None

    @property
    def data(self) -> Array:
        return self.tensor.value.reshape(permuted(self.shape, self.order)).transpose(inverse(self.order))

    def holding(self, tensor: Tensor) -> "Value":
        """A value with other elements in the same places."""
        return Value(tensor, self.shape, self.order)

    def long_axes(self, order: Iterable[int]) -> Order:
        """Axes of size 1 may be anywhere, so these alone tell two orders apart."""
        return tuple(axis for axis in order if self.shape[axis] != 1)

    def is_in(self, order: Iterable[int]) -> bool:
        return self.long_axes(order) == self.long_axes(self.order)

    def order_ending(self, *axes: int) -> Order:
        """The present order, but with these axes innermost."""
        return (*(axis for axis in self.order if axis not in axes), *axes)

    def transposed(self, permutation: Sequence[int]) -> "Value":
        return replace(self, shape=permuted(self.shape, permutation), order=permuted(inverse(permutation), self.order))

    def __str__(self) -> str:
        return describe(self.dtype, self.shape)


def channels_last(rank: int) -> Order:
    return (0, *range(2, rank), 1)
