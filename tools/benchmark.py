"""Counts cycles, instructions and bytes for the example and for generated models, on emulated cores.

Cycles are modelled: on the Cortex-M4 with the waits for an STM32L4R5's flash, and on the M0+ with none.
It fails if a figure is more than 2% above tools/benchmark.json, if an odd shape costs more than twice its round
twin for each element, or if a training step passes its budget. The recorded figures are those of Debian 12's GCC 12.2.
"""

import argparse
import json
import math
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from code_size import code_bytes
from training_cost import CPU as LEARNING_CPU
from training_cost import training_costs

import kernlet
from kernlet.data.generated import generate_samples
from kernlet.ir.graph import Shape
from kernlet.runners.latency import warm_run
from kernlet.targets.cores import TARGETS
from support.cores import open_core
from support.examples import DIGITS, DIGITS_CIRCLE
from support.networks import Network

RECORD = Path(__file__).with_suffix(".json")
CPUS = ("cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc")
MOST_GROWTH = 1.02
MOST_ODD_COST = 2.0
ODD_SHAPES_CPU = "cortex-m4"
MOST_RAM_FOR_A_LAYER = 8000  # bytes, for the last one to learn

# The operator, its type, its second operand, a round shape, and an odd one of about the same size.
SIGNATURE: dict[str, tuple[str, str, list[int], Shape, Shape]] = {
    "sum_inner_int8": ("SUM", "int8", [1], (128, 128), (127, 129)),
    "sum_outer_int8": ("SUM", "int8", [0], (128, 128), (127, 129)),
    "sum_inner_int16": ("SUM", "int16", [1], (128, 128), (127, 129)),
    "sum_inner_float32": ("SUM", "float32", [1], (128, 128), (127, 129)),
    "sum_outer_float32": ("SUM", "float32", [0], (128, 128), (127, 129)),
    "max_outer_int8": ("REDUCE_MAX", "int8", [0], (256, 64), (269, 61)),
    "mean_pixels_int8": ("MEAN", "int8", [1, 2], (1, 12, 12, 64), (1, 12, 13, 61)),
    "transpose_int8": ("TRANSPOSE", "int8", [1, 0], (128, 128), (127, 129)),
    "transpose_int16": ("TRANSPOSE", "int16", [1, 0], (128, 128), (127, 129)),
    "transpose_float32": ("TRANSPOSE", "float32", [1, 0], (128, 128), (127, 129)),
    "channels_first_int8": ("TRANSPOSE", "int8", [0, 3, 1, 2], (1, 16, 16, 64), (1, 15, 17, 61)),
}


def single(op: str, dtype: str, operand: list[int], shape: Shape) -> Any:
    net = Network()
    scale = None if dtype == "float32" else 0.02
    net.add(op, [net.input(shape, dtype, scale), operand], scale=scale and scale * (8 if op == "SUM" else 1))
    return net.finish()


def separable(dtype: str) -> Any:
    net = Network()
    x = net.conv(net.image(32, 32, 3, dtype), 8, stride=2)
    for channels, stride in ((32, 1), (32, 2), (44, 1)):
        x = net.conv(net.depthwise(x, stride=stride), channels, 1)
    return classify(net, x)


def residual(dtype: str) -> Any:
    net = Network()
    return classify(net, net.pool("MAX_POOL_2D", net.residual(net.conv(net.image(16, 16, 3, dtype), 16))))


def classify(net: Any, x: Any) -> Any:
    scores = net.dense(net.pool("AVERAGE_POOL_2D", x, 8, 8, "VALID"), 10, activation="NONE")
    net.add("SOFTMAX", [scores], beta=1.0, **({"scale": 1 / 256, "zero_point": -128} if scores.quantization else {}))
    return net.finish()


def dense() -> Any:
    net = Network()
    net.dense(net.dense(net.dense(net.input((1, 250), "int8", 0.02), 96), 30), 250, activation="NONE")
    return net.finish()


def keywords() -> Any:
    """The shape of MLPerf Tiny's keyword spotter."""
    net = Network()
    x = net.weighted("CONV_2D", net.image(49, 10, 1, "int8"), (64, 10, 4, 1), stride_h=2, stride_w=2, padding="SAME")
    for _ in range(4):
        x = net.conv(net.depthwise(x), 64, 1)
    scores = net.dense(net.add("MEAN", [x, [1, 2]]), 12, activation="NONE")
    net.add("SOFTMAX", [scores], beta=1.0, scale=1 / 256, zero_point=-128)
    return net.finish()


def perceptron() -> Any:
    """No gradient of a TANH is zero, so a step can skip nothing."""
    net = Network()
    x = net.input((1, 128))
    for width in (64, 32):
        x = net.add("TANH", [net.dense(x, width, activation="NONE")])
    net.dense(x, 10, activation="NONE")
    return net.finish()


def small_perceptron() -> Any:
    """The loss and the steps' own overhead weigh most on a small network."""
    net = Network()
    net.dense(net.dense(net.dense(net.input((1, 32)), 32), 32), 4, activation="NONE")
    return net.finish()


