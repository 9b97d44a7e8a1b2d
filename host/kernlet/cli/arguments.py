"""The arguments that several commands take, and the image that they describe."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from kernlet.audio.settings import PRESET_STRIDES
from kernlet.cli.groups import Group
from kernlet.data.sounds import is_sound
from kernlet.device.boards import all_boards, choose_target, find_board
from kernlet.errors import UsageError
from kernlet.files import spare_inputs
from kernlet.frontends.audio_files import open_frontend
from kernlet.frontends.c_array import C_SUFFIXES
from kernlet.frontends.plugins.loading import load_plugins
from kernlet.frontends.source import Source
from kernlet.image.image import Image
from kernlet.ir.graph import Shape
from kernlet.opening import as_image
from kernlet.options import DEFAULT_MAX_ITERATIONS, SCALE_PRODUCTS
from kernlet.targets.cores import DEFAULT_CPU, TARGETS

BOARD_HELP = "A name from `kernlet boards`, a .toml file, or platformio:ID."


def board_names() -> list[str]:
    return [board.name for board in all_boards()]


ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A .tflite, .circle, .onnx, .pb or .kimg file, or a C array.")
]
CpuName = Annotated[
    str | None,
    typer.Option(
        "--cpu",
        metavar="CPU",
        help=f"{', '.join(TARGETS)}. [default: {DEFAULT_CPU}]",
        autocompletion=lambda: list(TARGETS),
    ),
]
BoardName = Annotated[str | None, typer.Option("--board", metavar="BOARD", help=BOARD_HELP, autocompletion=board_names)]
Port = Annotated[str | None, typer.Option("--port", metavar="PORT", help="The board's serial port, or auto.")]
Emulator = Annotated[
    str | None, typer.Option("--emulator", metavar="unicorn|qemu", help="[default: as the board file says]")
]
Optimize = Annotated[
    str | None,
    typer.Option("--optimize", metavar="speed|ram", help="[default: speed]", autocompletion=lambda: ["speed", "ram"]),
]
InputShapes = Annotated[
    list[str] | None,
    typer.Option(
        "--input-shape", metavar="[NAME=]1,96,96,3", help="An input's shape, by name or position. Repeatable."
    ),
]
MaxIterations = Annotated[
    int | None,
    typer.Option("--max-iterations", help=f"The cap on each WHILE loop. [default: {DEFAULT_MAX_ITERATIONS}]"),
]
SignatureKey = Annotated[
    str | None,
    typer.Option(
        "--signature",
        metavar="KEY",
        help="Which of the model's signatures to use. [default: that of its first subgraph]",
    ),
]
ScaleProduct = Annotated[
    str | None,
    typer.Option(
        "--scale-product",
        metavar="float32|float64",
        help="How dense layers multiply two scales. float64 rounds as newer TFLM does. [default: float32]",
        autocompletion=lambda: list(SCALE_PRODUCTS),
    ),
]
KeptOutputs = Annotated[
    list[str] | None,
    typer.Option(
        "--keep-output",
        metavar="NAME",
        help="Cut the model at a tensor, by its name or its layer's number. Repeatable.",
    ),
]
FrontendName = Annotated[
    str | None,
    typer.Option(
        "--frontend",
        metavar="NAME|FILE",
        help=f"Audio features to put in front: {', '.join(PRESET_STRIDES)}, a .toml file or a preprocessor .tflite.",
    ),
]
RunEvery = Annotated[
    int | None,
    typer.Option(
        "--run-every", metavar="FRAMES", help="How often a model without state runs, behind --frontend. [default: 1]"
    ),
]
Regions = Annotated[
    list[str] | None,
    typer.Option(
        "--region", metavar="NAME=BYTES", help="A RAM bank to spread the arena over, the fastest first. Repeatable."
    ),
]
SeparateState = Annotated[
    bool, typer.Option("--separate-state", help="Keep the state apart, so that models can share the rest of the arena.")
]
PluginFiles = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Your own custom operators. The file is run. Repeatable."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


def compile_options(
    optimize: Optimize = None,
    input_shapes: InputShapes = None,
    max_iterations: MaxIterations = None,
    signature: SignatureKey = None,
    scale_product: ScaleProduct = None,
    kept_outputs: KeptOutputs = None,
    regions: Regions = None,
    separate_state: SeparateState = False,
    frontend: FrontendName = None,
    run_every: RunEvery = None,
    plugins: PluginFiles = None,
) -> dict[str, Any]:
    """The fields of Options that the user set, apart from the target. Every command that compiles takes these."""
    shapes = dict(_parse_shape(text, position) for position, text in enumerate(input_shapes or ()))
    fields = {
        "optimize": optimize,
        "input_shapes": shapes or None,
        "max_iterations": max_iterations,
        "signature": signature,
        "scale_product": scale_product,
        "outputs": kept_outputs or None,
        "regions": _parse_regions(regions) if regions else None,
        "separate_state": separate_state or None,
        "frontend": open_frontend(frontend),
        "run_every": run_every,
        "plugins": load_plugins(plugins) or None,
    }
    return {key: value for key, value in fields.items() if value is not None}


Compiling = Annotated[dict[str, Any], Group(compile_options)]


def chosen_options(compiling: dict[str, Any], cpu: str | None, board: str | None = None) -> dict[str, Any]:
    """Adds the target to the options. A board stands for its core, its flash and its room."""
    cpu, flash = choose_target(cpu, board)
    target = {"cpu": cpu, "flash": flash, "fits": find_board(board).fits if board else None}
    return {key: value for key, value in target.items() if value is not None} | compiling


def open_image(model: Path | Source | Image, chosen: dict[str, Any], board: str | None = None) -> Image:
    """A model is compiled for the `board` that it is to run on.

    A .kimg runs on any board, so it is used as it is unless the user chose other options than it was compiled with.
    """
    cpu, flash = choose_target(chosen.get("cpu"), board)
    room: dict[str, Any] = {"fits": find_board(board).fits} if board else {}
    return as_image(model, cpu or DEFAULT_CPU, flash, **room | chosen)


def summary(image: Image) -> str:
    regions = describe_regions(image.regions)
    return f"for {image.options.cpu}: payload {len(image.payload):,} bytes, arena {image.arena_bytes:,} bytes{regions}"


def describe_regions(regions: Mapping[str, int]) -> str:
    """What follows the size of an arena that is divided."""
    return f" ({', '.join(f'{name} {size:,}' for name, size in regions.items())})" if regions else ""


def require_board(board: object, port: str | None, emulator: str | None) -> None:
    if emulator and not board:
        raise UsageError("--emulator needs --board")
    if port == "":  # an unset shell variable must not turn a run on hardware into an emulated one
        raise UsageError("--port is empty: give a serial port, or auto")


def check_report(option: str, report: Path | None, inputs: Sequence[Path]) -> None:
    """If the user forgets the report's name, as in `--junit *.tflite`, the first model must not be overwritten."""
    if report and report.suffix.lower() in (".tflite", ".circle", ".onnx", ".data", ".pb", ".kimg", *C_SUFFIXES):
        raise UsageError(f"{option} takes the file to write, and {report} is named as a model")
    if report and (report.suffix.lower() in (".toml", ".py") or is_sound(report)):
        raise UsageError(f"{option} takes the file to write, and {report} is named as an input")
    spare_inputs(report, inputs)


