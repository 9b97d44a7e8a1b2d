"""Moves each layer's bias so that its sums have the float model's mean, whatever rounding did before and in it."""

from collections import defaultdict, deque

import numpy as np

from kernlet.ir.graph import Array, Graph, Node
from kernlet.ops.common.fixed_point import activation_range, quantize
from kernlet.ops.common.weighted import bias_of, bias_position, filter_scales, input_of
from kernlet.quantization.integer_graph import IntegerGraph
from kernlet.quantization.probing import Probe, has_state
from kernlet.quantization.roles import is_float
from kernlet.quantization.samples import Call, SampleSet

_FEWEST_SAMPLES, _MOST_SAMPLES = 32, 256
_MOST_NODE_RUNS = 16_000  # a loop gives many sums from each sample, and takes long over it
_PRIOR_SUMS = 16  # with no error, so that the noise of a few samples is not taken for a bias
_GREATEST_CORRECTION = 1 << 29


def samples_to_correct_on(floats: Graph, samples: SampleSet, nodes_per_sample: float) -> SampleSet:
    count = np.clip(_MOST_NODE_RUNS // nodes_per_sample, _FEWEST_SAMPLES, _MOST_SAMPLES)
    return samples.at_most(int(count), has_state(floats))


def correct_biases(floats: Graph, integers: IntegerGraph, samples: SampleSet, max_iterations: int) -> None:
    """It takes one pass. Each layer uses its estimate at once, so later layers do not correct the same error again."""
    if not integers.layers:
        return
    teacher = _Teacher(floats, max_iterations)
    learner = _Learner(integers, teacher, max_iterations)
    for call in samples.calls("correcting biases"):
        teacher.sums.clear()
        teacher.run(call)
        pairs = zip(floats.inputs, integers.graph.inputs, call.arrays, strict=True)
        learner.run(
            Call([quantize(array, to) if is_float(source) else array for source, to, array in pairs], call.is_first)
        )
    for node in integers.layers.values():
        bias = node.input(bias_position(node))
        bias.data = learner.corrected_bias(node).astype(bias.dtype)


class _Teacher(Probe):
    def __init__(self, graph: Graph, max_iterations: int) -> None:
        super().__init__(graph, max_iterations)
        self.sums: dict[Node, deque[Array]] = defaultdict(deque)  # with the bias, for each call within one sample

    def bias_for(self, node: Node, sums: Array) -> Array:
        self.sums[node].append(sums + bias_of(node))
        return bias_of(node)


class _Learner(Probe):
    def __init__(self, integers: IntegerGraph, teacher: _Teacher, max_iterations: int) -> None:
        super().__init__(integers.graph, max_iterations)
        self._teacher, self._twins = teacher, {twin: node for node, twin in integers.layers.items()}
        self._errors = {node: np.zeros(len(bias_of(node))) for node in self._twins}
        self._counts = {node: np.full(len(bias_of(node)), _PRIOR_SUMS) for node in self._twins}

    def corrected_bias(self, node: Node) -> Array:
        correction = (self._errors[node] / self._counts[node]).clip(-_GREATEST_CORRECTION, _GREATEST_CORRECTION)
        return np.asarray(bias_of(node) + np.rint(correction).astype(np.int64))

    def bias_for(self, node: Node, sums: Array) -> Array | None:
        if node not in self._twins:
            return super().bias_for(node, sums)
        if calls := self._teacher.sums[self._twins[node]]:
            wanted, output = calls.popleft(), node.output
            low, high = ((bound - output.zero_point) * output.scale for bound in activation_range(node))
            counts = (low < wanted) & (wanted < high)  # a sum that is clamped may have any error
            errors = wanted / (filter_scales(node).astype(np.float64) * input_of(node).scale) - sums - bias_of(node)
            self._errors[node] += np.where(counts, errors, 0).sum(0)
            self._counts[node] += counts.sum(0)
        return self.corrected_bias(node)
