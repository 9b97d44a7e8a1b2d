"""Runs the float model on the samples, and keeps what the choice of scales and of weights needs."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.base import OPERATORS
from kernlet.ops.recurrent.base import TIME_MAJOR
from kernlet.quantization.groups import is_activation
from kernlet.quantization.histogram import Histogram
from kernlet.quantization.probing import Probe
from kernlet.quantization.roles import LSTM
from kernlet.quantization.samples import SampleSet
from kernlet.quantization.saturation import Saturation
from kernlet.quantization.weights import FilterKey, InputMoments, filter_key


@dataclass
class Calibration:
    histograms: dict[Tensor, Histogram] = field(default_factory=lambda: defaultdict(Histogram))
    moments: dict[FilterKey, InputMoments] = field(default_factory=lambda: defaultdict(InputMoments))
    nodes_per_sample: float = 1


def calibrate(graph: Graph, samples: SampleSet, max_iterations: int) -> Calibration:
    probe = _Recorder(graph, max_iterations)
    for call in samples.calls("calibrating"):
        probe.run(call)
    probe.found.nodes_per_sample = max(probe.nodes_run / len(samples), 1)
    return probe.found


class _Recorder(Probe):
    def __init__(self, graph: Graph, max_iterations: int) -> None:
        super().__init__(graph, max_iterations)
        self.found, self._saturation = Calibration(), Saturation(graph)

    def see(self, tensor: Tensor, values: Array) -> Array:
        if is_activation(tensor):
            self.found.histograms[tensor].add(self._saturation.clamp(tensor, values))
        return values

    def see_patches(self, node: Node, patches: Array) -> None:
        self.found.moments[filter_key(node)].add(patches)

    def compute(self, node: Node, operands: list[Array | None]) -> list[Array]:
        return self._frame_by_frame(node, operands) if node.op == LSTM else self._with_state(node, operands)

    def _with_state(self, node: Node, operands: list[Array | None]) -> list[Array]:
        results = super().compute(node, operands)
        for state in map(node.input, OPERATORS[node.op].state_operands):
            self.see(state, self.state[state])
        return results

    def _frame_by_frame(self, node: Node, operands: list[Array | None]) -> list[Array]:
        """The cell state must have room for its values at every frame, and not only at the last."""
        axis, sequence, results = 0 if TIME_MAJOR.of(node) else 1, operands[0], []
        assert sequence is not None
        single = node.copy()
        single.outputs = [node.output.derive(shape=(*node.output.shape[:axis], 1, *node.output.shape[axis + 1 :]))]
        for frame in np.split(sequence, sequence.shape[axis], axis):
            rest = zip(node.operands[1:], operands[1:], strict=True)
            results += self._with_state(single, [frame, *(self.state.get(tensor, value) for tensor, value in rest)])
        return [np.concatenate(results, axis)]