# The model, the layers that learn by SGD, and how many inferences a step may cost.
LEARNERS: dict[str, tuple[Callable[[], Any], int | str, float]] = {
    "learn_keywords_int8": (keywords, 1, 1.05),
    "learn_perceptron_float32": (perceptron, "all", 3.5),
    "learn_small_perceptron_float32": (small_perceptron, "all", 3.5),
    "learn_separable_float32": (partial(separable, "float32"), "all", 3.5),
    "learn_residual_float32": (partial(residual, "float32"), "all", 3.5),
    "learn_digits.circle": (lambda: DIGITS_CIRCLE, "all", 3.5),
}


def cases() -> Iterator[tuple[str, Callable[[], Any], str]]:
    yield "digits.tflite", lambda: DIGITS, "speed"
    yield "digits.circle", lambda: DIGITS_CIRCLE, "speed"
    yield "dense_int8", dense, "speed"
    for network in (separable, residual):
        yield f"{network.__name__}_int8", partial(network, "int8"), "speed"
        yield f"{network.__name__}_int8_least_ram", partial(network, "int8"), "ram"
        yield f"{network.__name__}_float32", partial(network, "float32"), "speed"
    for name, (op, dtype, operand, round_shape, odd_shape) in SIGNATURE.items():
        yield name, partial(single, op, dtype, operand, round_shape), "speed"
        yield f"{name}_odd", partial(single, op, dtype, operand, odd_shape), "speed"


def measure(cpu: str) -> dict[str, dict[str, int]]:
    figures = {}
    for name, make, optimize in cases():
        image = kernlet.compile(make(), cpu=cpu, optimize=optimize)
        with open_core(image, cpu, "gcc", flash=image.options.flash_timing) as device:
            warm_run(device, generate_samples(kernlet.Reference(image).graph, 1)[0])
            costs = {"cycles": device.last_cycles.total} if TARGETS[cpu].pipeline else {}
            costs["instructions"] = device.last_cost.count
            sizes = {"code": code_bytes(image.kernels, cpu), "payload": len(image.payload), "arena": image.arena_bytes}
            figures[f"{cpu} {name}"] = {**costs, **sizes, "stack": device.stack_bytes}
    return figures


def measure_learning() -> dict[str, dict[str, int]]:
    figures: dict[str, dict[str, int]] = {}
    for name, (make, layers, _) in LEARNERS.items():
        costs = training_costs(make(), layers=layers)
        figures |= {
            f"{LEARNING_CPU} {name}_{role}": row for role, row in zip(("inference", "step"), costs, strict=True)
        }
    return figures


def report(figures: dict[str, dict[str, int]], recorded: dict[str, dict[str, int]]) -> Iterator[str]:
    """Prints the figures, and yields the complaints."""
    for name, row in figures.items():
        print(f"{name:44}", *(f"{key} {value:<11,}" for key, value in row.items()))
        if missing := row.keys() - recorded.get(name, {}).keys():
            yield f"{name} has no record of {', '.join(sorted(missing))}"
        for key, before in recorded.get(name, {}).items():
            if row[key] > before * MOST_GROWTH:
                yield f"{name}: {key} grew from {before:,} to {row[key]:,}"
    for name, (*_, round_shape, odd_shape) in SIGNATURE.items():
        costs = (figures[f"{ODD_SHAPES_CPU} {name}{ending}"]["instructions"] for ending in ("", "_odd"))
        even, odd = (cost / math.prod(shape) for cost, shape in zip(costs, (round_shape, odd_shape), strict=True))
        print(f"{ODD_SHAPES_CPU} {name:24} {even:.2f} instructions an element, and {odd:.2f} at {odd_shape}")
        if odd > even * MOST_ODD_COST:
            yield f"{name}: the odd shape costs {odd / even:.2f} times as much for each element"
    for name, (_, layers, most) in LEARNERS.items():
        inference, step = (figures[f"{LEARNING_CPU} {name}_{role}"] for role in ("inference", "step"))
        ratio, more_ram = step["cycles"] / inference["cycles"], step["arena"] - inference["arena"]
        print(f"{LEARNING_CPU} {name:24} a step costs {ratio:.3f} inferences, and {more_ram:,} bytes more RAM")
        if ratio > most or (layers == 1 and more_ram > MOST_RAM_FOR_A_LAYER):
            yield f"{name}: a step costs too much"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="make these figures the ones to hold")
    record = parser.parse_args().record
    with ProcessPoolExecutor() as pool:
        parts = [*(pool.submit(measure, cpu) for cpu in CPUS), pool.submit(measure_learning)]
        figures = {name: row for part in parts for name, row in part.result().items()}
    if record:
        rows = (f"  {json.dumps(name)}: {json.dumps(row)}" for name, row in figures.items())
        RECORD.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
    complaints = list(report(figures, json.loads(RECORD.read_text(encoding="utf-8"))))
    print("\n".join(complaints) or "no figure has grown")
    return bool(complaints)


if __name__ == "__main__":
    sys.exit(main())
