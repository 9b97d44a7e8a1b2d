"""The groups of tensors that must share a scale. A group is also the unit that is raised to 16 bits."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.control.control_flow import subgraph_of
from kernlet.ops.state_rules import variable_value
from kernlet.quantization.probing import all_nodes
from kernlet.quantization.roles import float_tensors, is_float, shares_scale


@dataclass(eq=False)
class Group:
    tensors: list[Tensor] = field(default_factory=list)  # no constants: each use of one is quantised by itself
    sources: list[Node] = field(default_factory=list)  # those that compute its values, and do not just pass them on


def passed_values(node: Node) -> Iterator[Sequence[Tensor]]:
    """For a node with subgraphs: the tensors that stand for one value, inside and outside."""
    if node.op == "WHILE":
        condition, body = subgraph_of(node, "cond"), subgraph_of(node, "body")
        yield from zip(body.inputs, node.inputs, condition.inputs, body.outputs, node.outputs, strict=True)
    elif node.op == "IF":
        then, otherwise = subgraph_of(node, "then"), subgraph_of(node, "else")
        yield from zip(then.inputs, node.inputs[1:], otherwise.inputs, strict=True)
        yield from zip(node.outputs, then.outputs, otherwise.outputs, strict=True)


def accumulators(loop: Node) -> Iterator[Tensor]:
    """A WHILE's variables that become `gate * variable + more`, as an LSTM's cell does."""
    body = subgraph_of(loop, "body")
    producers = body.producers()
    for variable, result in zip(body.inputs, body.outputs, strict=True):
        terms = total.inputs if (total := producers.get(result)) and total.op == "ADD" else []
        products = (node for term in terms if (node := producers.get(term)) and node.op == "MUL")
        if is_activation(variable) and any(variable in product.inputs for product in products):
            yield variable


def is_activation(tensor: Tensor) -> bool:
    return is_float(tensor) and tensor.data is None


def find_groups(graph: Graph) -> dict[Tensor, Group]:
    parents: dict[Hashable, Hashable] = {}

    def root(key: Hashable) -> Hashable:
        while (parent := parents.setdefault(key, key)) != key:
            parents[key] = key = parents[parent]
        return key

    def join(keys: Sequence[Hashable]) -> None:
        for key in keys[1:]:
            parents[root(key)] = root(keys[0])

    nodes = all_nodes(graph)
    for node in nodes:
        for tensors in [float_tensors(node)] if shares_scale(node) else passed_values(node):
            join([tensor for tensor in tensors if is_activation(tensor)])
        if (value := variable_value(node)) and is_activation(value):
            join([value, node.input().variable])
    by_root: dict[Hashable, Group] = {}
    groups: dict[Tensor, Group] = {}
    for tensor in (tensor for part in graph.walk() for tensor in part.tensors() if is_activation(tensor)):
        groups[tensor] = by_root.setdefault(root(tensor), Group())
        groups[tensor].tensors.append(tensor)
    for node in nodes:
        if not shares_scale(node) and not node.subgraphs:
            for tensor in filter(is_activation, node.outputs):
                groups[tensor].sources.append(node)
    return groups
