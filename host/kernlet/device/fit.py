"""Refuses a model that a board or a firmware has no room or no kernel for."""

from collections.abc import Collection

from kernlet.errors import DeviceError
from kernlet.image.image import Image
from kernlet.native import lib


def require_room(image: Image, place: str, arena_bytes: int, payload_bytes: int) -> None:
    step_map, shortages = image.step_map, []
    steps = range(len(step_map.steps))
    if image.arena_bytes > arena_bytes:
        text = f"RAM: it needs {image.arena_bytes:,} bytes and {arena_bytes:,} are available"
        if steps:
            peak = step_map.steps[max(steps, key=step_map.live_bytes)]
            text += f"; the peak is at {step_map.describe_layers(peak.layers)}"
        shortages.append(text + ("; --optimize ram may lower it" if image.options.optimize == "speed" else ""))
    if len(image.payload) > payload_bytes:
        text = f"flash: it needs {len(image.payload):,} bytes and {payload_bytes:,} are available"
        if steps:
            largest = max(step_map.steps, key=lambda step: step.flash_bytes)
            text += f"; the most, {largest.flash_bytes:,}, goes to {step_map.describe_layers(largest.layers)}"
        shortages.append(text)
    if shortages:
        raise DeviceError("\n  ".join([f"{image.source.name} does not fit {place}", *shortages]))


def require_kernels(image: Image, place: str, kernels: Collection[str]) -> None:
    missing = {step.kernel: step.layers for step in reversed(image.step_map.steps) if step.kernel not in kernels}
    if missing:
        lines = [f"{kernel}, for {image.step_map.describe_layers(missing[kernel])}" for kernel in sorted(missing)]
        advice = (
            "compile with --for and that firmware's manifest, or flash new firmware (--all-kernels takes any model)"
        )
        raise DeviceError("\n  ".join([f"{place} lacks kernels that {image.source.name} needs", *lines, advice]))


def require_format(place: str, payload_format: int) -> None:
    if payload_format != lib.KL_FORMAT_VERSION:
        raise DeviceError(
            f"{place} reads payload format {payload_format}, and this kernlet writes {lib.KL_FORMAT_VERSION}: "
            "use the release that built it, or flash new firmware"
        )
