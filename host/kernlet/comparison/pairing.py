"""Finds which results of two graphs stand for the same values: by name, and else by their place in the graph."""

import math
from collections import Counter, defaultdict

import numpy as np

from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.common.fixed_point import dequantize
from kernlet.ops.elementwise.base import is_quantized
from kernlet.quantization.probing import all_nodes


def is_real(tensor: Tensor) -> bool:
    """Whether it holds computed real values, as floats or quantised."""
    return (tensor.dtype.kind == "f" or is_quantized(tensor)) and tensor.data is None and not tensor.is_variable


def is_conversion(node: Node) -> bool:
    return node.op in ("QUANTIZE", "DEQUANTIZE")


def pair_tensors(reference: Graph, other: Graph) -> dict[Tensor, Tensor]:
    """For each tensor of the other graph that has one, its twin. A conversion's result has the twin of its input."""
    pairing = _Pairing(reference, other)
    pairing.pair_graphs(other, reference)
    return pairing.twins


class _Pairing:
    def __init__(self, reference: Graph, other: Graph) -> None:
        self.twins: dict[Tensor, Tensor] = {}
        self._taken: set[Tensor] = set()
        self._unconverted: dict[Tensor, Tensor] = {}
        self._users: dict[Tensor, list[Node]] = defaultdict(list)
        nodes = all_nodes(reference)
        for node in nodes:
            if is_conversion(node):
                self._unconverted[node.output] = self._source(node.input())
            else:
                for tensor in self._operands(node):
                    self._users[self._source(tensor)].append(node)
        results = _results(reference)
        counts = Counter(tensor.name for tensor in results)
        self._named = {tensor.name: tensor for tensor in results if counts[tensor.name] == 1}
        # A node that is only part of a layer must not take, by its place, the twin that the layer's result has by name.
        namesakes = ((tensor, self._named.get(tensor.name)) for tensor in _results(other))
        self._promised = {twin for tensor, twin in namesakes if twin and _are_alike(tensor, twin)}
        self._producers = {tensor: node for node in nodes for tensor in node.outputs}

    def pair_graphs(self, graph: Graph, twin: Graph | None) -> None:
        if twin and len(graph.inputs) == len(twin.inputs):
            for tensor, candidate in zip(graph.inputs, twin.inputs, strict=True):
                self._pair(tensor, candidate)
        for node in graph.nodes:
            if is_conversion(node):
                self._pair(node.input(), self._named.get(node.output.name))  # an output's name is on its DEQUANTIZE
                self.twins |= {node.output: self.twins[node.input()]} if node.input() in self.twins else {}
                continue
            named = [self._pair(tensor, self._named.get(tensor.name)) for tensor in node.outputs]
            like = next((self._producers[tensor] for tensor in named if tensor), None) or self._node_like(node)
            for tensor, candidate in zip(node.outputs, like.outputs if like else (), strict=False):
                self._pair(tensor, candidate)
            for role, subgraph in node.options.items():
                if isinstance(subgraph, Graph):
                    self.pair_graphs(subgraph, like.options.get(role) if like else None)

    def _pair(self, tensor: Tensor, candidate: Tensor | None) -> Tensor | None:
        if not candidate or tensor in self.twins or candidate in self._taken or not _are_alike(tensor, candidate):
            return None
        self.twins[tensor] = candidate
        self._taken.add(candidate)
        return candidate

    def _node_like(self, node: Node) -> Node | None:
        """The same operator on the twins of its operands. Among parallel branches, that with the nearest weights."""
        wanted = [self.twins.get(tensor) for tensor in self._operands(node)]
        candidates = [
            other
            for other in (self._users[wanted[0]] if wanted and wanted[0] else ())
            if (other.op, len(other.outputs)) == (node.op, len(node.outputs))
            and list(map(self._source, self._operands(other))) == wanted
            and all(map(_are_alike, node.outputs, other.outputs))
            and self._taken.isdisjoint(other.outputs)
            and self._promised.isdisjoint(other.outputs)
        ]
        return min(candidates, key=lambda other: _distance(node, other), default=None)

    def _source(self, tensor: Tensor) -> Tensor:
        return self._unconverted.get(tensor, tensor)

    @staticmethod
    def _operands(node: Node) -> list[Tensor]:
        return [tensor for tensor in node.inputs if tensor.data is None and not tensor.is_variable]


def _results(graph: Graph) -> list[Tensor]:
    return [tensor for node in all_nodes(graph) if not is_conversion(node) for tensor in node.outputs]


def _are_alike(first: Tensor, second: Tensor) -> bool:
    sizes = ([size for size in tensor.shape if size != 1] for tensor in (first, second))
    return next(sizes) == next(sizes) and is_real(first) == is_real(second)


def _distance(node: Node, other: Node) -> float:
    """Between their second operands, which are the weights, the bounds or the indices."""
    first, second = node.optional(1), other.optional(1)
    if not (first and second) or first.data is None or second.data is None or first.shape != second.shape:
        return math.inf
    return float(np.abs(dequantize(first.data, first) - dequantize(second.data, second)).sum())
