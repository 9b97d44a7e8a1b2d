"""Models the cycles of a training step and of a plain inference, on a Cortex-M4 behind an STM32L4R5's flash."""

import argparse
from typing import Any

import kernlet
from kernlet.data.generated import generate_samples
from support.cores import open_core
from support.learning import take_a_step

CPU = "cortex-m4"
_RATE = 1e-6  # too low to fit the sample. A rate of 0 would skip the update.
_WARM_UPS = 1  # they fill the caches


def _cost(image: kernlet.Image, sample: Any) -> dict[str, int]:
    with open_core(image, CPU, "gcc", flash=image.options.flash_timing) as device:
        for _ in range(_WARM_UPS + 1):
            take_a_step(device, sample)
        return {"cycles": device.last_cycles.total, "payload": len(image.payload), "arena": image.arena_bytes}


def training_costs(model: Any, **training: Any) -> tuple[dict[str, int], dict[str, int]]:
    """Of an inference in an image that cannot learn, and of a step. A step skips gradients of zero, so its cost depends
    on the data: here that is a random input, with class 0 as its target."""
    plain = kernlet.compile(model, cpu=CPU)
    sample = generate_samples(kernlet.Reference(plain).graph, 1)[0]
    sample = [array / max(abs(array).max(), 1) if array.dtype.kind == "f" else array for array in sample]
    learner = kernlet.compile(model, cpu=CPU, training={**training, "learning_rate": _RATE})
    return _cost(plain, sample), _cost(learner, sample)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--layers", default="all", type=lambda text: int(text) if text.isdecimal() else text)
    parser.add_argument("--optimizer", default="sgd")
    given = parser.parse_args()
    for model in given.models:
        inference, step = training_costs(model, layers=given.layers, optimizer=given.optimizer)
        changes = (f"{key} {inference[key]:,} to {step[key]:,}" for key in step)
        print(model, f"{step['cycles'] / inference['cycles']:.3f} inferences", *changes, sep="; ")


if __name__ == "__main__":
    main()
