"""The model with its learned parameters, in its own types and quantisation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernlet.errors import ModelError
from kernlet.ir.graph import Array, Graph, Node, Quantization, Tensor
from kernlet.ops.backward import living_nodes
from kernlet.ops.base import Trait, has_trait
from kernlet.ops.common.fixed_point import round_half_away
from kernlet.ops.common.weighted import bias_of, bias_position, bias_tensor, channels_of, has_wide_sums, input_of
from kernlet.training.constants import as_used
from kernlet.training.plan import TrainingPlan

_GREATEST_BIAS = 1 << 30  # which leaves room in 32 bits for the products


def tuned_model(plan: TrainingPlan, values: Sequence[Array]) -> Graph:
    """Each activation keeps its scale, so the model's input and output mean what they did."""
    twins, producers = {node: node.copy() for node in plan.graph.nodes}, plan.graph.producers()
    learned = {(each.node, each.position): real for each, real in zip(plan.parameters, values, strict=True)}
    widenings: list[Node] = []
    for parameter, real in zip(plan.parameters, values, strict=True):
        if not np.isfinite(real).all():
            raise ModelError(f"{parameter.name} is not finite, so the training has diverged: lower the learning rate")
    for parameter, real in zip(plan.parameters, values, strict=True):
        node, producer = twins[parameter.node], producers.get(parameter.tensor)
        like = as_used(node, parameter.position)
        if producer and producer.op == "DEQUANTIZE":
            widenings.append(Node(producer.op, [_stored(real, producer.input())], [parameter.tensor.derive(data=None)]))
            stored = widenings[-1].output
        elif not has_trait(node, Trait.WEIGHTED) or like.dtype.kind == "f":
            stored = _stored(real, like)
        elif parameter.role == "bias":  # its scale follows from that of the weights, which come first
            stored = _rounded(real, like)
        else:
            stored = _stored(real, like, _least_scales(node, learned.get((parameter.node, bias_position(node)))))
        node.operands[parameter.position] = stored
    for node in twins.values():
        if node.op in ("CONV_2D", "DEPTHWISE_CONV_2D") and not bias_tensor(node):
            _add_zero_bias(node)
    return replace(plan.graph, name="main", nodes=living_nodes([*widenings, *twins.values()], plan.graph.outputs))


def _add_zero_bias(node: Node) -> None:
    """LiteRT's convolutions need one, and those of an ONNX or a traced model may have none."""
    dtype = np.float32 if input_of(node).dtype.kind == "f" else np.int64 if has_wide_sums(node) else np.int32
    node.operands[2:] = [Tensor.constant(f"{node.output.name}/bias", np.zeros(channels_of(node), dtype))]
    node.operands[2] = as_used(node, 2)


def _least_scales(node: Node, bias: Array | None) -> Array | float:
    """At which each channel's bias fits its integers. A channel whose weights are nearly 0 has a tiny scale."""
    if bias is None or not (stored := bias_tensor(node)) or stored.dtype != np.int32:
        return 0.0
    products = np.abs(bias.ravel().astype(np.float64)) / input_of(node).scale
    # The source's own bias may be as large as its type allows, and must stay as it is if it has not changed.
    room = np.maximum(_GREATEST_BIAS, 0 if stored.data is None else 1.000001 * np.abs(bias_of(node)))
    return np.asarray(products / room)


def _stored(real: Array, like: Tensor, least_scales: Array | float = 0.0) -> Tensor:
    if like.dtype.kind == "f" or not (old := like.quantization):
        return like.derive(data=real.astype(like.dtype))
    channels = np.moveaxis(real, old.axis, -1).reshape(-1, len(old.scales)) if old.per_channel else real.reshape(-1, 1)
    new = _covering(old, channels.astype(np.float64), *_stored_range(like))
    scales = np.maximum(new.scales, least_scales if old.per_channel else np.max(least_scales))
    return _rounded(real, like.derive(quantization=Quantization.of(scales, new.zero_points, new.axis)))


def _rounded(real: Array, like: Tensor) -> Tensor:
    quantization = like.quantization
    assert quantization
    along = [-1 if axis == quantization.axis and quantization.per_channel else 1 for axis in range(real.ndim)]
    quanta = round_half_away(real.astype(np.float64) / quantization.scales.reshape(along))
    quanta = np.clip(quanta + quantization.zero_points.reshape(along), *_stored_range(like))
    return like.derive(data=quanta.astype(like.dtype))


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
