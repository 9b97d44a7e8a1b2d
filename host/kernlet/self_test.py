"""Records a self-test: an input, and the checksum of what the simulator makes of it.

The checksum covers every layer. A classifier's outputs alone would prove little, since noise often gives the same
scores whatever its layers compute.
"""

import math
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from kernlet.data.generated import generate_samples
from kernlet.errors import ExecutionError, InputError
from kernlet.image.image import Image
from kernlet.image.self_test import SelfTest
from kernlet.ir.graph import Array, TensorInfo
from kernlet.runners.reference import Reference
from kernlet.runners.simulator import Simulator
from kernlet.training.plan import INFERENCE
from kernlet.verification.layerwise import Probe, plan_probes, read_probes

_PATTERN_ELEMENTS = 251  # a prime, so that the rows and the channels of an input differ
_LEAST_WARM_UPS = 3  # for a model with state
_MOST_WARM_UPS = 255  # a streaming model may skip layers until its window is full
_MADE_UP_KINDS = (0, 6, 4)  # of generate_samples: random, small, and zero


def record_self_test(image: Image, *inputs: ArrayLike) -> SelfTest:
    """For `export`. Inputs that are given are stored whole. Without any, a short pattern is made up for each."""
    if inputs:
        return _record(image, [array.ravel() for array in Simulator(image).prepare(*inputs)])
    samples = generate_samples(Reference(image).graph)
    for kind in _MADE_UP_KINDS:
        with suppress(ExecutionError, InputError):
            return _record(image, [array.ravel()[:_PATTERN_ELEMENTS] for array in samples[kind]])
    raise InputError(
        f"{image.source.name} does not take made-up inputs, so its self-test needs real ones: in Python, "
        "pass kernlet.record_self_test(image, *inputs) to kernlet.export"
    )


def _record(image: Image, patterns: Sequence[Array]) -> SelfTest:
    simulator, reference = Simulator(image), Reference(image)
    probes = _within_inference(plan_probes(image, reference.graph)[1], image.entries[INFERENCE].stop)
    for warm_ups in range(1 + _MOST_WARM_UPS * image.has_state):
        arrays = [_repeated(pattern, info, warm_ups) for pattern, info in zip(patterns, image.inputs, strict=True)]
        values, layers = read_probes(simulator, arrays, probes, INFERENCE), _layers_run(reference, arrays)
        if warm_ups >= _LEAST_WARM_UPS and len(layers) == len(reference.graph.nodes):
            break
    kept = [(probe, array) for probe, array in zip(probes, values, strict=True) if _is_comparable(probe, array, layers)]
    if not kept:
        raise InputError(f"every result of {image.source.name} holds a NaN, so these inputs cannot make a self-test")
    return SelfTest(
        image.header.checksum,
        tuple(pattern.tobytes() for pattern in patterns),
        tuple((probe.ready, probe.offset, probe.size) for probe, _ in kept),
        warm_ups,
        zlib.crc32(b"".join(array.tobytes() for _, array in kept)),
    )


def _within_inference(probes: Sequence[Probe], stop: int) -> list[Probe]:
    """A training step is left out, because it would change the parameters. The outputs are ready before it."""
    kept = (probe for probe in probes if probe.product is None or probe.ready <= stop)
    return [replace(probe, ready=min(probe.ready, stop)) for probe in kept]


def _repeated(pattern: Array, info: TensorInfo, invocation: int) -> Array:
    """As kl_self_test.c fills an input."""
    size = math.prod(info.shape)
    return pattern.take(np.arange(size) + size * invocation, mode="wrap").reshape(info.shape)


def _layers_run(reference: Reference, arrays: Sequence[Array]) -> set[int]:
    layers = set()

    def note(layer: int, _operands: object, results: list[Array]) -> list[Array]:
        layers.add(layer)
        return results

    reference.run_observed(arrays, note)
    return layers


def _is_comparable(probe: Probe, array: Array, layers_run: set[int]) -> bool:
    """A layer that was skipped has no result, and the bits of a NaN differ between cores."""
    was_run = probe.product is None or probe.product.origin.layer in layers_run
    return was_run and not (array.dtype.kind in "fc" and np.isnan(array).any())
