"""Finds the few groups of tensors that must have 16 bits for a model to meet a goal."""

import math
from bisect import bisect_left
from collections.abc import Callable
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
_NEAR_ENOUGH_DB = 1.0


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

    def within_reach_of(self, best: Fidelity) -> "Goal":
        snr_db, accuracy = self.snr_db, self.accuracy
        if snr_db is not None and best.snr_db < snr_db:
            snr_db = best.snr_db - _NEAR_ENOUGH_DB if math.isfinite(best.snr_db) else None
        if accuracy is not None and best.accuracies:
            accuracy = min(accuracy, best.accuracies[1])
        return Goal(snr_db, accuracy)


def choose_wide_groups(
    plan: Plan, samples: SampleSet, max_iterations: int, goal: Goal, measure: Callable[[tuple[Group, ...]], Fidelity]
) -> tuple[Group, ...]:
    """The fewest of the most harmful groups that meet the goal, or that come about as near to it as all of them."""
    if not goal.shortfalls(measure(())):
        return ()
    ranked = _by_harm(plan, samples.at_most(_RANKING_SAMPLES, has_state(plan.graph)), max_iterations)
    reachable = goal.within_reach_of(measure(ranked))

    def suffices(count: int) -> bool:
        return not reachable.shortfalls(measure(ranked[:count]))

    # Each trial builds and runs a model, and few groups are the usual need. So double the count, and then bisect.
    too_few, enough = -1, 0
    while not suffices(enough):
        too_few, enough = enough, min(max(2 * enough, 1), len(ranked))
    return ranked[: bisect_left(range(enough), True, too_few + 1, key=suffices)]


def _by_harm(plan: Plan, samples: SampleSet, max_iterations: int) -> tuple[Group, ...]:
    """A group's harm is the noise in the outputs when it alone is rounded to 8 bits."""
    exact, rounder = Probe(plan.graph, max_iterations), _Rounder(plan, max_iterations)
    noises = {group: [Noise() for _ in plan.graph.outputs] for group in plan.raisable}
    states: dict[Group, dict[object, Array]] = {group: {} for group in plan.raisable}
    for call in samples.calls("ranking layers"):
        wanted = exact.run(call)
        for group, outputs in noises.items():
            rounder.group, rounder.state = group, states[group]
            for noise, reference, values in zip(outputs, wanted, rounder.run(call), strict=True):
                noise.add(reference, values)
    return tuple(sorted(noises, key=lambda group: min(noise.snr_db for noise in noises[group])))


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
