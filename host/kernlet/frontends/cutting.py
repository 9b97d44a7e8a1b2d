"""Cuts a graph at the tensors that the user wants as outputs, before any node is checked.

A tensor goes by its name, or by its place in the whole graph: "7" for the outputs of layer 7, "7:1" for its second.
"""

import difflib
from collections import defaultdict
from collections.abc import Collection, Sequence

from kernlet.errors import UsageError
from kernlet.ir.graph import RESOURCE, Graph, Node, Tensor
from kernlet.ops.state_rules import nested_nodes

_Variable = tuple[object, object]
_SHORTENED = "..."  # a reader keeps only the end of a long name, behind this
_MOST_LISTED = 8


class Results:
    """The tensors that a graph's nodes compute, under all that the user may call them."""

    def __init__(self, graph: Graph) -> None:
        self._model, self._layer_count = graph.name, len(graph.nodes)
        self._places: dict[Tensor, str] = {}
        self._numbered: dict[str, list[Tensor]] = {}
        self._named: dict[str, list[Tensor]] = defaultdict(list)
        for layer, node in enumerate(graph.nodes):
            self._numbered[str(layer)] = node.outputs
            for position, tensor in enumerate(node.outputs):
                self._places[tensor] = f"{layer}:{position}"
                self._numbered[self._places[tensor]] = [tensor]
                self._named[tensor.name].append(tensor)
        for tensor, name in zip(graph.outputs, graph.output_names, strict=False):
            if tensor in self._places and tensor not in self._named[name]:
                self._named[name].append(tensor)

    def find(self, key: str) -> list[Tensor]:
        named, numbered = self._named.get(key) or self._by_end(key), self._numbered.get(key, [])
        if len(named) > 1 or (named and numbered and named != numbered):
            places = [self._places[tensor] for tensor in dict.fromkeys([*named, *numbered])][:_MOST_LISTED]
            raise UsageError(f"{key!r} could be several tensors of {self._model}: give one of {', '.join(places)}")
        if found := named or numbered:
            return found
        close = (
            difflib.get_close_matches(key[:200], self._named, 3) or [name for name in self._named if key in name][:3]
        )
        hint = f"; did you mean {' or '.join(map(repr, close))}?" if close else ""
        raise UsageError(
            f"no layer of {self._model} gives a tensor {key!r}: name a layer's output, "
            f"or a layer by its number from 0 to {self._layer_count - 1}{hint}"
        )

    def key_of(self, tensor: Tensor) -> str:
        """Its name, if that is fit to type and means nothing else."""
        name = tensor.name
        is_plain = name and name.isprintable() and not name.startswith(_SHORTENED) and name not in self._numbered
        return name if is_plain and self._named[name] == [tensor] else self._places[tensor]

    def _by_end(self, key: str) -> list[Tensor]:
        shortened = (name for name in self._named if name.startswith(_SHORTENED))
        return [tensor for name in shortened if key.endswith(name[len(_SHORTENED) :]) for tensor in self._named[name]]


def cut(graph: Graph, outputs: Sequence[Tensor]) -> None:
    """Leaves only the nodes and inputs that these outputs need, directly or through a variable."""
    outputs = list(dict.fromkeys(outputs))
    _keep_needed(graph, outputs, set())
    used = {*outputs, *(tensor for node in graph.nodes for tensor in node.inputs)}
    graph.input_names = tuple(
        name for tensor, name in zip(graph.inputs, graph.input_names, strict=False) if tensor in used
    )
    graph.inputs = [tensor for tensor in graph.inputs if tensor in used]
    names = dict(zip(graph.outputs, graph.output_names, strict=False))
    graph.outputs, graph.output_names = outputs, tuple(names.get(tensor, tensor.name) for tensor in outputs)


def last_sound_tensors(graph: Graph, refused: Collection[int]) -> list[Tensor]:
    """The outputs of the largest part of the graph that needs none of the refused nodes. Empty if that does no work."""
    variables, spoiled = _variables_by_node(graph), {graph.nodes[index] for index in refused}
    while True:
        lost = {variable for node in spoiled if _assigns(node) for variable in variables[node]}
        unsound: set[Tensor] = set()
        count = len(spoiled)
        for node in graph.nodes:
            needs_lost = lost & variables[node] and node.op != "CALL_ONCE"  # a cut drops their part of the setup
            if node in spoiled or unsound.intersection(node.inputs) or needs_lost:
                spoiled.add(node)
                unsound.update(node.outputs)
        if len(spoiled) == count:
            break
    varying = set(graph.inputs)
    for node in graph.nodes:
        if node not in spoiled and varying.intersection(node.inputs):
            varying.update(tensor for tensor in node.outputs if tensor.data is None and tensor.dtype != RESOURCE)
    edge = [*(tensor for node in graph.nodes if node in spoiled for tensor in node.inputs), *graph.outputs]
    return [tensor for tensor in dict.fromkeys(edge) if tensor in varying and tensor not in graph.inputs]


def _keep_needed(graph: Graph, outputs: Sequence[Tensor], wanted: set[_Variable]) -> None:
    variables, needed = _variables_by_node(graph), set(outputs)
    kept: set[Node] = set()
    while True:
        count = len(kept)
        for node in reversed(graph.nodes):
            if needed.intersection(node.outputs) or (wanted & variables[node] and _assigns(node)):
                kept.add(node)
                needed.update(node.inputs)
                if node.op != "CALL_ONCE":
                    wanted |= variables[node]
        if len(kept) == count:
            break
    graph.nodes = [node for node in graph.nodes if node in kept]
    for setup in (part for node in graph.nodes if node.op == "CALL_ONCE" for part in node.subgraphs):
        _keep_needed(setup, setup.outputs, set(wanted))


def _assigns(node: Node) -> bool:
    return any(inner.op == "ASSIGN_VARIABLE" for inner in nested_nodes(node))


def _variables_by_node(graph: Graph) -> dict[Node, set[_Variable]]:
    """The resource variables that each node may touch: those whose handles it makes or is given."""
    behind: dict[Tensor, set[_Variable]] = {}
    found = {}
    for node in graph.nodes:
        handles = (inner.options for inner in nested_nodes(node) if inner.op == "VAR_HANDLE")
        own = {(options.get("container", ""), options.get("shared_name", "")) for options in handles}
        found[node] = own.union(*(behind.get(tensor, ()) for tensor in node.inputs))
        behind |= {tensor: found[node] for tensor in node.outputs if tensor.dtype == RESOURCE}
    return found
