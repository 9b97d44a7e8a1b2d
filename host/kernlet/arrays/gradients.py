"""Vector-Jacobian products of traced functions."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from kernlet.frontends.python.tracing import trace_call
from kernlet.frontends.python.values import as_array
from kernlet.ir.graph import Array, Graph
from kernlet.ops.backward import backward_graph
from kernlet.runners.simulator import Simulator


class Backward:
    """A backward pass. Its `graph` is a model like any other, from the results' gradients to the arguments'.

    Where a gradient depends on the arguments, the graph takes those that it needs too, under their names in the trace.
    """

    def __init__(self, graph: Graph, takes_sequence: bool, arguments: Mapping[str, Array]) -> None:
        self.graph = graph
        self._takes_sequence = takes_sequence
        self._arguments = {each.name: arguments[each.name].copy() for each in graph.inputs if each.name in arguments}

    def __call__(self, *dy: Any) -> list[Array]:
        """A gradient for each argument. Where there are several results, pass theirs one by one or as a sequence."""
        if self._takes_sequence and len(dy) == 1 and isinstance(dy[0], tuple | list):
            dy = tuple(dy[0])
        return list(self._simulator.run(*dy, **self._arguments))

    @cached_property
    def _simulator(self) -> Simulator:
        return Simulator(self.graph)


def vjp(function: Callable[..., Any], *arrays: ArrayLike) -> tuple[Any, Backward]:
    """The function's result, or a tuple of its results, and its backward pass."""
    values = list(map(as_array, arrays))
    forward, is_sequence = trace_call(function, [(value.dtype, value.shape) for value in values])
    arguments = {tensor.name: value for tensor, value in zip(forward.inputs, values, strict=True)}
    backward = Backward(backward_graph(forward), is_sequence, arguments)
    results = Simulator(forward).run(*values)
    return tuple(results) if is_sequence else results[0], backward
