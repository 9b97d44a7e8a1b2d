"""Lets an invocation leave out a run of layers. No file has these operators: an audio front end adds them.

An IF would make all that it holds one layer. These leave the layers in the main graph, where each is verified and
profiled by itself. A graph has at most one RESUME, and only variables carry values from the skipped layers past it.
"""

import numpy as np

from kernlet.ir.graph import Array, Node, Shape
from kernlet.ops.base import Operator, Scope, Values, defines, require
from kernlet.ops.options import Option

SKIP_UNLESS, RESUME, COUNT_STRIDES = "SKIP_UNLESS", "RESUME", "COUNT_STRIDES"

FIRST_FRAME, FIRST_RESULT, EVERY = Option("first_frame", 1), Option("first_result", 1), Option("every", 1)


class _Marker(Operator):
    """The interpreter does the skipping."""

    outputs = 0
    is_pure = False
    is_internal = True

    def shapes(self, node: Node) -> list[Shape]:
        require(all(tensor.size == 1 for tensor in node.inputs), "the condition must be one bool")
        return []

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        return []


@defines(SKIP_UNLESS)
class SkipUnless(_Marker):
    types = ("bool",)


@defines(RESUME)
class Resume(_Marker):
    types = ()
    operands = (0, 0)


@defines(COUNT_STRIDES)
class CountStrides(Operator):
    """Counts invocations from 1. Gives two conditions to skip by: that there is a frame, and that a result is due."""

    is_internal = True
    options = (FIRST_FRAME, FIRST_RESULT, EVERY)
    types = ()
    operands = (0, 0)
    outputs = 2
    is_pure = False

    def shapes(self, node: Node) -> list[Shape]:
        first, every = FIRST_RESULT.of(node), EVERY.of(node)
        require(0 < FIRST_FRAME.of(node) <= first < first + every < 1 << 32, "its counts are out of order")
        require(all(tensor.dtype == bool for tensor in node.outputs), "it must give bools")
        return [(), ()]

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        count = scope.state[node] = np.asarray(scope.state.get(node, 0) + 1)
        since = count - FIRST_RESULT.of(node)
        return [np.asarray(count >= FIRST_FRAME.of(node)), np.asarray(since >= 0 and since % EVERY.of(node) == 0)]
