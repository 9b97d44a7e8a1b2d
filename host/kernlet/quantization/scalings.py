"""A scale and an offset for each channel that no layer before can take, as a BatchNorm's after an activation.

As a MUL and an ADD they would round the values twice, and each would have its constants on one scale.
"""

from typing import NamedTuple

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.common.fixed_point import ACTIVATION, activation
from kernlet.ops.common.weighted import bias_of, filter_of, has_constant_weights
from kernlet.ops.composing import Composer
from kernlet.passes.fold_affine import affine_terms, keeps_channels
from kernlet.passes.rewriting import Uses, layers_of, reshaping
from kernlet.quantization.expansions import standing_for
from kernlet.quantization.groups import is_activation
from kernlet.quantization.roles import FLOAT32

_WIDEST_SPREAD = 8  # of the scales that go into a dense layer, whose weights for one output share their step


class _Scaling(NamedTuple):
    source: Tensor
    nodes: list[Node]
    scale: Array
    offset: Array

    @property
    def result(self) -> Tensor:
        return self.nodes[-1].output


def join_scalings(graph: Graph) -> None:
    """Each goes into the dense layers that read it, or else becomes a depthwise layer of one tap."""
    uses, replaced = Uses(graph), dict[Node, list[Node]]()
    for node in graph.nodes:
        if node not in replaced and (scaling := _scaling_from(node, uses)):
            parts = _into_readers(scaling, uses) or _as_depthwise(scaling)
            replaced |= {part: [] for part in scaling.nodes} | {scaling.nodes[-1]: parts}
    graph.nodes = [part for node in graph.nodes for part in replaced.get(node, [node])]


def _scaling_from(first: Node, uses: Uses) -> _Scaling | None:
    if not (source := next(filter(is_activation, first.inputs), None)) or not source.rank or not source.size:
        return None
    found = _Scaling(source, [], np.ones(source.shape[-1]), np.zeros(source.shape[-1]))
    node: Node | None = first
    with np.errstate(all="ignore"):
        while node and (terms := affine_terms(node, found.result if found.nodes else source)):
            found = _Scaling(source, [*found.nodes, node], found.scale * terms[0], found.offset * terms[0] + terms[1])
            node = uses.sole_consumer(node.output) if activation(node) == "NONE" else None
        is_finite = np.isfinite(np.array([found.scale, found.offset], FLOAT32)).all()
    return found if is_finite and np.ptp(found.scale) else None


def _into_readers(scaling: _Scaling, uses: Uses) -> list[Node]:
    sizes, unscaled, layers = np.abs(scaling.scale), [scaling.result], []
    if activation(scaling.nodes[-1]) != "NONE" or sizes.max() > _WIDEST_SPREAD * sizes.min():
        return []
    for tensor in unscaled:
        for user in uses.consumers[tensor]:
            if keeps_channels(user):
                unscaled.append(user.output)
            else:
                layers.append(user)
    if not uses.outputs.isdisjoint(unscaled) or not all(_takes_scaling(layer, len(sizes), uses) for layer in layers):
        return []
    for layer in layers:
        weights = filter_of(layer)
        bias = Tensor.constant("bias", (bias_of(layer) + weights.value @ scaling.offset).astype(FLOAT32))
        layer.operands[1:] = [weights.derive(data=(weights.value * scaling.scale).astype(FLOAT32)), bias]
    for tensor in unscaled:
        tensor.name += "/unscaled"
    return [reshaping(scaling.source, scaling.result, layers_of(scaling.nodes))]


def _takes_scaling(layer: Node, channels: int, uses: Uses) -> bool:
    if layer.op != "FULLY_CONNECTED" or not has_constant_weights(layer):
        return False
    return filter_of(layer).shape[1] == channels and len(uses.consumers[filter_of(layer)]) == 1


def _as_depthwise(scaling: _Scaling) -> list[Node]:
    source, result, parts = scaling.source, scaling.result, list[Node]()
    compose = Composer(parts.append)
    images = source if source.rank == 4 else compose("RESHAPE", source, [1, 1, -1, source.shape[-1]])
    weights, bias = scaling.scale.astype(FLOAT32).reshape(1, 1, 1, -1), scaling.offset.astype(FLOAT32)
    options = {"padding": "VALID", "stride_h": 1, "stride_w": 1, ACTIVATION.name: activation(scaling.nodes[-1])}
    scaled = compose("DEPTHWISE_CONV_2D", images, weights, bias, like=source, **options)
    if source.rank != 4:
        compose("RESHAPE", scaled, result.shape)
    return standing_for(parts, result, layers_of(scaling.nodes))
