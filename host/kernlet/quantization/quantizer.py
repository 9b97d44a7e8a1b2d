"""`kernlet.quantize`: prepare the float graph, calibrate, plan the scales, build the integers, correct the biases."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernlet.compiler import compile_source
from kernlet.errors import InputError, KernletWarning, ModelError, UsageError
from kernlet.files import PathLike, as_path, spare_inputs, write_file
from kernlet.frontends.source import Model, Source, read_graph
from kernlet.frontends.tflite.schema import TFLITE
from kernlet.frontends.tflite.writer import write_flatbuffer
from kernlet.image.image import Image
from kernlet.ir.graph import Array, Graph
from kernlet.opening import as_image
from kernlet.ops.base import OPERATORS, Trait, has_trait
from kernlet.ops.state_rules import nested_nodes
from kernlet.options import InputShapes, Options
from kernlet.quantization.bias_correction import correct_biases, samples_to_correct_on
from kernlet.quantization.calibration import calibrate
from kernlet.quantization.equalization import equalize
from kernlet.quantization.fidelity import Fidelity, Trial, measure_fidelity
from kernlet.quantization.groups import Group, is_activation
from kernlet.quantization.integer_graph import build_integer_graph
from kernlet.quantization.mixed_precision import DEFAULT_SNR_DB, Goal, choose_wide_groups
from kernlet.quantization.plan import make_plan
from kernlet.quantization.preparation import has_quantized_activations, prepare
from kernlet.quantization.probing import all_nodes
from kernlet.quantization.roles import INT16
from kernlet.quantization.samples import ArraySamples, SampleSet, screened
from kernlet.quantization.shortcuts import fold_shortcuts

PRECISIONS = ("int8", "int16", "auto")


@dataclass(frozen=True)
class Quantized:
    image: Image  # its source is the .tflite file
    floats: Trial  # with the samples that were used
    narrow: Image | None = None  # the model in int8 throughout, if "auto" raised any layer
    shortfalls: list[str] = field(default_factory=list)  # how it misses the goal


def quantize(
    model: Model | Image,
    samples: ArrayLike | Sequence[ArrayLike],
    *,
    precision: str = "int8",
    output: PathLike | None = None,
    min_snr: float | None = None,
    min_accuracy: float | None = None,
    labels: ArrayLike | None = None,
    sequence_length: int | None = None,
    input_shapes: InputShapes | None = None,
    max_iterations: int | None = None,
    signature: str | None = None,
    outputs: Sequence[str | int] | None = None,
) -> Graph:
    """The integer graph of a float model, which is also written to `output` if that names a .tflite file.

    `samples` is [n, *input], or a list of such for several inputs. They are consecutive calls, and a model's state is
    cleared after every `sequence_length` of them. "auto" raises layers to 16 bits until each output has a
    signal-to-noise ratio of `min_snr` decibels, or the model has `min_accuracy` on the `labels`.
    """
    goal = goal_for(precision, min_snr, min_accuracy, labels is not None)
    if output is not None:
        check_output(output)
        spare_inputs(as_path(output), [model] if isinstance(model, str | PurePath) else [])
    chosen: dict[str, Any] = {"input_shapes": input_shapes, "max_iterations": max_iterations, "signature": signature}
    image = as_image(model, outputs=outputs, **chosen)
    found = SampleSet.of(ArraySamples(samples, image.inputs), sequence_length)
    truth = None if labels is None else np.ravel(labels)
    if truth is not None and (len(truth) != len(found) or truth.dtype.kind not in "iu"):
        raise InputError(f"the labels must be {len(found)} integers, not {len(truth)} of {truth.dtype}")
    result = quantize_floats(Trial(image, found), precision, goal, truth)
    for shortfall in result.shortfalls:
        warnings.warn(shortfall, KernletWarning, stacklevel=2)
    if output is not None:
        write_file(output, result.image.source.data)
    return replace(read_graph(result.image.source, result.image.options), name=PurePath(image.source.name).stem)


def goal_for(precision: str, min_snr: float | None, min_accuracy: float | None, has_labels: bool) -> Goal:
    if precision not in PRECISIONS:
        raise UsageError(f"the precision must be int8, int16 or auto, not {precision!r}")
    if min_accuracy is not None and not has_labels:
        raise UsageError("a least accuracy needs labels")
    is_unstated = precision == "auto" and min_snr is None and min_accuracy is None
    return Goal(DEFAULT_SNR_DB if is_unstated else min_snr, min_accuracy)


def check_output(path: PathLike) -> None:
    if as_path(path).suffix.lower() != ".tflite":
        raise UsageError(f"a quantised model is a TFLite file, so end its name with .tflite, unlike {path}")


def quantize_floats(
    given: Trial, precision: str, goal: Goal, labels: Array | None = None, name: str = "quantized.tflite"
) -> Quantized:
    """It quantises the image's source. The result is compiled for the same target."""
    graph, limit = _float_graph(given.image), given.image.options.max_iterations
    trial = Trial(given.image, screened(given.samples, given.image.inputs))
    suited = graph if precision == "int16" else _suited_to_int8(graph, trial.samples, limit)
    first = builds = _Builds(suited, trial, labels, name)
    wide = tuple(builds.plan.forms) if precision == "int16" else ()
    if precision == "auto" and goal.shortfalls(first.measure(())):
        builds = _Builds(graph, trial, labels, name)
        wide = choose_wide_groups(builds.plan, trial.samples, limit, goal, builds.measure)
        if goal.shortfalls(raised := builds.measure(wide)) and raised.snr_db <= first.measure(()).snr_db:
            builds, wide = first, ()
    _warn_of_floats(builds.image(wide))
    shortfalls = [] if goal == Goal() else goal.shortfalls(builds.measure(wide))
    return Quantized(builds.image(wide), trial, first.image(()) if wide and precision == "auto" else None, shortfalls)


