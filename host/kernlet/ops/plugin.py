"""The nodes that stand for the user's own operators. Each holds its plugin, so none is ever registered anywhere."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from kernlet.ir.graph import Array, Graph, Node, Shape
from kernlet.ops.base import ALL_TYPES, MANY, Operator, Scope, Values, defines, require, require_type
from kernlet.ops.options import Option

PLUGIN, STATEFUL_PLUGIN = "PLUGIN", "STATEFUL_PLUGIN"


@dataclass(frozen=True)
class CallOfC:
    kernel: str
    parameters: bytes
    scratch_bytes: int
    initial_state: Array | None


class PluginLayer(ABC):
    """One use of a plugin. frontends/plugins/ makes these."""

    implementation: Graph | CallOfC  # a graph's inputs are the operands at `traced_operands`
    traced_operands: list[int]

    @abstractmethod
    def prepare(self, node: Node) -> list[Shape]:
        """Gives the outputs' shapes, and settles the implementation for them. Raises Refusal."""

    @abstractmethod
    def evaluate(self, values: Values, state: Array | None) -> tuple[list[Array], Array | None]:
        """The outputs and the next state. A state of None is the initial one."""


LAYER = Option[PluginLayer | None]("layer", None, (PluginLayer,), is_hint=True)


def layer_of(node: Node) -> PluginLayer:
    layer = LAYER.of(node)
    assert layer
    return layer


@defines(PLUGIN)
class Plugged(Operator):
    options = (LAYER,)
    types = ()
    operands = (0, MANY)
    outputs = None
    is_internal = True

    def shapes(self, node: Node) -> list[Shape]:
        require(node.outputs, "it has no output")
        for tensor in (*node.inputs, *node.outputs):
            require_type(tensor, ALL_TYPES, "tensors of a plugin")
            require(not tensor.has_channel_scales, f'"{tensor.name}" has several scales')
        return layer_of(node).prepare(node)

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        return layer_of(node).evaluate(values, None)[0]


@defines(STATEFUL_PLUGIN)
class PluggedWithState(Plugged):
    is_pure = False

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        outputs, state = layer_of(node).evaluate(values, scope.state.get(node))
        if state is not None:
            scope.state[node] = state
        return outputs
