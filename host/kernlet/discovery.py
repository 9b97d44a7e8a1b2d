"""Lets a family of operators be one new module, with no list to add it to."""

import importlib
import pkgutil


def import_modules_of(package: str) -> None:
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        importlib.import_module(f"{package}.{module.name}")
