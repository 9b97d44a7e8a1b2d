"""Everything beside the model that decides the payload."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kernlet.cpus import DEFAULT_CPU, find_cpu
from kernlet.errors import UsageError

DEFAULT_MAX_ITERATIONS = 10_000

InputShapes = Mapping[Any, Sequence[int]]


@dataclass(frozen=True)
class Options:
    cpu: str = DEFAULT_CPU
    optimize: str = "speed"
    input_shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)  # by name, or by position in digits
    max_iterations: int = DEFAULT_MAX_ITERATIONS  # of each WHILE
    kernels: tuple[str, ...] | None = None  # all that the target's firmware has, if that is fixed

    def __post_init__(self) -> None:
        find_cpu(self.cpu)
        if self.optimize not in ("speed", "ram"):
            raise UsageError(f"optimize must be 'speed' or 'ram', not {self.optimize!r}")
        if not isinstance(self.max_iterations, int) or not 0 < self.max_iterations < 1 << 31:
            raise UsageError(f"the iteration cap must be from 1 to {(1 << 31) - 1}, not {self.max_iterations!r}")


def make_options(input_shapes: InputShapes | None = None, **others: Any) -> Options:
    """Options from arguments as a user writes them."""
    try:
        shapes = {str(key): tuple(map(operator.index, shape)) for key, shape in (input_shapes or {}).items()}
    except (TypeError, AttributeError):
        raise UsageError(f"input_shapes maps names or positions to lists of sizes, unlike {input_shapes!r}") from None
    return Options(input_shapes=shapes, **others)
