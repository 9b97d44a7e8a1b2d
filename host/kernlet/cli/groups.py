"""Lets several commands take one group of options, which is declared once."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any


@dataclass(frozen=True)
class Group:
    """Annotates a command's parameter. The command gains the options of `gather`, and the parameter gets its result."""

    gather: Callable[..., object]

    @property
    def options(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.gather).parameters.values())


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it, with each group's options in place of its parameter."""
    groups: dict[str, Group] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        for note in getattr(parameter.annotation, "__metadata__", ()):
            if isinstance(note, Group):
                groups[name] = note
        parameters += groups[name].options if name in groups else [parameter]

    @wraps(command)
    def call(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group.gather(**{option.name: given.pop(option.name) for option in group.options})
        command(**given)

    signature = inspect.Signature([parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters])
    call.__signature__ = signature  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call
