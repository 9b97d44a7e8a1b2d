"""Which channels can be made louder with no change in the results, and which must then follow each other.

A channel is a position on the last axis. A layer with weights can give any gain to those that it writes, and take it
from those that it reads. Between such layers, the gain passes only through operators for which f(g * x) = g * f(x).
"""

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.base import Trait, has_trait
from kernlet.ops.common.fixed_point import activation
from kernlet.ops.common.weighted import filter_of, input_of
from kernlet.passes.fold_affine import keeps_channels
from kernlet.quantization.groups import is_activation
from kernlet.quantization.plan import is_float_layer
from kernlet.quantization.probing import count_readers

FIXED = 0  # the class of the channels that must stay as they are
_BY_CHANNEL = (
    *("RELU", "LEAKY_RELU", "PRELU", "MAX_POOL_2D", "AVERAGE_POOL_2D"),
    *("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"),
)
_REDUCTIONS = ("MEAN", "SUM", "REDUCE_MAX")


def channel_classes(graph: Graph) -> dict[Tensor, Array]:
    """A number for each channel of the tensors that have any free one. Those with the same number share their gain."""
    classes = _Classes()
    filter_uses = count_readers(graph)
    for part in graph.walk():
        classes.fix([*part.inputs, *part.outputs])
        for node in part.nodes:
            if is_float_layer(node) and filter_uses[filter_of(node)] == 1:
                classes.add(node.output)
                if node.op == "FULLY_CONNECTED" and filter_of(node).shape[1] % depth_of(input_of(node)):
                    classes.fix(node.inputs)
            elif not _pass_through(node, classes):
                classes.fix([*node.inputs, *node.outputs])
            if activation(node) not in ("NONE", "RELU"):
                classes.fix(node.outputs)
    return classes.free()


def depth_of(tensor: Tensor) -> int:
    return max(tensor.shape[-1], 1) if tensor.rank else 1


class _Classes:
    def __init__(self) -> None:
        self._parents = [FIXED]
        self._channels: dict[Tensor, list[int]] = {}

    def add(self, tensor: Tensor) -> None:
        if tensor not in self._channels:
            self._channels[tensor] = list(range(len(self._parents), len(self._parents) + depth_of(tensor)))
            self._parents += self._channels[tensor]

    def of(self, tensor: Tensor) -> list[int]:
        if not is_activation(tensor) or tensor.is_variable:
            return [FIXED] * depth_of(tensor)
        self.add(tensor)
        return self._channels[tensor]

    def join(self, first: list[int], second: list[int]) -> None:
        """The shorter list repeats, as channels do when they are flattened or broadcast."""
        for index in range(max(len(first), len(second))):
            low, high = sorted(self._root(channels[index % len(channels)]) for channels in (first, second))
            self._parents[high] = low

    def fix(self, tensors: list[Tensor]) -> None:
        for tensor in filter(is_activation, tensors):
            self.join(self.of(tensor), [FIXED])

    def free(self) -> dict[Tensor, Array]:
        found = {tensor: np.array(list(map(self._root, channels))) for tensor, channels in self._channels.items()}
        return {tensor: numbers for tensor, numbers in found.items() if numbers.any()}

    def _root(self, channel: int) -> int:
        while (parent := self._parents[channel]) != channel:
            self._parents[channel] = channel = self._parents[parent]
        return channel


def _pass_through(node: Node, classes: _Classes) -> bool:
    """Ties the channels of the result to those of the operands. False if a gain cannot pass."""
    if len(node.outputs) != 1 or not node.inputs or not is_activation(node.output) or not node.output.rank:
        return False
    if not all(tensor.size for tensor in node.inputs):
        return False
    result = classes.of(node.output)
    if node.op == "CONCATENATION" and depth_of(node.input()) != depth_of(node.output):
        classes.join(result, [channel for tensor in node.inputs for channel in classes.of(tensor)])
        return True
    carriers = _carriers(node)
    for tensor in carriers:
        classes.join(result, classes.of(tensor))
    others = list(node.inputs)
    for tensor in carriers:
        others.remove(tensor)
    classes.fix(others)
    return bool(carriers)


def _carriers(node: Node) -> list[Tensor]:
    """The operands whose gain is that of the result."""
    source, depth = node.input(), depth_of(node.output)
    if node.op in ("ADD", "SUB", "CONCATENATION"):
        return list(node.inputs)
    if node.op == "MUL":  # the smaller one is a gate
        return [max(node.inputs, key=lambda tensor: tensor.size)]
    if node.op in _REDUCTIONS:
        axes = node.input(1).data
        passes = axes is not None and bool(source.rank) and source.rank - 1 not in axes % source.rank
    elif has_trait(node, Trait.RESHAPE):
        passes = depth % depth_of(source) == 0
    else:
        passes = depth_of(source) == depth and (node.op in (*_BY_CHANNEL, "PAD") or keeps_channels(node))
    return [source] if passes else []
