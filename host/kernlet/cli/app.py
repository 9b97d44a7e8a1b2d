"""The list of commands, and how a run ends."""

import platform
import sys
import traceback
import warnings
from typing import Annotated

import typer

import kernlet
from kernlet.cli.boards import boards_command, platformio_cpu_command
from kernlet.cli.build import build_command
from kernlet.cli.compare import compare_command
from kernlet.cli.compile import compile_command, export_command
from kernlet.cli.console import BAD_INPUT, INTERNAL_ERROR, prepare_streams, print_problem
from kernlet.cli.flash import flash_command
from kernlet.cli.groups import with_groups
from kernlet.cli.inspect import inspect_command
from kernlet.cli.profile import profile_command
from kernlet.cli.quantize import quantize_command
from kernlet.cli.run import run_command
from kernlet.cli.train import train_command
from kernlet.cli.uf2 import uf2_command
from kernlet.cli.verify import verify_command

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
COMMANDS = (
    inspect_command,
    quantize_command,
    compare_command,
    compile_command,
    run_command,
    verify_command,
    profile_command,
    train_command,
    export_command,
    build_command,
    flash_command,
    uf2_command,
    boards_command,
)
for _command in COMMANDS:
    app.command(_command.__name__.removesuffix("_command"))(with_groups(_command))
app.command("platformio-cpu", hidden=True)(platformio_cpu_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"kernlet {kernlet.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Compile TFLite, Circle and ONNX models for microcontrollers, and prove that the board gives the desktop's bytes.

    The exit status is 0 for success, 1 for a mismatch, 2 for bad input or a missing tool, and 3 for a bug in kernlet.
    """


def main() -> None:
    prepare_streams()
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print_problem("warning", str(message))
        try:
            app(prog_name="kernlet")
        except (kernlet.KernletError, OSError, MemoryError) as error:
            print_problem("error", "there is not enough memory" if isinstance(error, MemoryError) else str(error))
            sys.exit(BAD_INPUT)
        except Exception as error:  # Python would exit with 1, which means a mismatch
            _ask_for_report(error)
            sys.exit(INTERNAL_ERROR)


def _ask_for_report(error: Exception) -> None:
    print_problem("internal error", "".join(traceback.format_exception(error)).rstrip())
    versions = f"kernlet {kernlet.__version__} (Python {platform.python_version()}, {sys.platform})"
    print_problem("error", f"this is a bug in {versions}: please report it, with this text, the command and the model")
