"""The base class of operators, their registry, and the checks that their rules are written with."""

from collections.abc import Callable, Sequence
from enum import Flag, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

import numpy as np

from kernlet.errors import Obstacle
from kernlet.ir.graph import Array, Graph, Node, Shape, Tensor
from kernlet.ops.options import Declarations, Ignored, Option

if TYPE_CHECKING:
    from kernlet.ops.flow import Flow

FLOATS = ("float16", "float32", "float64")
INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64")
ALL_TYPES = ("bool", *INTEGERS, *FLOATS)
SIGNAL_TYPES = ("uint64", "complex64")  # only for the signal operators, and those that move data
QUANTIZED = ("int8", "uint8", "int16")
MANY = 1 << 30
_CUSTOM_SUFFIX = " (custom)"

Values = Sequence[Any]  # an array for each operand, or None for one that is left out


class Refusal(Exception):
    """One node cannot be compiled. The caller gathers these, and says which node."""


class NestedRefusal(Refusal):
    """Nodes inside the node's subgraphs cannot be compiled."""

    def __init__(self, obstacles: Sequence[Obstacle]) -> None:
        super().__init__("; ".join(obstacle.reason for obstacle in obstacles))
        self.obstacles = obstacles


class Scope(Protocol):
    """What an operator with state or subgraphs needs from the interpreter."""

    state: dict[object, Array]  # lasts until a reset, under keys of the operator's choice
    learned: dict[Tensor, Array]  # outlasts a reset
    max_iterations: int

    def call(self, graph: Graph, arguments: Sequence[Array]) -> list[Array]: ...


class Trait(Flag):
    """What a pass may assume of an operator without knowing its name."""

    NONE = 0
    ELEMENTWISE = auto()  # an output element depends only on the operands' elements at the same position
    MOVES_DATA = auto()  # each output element is a copy of an input element, or padding
    RESHAPE = auto()  # the output has the bytes of operand 0, in the same order
    WEIGHTED = auto()  # it multiplies an input by a filter, which is operand 1
    WINDOWED = auto()  # it slides a window over the rows and columns of operand 0; see ops/common/window.py
    POOL = auto()  # windowed, with no weights and with each channel kept apart
    REDUCTION = auto()  # it reduces operand 0 along the axes that operand 1 lists
    SUMS_INPUT = auto()  # an output element is a sum or a mean of elements of operand 0
    FUSES_ACTIVATION = auto()  # it applies its fused activation to the result, at no extra cost
    MIXES_TYPES = auto()  # it may have both quantised and float tensors, by its definition

    CONVOLUTION = WEIGHTED | WINDOWED


class Operator:
    options: ClassVar[Declarations] = ()  # all that a node may have, and every field of the schema's table
    traits: ClassVar[Trait] = Trait.NONE
    types: ClassVar[tuple[str, ...]] = ALL_TYPES  # of operand `typed_operand`
    typed_operand: ClassVar[int] = 0
    operands: ClassVar[tuple[int, int]] = (1, 1)  # the fewest and the most
    optional_operands: ClassVar[tuple[int, ...]] = ()  # positions that may be left out
    state_operands: ClassVar[tuple[int, ...]] = ()  # positions of the variable tensors that it changes
    outputs: ClassVar[int | None] = 1  # None if `shapes` decides
    is_pure: ClassVar[bool] = True  # has neither state nor subgraphs, so may be folded or dropped
    has_signal_types: ClassVar[bool] = False  # its rules deal with operands and outputs of SIGNAL_TYPES
    is_internal: ClassVar[bool] = False  # only kernlet makes such nodes, so the table of operators leaves it out
    note: ClassVar[str] = ""  # for the table of operators

    @cached_property
    def options_by_name(self) -> dict[str, Option[Any] | Ignored]:
        return {option.name: option for option in self.options}

    def shapes(self, node: Node) -> list[Shape]:
        """The shape of each output. Raises Refusal unless the node can be both evaluated and lowered.

        The file is untrusted: nothing holds but the class attributes above. The outputs still have their stored shapes.
        """
        raise NotImplementedError

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        """The outputs, in their own types and shapes. It leaves `values` unchanged."""
        raise NotImplementedError

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        """Replaces `evaluate` in an operator that is not pure."""
        return self.evaluate(node, values)

    def gradient(self, node: Node, position: int, flow: "Flow") -> Tensor | None:
        """The gradient of one operand, in its shape and type. None if the operator has no rule for it.

        The flow has already been taken back through the fused activation.
        """
        return None

    def known_outputs(self, node: Node) -> list[Array] | None:
        """The outputs, if they follow from the operands' shapes alone."""
        return None

    def operand_range(self, node: Node, position: int) -> tuple[int, int] | None:
        """The least and greatest valid value of an operand that holds indices, for making up test inputs."""
        return None

    def layout_operands(self, node: Node) -> list[int]:
        """The positions of the operands that must be transposed to transpose the outputs. Empty if that cannot work."""
        return []

    def permute_axes(self, node: Node, permutation: tuple[int, ...]) -> Node:
        """A copy of the node whose axes, paddings and bounds suit `layout_operands` that have been transposed."""
        return node.copy()


