"""Which of a model's constants learn."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from kernlet.errors import UsageError
from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.backward import needed_nodes
from kernlet.ops.base import OPERATORS, Trait, has_trait
from kernlet.ops.common.weighted import bias_position, bias_tensor, channels_of
from kernlet.ops.state_rules import nested_nodes
from kernlet.options import ALL_LAYERS
from kernlet.training.constants import constants_of

_RECURRENT = ("GRU",)  # beside those that have state


@dataclass(frozen=True)
class Parameter:
    """One operand of one layer. A constant that two layers share learns apart in each."""

    layer: int
    node: Node
    position: int
    role: str

    @property
    def tensor(self) -> Tensor:
        return self.node.input(self.position)

    @property
    def name(self) -> str:
        return f"layer_{self.layer}.{self.role}"


def find_parameters(graph: Graph, layers: int | str) -> list[Parameter]:
    """The weights and biases of the last so many layers that have weights, in the layers' order."""
    constants, number = constants_of(graph), {node: layer for layer, node in enumerate(graph.nodes)}
    weighted = [node for node in needed_nodes(graph.nodes, graph.outputs) if _has_weights(node, constants)]
    count = len(weighted) if layers == ALL_LAYERS else int(layers)
    if not weighted:
        raise UsageError(f"{graph.name} has no dense layer, matrix product or convolution whose weights could learn")
    if count > len(weighted):
        raise UsageError(f"{count} layers cannot learn, because {graph.name} has only {len(weighted)} with weights")
    for place, node in enumerate(reversed(weighted[-count:])):
        if not has_trait(node, Trait.WEIGHTED):
            advice = f"only the {place} after it can learn" if place else "the model cannot learn"
            raise UsageError(f"layer {number[node]} is a {node.op}, which has no gradient, so {advice}")
    consumers = graph.consumers()
    return [
        Parameter(number[node], owner, position, role)
        for node in weighted[-count:]
        for owner, position, role in _operands(node, constants, consumers[node.output])
    ]


def _has_weights(node: Node, constants: Collection[Tensor]) -> bool:
    if has_trait(node, Trait.WEIGHTED):
        return node.output not in constants and any(tensor in constants for tensor in _factors(node))
    is_recurrent = OPERATORS[node.op].state_operands or node.op in _RECURRENT
    return bool(is_recurrent) or any(has_trait(inner, Trait.WEIGHTED) for inner in nested_nodes(node))


def _factors(node: Node) -> list[Tensor]:
    """A matrix product may have its weights on either side."""
    return node.inputs if node.op == "BATCH_MATMUL" else [node.input(1)]


def _operands(node: Node, constants: Collection[Tensor], users: list[Node]) -> Iterator[tuple[Node, int, str]]:
    yield node, 1 if node.input(1) in constants else 0, "weight"
    if bias := bias_tensor(node):
        if bias in constants:
            yield node, bias_position(node), "bias"
    elif len(users) == 1 and users[0].op == "ADD":  # as in x @ w + b
        for position, addend in enumerate(users[0].inputs):
            if addend in constants and addend.size == channels_of(node):
                yield users[0], position, "bias"
