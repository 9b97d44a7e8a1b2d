"""Folds float arithmetic with a constant for each channel, such as a BatchNorm, into the layer before it."""

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.base import Trait, has_trait
from kernlet.ops.common.fixed_point import ACTIVATION, activation
from kernlet.ops.common.weighted import (
    bias_of,
    bias_position,
    channel_axis,
    filter_of,
    has_constant_weights,
)
from kernlet.ops.movement.slicing import cuts_of
from kernlet.ops.movement.transpose import permutation_of
from kernlet.passes.rewriting import Uses, layers_of

_LAYER = Trait.WEIGHTED | Trait.FUSES_ACTIVATION


def fold_affine(graph: Graph) -> None:
    uses, folded = Uses(graph), set()
    for layer in graph.nodes:
        if not has_trait(layer, _LAYER) or layer.output.dtype != np.float32 or not has_constant_weights(layer):
            continue
        # Scaling a shared or a packed filter would cost flash.
        may_scale = filter_of(layer).dtype == np.float32 and len(uses.consumers.get(filter_of(layer), ())) == 1
        path = [layer]  # and the movements after it
        while activation(layer) == "NONE" and (user := uses.sole_consumer(path[-1].output)):
            tensor = path[-1].output
            if keeps_channels(user):
                path.append(user)
            elif (terms := affine_terms(user, tensor)) and _absorb(layer, *terms, may_scale):
                for node in path:
                    node.output.origin = None
                path[-1].outputs = user.outputs
                layer.options[ACTIVATION.name] = activation(user)
                layer.layers = layers_of([layer, user])
                folded.add(user)
            else:
                break
    graph.nodes = [node for node in graph.nodes if node not in folded]


def keeps_channels(node: Node) -> bool:
    """Whether it only moves or drops whole rows of the last axis, as the crop after a transposed convolution does."""
    if node.op in ("SLICE", "STRIDED_SLICE"):
        cuts = cuts_of(node)[0]
        is_fit = bool(cuts) and cuts[-1].positions == range(cuts[-1].size)
    elif node.op == "TRANSPOSE":
        is_fit = list(permutation_of(node)[-1:]) == [node.input().rank - 1]
    else:
        is_fit = has_trait(node, Trait.RESHAPE)
    return is_fit and node.output.shape[-1:] == node.input().shape[-1:]


def affine_terms(node: Node, tensor: Tensor) -> tuple[Array, Array] | None:
    """The scale and the offset, if the node gives scale * tensor + offset with constants along the last axis."""
    if node.op not in ("ADD", "SUB", "MUL", "DIV") or node.output.shape != tensor.shape:
        return None
    is_first = node.operands[0] is tensor
    other = node.input(1 if is_first else 0)
    if other.data is None or other.shape[-1:] not in ((), (other.size,)) or (node.op == "DIV" and not is_first):
        return None
    values = other.data.astype(np.float64).ravel()
    ones, zeros = np.ones_like(values), np.zeros_like(values)
    if node.op == "SUB":
        return (ones, -values) if is_first else (-ones, values)
    with np.errstate(divide="ignore"):
        return (ones, values) if node.op == "ADD" else (values if node.op == "MUL" else 1 / values, zeros)


def _absorb(layer: Node, scale: Array, offset: Array, may_scale: bool) -> bool:
    """Folds both into the layer. False, with no change, if a weight would overflow or the filter cannot be scaled."""
    weights, scales = filter_of(layer), bool((scale != 1).any())
    if scales and not may_scale:
        return False
    with np.errstate(all="ignore"):
        bias = (bias_of(layer) * scale + offset).astype(np.float32)
        if scales:
            along = [-1 if axis == channel_axis(layer) else 1 for axis in range(weights.rank)]
            weights = weights.derive(data=(weights.value * scale.reshape(along)).astype(np.float32))
    if not (np.isfinite(bias).all() and np.isfinite(weights.value).all()):
        return False
    layer.operands = [*layer.operands[: bias_position(layer)], Tensor.constant("bias", bias)]
    layer.operands[1] = weights
    return True
