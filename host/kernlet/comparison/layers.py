"""The error of each layer: all that has built up by its output, and the part that it makes itself.

For its own error, the reference's layer is given the very inputs that the other model's layer had.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from kernlet.comparison.pairing import is_conversion, is_real, pair_tensors
from kernlet.compiler import number_layers
from kernlet.frontends.source import read_graph
from kernlet.image.image import Image
from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.common.fixed_point import dequantize, quantize
from kernlet.quantization.fidelity import Noise, Trial
from kernlet.quantization.preparation import has_quantized_activations, prepare
from kernlet.quantization.probing import Probe, all_nodes, has_state
from kernlet.quantization.roles import selects_values
from kernlet.quantization.samples import Call
from kernlet.quantization.saturation import Saturation

MOST_SAMPLES = 64
RUINED_DB = 20.0
_SOUND_DB = 30.0  # between the two, a layer is ruined if it is far below the model's others
_GAP_DB = 15.0
_PROBABILITIES = ("SOFTMAX", "LOGISTIC")  # whose quiet channels are meant to be near 0
_LOSSLESS_DB = 100.0  # float32's own rounding is below this


@dataclass(eq=False)
class LayerError:
    layer: int | None  # its number, or that of the loop or branch that holds it; None for an input
    operator: str
    tensor: Tensor
    is_nested: bool = False
    own: Noise = field(default_factory=Noise)
    accumulated: Noise = field(default_factory=Noise)
    values: int = 0
    clipped_values: int = 0
    channel_signals: Array = field(default_factory=lambda: np.zeros(()), repr=False)  # along the last axis
    feeders: list["LayerError"] = field(default_factory=list, repr=False)

    @property
    def clipped(self) -> float | None:
        """The share of its results that its range cannot hold. None for floats."""
        return self.clipped_values / self.values if self.tensor.quantization else None

    @property
    def drowned_snr_db(self) -> float | None:
        """The own ratio of the median channel, if a few loud channels hide that the others are lost in the noise."""
        if not (is_live := self.channel_signals > 0).any() or not math.isfinite(self.own.snr_db):
            return None
        signals, noises = self.channel_signals[is_live], self.tensor.channel_gains[is_live] ** -2.0
        gap = 10 * math.log10(signals.mean() / noises.mean() / np.median(signals / noises))
        return self.own.snr_db - gap if gap > _GAP_DB and self.own.snr_db - gap < _SOUND_DB else None

    @property
    def merit(self) -> float:
        return self.own.snr_db if self.drowned_snr_db is None else self.drowned_snr_db

    def __str__(self) -> str:
        if self.layer is None:
            return f'the input "{self.tensor.name}"'
        return f'layer {self.layer} ({self.operator}{" inside it" * self.is_nested}, "{self.tensor.name}")'


@dataclass(frozen=True)
class LayerErrors:
    rows: list[LayerError]
    samples: int

    @property
    def worst(self) -> LayerError | None:
        """That with the most error of its own. If a ruined layer feeds it, its inputs meant nothing, so that one."""
        if not (lossy := [row for row in self.rows if row.merit < _LOSSLESS_DB]):
            return None
        usual = statistics.median(row.merit for row in lossy)
        ruin = np.clip(usual - _GAP_DB, RUINED_DB, _SOUND_DB)
        found = min(lossy, key=lambda row: row.merit)
        while ruined := [row for row in found.feeders if row.merit < ruin]:
            found = min(ruined, key=lambda row: row.merit)
        return found


def compare_layers(first: Trial, second: Trial) -> LayerErrors:
    """The rows are the second model's layers."""
    pairs = product(reversed(list(_graphs_of(first.image))), _graphs_of(second.image))
    reference, other, twins = max(((*pair, pair_tensors(*pair)) for pair in pairs), key=lambda found: len(found[2]))
    rows, producers = _rows(other, twins), {tensor: node for node in all_nodes(other) for tensor in node.outputs}
    if all(row.layer is None for row in rows.values()):
        return LayerErrors([], 0)
    limit, saturation = first.image.options.max_iterations, Saturation(other)
    found = _Recorder(other, second.image.options.max_iterations)
    exact, led = _Recorder(reference, limit), _Follower(reference, limit, found, _leaders(other, twins))
    stateful = has_state(reference) or has_state(other)
    ours, theirs = (trial.samples.at_most(MOST_SAMPLES, stateful) for trial in (first, second))
    for our_call, their_call in zip(ours.calls("comparing layers"), theirs, strict=True):
        found.run(their_call)
        exact.run(our_call)
        led.run(our_call)
        for tensor, row in rows.items():
            node, twin = producers.get(tensor), twins[tensor]
            ideal = found.reals(node.input()) if node and is_conversion(node) else led.reals(twin)
            _add(row, saturation, found.reals(tensor), ideal, exact.reals(twin))
    shown = {tensor: row for tensor, row in rows.items() if row.values and not _is_idle(row, producers.get(tensor))}
    _link_feeders(other, shown)
    return LayerErrors(list(shown.values()), len(ours))


