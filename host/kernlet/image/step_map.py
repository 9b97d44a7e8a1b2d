"""Ties the payload's steps and the arena's bytes back to the layers of the source model."""

from dataclasses import dataclass

from kernlet.ir.graph import Origin


@dataclass(frozen=True)
class StepInfo:
    kernel: str
    layers: tuple[int, ...]  # several if they were fused
    macs: int
    flash_bytes: int  # its record, and the constants that it is the first to use
    ranges: tuple[tuple[int, int], ...]  # the offset and size of each part of the arena that it may touch


@dataclass(frozen=True)
class ProductInfo:
    """Bytes of the arena that hold values of the source model just before the step `ready` runs."""

    origin: Origin
    offset: int
    size: int
    ready: int


@dataclass(frozen=True)
class Block:
    """A live range, placed in the arena. It starts at -1 for an input, and ends at the step count for an output."""

    name: str
    offset: int
    size: int
    first: int
    last: int


@dataclass(frozen=True)
class LayerInfo:
    operator: str
    name: str  # of its first output
    output: str  # that output's type and shape


@dataclass(frozen=True)
class PluginInfo:
    """A plugin that the payload was compiled with. None of its code is kept."""

    name: str
    file: str  # without its folders
    digest: str
    kernel: str | None  # if it is in C


@dataclass(frozen=True)
class StepMap:
    layers: tuple[LayerInfo, ...]
    steps: tuple[StepInfo, ...]
    products: tuple[ProductInfo, ...]
    blocks: tuple[Block, ...]
    plugins: tuple[PluginInfo, ...] = ()

    def stays_within(self, arena_bytes: int) -> bool:
        """Whether every layer, step and byte of the arena that it refers to exists."""
        spans = [(item.offset, item.size) for item in self.products] + [(b.offset, b.size) for b in self.blocks]
        spans += [span for step in self.steps for span in step.ranges]
        layers = [layer for step in self.steps for layer in step.layers] + [p.origin.layer for p in self.products]
        return (
            all(0 <= offset <= offset + size <= arena_bytes for offset, size in spans)
            and all(0 <= layer < len(self.layers) for layer in layers)
            and all(0 <= product.ready <= len(self.steps) for product in self.products)
            and all(-1 <= block.first <= block.last <= len(self.steps) for block in self.blocks)
            and all(0 <= count < 1 << 63 for step in self.steps for count in (step.macs, step.flash_bytes))
        )

    def live_bytes(self, step: int) -> int:
        """How many bytes are live in a step. Where its output overwrites its input, they count once."""
        total = covered = 0
        for start, stop in sorted((b.offset, b.offset + b.size) for b in self.blocks if b.first <= step <= b.last):
            total += max(stop - max(start, covered), 0)
            covered = max(covered, stop)
        return total

    def describe_layers(self, layers: tuple[int, ...]) -> str:
        if not layers:
            return "the copy to an output"
        last = self.layers[max(layers)]
        number = f"layer {layers[0]}" if len(layers) == 1 else f"layers {min(layers)}-{max(layers)}"
        return f'{number} ({"+".join(self.layers[layer].operator for layer in layers)}, "{last.name}")'

    def describe_step(self, step: int) -> str:
        if not 0 <= step < len(self.steps):
            return f"step {step}"
        return f"step {step} ({self.steps[step].kernel}) of {self.describe_layers(self.steps[step].layers)}"
