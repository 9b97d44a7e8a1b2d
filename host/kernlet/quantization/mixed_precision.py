"""Finds the few groups of tensors that must have 16 bits for a model to meet a goal."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kernlet.errors import UsageError
from kernlet.ir.graph import Array, Tensor
from kernlet.ops.common.fixed_point import dequantize, quantize
from kernlet.quantization.fidelity import Fidelity, Noise
from kernlet.quantization.groups import Group
from kernlet.quantization.plan import Plan
from kernlet.quantization.probing import Probe, has_state
from kernlet.quantization.roles import INT8
from kernlet.quantization.samples import SampleSet

DEFAULT_SNR_DB = 30.0
_RANKING_SAMPLES = 24


@dataclass(frozen=True)
class Goal:
    snr_db: float | None = None  # of every output
    accuracy: float | None = None

    def __post_init__(self) -> None:
        if self.snr_db is not None and not math.isfinite(self.snr_db):
            raise UsageError(f"the least signal-to-noise ratio is a number of decibels, not {self.snr_db}")
        if self.accuracy is not None and not 0 <= self.accuracy <= 1:
            raise UsageError(f"the least accuracy is a share from 0 to 1, not {self.accuracy}")

    def shortfalls(self, fidelity: Fidelity) -> list[str]:
        found = []
        if self.snr_db is not None and fidelity.snr_db < self.snr_db:
            found.append(f"the signal-to-noise ratio is {fidelity.snr_db:.2f} dB, below the goal of {self.snr_db:g} dB")
        if self.accuracy is not None and fidelity.accuracies and fidelity.accuracies[1] < self.accuracy:
            found.append(f"the accuracy is {fidelity.accuracies[1]:.2%}, below the goal of {self.accuracy:.2%}")
        return found


def choose_wide_groups(
    plan: Plan, samples: SampleSet, max_iterations: int, suffices: Callable[[Sequence[Group]], bool]
) -> list[Group]:
    """The fewest of the most harmful groups that suffice, or all of them if none do."""
    if suffices([]):
        return []
    ranked = _by_harm(plan, samples.at_most(_RANKING_SAMPLES, has_state(plan.graph)), max_iterations)
    # Each trial builds and runs a model, so double the count until it suffices, and then halve the interval.
    too_few, enough = 0, 1
    while enough < len(ranked) and not suffices(ranked[:enough]):
        too_few, enough = enough, min(2 * enough, len(ranked))
    if enough >= len(ranked) and not suffices(ranked):
        return ranked
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if suffices(ranked[:middle]) else (middle, enough)
    return ranked[:enough]


def _by_harm(plan: Plan, samples: SampleSet, max_iterations: int) -> list[Group]:
    """A group's harm is the noise in the outputs when it alone is rounded to 8 bits."""
    exact, rounders = Probe(plan.graph, max_iterations), _Rounder(plan, max_iterations)
    noises = {group: [Noise() for _ in plan.graph.outputs] for group in plan.forms}
    states: dict[Group, dict[object, Array]] = {group: {} for group in plan.forms}
    for call in samples.calls("ranking layers"):
        wanted = exact.run(call)
        for group, outputs in noises.items():
            rounders.group, rounders.state = group, states[group]
            for noise, reference, values in zip(outputs, wanted, rounders.run(call), strict=True):
                noise.add(reference, values)
    return sorted(noises, key=lambda group: min(noise.snr_db for noise in noises[group]))


class _Rounder(Probe):
    def __init__(self, plan: Plan, max_iterations: int) -> None:
        super().__init__(plan.graph, max_iterations)
        self._plan = plan
        self.group = Group()

    def see(self, tensor: Tensor, values: Array) -> Array:
        if self._plan.groups.get(tensor) is not self.group:
            return values
        stored = tensor.derive(dtype=INT8, quantization=self._plan.forms[self.group][INT8].quantization)
        return dequantize(quantize(values, stored), stored).astype(np.float32)
