"""Measures the compiler's processor time and peak memory on models of 200 and of 2,000 layers."""

import time
import tracemalloc
from collections.abc import Callable
from typing import Any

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


def measure(file: bytes, optimize: str) -> str:
    start = time.process_time()
    kernlet.compile(file, optimize=optimize)
    seconds = time.process_time() - start
    tracemalloc.start()
    kernlet.compile(file, optimize=optimize)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.2f} s, {peak / 1e6:.0f} MB"


def main() -> None:
    print("| Blocks | Mode |", " | ".join(f"{layers:,} layers" for layers in LAYERS), "|")
    for block, dtype in ((residual_block, "int8"), (branching_block, "int8"), (wrapped_block, "float32")):
        files = [model(block, dtype, layers) for layers in LAYERS]
        for optimize in ("speed", "ram"):
            figures = " | ".join(measure(file, optimize) for file in files)
            print(f"| {block.__name__.removesuffix('_block')}, {dtype} | {optimize} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
