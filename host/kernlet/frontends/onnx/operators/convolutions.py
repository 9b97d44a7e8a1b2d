"""Conv and ConvTranspose."""

from collections.abc import Sequence

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, translates
from kernlet.frontends.onnx.operators.movement import padded, sliced
from kernlet.frontends.onnx.operators.windows import (
    AUTO_PADS,
    as_images,
    from_images,
    named_padding,
    per_axis,
    require_images,
    split_padding,
    window_axes,
    windowed,
)
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Tensor
from kernlet.ops.base import require
from kernlet.ops.common.window import WindowAxis, window_axis


def _operands(call: Call) -> tuple[Value, Value, int]:
    source, weights, groups = call.input(0), call.input(1), call.integer("group", 1)
    require_images(source)
    require(weights.rank == source.rank and weights.size, f"the filter {weights} does not suit the input {source}")
    taps = list(weights.shape[2:])
    require(call.integers("kernel_shape", taps) == taps, f"its kernel_shape is not that of the filter {weights}")
    require(groups > 0 and weights.shape[0] % groups == 0, f"the filter {weights} cannot have {groups} groups")
    return source, weights, groups


def _bias(build: Builder, call: Call) -> Tensor | None:
    bias = call.optional(2)
    return build.arrange(bias, shape=(bias.size,)) if bias else None


@translates("Conv")
def convolution(build: Builder, call: Call) -> Value:
    source, weights, groups = _operands(call)
    require(weights.shape[1] * groups == source.shape[1], f"the filter {weights} does not suit the input {source}")
    return _convolve(build, source, weights, _bias(build, call), window_axes(call, source, weights.shape[2:])[0])


def _convolve(build: Builder, source: Value, weights: Value, bias: Tensor | None, axes: Sequence[WindowAxis]) -> Value:
    images, options = windowed(build, source, axes, named_padding(axes))
    channels, depth = weights.shape[:2]
    if source.rank == 5:
        require(depth == source.shape[1], "a 3-D convolution cannot have groups")
        result = build("CONV_3D", images, build.arrange(weights, (2, 3, 4, 1, 0)), bias, **options)
    elif depth == 1 and source.shape[1] > 1:
        filters = build.arrange(weights, (1, *range(2, weights.rank), 0), (1, *(1, *weights.shape[2:])[-2:], channels))
        multiplier = channels // source.shape[1]
        result = build("DEPTHWISE_CONV_2D", images, filters, bias, depth_multiplier=multiplier, **options)
    else:
        result = build("CONV_2D", images, as_images(build, weights).tensor, bias, **options)
    return from_images(result, source.rank)


@translates("ConvTranspose")
def transposed_convolution(build: Builder, call: Call) -> Value:
    source, weights, groups = _operands(call)
    require(weights.shape[0] == source.shape[1], f"the filter {weights} does not suit the input {source}")
    axes, bias = _forward_axes(call, source, weights.shape[2:]), _bias(build, call)
    # From [groups * inputs, outputs, ...] to [groups * outputs, inputs, ...], as a convolution has it.
    inputs, outputs, taps = weights.shape[0] // groups, weights.shape[1], weights.shape[2:]
    grouped = build.view(weights, (groups, inputs, outputs, *taps))
    weights = build.view(grouped.transposed((0, 2, 1, *range(3, grouped.rank))), (groups * outputs, inputs, *taps))
    is_plain = groups == 1 and source.rank < 5 and all(axis.dilation == 1 and axis.padding >= 0 for axis in axes)
    if is_plain and any(axis.stride > 1 for axis in axes):
        return _scatter(build, source, weights, bias, axes)
    return _convolve_spread(build, source, weights, bias, axes)


def _forward_axes(call: Call, source: Value, taps: Sequence[int]) -> list[WindowAxis]:
    """The windows of the convolution that is transposed, whose input is our output."""
    count, auto_pad = source.rank - 2, call.choice("auto_pad", *AUTO_PADS)
    strides, dilations = per_axis(call, "strides", count, 1), per_axis(call, "dilations", count, 1)
    pads, extras = per_axis(call, "pads", 2 * count, 0), per_axis(call, "output_padding", count, 0)
    stated = call.integers("output_shape", [])[-count:]
    require(len(stated) in (0, count), f"its output_shape {stated} does not suit the input {source}")
    axes = []
    for at, size in enumerate(source.shape[2:]):
        whole = (size - 1) * strides[at] + (taps[at] - 1) * dilations[at] + 1 + extras[at]
        if stated or auto_pad.startswith("SAME"):
            length = stated[at] if stated else size * strides[at]
            before = split_padding(max(whole - length, 0), auto_pad)[0]
        else:
            before, length = pads[at], whole - pads[at] - pads[at + count]
        require(0 < length < 1 << 31, f"its output would have a size of {length}")
        axes.append(WindowAxis(length, size, taps[at], strides[at], dilations[at], before))
    return axes


def _scatter(build: Builder, source: Value, weights: Value, bias: Tensor | None, axes: Sequence[WindowAxis]) -> Value:
    """TRANSPOSE_CONV can leave out only the margins of SAME. Others are computed, and then cropped."""
    is_same = all(axis == window_axis(axis.input, axis.taps, axis.stride, 1, "SAME") for axis in axes)
    whole = [max((axis.output - 1) * axis.stride + axis.taps, axis.padding + axis.input) for axis in axes]
    sizes = [axis.input for axis in axes] if is_same else whole
    shape = (source.shape[0], *(1, *sizes)[-2:], weights.shape[0])
    stride_h, stride_w = (1, *(axis.stride for axis in axes))[-2:]
    images, filters = as_images(build, source).tensor, as_images(build, weights).tensor
    options = {"padding": "SAME" if is_same else "VALID", "stride_h": stride_h, "stride_w": stride_w}
    tensor = build("TRANSPOSE_CONV", shape, filters, images, *filter(None, [bias]), like=images, **options)
    kept = {2 + at: range(axis.padding, axis.padding + axis.input) for at, axis in enumerate(axes)}
    return sliced(build, from_images(tensor, source.rank), {} if is_same else kept)


def _convolve_spread(
    build: Builder, source: Value, weights: Value, bias: Tensor | None, axes: Sequence[WindowAxis]
) -> Value:
    """A convolution with the mirrored filter, over the input with zeros between its elements."""
    margins = [(0, 0), (0, 0)]
    for at, axis in enumerate(axes, 2):
        if axis.stride > 1:
            shape = source.shape
            gaps = [(0, axis.stride - 1 if each == at + 1 else 0) for each in range(source.rank + 1)]
            spread = padded(build, build.view(source, (*shape[: at + 1], 1, *shape[at + 1 :])), gaps)
            source = build.view(spread, (*shape[:at], shape[at] * axis.stride, *shape[at + 1 :]))
        before = axis.span - 1 - axis.padding
        margins.append((before, axis.input + axis.span - 1 - before - source.shape[at]))
    source = padded(build, source, [(min(before, 0), min(after, 0)) for before, after in margins])
    windows = [
        window_axis(size, axis.taps, 1, axis.dilation, (max(before, 0), max(after, 0)))
        for size, axis, (before, after) in zip(source.shape[2:], axes, margins[2:], strict=True)
    ]
    mirrored = sliced(build, weights, {at: range(weights.shape[at])[::-1] for at in range(2, weights.rank)})
    return _convolve(build, source, mirrored, bias, windows)