def parse_size(option: str, text: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,12}) ?(?:([km])i?)?b?", text.strip().lower().replace("_", ""))):
        raise UsageError(f"{option} takes bytes, or K or M of 1024 each, such as 90000 or 88K, not {text!r}")
    return int(match[1]) << {None: 0, "k": 10, "m": 20}[match[2]]


def _parse_regions(texts: Sequence[str]) -> dict[str, int]:
    regions: dict[str, int] = {}
    for text in texts:
        name, has_name, size = (part.strip() for part in text.partition("="))
        if not has_name:
            raise UsageError(f"--region takes a name and a size, such as dtcm=64K, not {text!r}")
        if name in regions:
            raise UsageError(f"--region names {name} twice")
        regions[name] = parse_size("--region", size)
    return regions


def _parse_shape(text: str, position: int) -> tuple[str, Shape]:
    name, _, sizes = text.rpartition("=")
    sizes = sizes.strip("[]() ")
    if not re.fullmatch(r"[0-9]{1,10}( *[,xX] *[0-9]{1,10})*,?|", sizes):
        raise UsageError(f"--input-shape takes sizes such as 1,96,96,3 or NAME=1,96,96,3, not {text!r}")
    return name or str(position), tuple(map(int, re.findall("[0-9]+", sizes)))
