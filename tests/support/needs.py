"""Skips for what a machine may lack. Under CI=true nothing may be missing, so they fail instead."""

import importlib.util
import os
import shutil

import pytest


def need(condition, what):
    if not condition:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def need_program(name, package):
    need(shutil.which(name), f"{name}, from the Debian package {package}")


def need_module(name):
    need(importlib.util.find_spec(name), f"the Python package {name}")


def need_gcc(cpu):
    """Returns the prefix of the cross tools."""
    name = "riscv64-unknown-elf" if cpu == "rv32imc" else "arm-none-eabi"
    need_program(f"{name}-gcc", f"gcc-{name}")
    return f"{name}-"


def need_qemu(cpu):
    """Returns the program."""
    name, package = ("qemu-system-riscv32", "qemu-system-misc") if cpu == "rv32imc" else ("qemu-system-arm",) * 2
    need_program(name, package)
    return name
