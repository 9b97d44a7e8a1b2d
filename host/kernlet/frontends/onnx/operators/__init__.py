"""How each ONNX operator is written in TFLite's, by family."""

import importlib
import pkgutil

# Every module registers what it translates, so a new one needs no entry in a list.
for _module in pkgutil.iter_modules(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
