"""Tells the user where their own Python failed, without kernlet's part of the traceback."""

import traceback
from pathlib import Path

from kernlet.errors import KernletError

FAULTS = (Exception, SystemExit)  # all that a plugin's code may raise, but the user's Ctrl-C


def describe_fault(error: BaseException, file: Path) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
    text = str(error) if isinstance(error, KernletError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename == str(file):
        lines, text = [error.lineno], f"SyntaxError: {error.msg}"
    return f"{file.name}{f', line {lines[-1]}' if lines else ''}: {text}"
