"""Refuses a model that a board or a firmware has no room or no kernel for."""

from collections.abc import Collection, Sequence

from kernlet.errors import DeviceError
from kernlet.image.image import Image
from kernlet.native import lib
from kernlet.native.plugin_kernels import is_plugin


def ram_shortages(image: Image, arena_bytes: int, bank_bytes: Sequence[int] = ()) -> list[str]:
    """`bank_bytes` has the size of the firmware's bank for each region, or 0 if that region goes into its arena."""
    step_map, shortages, in_arena = image.step_map, [], image.arena_bytes
    names = list(image.regions) or ["arena"]
    for name, needed, bank in zip(names, image.region_bytes, bank_bytes if image.has_layout else (), strict=False):
        in_arena -= needed if bank else 0
        if 0 < bank < needed:
            shortages.append(f"RAM: its region {name} needs {needed:,} bytes and the bank for that has {bank:,}")
    if in_arena > arena_bytes:
        text = f"RAM: it needs {in_arena:,} bytes and {arena_bytes:,} are available"
        if step_map.steps:
            peak = step_map.steps[max(range(len(step_map.steps)), key=step_map.live_bytes)]
            text += f"; the peak is at {step_map.describe_layers(peak.layers)}"
        shortages.append(text + ("; --optimize ram may lower it" if image.options.optimize == "speed" else ""))
    return shortages


def require_room(
    image: Image, place: str, arena_bytes: int, payload_bytes: int, bank_bytes: Sequence[int] = ()
) -> None:
    step_map, shortages = image.step_map, ram_shortages(image, arena_bytes, bank_bytes)
    if len(image.payload) > payload_bytes:
        text = f"flash: it needs {len(image.payload):,} bytes and {payload_bytes:,} are available"
        if step_map.steps:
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
        if any(map(is_plugin, missing)):
            advice = "a plugin's C is part of the firmware: flash new firmware"
        raise DeviceError("\n  ".join([f"{place} lacks kernels that {image.source.name} needs", *lines, advice]))


def require_layouts(image: Image, place: str, reads_layouts: bool) -> None:
    if image.has_layout and not reads_layouts:
        raise DeviceError(
            f"{place} reads only payload format {lib.KL_FORMAT_VERSION}, and {image.source.name} needs format "
            f"{lib.KL_FORMAT_WITH_LAYOUT} for its regions or entry points: flash new firmware, or compile it without "
            "--region and --separate-state"
        )


def require_format(place: str, payload_format: int) -> None:
    if payload_format != lib.KL_FORMAT_VERSION:
        raise DeviceError(
            f"{place} reads payload format {payload_format}, and this kernlet writes {lib.KL_FORMAT_VERSION}: "
            "use the release that built it, or flash new firmware"
        )
