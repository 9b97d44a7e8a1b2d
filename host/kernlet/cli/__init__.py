"""The `kernlet` command: argument parsing and printing only."""

from kernlet.cli.app import main

__all__ = ["main"]
