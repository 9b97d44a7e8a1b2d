"""The model with its learned parameters, in its own types and quantisation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernlet.errors import ModelError
from kernlet.ir.graph import Array, Graph, Node, Quantization, Tensor
from kernlet.ops.backward import living_nodes
from kernlet.ops.base import Trait, has_trait
from kernlet.ops.common.fixed_point import round_half_away
from kernlet.training.constants import as_used
from kernlet.training.plan import TrainingPlan


def tuned_model(plan: TrainingPlan, values: Sequence[Array]) -> Graph:
    """Each activation keeps its scale, so the model's input and output mean what they did."""
    twins, producers = {node: node.copy() for node in plan.graph.nodes}, plan.graph.producers()
    widenings: list[Node] = []
    for parameter, real in zip(plan.parameters, values, strict=True):
        if not np.isfinite(real).all():
            raise ModelError(f"{parameter.name} is not finite, so the training has diverged: lower the learning rate")
        node, producer = twins[parameter.node], producers.get(parameter.tensor)
        if producer and producer.op == "DEQUANTIZE":
            widenings.append(Node(producer.op, [_stored(real, producer.input())], [parameter.tensor.derive(data=None)]))
            node.operands[parameter.position] = widenings[-1].output
        else:  # a layer's weights come before its bias, whose scale follows from theirs
            has_fixed_scale = parameter.role == "bias" and has_trait(node, Trait.WEIGHTED)
            node.operands[parameter.position] = _stored(real, as_used(node, parameter.position), has_fixed_scale)
    return replace(plan.graph, name="main", nodes=living_nodes([*widenings, *twins.values()], plan.graph.outputs))


def _stored(real: Array, like: Tensor, has_fixed_scale: bool = False) -> Tensor:
    if like.dtype.kind == "f" or not like.quantization:
        return like.derive(data=real.astype(like.dtype))
    old = like.quantization
    low, high = _stored_range(like)
    channels = np.moveaxis(real, old.axis, -1).reshape(-1, len(old.scales)) if old.per_channel else real.reshape(-1, 1)
    new = old if has_fixed_scale else _covering(old, channels.astype(np.float64), low, high)
    along = [-1 if axis == old.axis and old.per_channel else 1 for axis in range(real.ndim)]
    quanta = round_half_away(real.astype(np.float64) / new.scales.reshape(along)) + new.zero_points.reshape(along)
    return like.derive(data=np.clip(quanta, low, high).astype(like.dtype), quantization=new)


def _stored_range(like: Tensor) -> tuple[int, int]:
    """Symmetric weights leave out the least value, as TFLite's kernels require, unless they had it already."""
    bits = 4 if like.is_4bit else min(8 * like.dtype.itemsize, 53)
    low, high = (0, (1 << bits) - 1) if like.dtype.kind == "u" else (-(1 << bits - 1), (1 << bits - 1) - 1)
    has_least = like.zero_point or (like.data is not None and like.data.min() == low)
    return low if has_least or not low else -high, high


def _covering(old: Quantization, channels: Array, low: int, high: int) -> Quantization:
    """The old scales and zero points, but for the channels that no longer fit them."""
    least, greatest = channels.min(axis=0, initial=0), channels.max(axis=0, initial=0)
    fits = (least >= (low - old.zero_points - 0.5) * old.scales) & (
        greatest <= (high - old.zero_points + 0.5) * old.scales
    )
    if not old.zero_points.any() and low:
        return Quantization.of(np.where(fits, old.scales, np.maximum(greatest, -least) / high), 0, old.axis)
    scales = np.where(fits, old.scales, (greatest - least) / (high - low))
    return Quantization.of(scales, np.where(fits, old.zero_points, np.rint(low - least / scales)), old.axis)
