"""Makes quiet channels louder, so that they use more of the one range that a tensor has for all of its channels."""

from collections.abc import Iterable, Mapping

import numpy as np

from kernlet.frontends.tflite.gains import STORED
from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.common.weighted import bias_of, bias_position, filter_of, input_of
from kernlet.quantization.channels import FIXED, channel_classes, depth_of
from kernlet.quantization.groups import Group, find_groups
from kernlet.quantization.matrices import filter_from, filter_matrices
from kernlet.quantization.plan import is_float_layer
from kernlet.quantization.probing import Probe, all_nodes, has_state
from kernlet.quantization.roles import FLOAT32
from kernlet.quantization.samples import SampleSet
from kernlet.quantization.saturation import Saturation

_MOST_SAMPLES = 64
_GREATEST_GAIN = 8  # the next layer's weights shrink by as much, and share their step with other channels'
_POWERS = np.array([1, 2, 8])  # the last gives a mean near the greatest peak, which one sample does not decide


def equalize(graph: Graph, samples: SampleSet, max_iterations: int) -> None:
    """It changes the weights but not the outputs, and notes the `gains` of the tensors between."""
    if not (classes := channel_classes(graph)):
        return
    by_tensor = find_groups(graph)
    groups = list(dict.fromkeys(by_tensor[tensor] for tensor in classes))
    peaks = _Peaks(graph, max_iterations, (tensor for group in groups for tensor in group.tensors))
    for call in samples.at_most(_MOST_SAMPLES, has_state(graph)).calls("equalising channels"):
        peaks.run(call)
    gains = _class_gains(classes, groups, peaks)
    for tensor, numbers in classes.items():
        if (gains[numbers] != 1).any():
            tensor.gains = _one_period(gains[numbers])
    for node in filter(is_float_layer, all_nodes(graph)):
        if input_of(node).gains is not None or node.output.gains is not None:
            _rescale(node)


class _Peaks(Probe):
    """Of each channel's greatest magnitude in a sample, it keeps the sums of a few powers."""

    def __init__(self, graph: Graph, max_iterations: int, tensors: Iterable[Tensor]) -> None:
        super().__init__(graph, max_iterations)
        self._saturation = Saturation(graph)
        self._sums = {tensor: np.zeros((len(_POWERS), depth_of(tensor))) for tensor in tensors}
        self._counts = dict.fromkeys(self._sums, 0)

    def see(self, tensor: Tensor, values: Array) -> Array:
        if tensor in self._sums and values.size:
            peaks = np.abs(self._saturation.clamp(tensor, values)).reshape(-1, depth_of(tensor)).max(0)
            self._sums[tensor] += np.where(np.isfinite(peaks), peaks, 0).astype(np.float64) ** _POWERS[:, None]
            self._counts[tensor] += 1
        return values

    def reach(self, tensor: Tensor) -> Array:
        return np.asarray((self._sums[tensor][-1] / max(self._counts[tensor], 1)) ** (1 / _POWERS[-1]))

    def steadiness(self, tensor: Tensor) -> Array:
        """1 for a channel with the same peak in each sample, and near 0 for one that seldom fires."""
        first, second, _ = self._sums[tensor]
        return np.asarray(first**2 / np.where(second > 0, second * self._counts[tensor], 1))


def _class_gains(classes: Mapping[Tensor, Array], groups: list[Group], peaks: _Peaks) -> Array:
    """Each brings its class to the full range, as a mean over the groups that it passes through."""
    size = max(numbers.max() for numbers in classes.values()) + 1
    squares, counts = np.zeros(size), np.zeros(size)
    for group in groups:
        loudest, used = max(peaks.reach(tensor).max() for tensor in group.tensors) or 1, np.zeros(size)
        for tensor in (tensor for tensor in group.tensors if tensor in classes):
            # New data may take an unsteady channel far past its peaks so far, so it counts as fuller than it seems.
            np.maximum.at(used, classes[tensor], (peaks.reach(tensor) / loudest) ** peaks.steadiness(tensor))
        squares += used**2
        counts += used > 0
    gains = np.sqrt(counts / np.where(squares > 0, squares, 1)).clip(1, _GREATEST_GAIN)
    gains[FIXED] = 1
    return np.asarray(gains.astype(STORED).astype(FLOAT32))


def _one_period(gains: Array) -> Array:
    """A flattened image repeats its channels for each pixel."""
    periods = (period for period in range(1, len(gains) + 1) if len(gains) % period == 0)
    return next(gains[:period] for period in periods if np.array_equal(gains[period:], gains[:-period]))


def _rescale(node: Node) -> None:
    weights, before, after = filter_of(node), input_of(node).channel_gains, node.output.channel_gains
    matrices = filter_matrices(node, weights.value)
    groups, depth, _ = matrices.shape
    if input_of(node).gains is not None:
        matrices /= np.tile(before.reshape(groups, -1), depth * groups // len(before))[:, :, None]
    matrices *= after.reshape(groups, 1, -1)
    bias = Tensor.constant("bias", (bias_of(node) * after).astype(FLOAT32))
    node.operands = [*node.operands[: bias_position(node)], bias]
    node.operands[1] = weights.derive(data=filter_from(node, matrices).astype(FLOAT32))
