"""Which nodes of an ONNX graph are needed, and in what order."""

import heapq
from collections.abc import Collection, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from kernlet.errors import ModelError


def names_used(node: Any) -> Iterator[str]:
    """Its operands, and all that its subgraphs take from outside."""
    yield from filter(None, node.input)
    for graph in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
        own = {each.name for each in (*graph.input, *graph.initializer)}
        own.update(name for inner in graph.node for name in inner.output)
        used = [*(name for inner in graph.node for name in names_used(inner)), *(each.name for each in graph.output)]
        yield from (name for name in used if name not in own)


def needed_nodes(nodes: Sequence[Any], results: Collection[str]) -> tuple[list[tuple[int, Any]], set[str]]:
    """The numbered nodes that the results depend on, and the names of all the values that are used.

    The nodes keep the file's order, unless a tool that edited it left one before its operands.
    """
    producers = {name: index for index, node in enumerate(nodes) for name in node.output if name}
    used, sources = set(results), dict[int, list[int]]()
    waiting = [producers[name] for name in results if name in producers]
    while waiting:
        if (index := waiting.pop()) not in sources:
            names = list(names_used(nodes[index]))
            used.update(names)
            sources[index] = [producers[name] for name in names if name in producers]
            waiting += sources[index]
    sorter, ordered = TopologicalSorter(sources), []
    try:
        sorter.prepare()
    except CycleError as error:
        raise ModelError(f"node {error.args[1][0]} depends on itself") from None
    while sorter.is_active():
        for index in sorter.get_ready():
            heapq.heappush(waiting, index)
        sorter.done(index := heapq.heappop(waiting))
        ordered.append((index, nodes[index]))
    return ordered, used
