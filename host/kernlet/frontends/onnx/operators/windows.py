"""The sliding windows of ONNX's convolutions and pools, and how TFLite's operators say the same."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call
from kernlet.frontends.onnx.operators.movement import padded
from kernlet.frontends.onnx.values import Value, channels_last
from kernlet.ir.graph import Tensor
from kernlet.ops.base import require
from kernlet.ops.common.window import WINDOW_LIMIT, WindowAxis, window_axis

AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
_UNIT_AXIS = WindowAxis(1, 1, 1, 1, 1, 0)


def require_images(source: Value) -> None:
    require(3 <= source.rank <= 5 and source.size, f"the input must have 1, 2 or 3 axes of space, unlike {source}")


def per_axis(call: Call, name: str, count: int, default: int) -> list[int]:
    numbers = call.integers(name) or [default] * count
    require(len(numbers) == count, f"it has {len(numbers)} {name}, not {count}")
    fits = all(default <= number <= WINDOW_LIMIT for number in numbers)
    require(fits, f"its {name} must be from {default} to {WINDOW_LIMIT}, not {numbers}")
    return numbers


def split_padding(total: int, auto_pad: str) -> tuple[int, int]:
    """The odd element goes at the end only for SAME_UPPER."""
    before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
    return before, total - before


def window_axes(call: Call, source: Value, taps: Sequence[int]) -> tuple[list[WindowAxis], list[int]]:
    """The window along each axis of space, and the padding that the file puts after it."""
    count, auto_pad = source.rank - 2, call.choice("auto_pad", *AUTO_PADS)
    strides, dilations = per_axis(call, "strides", count, 1), per_axis(call, "dilations", count, 1)
    pads = per_axis(call, "pads", 2 * count, 0) if auto_pad == "NOTSET" else [0] * 2 * count
    axes, ends = [], []
    for at, size in enumerate(source.shape[2:]):
        stride, span, margins = strides[at], (taps[at] - 1) * dilations[at] + 1, (pads[at], pads[at + count])
        if auto_pad.startswith("SAME"):
            margins = split_padding(max((size - 1) // stride * stride + span - size, 0), auto_pad)
        before, after = margins
        # Rounding up may add a window, but not one that starts in the padding.
        extra = -(size + before + after - span) % stride if call.integer("ceil_mode", 0) else 0
        axis = window_axis(size, taps[at], stride, dilations[at], (before, after + extra))
        if call.integer("ceil_mode", 0) and (axis.output - 1) * stride >= size + before:
            axis = replace(axis, output=axis.output - 1)
        axes.append(axis)
        ends.append(after)
    return axes, ends


def named_padding(axes: Sequence[WindowAxis]) -> str | None:
    """VALID or SAME, if one of them gives these windows."""
    if not any(axis.padding or axis.trailing_padding for axis in axes):
        return "VALID"
    is_same = all(axis == window_axis(axis.input, axis.taps, axis.stride, axis.dilation, "SAME") for axis in axes)
    return "SAME" if is_same else None


def margins_of(axes: Sequence[WindowAxis]) -> list[tuple[int, int]]:
    return [(0, 0), (0, 0), *((axis.padding, axis.trailing_padding) for axis in axes)]


def as_images(build: Builder, value: Value) -> Value:
    """Channels last, and with a unit axis of rows if it is a sequence."""
    if value.rank == 3:
        value = build.view(value, (*value.shape[:2], 1, value.shape[2]))
    return Value.ordered(build.arrange(value, channels_last(value.rank)), channels_last(value.rank))


def from_images(tensor: Tensor, rank: int) -> Value:
    """The reverse of `as_images`."""
    return Value(tensor, (tensor.shape[0], tensor.shape[-1], *tensor.shape[-rank + 1 : -1]), channels_last(rank))


def windowed(
    build: Builder, source: Value, axes: Sequence[WindowAxis], padding: str | None, filler: Value | None = None
) -> tuple[Tensor, dict[str, Any]]:
    """The input and the options of a windowed node. Without a named padding, the input gets that of the filler."""
    axes = [_UNIT_AXIS, *axes] if len(axes) == 1 else axes
    images = as_images(build, source)
    if padding is None:
        images = padded(build, images, margins_of(axes), filler)
    options: dict[str, Any] = {"padding": padding or "VALID"}
    for letter, axis in zip("dhw"[-len(axes) :], axes, strict=True):
        options[f"stride_{letter}"] = axis.stride
        if axis.dilation > 1:
            options[f"dilation_{letter}_factor"] = axis.dilation
    return images.tensor, options
