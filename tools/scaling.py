"""Measures the compiler's processor time, and the growth of its peak memory, on models of 200 and of 2,000 layers."""

import time
from collections.abc import Callable
from multiprocessing import get_context
from typing import Any

from fuzz_files import peak_bytes

import kernlet
from support.models import to_tflite
from support.networks import Network

LAYERS = (200, 2000)


def residual_block(net: Any, x: Any) -> Any:
    return net.depthwise(net.residual(x))


def wrapped_block(net: Any, x: Any) -> Any:
    """As tico writes a convolution and its BatchNorm."""
    x = net.add("TRANSPOSE", [net.conv(x, 8, activation="NONE"), [0, 3, 1, 2]])
    return net.add("TRANSPOSE", [net.add("MUL", [x, net.random((8, 1, 1))]), [0, 2, 3, 1]])


def branching_block(net: Any, x: Any) -> Any:
    return net.add("CONCATENATION", [net.conv(x, 4, 1), net.conv(net.depthwise(x), 4, 1)], axis=3)


def model(block: Callable[[Any, Any], Any], dtype: str, layers: int) -> bytes:
    net = Network()
    x = net.image(16, 16, 8, dtype)
    while len(net.nodes) < layers:
        x = block(net, x)
    return bytes(to_tflite(net.finish(x)))


def compile_once(file: bytes, optimize: str) -> str:
    start, before = time.process_time(), peak_bytes()
    kernlet.compile(file, optimize=optimize)
    return f"{time.process_time() - start:.1f} s, {(peak_bytes() - before) / 1e6:.0f} MB"


def measure(file: bytes, optimize: str) -> str:
    """In a new process, whose peak is its own."""
    with get_context("forkserver").Pool(1) as pool:
        return pool.apply(compile_once, (file, optimize))


def main() -> None:
    print("| Blocks | Mode |", " | ".join(f"{layers:,} layers" for layers in LAYERS), "|")
    for block, dtype in ((residual_block, "int8"), (branching_block, "int8"), (wrapped_block, "float32")):
        files = [model(block, dtype, layers) for layers in LAYERS]
        for optimize in ("speed", "ram"):
            figures = " | ".join(measure(file, optimize) for file in files)
            print(f"| {block.__name__.removesuffix('_block')}, {dtype} | {optimize} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
