"""How close one model's outputs are to another's, in the bytes that would ship."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernlet.data.scoring import class_count, predict
from kernlet.errors import InputError
from kernlet.image.image import Image
from kernlet.ir.graph import Array, TensorInfo
from kernlet.quantization.samples import Call, SampleSet
from kernlet.runners.outputs import real_values
from kernlet.runners.simulator import Simulator


class Trial(NamedTuple):
    """A model, and the samples in the types that it takes."""

    image: Image
    samples: SampleSet

    def with_image(self, image: Image) -> "Trial":
        return Trial(image, self.samples.converted(self.image.inputs, image.inputs))


@dataclass
class Noise:
    """Adds up the differences from a reference."""

    signal: float = 0.0
    noise: float = 0.0
    largest: float = 0.0

    def add(self, reference: Array, values: Array) -> None:
        """Where the reference is not finite there is no error to measure. Elsewhere a NaN is infinitely wrong."""
        wanted, got = reference.astype(np.float64).ravel(), values.ravel()
        if not (is_finite := np.isfinite(wanted)).all():
            wanted, got = wanted[is_finite], got[is_finite]
        with np.errstate(over="ignore"):
            errors = np.abs(got - wanted)
            noise = float(errors @ errors)
            self.signal += float(wanted @ wanted)
        self.noise += math.inf if math.isnan(noise) else noise
        self.largest = max(self.largest, math.inf if math.isnan(noise) else float(errors.max(initial=0)))

    @property
    def snr_db(self) -> float:
        if not self.noise:
            return math.inf
        ratio = self.signal / self.noise
        return 10 * math.log10(ratio) if ratio > 0 else -math.inf


@dataclass(frozen=True)
class Fidelity:
    samples: int
    outputs: list[Noise]
    agreement: float | None  # the share of samples that get the same class; None unless the first output has classes
    accuracies: tuple[float, float] | None  # None without labels

    @property
    def snr_db(self) -> float:
        """Of the worst output."""
        return min(noise.snr_db for noise in self.outputs)


def measure_fidelity(first: Trial, second: Trial, labels: Array | None = None) -> Fidelity:
    """`labels` has one for each of all the samples, used or not."""
    runners, samples = (Simulator(first.image), Simulator(second.image)), first.samples
    noises, predictions = [Noise() for _ in first.image.outputs], []
    has_classes = labels is not None or _has_classes(first.image.outputs[0])
    for calls in zip(samples.calls("comparing outputs"), second.samples, strict=True):
        ours, theirs = (
            list(zip(_run(*pair), pair[0].outputs, strict=True)) for pair in zip(runners, calls, strict=True)
        )
        for noise, reference, found in zip(noises, ours, theirs, strict=True):
            noise.add(real_values(*reference), real_values(*found))
        if has_classes:
            predictions.append([predict([scores], info)[0] for scores, info in (ours[0], theirs[0])])
    if not has_classes:
        return Fidelity(len(samples), noises, None, None)
    classes = np.array(predictions).T
    hits = None if labels is None else (classes == labels[samples.positions]).mean(1).tolist()
    return Fidelity(len(samples), noises, float((classes[0] == classes[1]).mean()), hits and (hits[0], hits[1]))


def _has_classes(output: TensorInfo) -> bool:
    """A single real value is more likely a measurement than a score."""
    with suppress(InputError):
        return class_count(output) is None or math.prod(output.shape) > 1
    return False


def _run(runner: Simulator, call: Call) -> list[Array]:
    if call.is_first:
        runner.reset()
    return runner.run(*call.arrays)
