"""The backward pass of a graph, as more nodes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import reduce

from kernlet.errors import UsageError
from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.base import OPERATORS, Refusal
from kernlet.ops.common.fixed_point import activation, activation_range
from kernlet.ops.flow import Flow


def backpropagate(
    nodes: Sequence[Node],
    seeds: Iterable[tuple[Tensor, Tensor]],
    sources: Sequence[Tensor],
    accept: Callable[[Node], object],
) -> list[Tensor]:
    """The gradient of each source. A seed is a result of the nodes, and its gradient. `accept` gets the new nodes."""
    varying, compose = dependents(nodes, sources), Flow(accept, [])
    shares: dict[Tensor, list[Tensor]] = defaultdict(list)
    for tensor, gradient in seeds:
        shares[tensor].append(gradient)

    def total(tensor: Tensor) -> Tensor:
        require_float(tensor)
        return reduce(compose.add, shares[tensor]) if shares[tensor] else compose.zeros(tensor)

    for node in reversed(nodes):
        if any(shares[tensor] and tensor in varying for tensor in node.outputs):
            for operand, share in _shares(node, Flow(accept, list(map(total, node.outputs))), varying):
                shares[operand].append(share)
    return list(map(total, sources))


def _shares(node: Node, flow: Flow, varying: Collection[Tensor]) -> Iterable[tuple[Tensor, Tensor]]:
    if activation(node) != "NONE":
        flow.upstreams[0] = flow.between(node.output, *activation_range(node))
    for position, operand in enumerate(node.operands):
        if operand is not None and operand in varying:
            require_float(operand)
            try:
                share = OPERATORS[node.op].gradient(node, position, flow)
            except Refusal as refusal:
                raise UsageError(f"{node.op} has no gradient for {operand}: {refusal}") from None
            if share is None:
                raise UsageError(f"{node.op} has no gradient" + (f" for its operand {position}" if position else ""))
            assert (share.dtype, share.shape) == (operand.dtype, operand.shape), f"{node.op} gave {share} for {operand}"
            yield operand, share


def dependents(nodes: Iterable[Node], sources: Iterable[Tensor]) -> set[Tensor]:
    """The sources, and all that varies with them. A shape does not, and a condition is flat where it has a slope."""
    found = set(sources)
    for node in nodes:
        if not found.isdisjoint(node.inputs):
            found.update(tensor for tensor in node.outputs if tensor.data is None and tensor.dtype.kind != "b")
    return found


def needed_nodes(nodes: Sequence[Node], results: Iterable[Tensor]) -> list[Node]:
    """Those that the results are computed by, in their order."""
    needed, kept = set(results), []
    for node in reversed(nodes):
        if not needed.isdisjoint(node.outputs):
            needed.update(node.inputs)
            kept.append(node)
    return kept[::-1]


def living_nodes(nodes: Sequence[Node], results: Iterable[Tensor] = ()) -> list[Node]:
    """Those that have an effect, and those that feed them or the results."""
    effects = [node for node in nodes if not OPERATORS[node.op].is_pure]
    needed = {*effects, *needed_nodes(nodes, [*results, *(tensor for node in effects for tensor in node.inputs)])}
    return [node for node in nodes if node in needed]


def backward_graph(forward: Graph) -> Graph:
    """It takes a gradient for each output, and then those of the forward inputs whose values it needs.

    It gives a gradient for each forward input.
    """
    for tensor in forward.inputs:
        require_float(tensor)
    nodes = list(forward.nodes)
    upstream = [Tensor(f"{tensor.name}_gradient", tensor.dtype, tensor.shape) for tensor in forward.outputs]
    gradients = backpropagate(forward.nodes, zip(forward.outputs, upstream, strict=True), forward.inputs, nodes.append)
    nodes = needed_nodes(nodes, gradients)
    used = {tensor for node in nodes for tensor in node.inputs}
    inputs = [*upstream, *(tensor for tensor in forward.inputs if tensor in used)]
    names = tuple(f"{tensor.name}_gradient" for tensor in forward.inputs)
    return Graph(f"{forward.name}_backward", nodes, inputs, gradients, output_names=names)


def require_float(tensor: Tensor) -> None:
    if tensor.dtype.kind != "f":
        raise UsageError(f'only float16, float32 and float64 have gradients, but "{tensor.name}" is {tensor}')
