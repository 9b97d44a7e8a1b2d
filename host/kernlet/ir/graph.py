"""Tensors, nodes and graphs. Operators and their options keep the names of the TFLite schema."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernlet.ir.stream import Stream

Array = NDArray[Any]
Shape = tuple[int, ...]

RESOURCE = np.dtype("V1")  # the handle of a variable


def describe(dtype: np.dtype[Any] | str, shape: Sequence[int]) -> str:
    name = dtype if isinstance(dtype, str) else "resource" if dtype == RESOURCE else dtype.name
    return f"{name}[{','.join(map(str, shape))}]"


@dataclass(frozen=True, eq=False)
class Quantization:
    """real = scale * (stored - zero_point). Only a constant has more than one of each, along `axis`."""

    scales: NDArray[np.float32]
    zero_points: NDArray[np.int64]
    axis: int = 0

    @staticmethod
    def of(scales: Any, zero_points: Any = 0, axis: int = 0) -> Quantization:
        scales = np.array(scales, np.float32, ndmin=1)
        return Quantization(scales, np.broadcast_to(np.asarray(zero_points, np.int64), scales.shape), axis)

    @property
    def per_channel(self) -> bool:
        return len(self.scales) > 1

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Quantization)
            and np.array_equal(self.scales, other.scales)
            and np.array_equal(self.zero_points, other.zero_points)
            and (self.axis == other.axis or not self.per_channel)
        )

    def __hash__(self) -> int:
        return hash(self.scales.tobytes())


@dataclass(frozen=True)
class Origin:
    """Which values of the source model a tensor holds after the passes. `verify` uses it to compare them.

    They are one output of one layer, transposed by `permutation`, then cut down to `channels` and `rows`.
    """

    layer: int
    output: int = 0
    permutation: tuple[int, ...] | None = None
    rows: tuple[int, int, int] | None = None  # the first row, the row after the last, and the source's row count
    channels: tuple[tuple[int, ...], int] | None = None  # the channels kept, and the source's channel count

    def positions(self, shape: Shape) -> NDArray[np.intp]:
        """For each of our elements, its flat index in the source tensor of that shape."""
        index = np.arange(math.prod(shape)).reshape(shape).transpose(self.permutation or range(len(shape)))
        if self.channels is not None:
            index = index.reshape(-1, self.channels[1])[:, list(self.channels[0])]
        if self.rows is not None:
            index = index.reshape(self.rows[2], -1)[self.rows[0] : self.rows[1]]
        return index.ravel()


@dataclass(eq=False)
class Tensor:
    name: str
    dtype: np.dtype[Any]
    shape: Shape
    quantization: Quantization | None = None
    data: Array | None = None  # if known at compile time; never written to
    is_variable: bool = False  # keeps its value between invocations
    variable: tuple[str, str] | None = None  # for a handle: the container and the name of its resource variable
    is_4bit: bool = False  # `data` still has a byte for each element
    origin: Origin | None = None
    defect: str | None = None  # why no operator can use it, such as a type that kernlet lacks
    foreign_type: str | None = None  # the name of such a type; `dtype` is then only a placeholder
    gains: Array | None = None  # by how much `quantize` made its channels louder; they repeat along the last axis

    @staticmethod
    def constant(name: str, data: Array, quantization: Quantization | None = None) -> Tensor:
        return Tensor(name, data.dtype, data.shape, quantization, data)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def scale(self) -> float:
        """1 if it is not quantised."""
        return float(self.quantization.scales[0]) if self.quantization else 1.0

    @property
    def zero_point(self) -> int:
        return int(self.quantization.zero_points[0]) if self.quantization else 0

    @property
    def has_channel_scales(self) -> bool:
        return self.quantization is not None and self.quantization.per_channel

    @property
    def channel_gains(self) -> Array:
        """One for each position on the last axis."""
        return np.resize(np.ones(1, np.float32) if self.gains is None else self.gains, self.shape[-1:])

    @property
    def zero(self) -> Array:
        """The stored element that stands for a real 0."""
        return np.array(self.zero_point if self.dtype.kind in "iu" else 0).astype(self.dtype)

    @property
    def value(self) -> Array:
        """The data of a tensor that is known to be constant."""
        assert self.data is not None, f"{self.name} is not constant"
        return self.data

    def derive(self, **changes: Any) -> Tensor:
        """A copy with these changes. It has no `origin` unless one is given."""
        changes.setdefault("origin", None)
        return replace(self, **changes)

    def __str__(self) -> str:
        return describe(self.foreign_type or self.dtype, self.shape)


@dataclass(eq=False)
class Node:
    """Its operator declares the options, with their defaults. An option that names a subgraph holds the Graph."""

    op: str
    operands: list[Tensor | None]  # None where an optional one is left out
    outputs: list[Tensor]
    options: dict[str, Any] = field(default_factory=dict)
    layers: tuple[int, ...] = ()  # the top-level nodes of the source model whose work it does
    defect: str | None = None  # why its reader knows that it cannot be compiled
    stored_options: bytes | Array = field(default=b"", repr=False)  # of a custom operator, as its file has them
    known_as: str | None = None  # the file's name for it, if a plugin has taken it over

    @property
    def title(self) -> str:
        """What to call its operator before the user."""
        return self.known_as or self.op

    @property
    def inputs(self) -> list[Tensor]:
        return [operand for operand in self.operands if operand is not None]

    @property
    def output(self) -> Tensor:
        return self.outputs[0]

    @property
    def subgraphs(self) -> list[Graph]:
        return [value for value in self.options.values() if isinstance(value, Graph)]

    def input(self, index: int = 0) -> Tensor:
        operand = self.operands[index]
        assert operand is not None, f"{self.op} lacks operand {index}"
        return operand

    def optional(self, index: int) -> Tensor | None:
        return self.operands[index] if index < len(self.operands) else None

    def copy(self) -> Node:
        """It shares the tensors, but has its own lists and options."""
        return replace(self, operands=list(self.operands), outputs=list(self.outputs), options=dict(self.options))

    def with_operand(self, index: int, operand: Tensor) -> Node:
        result = self.copy()
        result.operands[index] = operand
        return result


@dataclass(eq=False)
class Graph:
    """Nodes in an order in which they can run."""

    name: str
    nodes: list[Node]
    inputs: list[Tensor]
    outputs: list[Tensor]
    input_names: tuple[str, ...] = ()  # from the signature, if there is one
    output_names: tuple[str, ...] = ()
    stream: Stream | None = None  # if it has an audio front end

    def walk(self) -> Iterator[Graph]:
        """Every graph nested in this one, innermost first, and then itself."""
        for node in self.nodes:
            for subgraph in node.subgraphs:
                yield from subgraph.walk()
        yield self

    def tensors(self) -> list[Tensor]:
        used = (tensor for node in self.nodes for tensor in (*node.inputs, *node.outputs))
        return list(dict.fromkeys([*self.inputs, *used, *self.outputs]))

    def producers(self) -> dict[Tensor, Node]:
        return {tensor: node for node in self.nodes for tensor in node.outputs}

    def consumers(self) -> dict[Tensor, list[Node]]:
        """A node appears once for each operand that the tensor fills. Being an output does not count."""
        users: dict[Tensor, list[Node]] = {tensor: [] for tensor in self.tensors()}
        for node in self.nodes:
            for tensor in node.inputs:
                users[tensor].append(node)
        return users

    def copy(self) -> Graph:
        """A deep copy. Only the constants' data is shared."""
        twins = {tensor: replace(tensor) for tensor in self.tensors()}
        nodes = [
            replace(
                node,
                operands=[operand and twins[operand] for operand in node.operands],
                outputs=[twins[tensor] for tensor in node.outputs],
                options={key: each.copy() if isinstance(each, Graph) else each for key, each in node.options.items()},
            )
            for node in self.nodes
        ]
        inputs, outputs = ([twins[tensor] for tensor in group] for group in (self.inputs, self.outputs))
        return replace(self, nodes=nodes, inputs=inputs, outputs=outputs)

    def __str__(self) -> str:
        numbers: dict[Tensor, int] = {}

        def show(tensor: Tensor | None) -> str:
            if tensor is None:
                return "-"
            return str(tensor) if tensor.data is not None else f"%{numbers.setdefault(tensor, len(numbers))}"

        lines = [f"{show(tensor)}: {tensor} = input" for tensor in self.inputs]
        for node in self.nodes:
            operands = ", ".join(map(show, node.operands))
            lines.append(f"{', '.join(f'{show(tensor)}: {tensor}' for tensor in node.outputs)} = {node.op}({operands})")
        return "\n".join([*lines, f"return {', '.join(map(show, self.outputs))}"])


@dataclass(frozen=True)
class TensorInfo:
    """An input or output of a model."""

    name: str
    dtype: np.dtype[Any]
    shape: Shape
    scale: float | None = None  # None if it is not quantised
    zero_point: int = 0

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __str__(self) -> str:
        return describe(self.dtype, self.shape)


def describe_interface(tensors: Sequence[Tensor], names: Sequence[str]) -> tuple[TensorInfo, ...]:
    """A graph's inputs or outputs, under their names in its signature if it has one."""
    return tuple(
        TensorInfo(name, tensor.dtype, tensor.shape, tensor.scale if tensor.quantization else None, tensor.zero_point)
        for tensor, name in zip(tensors, names or [tensor.name for tensor in tensors], strict=True)
    )