OPERATORS: dict[str, Operator] = {}
_Definition = TypeVar("_Definition", bound=type[Operator])


def defines(*names: str) -> Callable[[_Definition], _Definition]:
    def register(definition: _Definition) -> _Definition:
        assert OPERATORS.keys().isdisjoint(names), f"{names} is defined twice"
        OPERATORS.update(dict.fromkeys(names, definition()))
        return definition

    return register


def custom(code: str) -> str:
    """The name of the custom operator that files know by `code`. Its options are stored as a FlexBuffer map."""
    return code + _CUSTOM_SUFFIX


def custom_code(op: str) -> str | None:
    """The reverse of `custom`, or None for a builtin operator."""
    return op.removesuffix(_CUSTOM_SUFFIX) if op.endswith(_CUSTOM_SUFFIX) else None


def has_trait(node: Node, traits: Trait) -> bool:
    """Whether the node's operator has all of the traits. An operator that kernlet lacks has none."""
    return node.op in OPERATORS and traits in OPERATORS[node.op].traits


def check_options(node: Node) -> None:
    """Raises TypeError, not Refusal: readers leave no wrong option, so the fault is in the code that made the node."""
    declared = OPERATORS[node.op].options_by_name
    for name, value in node.options.items():
        if name not in declared:
            raise TypeError(f"{node.op} has no option {name}; it has {', '.join(declared) or 'none'}")
        if isinstance(option := declared[name], Option) and not option.accepts(value):
            raise TypeError(f"the option {name} of {node.op} cannot be {value!r}")


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Refusal(reason)


def require_rank(tensor: Tensor, rank: int, role: str) -> None:
    require(tensor.rank == rank, f"the {role} must be of rank {rank}, not {tensor}")


def require_type(tensor: Tensor, types: Sequence[str], role: str) -> None:
    require(tensor.dtype.name in types, f"the {role} must be {' or '.join(types)}, not {tensor.dtype.name}")


def require_same_type(node: Node, *tensors: Tensor) -> None:
    """That the tensors have the type of the node's first output."""
    for tensor in tensors:
        require(tensor.dtype == node.output.dtype, f"it mixes {tensor.dtype.name} with {node.output.dtype.name}")


def require_quantized(*tensors: Tensor) -> None:
    """That each has one scale and one zero point."""
    for tensor in tensors:
        require(tensor.quantization, f'"{tensor.name}" is {tensor.dtype.name} but has no scale')
        require(tensor.quantization and not tensor.quantization.per_channel, f'"{tensor.name}" has several scales')
        require(tensor.scale > 0, f'"{tensor.name}" has a scale of 0')


def constant_operand(node: Node, position: int, role: str) -> Array:
    tensor = node.input(position)
    require(tensor.data is not None, f"the {role} depends on the data, but must be known at compile time")
    return tensor.value


def integer_operand(node: Node, position: int, role: str) -> list[int]:
    """A constant list of integers, such as axes or a shape."""
    tensor = node.input(position)
    require(tensor.dtype.kind in "iu", f"the {role} is not an integer tensor, but {tensor}")
    require(tensor.dtype.kind == "i", f"the {role} is not an integer tensor with a sign, but {tensor}")
    return [int(value) for value in constant_operand(node, position, role).ravel()]


def integers(name: str, values: object) -> Tensor:
    """Makes a constant operand such as a shape or a list of axes."""
    return Tensor.constant(name, np.array(values, np.int32))


def single_integer(node: Node, position: int, role: str) -> int:
    require(node.input(position).size == 1, f"it takes one {role}, not {node.input(position).size}")
    return integer_operand(node, position, role)[0]


def resolve_axis(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, f"axis {axis} is out of range for rank {rank}")
    return axis % rank
