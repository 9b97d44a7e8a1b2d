"""What a model costs: flash, RAM and time."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kernlet.compiler import compile_graph, number_layers
from kernlet.frontends.source import read_graph
from kernlet.image.image import Image
from kernlet.ir.graph import Array, Graph
from kernlet.lowering.selection import Selector
from kernlet.ops.control.control_flow import subgraph_of
from kernlet.quantization.fidelity import Trial
from kernlet.quantization.probing import Probe
from kernlet.quantization.samples import Call
from kernlet.runners.device import Device
from kernlet.runners.profiling import profile
from kernlet.runners.reference import Observer
from kernlet.targets.cores import find_target
from kernlet.targets.prices import price_list

OpenDevice = Callable[[Image], Device | None]  # None if the time is to be estimated


@dataclass(frozen=True)
class Costs:
    payload_bytes: int
    arena_bytes: int
    time: int  # of a run on the first sample
    unit: str  # "cycles" or "instructions"
    milliseconds: float | None
    is_estimated: bool  # by the compiler, and not counted on a board or in an emulator
    method: str  # sentences on where the time comes from


def costs_of(trial: Trial, open_device: OpenDevice) -> Costs:
    image, call = trial.image, next(iter(trial.samples))
    sizes = (len(image.payload), image.arena_bytes)
    if not (device := open_device(image)):
        unit = "cycles" if find_target(image.options.cpu).pipeline else "instructions"
        method = f"Estimated {unit} are the compiler's, for a {image.options.cpu}. A --board that has room counts them."
        return Costs(*sizes, _estimate(image, call), unit, None, True, method)
    with device:
        found = profile(device, call.arrays)
    cycles, method = found.cycles(found.whole), " ".join([f"Run on {found.where}.", *found.caveats()])
    time, unit = (found.total, found.unit) if cycles is None else (cycles, "cycles")
    return Costs(*sizes, time, unit, found.clock.milliseconds(cycles), False, method)


def _estimate(image: Image, call: Call) -> int:
    """The sum of the steps' prices. Those of a WHILE count once for each time that it goes round on this sample."""
    graph = read_graph(image.source, image.options)
    number_layers(graph)
    bodies = {node.layers: subgraph_of(node, "body") for node in graph.nodes if node.op == "WHILE"}
    counter = _CallCounter(graph, image.options.max_iterations)
    if bodies:
        counter.run(call)
    turns = {layers: counter.calls[body] for layers, body in bodies.items()}
    program = compile_graph(graph, image.source, image.options, Selector())[1]
    prices, steps = price_list(find_target(image.options.cpu).prices), program.steps[program.reset_steps :]
    return round(sum(prices.cycles(step.work) * turns.get(step.layers, 1) for step in steps if step.work))


class _CallCounter(Probe):
    def __init__(self, graph: Graph, max_iterations: int) -> None:
        super().__init__(graph, max_iterations)
        self.calls: Counter[Graph] = Counter()

    def call(self, graph: Graph, arguments: Sequence[Array], observe: Observer | None = None) -> list[Array]:
        self.calls[graph] += 1
        return super().call(graph, arguments, observe)
