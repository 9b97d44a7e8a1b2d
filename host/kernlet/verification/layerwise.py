"""The three-way comparison, layer by layer: NumPy against the simulator, and the simulator against devices.

Each tensor is looked at when it is produced, before its bytes are reused. The reference then goes on from the
simulator's values, so a layer answers for its own error alone, and float rounding does not pile up into a false alarm.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kernlet.errors import ImageError, InputError
from kernlet.image.image import Image
from kernlet.image.step_map import ProductInfo
from kernlet.ir.graph import Array, Graph, Node
from kernlet.ops.base import OPERATORS, Trait, Values, has_trait
from kernlet.runners.base import Machine
from kernlet.runners.reference import Reference
from kernlet.runners.simulator import Simulator
from kernlet.verification.tolerance import EXACT, Difference, Tolerance, compare

REFERENCE = "numpy"

_SHARE_FOR_TERMS = 0.1  # of rtol


@dataclass
class Row:
    """A layer, a fused chain of them, or an output of the model, with its worst difference from each other party."""

    layers: tuple[int, ...]  # none for an output
    title: str
    output: int | None = None
    differences: dict[str, Difference] = field(default_factory=dict)


@dataclass(frozen=True)
class Mismatch:
    party: str
    row: Row
    sample: int
    difference: Difference

    def __str__(self) -> str:
        pair = "NumPy and the simulator" if self.party == REFERENCE else f"the simulator and {self.party}"
        return f"{pair} first differ at {self.row.title}, on sample {self.sample}: {self.difference}"


@dataclass
class Verdict:
    image: Image
    parties: tuple[str, ...]  # NumPy, then each device
    rows: list[Row]
    samples: int = 0
    mismatches: dict[str, Mismatch] = field(default_factory=dict)  # the earliest row, for each party that has one

    @property
    def passed(self) -> bool:
        return not self.mismatches


@dataclass(frozen=True)
class Probe:
    """Bytes of the arena to compare. They are read just before step number `ready` runs."""

    row: int
    dtype: np.dtype[Any]
    offset: int
    size: int
    ready: int
    product: ProductInfo | None = None


def verify(
    image: Image,
    samples: Iterable[Sequence[Array]],
    devices: Mapping[str, Machine] | None = None,
    tolerance: Tolerance | None = None,
) -> Verdict:
    """Each sample has an array for each input. They are consecutive calls after one reset."""
    check = _Check(image, devices or {}, tolerance or Tolerance())
    for sample in samples:
        check.run(sample)
    if check.verdict.samples and (unseen := [row for row in check.verdict.rows if not row.differences]):
        raise InputError(f"the samples are too few to reach {unseen[0].title}, so it was not checked")
    return check.verdict


class _Check:
    def __init__(self, image: Image, devices: Mapping[str, Machine], tolerance: Tolerance) -> None:
        self._reference, self._simulator, self._devices = Reference(image), Simulator(image), devices
        self._tolerance = tolerance
        rows, self._probes = plan_probes(image, self._reference.graph)
        self.verdict = Verdict(image, (REFERENCE, *devices), rows)
        self._first_wrong_probe: dict[str, int] = {}
        for device in devices.values():
            device.reload()  # the simulator has learned nothing

    def run(self, sample: Sequence[Array]) -> None:
        arrays = self._simulator.prepare(*sample)
        simulated = read_probes(self._simulator, arrays, self._probes)
        reached = self._compare_reference(arrays, simulated)
        for name, device in self._devices.items():
            for index, probe in zip(reached, _walk(device, arrays, [self._probes[at] for at in reached]), strict=True):
                expected = simulated[index]
                same = device.checksum(probe.offset, probe.size) == zlib.crc32(expected.tobytes())
                self._record(name, index, compare(expected if same else _read(device, probe), expected, EXACT))
        self.verdict.samples += 1

    def _compare_reference(self, arrays: Sequence[Array], simulated: list[Array]) -> list[int]:
        """Returns the probes that it compared. Those of layers that the invocation skipped hold no values."""
        by_layer: dict[int | None, list[int]] = defaultdict(list)
        for index, probe in enumerate(self._probes):
            by_layer[probe.product.origin.layer if probe.product else None].append(index)
        reached = list(by_layer[None])

        def observe(layer: int, operands: Values, results: list[Array]) -> list[Array]:
            tolerance = _tolerance_for(self._reference.graph.nodes[layer], operands, self._tolerance)
            adopted = [np.array(result, order="C") for result in results]
            reached.extend(by_layer[layer])
            for index in by_layer[layer]:
                product = self._probes[index].product
                assert product
                whole = results[product.origin.output]
                positions = product.origin.positions(whole.shape)
                difference = compare(simulated[index], whole.ravel()[positions], tolerance, magnitude_of=whole)
                self._record(REFERENCE, index, difference)
                adopted[product.origin.output].flat[positions] = simulated[index]
            return adopted

        for index, expected in zip(by_layer[None], self._reference.run_observed(arrays, observe), strict=True):
            self._record(REFERENCE, index, compare(simulated[index], expected.ravel(), self._tolerance))
        return sorted(reached)

    def _record(self, party: str, probe: int, difference: Difference) -> None:
        row = self.verdict.rows[self._probes[probe].row]
        row.differences[party] = max(row.differences.get(party, difference), difference)
        if difference.wrong and probe < self._first_wrong_probe.get(party, len(self._probes)):
            self._first_wrong_probe[party] = probe
            self.verdict.mismatches[party] = Mismatch(party, row, self.verdict.samples, difference)


def _tolerance_for(node: Node, operands: Values, usual: Tolerance) -> Tolerance:
    """A float sum's rounding error grows with its terms, not with its result, which is near 0 if they cancel."""
    if not has_trait(node, Trait.SUMS_INPUT) or node.output.dtype.kind != "f":
        return usual
    with np.errstate(all="ignore"):
        (gross,) = OPERATORS[node.op].evaluate(node, [np.abs(operands[0]), *operands[1:]])
    largest = float(gross[np.isfinite(gross)].max(initial=0))
    return replace(usual, atol=usual.atol + usual.rtol * _SHARE_FOR_TERMS * largest)


