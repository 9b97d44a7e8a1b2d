"""Everything that a user can get wrong."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass


class KernletError(Exception):
    """The base of every error that kernlet raises on purpose."""


class UsageError(KernletError):
    """An option or argument is wrong."""


class FileError(KernletError):
    """A file cannot be read or written."""


class ModelError(KernletError):
    """A model is damaged, breaks an operator's rules or passes a limit."""


@dataclass(frozen=True)
class Obstacle:
    """Why one node cannot be compiled."""

    node: int
    operator: str
    output: str
    name: str
    reason: str

    def __str__(self) -> str:
        return f'node {self.node}  {self.operator}  {self.output}  "{self.name}": {self.reason}'


class UnsupportedModelError(ModelError):
    """Lists every node that stands in the way."""

    def __init__(self, model: str, obstacles: Sequence[Obstacle]) -> None:
        super().__init__(model, obstacles)
        self.model = model
        self.obstacles = tuple(obstacles)
        self.cut: tuple[str, ...] = ()  # the outputs of the part that comes before them, for `outputs=`

    def __str__(self) -> str:
        count = "1 node" if len(self.obstacles) == 1 else f"{len(self.obstacles)} nodes"
        text = "\n  ".join([f"{self.model} has {count} that kernlet cannot compile", *map(str, self.obstacles)])
        options = shlex.join(word for name in self.cut for word in ("--keep-output", name))
        return f"{text}\nTo compile only the part before, add {options}" if self.cut else text


class ImageError(KernletError):
    """A compiled image is damaged, or the runtime refuses it."""


class InputError(KernletError):
    """Data does not suit the model's inputs."""


class ExecutionError(KernletError):
    """A model stopped while it ran, as on an index out of range."""


class ToolError(KernletError):
    """A compiler, emulator, programmer or optional package is missing or failed."""


class PluginError(KernletError):
    """A plugin is missing, cannot be imported or compiled, or breaks its own word."""


class DeviceError(KernletError):
    """A board cannot be reached, does not fit the model, or misbehaves."""


class KernletWarning(UserWarning):
    """The work was done, but not quite as asked: inputs were clipped, or an image was recompiled."""
