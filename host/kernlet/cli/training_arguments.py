"""The options that make a model learn."""

from typing import Annotated, Any

import typer

from kernlet.cli.groups import Group
from kernlet.errors import UsageError
from kernlet.options import LOSSES, OPTIMIZERS, Training

_DEFAULT = Training()
_LAYERS_HELP = "How many of the last layers with weights learn, or all."

Layers = Annotated[
    str | None, typer.Option("--layers", "--trainable", metavar="LAYERS", help=f"{_LAYERS_HELP} [default: 1]")
]
Trainable = Annotated[
    str | None, typer.Option("--trainable", metavar="LAYERS", help=f"Add a training step. {_LAYERS_HELP}")
]


def learning_settings(
    loss: Annotated[str | None, typer.Option(metavar="|".join(LOSSES), help=f"[default: {_DEFAULT.loss}]")] = None,
    optimizer: Annotated[
        str | None, typer.Option(metavar="|".join(OPTIMIZERS), help=f"[default: {_DEFAULT.optimizer}]")
    ] = None,
    learning_rate: Annotated[float | None, typer.Option(help=f"[default: {_DEFAULT.learning_rate}]")] = None,
    momentum: Annotated[float | None, typer.Option(help="Of sgd. [default: 0]")] = None,
    batch_size: Annotated[
        int | None, typer.Option(help="Samples whose gradients are summed for an update. [default: 1]")
    ] = None,
) -> dict[str, Any]:
    """The fields of Training that the user set."""
    settings = {
        "loss": loss,
        "optimizer": optimizer,
        "learning_rate": learning_rate,
        "momentum": momentum,
        "batch_size": batch_size,
    }
    return {name: value for name, value in settings.items() if value is not None}


Learning = Annotated[dict[str, Any], Group(learning_settings)]


def with_layers(settings: dict[str, Any], layers: str | None) -> dict[str, Any]:
    return settings if layers is None else {**settings, "layers": int(layers) if layers.isdecimal() else layers.lower()}


def training_option(trainable: str | None, settings: dict[str, Any]) -> dict[str, Any]:
    """For a command whose model learns only if the user says so."""
    if trainable is None and settings:
        raise UsageError(f"--{min(settings).replace('_', '-')} needs --trainable")
    return {} if trainable is None else {"training": with_layers(settings, trainable)}