def read_probes(
    machine: Machine, arrays: Sequence[Array], probes: Sequence[Probe], entry: int | None = None
) -> list[Array]:
    """Calls an entry point: by default the one that runs every layer."""
    return [_read(machine, probe) for probe in _walk(machine, arrays, probes, entry)]


def _walk(
    machine: Machine, arrays: Sequence[Array], probes: Sequence[Probe], entry: int | None = None
) -> Iterator[Probe]:
    machine.write_inputs(arrays)
    machine.begin(machine.image.whole_entry if entry is None else entry)
    for probe in probes:
        machine.run_until(probe.ready)
        yield probe


def _read(machine: Machine, probe: Probe) -> Array:
    return np.frombuffer(machine.read(probe.offset, probe.size), probe.dtype)


def plan_probes(image: Image, graph: Graph) -> tuple[list[Row], list[Probe]]:
    """The rows in the source's order, and the probes in the order of the steps."""
    step_map = image.step_map
    theirs = [[(tensor.dtype, tensor.shape) for tensor in group] for group in (graph.inputs, graph.outputs)]
    ours = [[(info.dtype, info.shape) for info in group] for group in (image.inputs, image.outputs)]
    if ours != theirs or len(step_map.layers) != len(graph.nodes):
        raise ImageError(f"the payload of {image.source.name} was not compiled from the source that it is stored with")
    chains = _fused_chains(graph, {product.origin.layer for product in step_map.products})
    rows = [Row(layers, step_map.describe_layers(layers)) for layers in chains]
    row_of = {layers[-1]: row for row, layers in enumerate(chains)}
    probes = []
    for product in sorted(step_map.products, key=lambda product: product.ready):
        origin = product.origin
        try:
            tensor = graph.nodes[origin.layer].outputs[origin.output]
            is_sound = len(origin.positions(tensor.shape)) * tensor.dtype.itemsize == product.size
            probes.append(
                Probe(row_of[origin.layer], tensor.dtype, product.offset, product.size, product.ready, product)
            )
        except (IndexError, KeyError, ValueError):
            is_sound = False
        if not is_sound:
            raise ImageError(f"the step map of {image.source.name} does not describe its source, at {origin}")
    for index, (info, offset) in enumerate(zip(image.outputs, image.output_offsets, strict=True)):
        probes.append(Probe(len(rows), info.dtype, offset, info.nbytes, len(step_map.steps)))
        rows.append(Row((), f'output {index} ("{info.name}")', index))
    return rows, probes


def _fused_chains(graph: Graph, observed: set[int]) -> list[tuple[int, ...]]:
    """For each observed layer: the unobserved layers that were fused into it, and then the layer itself."""
    producer = {tensor: layer for layer, node in enumerate(graph.nodes) for tensor in node.outputs}
    claimed, chains = set(observed), []
    for layer in sorted(observed & set(producer.values())):
        chain = [layer]
        for member in chain:
            feeders = {producer.get(tensor) for tensor in graph.nodes[member].inputs if tensor.data is None}
            unseen = sorted(feeder for feeder in feeders if feeder is not None and feeder not in claimed)
            claimed.update(unseen)
            chain += unseen
        chains.append(tuple(sorted(chain)))
    return chains
