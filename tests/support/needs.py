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
