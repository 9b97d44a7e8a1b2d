"""Which of a tensor's values make a difference. Past a sigmoid's flat ends, for one, clipping is harmless."""

import math

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.base import Trait, has_trait
from kernlet.ops.common.fixed_point import activation
from kernlet.ops.elementwise.rectifiers import CLAMPS
from kernlet.ops.normalize.softmax import beta_of
from kernlet.quantization.roles import scalar_product, selects_values

Bounds = tuple[float, float]

_UNBOUNDED = (-math.inf, math.inf)
# Past these the function is within half a quantum of its limit in int8.
_FLAT_BEYOND: dict[str, Bounds] = {
    **CLAMPS,
    "LOGISTIC": (-6.25, 6.25),
    "TANH": (-3.125, 3.125),
    "HARD_SWISH": (-3.0, math.inf),
    "GELU": (-4.0, math.inf),
    "ELU": (-7.0, math.inf),
}
_NEGLIGIBLE_EXPONENT = 7.0  # exp(-7) is a quarter of a quantum of an int8 softmax


class Saturation:
    def __init__(self, graph: Graph) -> None:
        self._bounds: dict[Tensor, Bounds] = {}
        self._depths: dict[Tensor, float] = {}  # how far below its row's maximum a value still counts in a softmax
        for part in graph.walk():
            consumers = part.consumers()
            for tensor in [*(tensor for node in reversed(part.nodes) for tensor in node.outputs), *part.inputs]:
                if consumers[tensor] and tensor not in part.outputs:
                    self._note(tensor, consumers[tensor])

    def clamp(self, tensor: Tensor, values: Array, like: Array | None = None) -> Array:
        """The values, with those that make no difference moved to the edge. Rows' maxima are those of `like`."""
        if tensor in self._depths and values.size:
            return np.asarray(
                np.maximum(values, (values if like is None else like).max(-1, keepdims=True) - self._depths[tensor])
            )
        return np.asarray(np.clip(values, *self._bounds[tensor])) if tensor in self._bounds else values

    def _note(self, tensor: Tensor, users: list[Node]) -> None:
        lows, highs = zip(*(bounds for user in users for bounds in self._bounds_for(user)), strict=True)
        if (min(lows), max(highs)) != _UNBOUNDED:
            self._bounds[tensor] = min(lows), max(highs)
        if len(users) == 1 and (depth := self._depth_for(tensor, users[0])):
            self._depths[tensor] = depth

    def _bounds_for(self, user: Node) -> list[Bounds]:
        if selects_values(user) or user.op == "QUANTIZE":
            return [self._bounds.get(output, _UNBOUNDED) for output in user.outputs]
        if product := scalar_product(user):
            low, high = CLAMPS.get(activation(user)) or self._bounds.get(user.output, _UNBOUNDED)
            return [(low / product[0], high / product[0])]
        return [_FLAT_BEYOND.get(user.op, _UNBOUNDED)]

    def _depth_for(self, tensor: Tensor, user: Node) -> float | None:
        if user.op == "SOFTMAX" and beta_of(user) and tensor.size:
            return (_NEGLIGIBLE_EXPONENT + math.log(tensor.shape[-1])) / beta_of(user)
        keeps_rows = (has_trait(user, Trait.RESHAPE) or user.op == "QUANTIZE") and user.output.shape[
            -1:
        ] == tensor.shape[-1:]
        return self._depths.get(user.output) if keeps_rows else None
