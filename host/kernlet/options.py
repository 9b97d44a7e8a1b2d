"""Everything beside the model that decides the payload."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from kernlet.errors import UsageError
from kernlet.targets.cores import DEFAULT_CPU, find_target
from kernlet.targets.flash import FlashTiming

DEFAULT_MAX_ITERATIONS = 10_000
MOST_BANKS = 7  # a payload has room for one more region, which a separate state takes
STATE_REGION = "state"
SCALE_PRODUCTS = ("float32", "float64")
ALL_LAYERS, LOSSES, OPTIMIZERS = "all", ("cross_entropy", "mse"), ("sgd", "adam")

InputShapes = Mapping[Any, Sequence[int]]


@dataclass(frozen=True)
class Frontend:
    """An audio front end, with the contents of its files. frontends/audio_files.py opens one."""

    name: str
    settings: str = field(repr=False)  # TOML; empty for a preprocessor that was given alone
    preprocessor: bytes = field(default=b"", repr=False)


@dataclass(frozen=True)
class Training:
    """How a model learns. The names and the defaults of the optimisers' settings are PyTorch's."""

    layers: int | str = 1  # the last so many that have weights, or all
    loss: str = "cross_entropy"
    optimizer: str = "sgd"
    learning_rate: float = 0.01  # after a load; it can change at run time
    momentum: float = 0.0
    batch_size: int = 1
    betas: tuple[float, float] = (0.9, 0.999)
    epsilon: float = 1e-8

    def __post_init__(self) -> None:
        rules: dict[str, tuple[str, Callable[[Any], bool]]] = {
            "layers": (
                f"a count from 1, or {ALL_LAYERS!r}",
                lambda count: count == ALL_LAYERS or operator.index(count) > 0,
            ),
            "loss": (" or ".join(map(repr, LOSSES)), LOSSES.__contains__),
            "optimizer": (" or ".join(map(repr, OPTIMIZERS)), OPTIMIZERS.__contains__),
            "learning_rate": ("from 0 to 1e6", lambda rate: 0 <= rate <= 1e6),
            "momentum": ("at least 0 and less than 1", lambda momentum: 0 <= momentum < 1),
            "batch_size": ("from 1 to 65536", lambda size: 0 < operator.index(size) <= 1 << 16),
            "betas": (
                "two numbers of at least 0 and less than 1",
                lambda betas: [0 <= each < 1 for each in betas] == [True] * 2,
            ),
            "epsilon": ("from 1e-20 to 1", lambda epsilon: 1e-20 <= epsilon <= 1),
        }
        for name, (rule, holds) in rules.items():
            with suppress(TypeError, ValueError):
                if not isinstance(getattr(self, name), bool) and holds(getattr(self, name)):
                    continue
            raise UsageError(f"{name} must be {rule}, not {getattr(self, name)!r}")
        if self.momentum and self.optimizer != "sgd":
            raise UsageError(f"momentum belongs to sgd, and {self.optimizer} has betas in its place")


@dataclass(frozen=True)
class Options:
    cpu: str = DEFAULT_CPU
    optimize: str = "speed"
    input_shapes: dict[str, tuple[int, ...]] = field(default_factory=dict, hash=False)  # by name, or position in digits
    max_iterations: int = DEFAULT_MAX_ITERATIONS  # of each WHILE
    kernels: tuple[str, ...] | None = None  # all that the target's firmware has, if that is fixed
    flash: FlashTiming | None = None  # the board's, if it is known
    signature: str | None = None  # the key of the entry point; None for the file's first subgraph
    scale_product: str = "float32"  # the type in which a dense layer multiplies two scales; newer TFLM uses float64
    outputs: tuple[str, ...] = ()  # where the graph is cut, as frontends/cutting.py names tensors
    frontend: Frontend | None = None
    run_every: int | None = None  # frames from one run of the model to the next, behind a front end
    regions: tuple[tuple[str, int], ...] = ()  # the name and size of each RAM bank, the fastest first
    separate_state: bool = False
    training: Training | None = None
    spends_memory: bool = True  # whether a faster kernel may take more RAM or flash; False if the model would not fit

    def __post_init__(self) -> None:
        find_target(self.cpu)
        _check_regions(self.regions)
        if self.optimize not in ("speed", "ram"):
            raise UsageError(f"optimize must be 'speed' or 'ram', not {self.optimize!r}")
        if self.scale_product not in SCALE_PRODUCTS:
            raise UsageError(f"the scale product must be 'float32' or 'float64', not {self.scale_product!r}")
        if not 0 < self.max_iterations < 1 << 31:
            raise UsageError(f"the iteration cap must be from 1 to {(1 << 31) - 1}, not {self.max_iterations!r}")
        if self.run_every is not None and not self.frontend:
            raise UsageError("--run-every counts the frames of a front end, so it needs --frontend")
        if self.run_every is not None and not 0 < self.run_every < 1 << 20:
            raise UsageError(f"--run-every must be from 1 to {(1 << 20) - 1} frames, not {self.run_every!r}")

    @property
    def flash_timing(self) -> FlashTiming:
        """The timing that the cost model uses."""
        return self.flash or find_target(self.cpu).flash


def _check_regions(regions: Sequence[tuple[str, int]]) -> None:
    if len(regions) > MOST_BANKS:
        raise UsageError(f"there can be up to {MOST_BANKS} regions, not {len(regions)}")
    taken = {STATE_REGION: "--separate-state"}
    for name, size in regions:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,30}", name):
            raise UsageError(f"a region's name goes into C: use a letter, then letters, digits and _, unlike {name!r}")
        if name.lower() in taken:
            raise UsageError(f"a region cannot be named {name}: that is taken by {taken[name.lower()]}")
        if size <= 0:
            raise UsageError(f"the region {name} must have some bytes, not {size}")
        taken[name.lower()] = f"the region {name}"


def make_options(base: Options, **chosen: Any) -> Options:
    """`base` with the arguments that are not None, as a user writes them."""
    fields: dict[str, Any] = {}
    if (settings := chosen.pop("training", None)) is not None:
        fields["training"] = make_training(base.training or Training(), settings)
    for name, value in chosen.items():
        convert, rule = _ARGUMENTS[name]
        try:
            fields[name] = getattr(base, name) if value is None else convert(value)
        except (TypeError, AttributeError):
            raise UsageError(f"{name} {rule}, unlike {value!r}") from None
    return replace(base, **fields)


def make_training(base: Training, settings: Mapping[str, Any]) -> Training:
    """`base` with the settings that are not None. NumPy's numbers become Python's, which an image can store."""
    if not isinstance(settings, Mapping):
        raise UsageError(f"training must be a mapping such as {{'layers': 1}}, not {settings!r}")
    if unknown := settings.keys() - vars(base).keys():
        raise UsageError(f"training has no setting {min(unknown)!r}; it has {', '.join(vars(base))}")
    given = {name: value for name, value in settings.items() if value is not None}
    return replace(base, **{name: _plain(value) for name, value in given.items()})


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _name(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return str(value)


def _names(values: Iterable[object]) -> tuple[str, ...]:
    if isinstance(values, str):
        raise TypeError
    return tuple(sorted(map(_name, values)))


def _tensors(values: Iterable[Any]) -> tuple[str, ...]:
    if isinstance(values, str | bytes):
        raise TypeError
    return tuple(str(value if isinstance(value, str) else operator.index(value)) for value in values)


def _regions(sizes: Mapping[str, int]) -> tuple[tuple[str, int], ...]:
    return tuple((_name(name), operator.index(size)) for name, size in sizes.items())


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError
    return value


def _shapes(shapes: InputShapes) -> dict[str, tuple[int, ...]]:
    return {str(key): tuple(map(operator.index, shape)) for key, shape in shapes.items()}


_ARGUMENTS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "cpu": (_name, "is a name"),
    "optimize": (_name, "is 'speed' or 'ram'"),
    "input_shapes": (_shapes, "maps names or positions to lists of sizes"),
    "max_iterations": (operator.index, "is an integer"),
    "flash": (lambda timing: timing, "comes from a board"),
    "scale_product": (_name, "is 'float32' or 'float64'"),
    "signature": (_name, "is a name"),
    "outputs": (_tensors, "is a list of names or layer numbers"),
    "frontend": (lambda frontend: frontend, "has been opened"),
    "run_every": (operator.index, "is an integer"),
    "regions": (_regions, "maps names to sizes in bytes"),
    "separate_state": (_flag, "is True or False"),
    "kernels": (_names, "is a list of names"),
}
