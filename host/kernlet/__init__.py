"""Compiles TFLite and Circle models into flash images, and proves that a board computes the desktop's bytes."""

from importlib.metadata import version

from kernlet.api import compile
from kernlet.arrays.functions import amax, amin, mean, permute, prod, sum, transpose
from kernlet.arrays.gradients import vjp
from kernlet.errors import (
    DeviceError,
    ExecutionError,
    FileError,
    ImageError,
    InputError,
    KernletError,
    KernletWarning,
    ModelError,
    PluginError,
    ToolError,
    UnsupportedModelError,
    UsageError,
)
from kernlet.frontends.plugins.base import Plugin
from kernlet.frontends.python.tracing import trace
from kernlet.image.export import export
from kernlet.image.image import Image
from kernlet.ir.graph import Graph, TensorInfo
from kernlet.opening import load
from kernlet.quantization.quantizer import quantize
from kernlet.runners.base import Outputs
from kernlet.runners.device import Device
from kernlet.runners.reference import Reference
from kernlet.runners.simulator import Simulator
from kernlet.self_test import record_self_test

__version__ = version("kernlet")

__all__ = [
    "Device",
    "DeviceError",
    "ExecutionError",
    "FileError",
    "Graph",
    "Image",
    "ImageError",
    "InputError",
    "KernletError",
    "KernletWarning",
    "ModelError",
    "Outputs",
    "Plugin",
    "PluginError",
    "Reference",
    "Simulator",
    "TensorInfo",
    "ToolError",
    "UnsupportedModelError",
    "UsageError",
    "amax",
    "amin",
    "compile",
    "export",
    "load",
    "mean",
    "permute",
    "prod",
    "quantize",
    "record_self_test",
    "sum",
    "trace",
    "transpose",
    "vjp",
]