class _Builds:
    """The integer models of one float graph, for each choice of the groups that have 16 bits."""

    def __init__(self, graph: Graph, trial: Trial, labels: Array | None, name: str) -> None:
        self._trial, self._labels, self._name = trial, labels, name
        calibration = calibrate(graph, trial.samples, trial.image.options.max_iterations)
        self.plan = make_plan(graph, calibration)
        self._some_samples = samples_to_correct_on(graph, trial.samples, calibration.nodes_per_sample)
        self.image, self.measure = cache(self._image), cache(self._measure)

    def _image(self, wide: tuple[Group, ...]) -> Image:
        floats, integers = self._trial.image, build_integer_graph(self.plan, set(wide))
        correct_biases(self.plan.graph, integers, self._some_samples, floats.options.max_iterations)
        # The file's name for the graph is not the source's, so that a copy under another name gives the same bytes.
        file = write_flatbuffer(replace(integers.graph, name="main"), TFLITE)
        return compile_source(Source(self._name, file, floats.source.plugins), _target_options(floats.options))

    def _measure(self, wide: tuple[Group, ...]) -> Fidelity:
        return measure_fidelity(self._trial, self._trial.with_image(self.image(wide)), self._labels)


def wide_layers(image: Image) -> list[int]:
    """The layers that compute in 16 bits, or hold any that do."""
    nodes = read_graph(image.source, image.options).nodes
    return [
        layer
        for layer, outer in enumerate(nodes)
        if any(
            node.op != "QUANTIZE" and tensor.dtype == INT16 for node in nested_nodes(outer) for tensor in node.outputs
        )
    ]


def _float_graph(image: Image) -> Graph:
    if image.stream:
        raise UsageError("the image has a front end, which is not quantised: give the model itself, and its features")
    if image.options.training:
        raise UsageError("the image has a training step, which is not quantised: give the model itself")
    graph = read_graph(image.source, image.options)
    if has_quantized_activations(graph):
        raise ModelError(f"{image.source.name} is quantised already: give the float model that it came from")
    if not any(is_activation(tensor) for part in graph.walk() for tensor in part.tensors()):
        raise ModelError(f"{image.source.name} computes nothing in float32, so there is nothing to quantise")
    prepare(graph)
    for node in all_nodes(graph):
        has_weights = has_trait(node, Trait.WEIGHTED) or OPERATORS[node.op].state_operands
        if has_weights and not all(np.isfinite(tensor.data).all() for tensor in node.inputs if tensor.data is not None):
            cause = "hold NaN or infinity, as after training that diverged"
            raise ModelError(f'{image.source.name} cannot be quantised: the weights of "{node.output.name}" {cause}')
    return graph


def _suited_to_int8(graph: Graph, samples: SampleSet, max_iterations: int) -> Graph:
    """These trade the weights' precision for that of the values, which does not pay where values have 16 bits."""
    graph = graph.copy()
    fold_shortcuts(graph, samples, max_iterations)
    equalize(graph, samples, max_iterations)
    return graph


def _target_options(options: Options) -> Options:
    """Without those that say how to read the source: the new file has their effect built in."""
    return replace(options, input_shapes={}, signature=None, outputs=(), kernels=None, spends_memory=True)


def _warn_of_floats(image: Image) -> None:
    nodes = all_nodes(read_graph(image.source, image.options))
    in_float = (node.op for node in nodes if any(map(is_activation, (*node.inputs, *node.outputs))))
    if names := sorted(set(in_float) - {"QUANTIZE", "DEQUANTIZE"}):
        text = f"these operators have no integer form here, and stay in float32: {', '.join(names)}"
        warnings.warn(text, KernletWarning, stacklevel=4)
