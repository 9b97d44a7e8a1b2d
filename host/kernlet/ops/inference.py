"""Checks a graph against its operators' rules and gives every tensor its true shape: stored shapes are often wrong."""

from dataclasses import replace

import numpy as np

from kernlet import limits
from kernlet.errors import ExecutionError, ModelError, Obstacle, UnsupportedModelError
from kernlet.ir.graph import RESOURCE, Array, Graph, Node, Shape, Tensor
from kernlet.ops.base import (
    ALL_TYPES,
    OPERATORS,
    SIGNAL_TYPES,
    NestedRefusal,
    Operator,
    Refusal,
    Trait,
    check_options,
    require,
)
from kernlet.ops.state_rules import state_refusals

_SHAPE_ARITHMETIC_ELEMENTS = 64


def infer(graph: Graph) -> None:
    """Raises UnsupportedModelError with every obstacle."""
    obstacles = find_obstacles(graph) or [obstacle(at, graph.nodes[at], why) for at, why in state_refusals(graph)]
    if obstacles:
        raise UnsupportedModelError(graph.name, obstacles)
    for tensor in (*graph.inputs, *graph.outputs):
        try:
            check_interface_tensor(tensor)
            require(tensor.dtype != RESOURCE, f'"{tensor.name}" is the handle of a variable')
        except Refusal as refusal:
            raise ModelError(f"{graph.name} has an input or output that kernlet cannot take: {refusal}") from None


def find_obstacles(graph: Graph) -> list[Obstacle]:
    """After an obstacle it goes on with the stored shapes, so that the later nodes are checked too."""
    obstacles: list[Obstacle] = []
    for index, node in enumerate(graph.nodes):
        try:
            infer_node(node)
        except NestedRefusal as refusal:
            obstacles += [replace(inner, node=index) for inner in refusal.obstacles]
        except Refusal as refusal:
            obstacles.append(obstacle(index, node, refusal))
    return obstacles


def check_interface_tensor(tensor: Tensor) -> None:
    """The rules for an input or output of a graph, which no operator may have checked."""
    _check_tensor(tensor)
    require(not tensor.is_variable, f'"{tensor.name}" is state, which only its recurrent layer may use')


def obstacle(index: int, node: Node, refusal: Refusal) -> Obstacle:
    output, name = (str(node.output), node.output.name) if node.outputs else ("-", "")
    return Obstacle(index, node.title, output, name, str(refusal))


def infer_node(node: Node) -> None:
    require(not node.defect, node.defect or "")
    require(node.op in OPERATORS, "kernlet does not have this operator")
    operator = OPERATORS[node.op]
    check_options(node)
    _check_operands(node, operator)
    shapes = operator.shapes(node)
    require(len(shapes) == len(node.outputs), f"it has {len(node.outputs)} outputs, but makes {len(shapes)}")
    for shape, tensor in zip(shapes, node.outputs, strict=True):
        _check_shape(tensor, shape)
        tensor.shape = tuple(int(size) for size in shape)
    if (known := _known_outputs(node, operator)) is not None:
        for tensor, value in zip(node.outputs, known, strict=True):
            tensor.data = value


def evaluate_constant(node: Node) -> list[Array]:
    """The outputs of a pure node whose operands are all constant."""
    try:
        with np.errstate(all="ignore"):
            results = OPERATORS[node.op].evaluate(node, [operand and operand.value for operand in node.operands])
    except ExecutionError as error:
        raise Refusal(str(error)) from None
    return [np.asarray(result) for result in results]


def _check_operands(node: Node, operator: Operator) -> None:
    fewest, most = operator.operands
    require(fewest <= len(node.operands) <= most, f"it cannot take {len(node.operands)} operands")
    require(operator.outputs in (None, len(node.outputs)), f"it cannot have {len(node.outputs)} outputs")
    for position, operand in enumerate(node.operands):
        require(operand or position in operator.optional_operands, f"operand {position} is missing")
    for tensor in node.inputs:
        _check_tensor(tensor)
    for tensor in node.outputs:
        require(not tensor.defect, f'"{tensor.name}" {tensor.defect}')
    _check_types(node, operator)


def _check_types(node: Node, operator: Operator) -> None:
    moves_any_type = Trait.MOVES_DATA in operator.traits and operator.types == ALL_TYPES
    if operator.types and (typed := node.optional(operator.typed_operand)):
        is_taken = typed.dtype.name in operator.types or (moves_any_type and typed.dtype.name in SIGNAL_TYPES)
        require(is_taken, f"it takes {', '.join(operator.types)}, not {typed}")
    if not (moves_any_type or operator.has_signal_types):
        for tensor in (*node.inputs, *node.outputs):
            require(tensor.dtype.name not in SIGNAL_TYPES, f'it cannot have "{tensor.name}", which is {tensor}')


def _check_tensor(tensor: Tensor) -> None:
    require(not tensor.defect, f'"{tensor.name}" {tensor.defect}')
    _check_shape(tensor, tensor.shape)


def _check_shape(tensor: Tensor, shape: Shape) -> None:
    require(len(shape) <= limits.RANK, f'"{tensor.name}" has rank {len(shape)}, past the limit of {limits.RANK}')
    require(min(shape, default=0) >= 0, f'"{tensor.name}" has the negative shape {list(shape)}')
    # Empty axes count as 1, so that the other axes of an empty tensor are limited too.
    nbytes = tensor.derive(shape=tuple(max(int(size), 1) for size in shape)).nbytes
    require(
        nbytes <= limits.TENSOR_BYTES,
        f'"{tensor.name}" has {nbytes:,} bytes, past the limit of {limits.TENSOR_BYTES:,}',
    )


def _known_outputs(node: Node, operator: Operator) -> list[Array] | None:
    """Shape arithmetic is done here, because later shapes depend on it. Other constants wait for their pass."""
    if (known := operator.known_outputs(node)) is not None:
        return known
    is_small = all(tensor.size <= _SHAPE_ARITHMETIC_ELEMENTS for tensor in (*node.inputs, *node.outputs))
    if operator.is_pure and is_small and all(tensor.data is not None for tensor in node.inputs):
        return evaluate_constant(node)
    return None