def _graphs_of(image: Image) -> Iterator[Graph]:
    """As read and, for a float model, also as `quantize` would fold it. Either may match the other model better."""
    graph = read_graph(image.source, image.options)
    number_layers(graph)
    yield graph
    if not has_quantized_activations(graph):
        prepare(folded := graph.copy())
        yield folded


def _rows(graph: Graph, twins: Mapping[Tensor, Tensor]) -> dict[Tensor, LayerError]:
    found = {tensor: LayerError(None, "input", tensor) for tensor in graph.inputs}
    for outer in graph.nodes:
        for node in [*(inner for subgraph in outer.subgraphs for inner in all_nodes(subgraph)), outer]:
            maker: tuple[int | None, str] = max(outer.layers, default=0), node.title
            if node.op == "RESHAPE" and node.input() not in twins and (before := found.get(node.input())):
                maker = before.layer, before.operator  # its error is that of the layer which it ends
            found |= {tensor: LayerError(*maker, tensor, node is not outer) for tensor in node.outputs}
    return {tensor: row for tensor, row in found.items() if tensor in twins and is_real(tensor)}


def _leaders(graph: Graph, twins: Mapping[Tensor, Tensor]) -> dict[Tensor, Tensor]:
    """For each tensor of the reference, the version of its twin that the next layers read."""
    leaders = {twin: tensor for tensor, twin in reversed(list(twins.items())) if is_real(tensor)}
    for part in graph.walk():
        consumers = part.consumers()
        for node in filter(is_conversion, part.nodes):
            if node.input() in twins and consumers[node.input()] == [node]:
                leaders[twins[node.input()]] = node.output
    return leaders


def _add(row: LayerError, saturation: Saturation, found: list[Array], ideal: list[Array], exact: list[Array]) -> None:
    """Each list has an array for each time that the layer ran on one sample."""
    tensor = row.tensor
    if not (count := min(map(len, (found, ideal, exact)))):
        return
    values, *references = (np.reshape(arrays[:count], (count, *tensor.shape)) for arrays in (found, ideal, exact))
    for noise, reference in zip((row.own, row.accumulated), references, strict=True):
        noise.add(*(saturation.clamp(tensor, array, reference) for array in (reference, values)))
    row.values += values.size
    if row.operator not in _PROBABILITIES and tensor.rank:
        signals = np.square(np.nan_to_num(references[0], posinf=0, neginf=0))
        row.channel_signals = row.channel_signals + signals.sum(tuple(range(tensor.rank)))
    if tensor.quantization:
        quanta, bounds = (
            _louder(saturation.clamp(tensor, references[0]), tensor) / tensor.scale + tensor.zero_point,
            np.iinfo(tensor.dtype),
        )
        row.clipped_values += int(np.count_nonzero((quanta < bounds.min - 1) | (quanta > bounds.max + 1)))


def _real(stored: Array, tensor: Tensor) -> Array:
    """As in the float model, before `quantize` gave the channels their gains."""
    values = dequantize(stored, tensor)
    return values if tensor.gains is None else np.asarray(values / tensor.channel_gains)


def _louder(real: Array, tensor: Tensor) -> Array:
    return real if tensor.gains is None else np.asarray(real * tensor.channel_gains)


def _is_idle(row: LayerError, node: Node | None) -> bool:
    """Whether it only passes values on."""
    passes_on = node is None or selects_values(node) or bool(node.subgraphs) or node.op == "DEQUANTIZE"
    return passes_on and row.own.snr_db >= _LOSSLESS_DB


def _link_feeders(graph: Graph, rows: Mapping[Tensor, LayerError]) -> None:
    nearest = {tensor: [row] for tensor, row in rows.items()}
    for node in all_nodes(graph):
        feeders = list(dict.fromkeys(row for tensor in node.inputs for row in nearest.get(tensor, ())))
        for tensor in node.outputs:
            if tensor in rows:
                rows[tensor].feeders = feeders
            else:
                nearest[tensor] = feeders


class _Recorder(Probe):
    def __init__(self, graph: Graph, max_iterations: int) -> None:
        super().__init__(graph, max_iterations)
        self.seen: dict[Tensor, list[Array]] = defaultdict(list)  # in the last run

    def run(self, call: Call) -> list[Array]:
        self.seen.clear()
        return super().run(call)

    def see(self, tensor: Tensor, values: Array) -> Array:
        self.seen[tensor].append(values)
        return values

    def reals(self, tensor: Tensor) -> list[Array]:
        return [_real(values, tensor) for values in self.seen[tensor]]


class _Follower(_Recorder):
    """It records its own results, but goes on from the leader's."""

    def __init__(self, graph: Graph, max_iterations: int, leader: _Recorder, leaders: Mapping[Tensor, Tensor]) -> None:
        super().__init__(graph, max_iterations)
        self._leader, self._leaders = leader, leaders

    def see(self, tensor: Tensor, values: Array) -> Array:
        turn, source = len(self.seen[tensor]), self._leaders.get(tensor)
        super().see(tensor, values)
        if not source or turn >= len(self._leader.seen[source]):
            return values
        real = _louder(_real(self._leader.seen[source][turn], source).reshape(tensor.shape), tensor)
        return quantize(real, tensor) if tensor.quantization and tensor.dtype.kind != "f" else real.astype(tensor.dtype)
