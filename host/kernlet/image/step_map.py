"""Ties the payload's steps and the arena's bytes back to the layers of the source model."""

from dataclasses import dataclass

from kernlet.graph import Origin


@dataclass(frozen=True)
class StepInfo:
    kernel: str
    layers: tuple[int, ...]  # several if they were fused
    macs: int
    flash_bytes: int  # its record, and the constants that it is the first to use
    ranges: tuple[tuple[int, int], ...]  # the offset and size of each part of the arena that it may touch


@dataclass(frozen=True)
class ProductInfo:
    """Once the next step is `ready`, these bytes of the arena hold values of the source model."""

    origin: Origin
    offset: int
    size: int
    ready: int


@dataclass(frozen=True)
class Block:
    """Bytes of the arena that are in use from one step to another: -1 for an input, the step count for an output."""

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
class StepMap:
    layers: tuple[LayerInfo, ...]
    steps: tuple[StepInfo, ...]
    products: tuple[ProductInfo, ...]
    blocks: tuple[Block, ...]

    def live_bytes(self, step: int) -> int:
        """Bytes that an output shares with the input that it overwrites count once."""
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
