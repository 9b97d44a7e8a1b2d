"""What each layer costs on a board."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, groupby, islice

from kernlet.image.image import Image
from kernlet.ir.graph import Array
from kernlet.runners.device import Device
from kernlet.runners.latency import Clock, warm_run
from kernlet.targets.cycles import Cycles


@dataclass
class LayerCost:
    layers: tuple[int, ...]
    title: str
    kernels: list[str]
    cost: int = 0
    macs: int = 0  # of one pass through its steps, if it is a loop
    flash_bytes: int = 0
    ram_bytes: int = 0  # live at its peak
    modelled: Cycles | None = None


@dataclass(frozen=True)
class Second:
    """What a second of sound costs."""

    cost: int
    cycles: int | None


@dataclass(frozen=True)
class Profile:
    image: Image
    board: str
    where: str  # what ran the firmware
    unit: str  # "cycles" on hardware, "instructions" under emulation
    rows: list[LayerCost]
    stack_bytes: int
    clock: Clock
    second: Second | None = None  # behind a front end, where the rows are of a stride on which the model runs

    @property
    def total(self) -> int:
        return sum(row.cost for row in self.rows)

    @property
    def macs(self) -> int:
        return sum(row.macs for row in self.rows)

    @property
    def whole(self) -> LayerCost:
        """The model as one row."""
        modelled = sum((row.modelled for row in self.rows if row.modelled), Cycles())
        sizes = (self.macs, len(self.image.payload), self.image.arena_bytes)
        return LayerCost((), "total", [], self.total, *sizes, modelled if self.clock.is_modelled else None)

    def cycles(self, row: LayerCost) -> int | None:
        if row.modelled:
            return row.modelled.total
        return row.cost if self.unit == "cycles" else None

    def weight(self, row: LayerCost) -> int:
        """What shares are taken of: cycles where they stand for a real board's time, and else the cost."""
        return row.modelled.total if row.modelled and self.clock.timing else row.cost

    def caveats(self) -> list[str]:
        has_cycles = self.unit == "cycles" or self.clock.is_modelled
        instructions = [] if has_cycles else ["An emulator counts instructions, which are not cycles."]
        step = ["The figures are of a training step."] if self.image.options.training else []
        return [*step, *instructions, *self.clock.caveats()]


def layer_sizes(image: Image) -> dict[tuple[int, ...], LayerCost]:
    """All but the cost, which needs a board."""
    step_map = image.step_map
    rows: dict[tuple[int, ...], LayerCost] = {}
    for index, step in enumerate(step_map.steps):
        row = rows.setdefault(step.layers, LayerCost(step.layers, step_map.describe_layers(step.layers), []))
        row.kernels += [step.kernel] if step.kernel not in row.kernels else []
        row.macs += step.macs
        row.flash_bytes += step.flash_bytes
        row.ram_bytes = max(row.ram_bytes, step_map.live_bytes(index))
    return rows


def profile(device: Device, sample: Sequence[Array]) -> Profile:
    """Of one invocation, which for a model that learns is a training step."""
    return _profile(device, sample, _training_step if device.image.options.training else warm_run)


def _training_step(device: Device, sample: Sequence[Array]) -> None:
    device.write_inputs(device.prepare(*sample))
    device.call(device.image.whole_entry)


def profile_stream(device: Device, strides: Iterable[Sequence[Array]]) -> Profile:
    """Of the first stride that gives a result. The strides from there to the next give the cost of a second."""
    stream, endless, is_modelled = device.stream, cycle(strides), Clock.of(device).is_modelled
    assert stream
    for stride in islice(endless, stream.strides_for(1) - 1):
        device.run(*stride)
    found = _profile(device, next(endless), lambda device, stride: device.run(*stride))
    cost = cycles = 0
    for stride in islice(endless, stream.every):
        device.run(*stride)
        cost += device.last_cycles.instructions if is_modelled else device.last_cost.count
        cycles += device.last_cycles.total if is_modelled else device.last_cost.count
    rounds = stream.sample_rate / (stream.stride * stream.every)
    has_cycles = is_modelled or found.unit == "cycles"
    return replace(found, second=Second(round(cost * rounds), round(cycles * rounds) if has_cycles else None))


def _profile(device: Device, sample: Sequence[Array], run: Callable[[Device, Sequence[Array]], object]) -> Profile:
    rows, clock = layer_sizes(device.image), Clock.of(device)
    if clock.is_modelled:
        run(device, sample)
        _model_costs(device, rows)
    else:
        _count_costs(device, sample, rows)
    link = device.link
    return Profile(device.image, device.name, link.name, link.unit, list(rows.values()), device.stack_bytes, clock)


def _model_costs(device: Device, rows: Mapping[tuple[int, ...], LayerCost]) -> None:
    """The model tells the steps of the last run apart, so no layer pays for being measured."""
    by_step = device.link.modelled_cycles() or {}
    for index, step in enumerate(device.image.step_map.steps):
        row = rows[step.layers]
        row.modelled = (row.modelled or Cycles()) + by_step.get(index, Cycles())
        row.cost = row.modelled.instructions


def _count_costs(device: Device, sample: Sequence[Array], rows: Mapping[tuple[int, ...], LayerCost]) -> None:
    """A loop's steps all belong to one layer, so each run of a layer's steps is timed whole."""
    device.write_inputs(device.prepare(*sample))
    device.begin(device.image.whole_entry)
    stop = device.image.header.reset_steps
    for layers, steps in groupby(device.image.step_map.steps[stop:], lambda step: step.layers):
        stop += len(list(steps))
        device.run_until(stop)
        rows[layers].cost += device.last_cost.count
