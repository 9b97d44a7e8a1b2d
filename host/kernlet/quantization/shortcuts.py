"""`x + convolution(x)` is one convolution, with 1 added to each weight that joins a value to itself.

That saves a rounding of the values, but makes that of the weights coarser. The samples tell which costs more.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.base import Trait, has_trait
from kernlet.ops.common.fixed_point import ACTIVATION, activation
from kernlet.ops.common.weighted import filter_of
from kernlet.ops.conv.convolution import convolution_window
from kernlet.ops.movement.padding import padding_of
from kernlet.passes.rewriting import Uses, layers_of
from kernlet.quantization.calibration import Calibration, calibrate
from kernlet.quantization.matrices import filter_from, filter_matrices
from kernlet.quantization.plan import is_float_layer
from kernlet.quantization.probing import count_readers, has_state
from kernlet.quantization.ranges import rounding_noise
from kernlet.quantization.roles import FLOAT32
from kernlet.quantization.samples import SampleSet
from kernlet.quantization.weights import filter_key, filter_noise

_MOST_SAMPLES = 64


class _Shortcut(NamedTuple):
    graph: Graph
    layer: Node
    total: Node
    matrices: Array  # the layer's filter with the ones added


def fold_shortcuts(graph: Graph, samples: SampleSet, max_iterations: int) -> None:
    readers = count_readers(graph)
    if not (shortcuts := [shortcut for part in graph.walk() for shortcut in _shortcuts_in(part, readers)]):
        return
    calibration = calibrate(graph, samples.at_most(_MOST_SAMPLES, has_state(graph)), max_iterations)
    for part, layer, total, matrices in [shortcut for shortcut in shortcuts if _pays(shortcut, calibration)]:
        layer.operands[1] = filter_of(layer).derive(data=filter_from(layer, matrices).astype(FLOAT32))
        layer.outputs, layer.layers = total.outputs, layers_of([layer, total])
        layer.options[ACTIVATION.name] = activation(total)
        part.nodes.remove(total)


def _pays(shortcut: _Shortcut, calibration: Calibration) -> bool:
    layer, moments = shortcut.layer, calibration.moments[filter_key(shortcut.layer)]
    if (powers := moments.uncancelled_powers()) is None:
        return False
    plain = filter_matrices(layer, filter_of(layer).value)
    added = filter_noise(shortcut.matrices, powers) - filter_noise(plain, powers)
    return added < rounding_noise(calibration.histograms[layer.output])


def _shortcuts_in(part: Graph, readers: Mapping[Tensor, int]) -> Iterator[_Shortcut]:
    uses = Uses(part)
    for layer in filter(is_float_layer, part.nodes):
        total = uses.sole_consumer(layer.output)
        is_plain = layer.op in ("CONV_2D", "DEPTHWISE_CONV_2D") and activation(layer) == "NONE"
        if not (is_plain and total and total.op == "ADD"):
            continue
        (other,) = (tensor for tensor in total.inputs if tensor is not layer.output)
        source, margins = _unpadded(layer.input(), uses)
        is_same = source.shape == other.shape == layer.output.shape and _root(source, uses) is _root(other, uses)
        if is_same and readers[filter_of(layer)] == 1 and (matrices := _with_ones(layer, margins)) is not None:
            yield _Shortcut(part, layer, total, matrices)


def _unpadded(images: Tensor, uses: Uses) -> tuple[Tensor, list[int]]:
    """With the zeros that were put before its rows and before its columns."""
    if (node := uses.producers.get(images)) and node.op == "PAD" and node.input(1).data is not None:
        batches, rows, columns, channels = padding_of(node)
        if batches == channels == (0, 0):
            return node.input(), [rows[0], columns[0]]
    return images, [0, 0]


def _root(tensor: Tensor, uses: Uses) -> Tensor:
    while (node := uses.producers.get(tensor)) and has_trait(node, Trait.RESHAPE):
        tensor = node.input()
    return tensor


def _with_ones(layer: Node, margins: list[int]) -> Array | None:
    """None if no tap reads the very pixel that is being written."""
    window, tap = convolution_window(layer), 0
    for axis, margin in zip((window.rows, window.columns), margins, strict=True):
        place, rest = divmod(axis.padding + margin, axis.dilation)
        if axis.stride != 1 or rest or place >= axis.taps:
            return None
        tap = tap * axis.taps + place
    matrices = filter_matrices(layer, filter_of(layer).value)
    channels = matrices.shape[2]
    matrices[:, tap * channels : (tap + 1) * channels] += np.eye(channels)
    return matrices
