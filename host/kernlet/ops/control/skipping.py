"""Lets an invocation leave out a run of layers. No file has these operators: an audio front end adds them.

An IF would make all that it holds one layer. These leave the layers in the main graph, where each is verified and
profiled by itself. A graph has at most one RESUME, and only variables carry values from the skipped layers past it.
"""

from kernlet.ir.graph import Array, Node, Shape
from kernlet.ops.base import Operator, Scope, Values, defines, require

SKIP_UNLESS, RESUME = "SKIP_UNLESS", "RESUME"


class _Marker(Operator):
    """The interpreter does the skipping."""

    outputs = 0
    is_pure = False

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
