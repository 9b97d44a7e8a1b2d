"""Pools over sliding windows."""

import math
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, translates
from kernlet.frontends.onnx.coding import CODED_TYPES, coding_of, dequantize, quantize
from kernlet.frontends.onnx.operators.movement import padded, sliced
from kernlet.frontends.onnx.operators.reductions import reduced
from kernlet.frontends.onnx.operators.windows import (
    from_images,
    margins_of,
    named_padding,
    per_axis,
    require_images,
    window_axes,
    windowed,
)
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Array
from kernlet.ops.base import require
from kernlet.ops.common.window import WindowAxis

_MOST_TAPS = 64  # each takes two steps


def _windows(call: Call) -> tuple[list[WindowAxis], list[int]]:
    source = call.input()
    require_images(source)
    require("kernel_shape" in call.attributes, "it lacks the attribute kernel_shape")
    return window_axes(call, source, per_axis(call, "kernel_shape", source.rank - 2, 1))


def _has_kernel(axes: Sequence[WindowAxis]) -> bool:
    return len(axes) <= 2 and all(axis.dilation == 1 for axis in axes)


def _pool(
    build: Builder, op: str, source: Value, axes: Sequence[WindowAxis], padding: str | None, filler: Value | None = None
) -> Value:
    images, options = windowed(build, source, axes, padding, filler)
    height, width = (1, *(axis.taps for axis in axes))[-2:]
    return from_images(build(op, images, filter_height=height, filter_width=width, **options), source.rank)


def _combine_taps(build: Builder, op: str, source: Value, axes: Sequence[WindowAxis], filler: Value | None) -> Value:
    """For windows that no kernel has: along each axis in turn, it combines a slice for each tap."""
    require(max(axis.taps for axis in axes) <= _MOST_TAPS, f"its window is larger than the limit of {_MOST_TAPS}")
    result = padded(build, source, margins_of(axes), filler)
    for at, axis in enumerate(axes, 2):
        starts = range(0, axis.span, axis.dilation)
        taps = [
            sliced(build, result, {at: range(first, first + axis.output * axis.stride, axis.stride)})
            for first in starts
        ]
        result = reduce(partial(build.elementwise, op), taps)
    return result


@translates("MaxPool", coded=(0,))
def max_pool(build: Builder, call: Call) -> Value:
    require(not call.wants(1), "kernlet cannot give the indices of the maxima")
    source, (axes, _) = call.input(), _windows(call)
    coding = coding_of(source.dtype, 1, 0) if source.dtype.name in CODED_TYPES else None
    if coding:
        source = dequantize(build, source, coding)
    require(source.dtype.kind == "f", f"it cannot take {source}")
    filler = Value.constant(-math.inf, source.dtype)
    if _has_kernel(axes):
        result = _pool(build, "MAX_POOL_2D", source, axes, named_padding(axes), filler)
    else:
        result = _combine_taps(build, "MAXIMUM", source, axes, filler)
    return quantize(build, result, coding) if coding else result


def _counts(axis: WindowAxis, start: int, stop: int) -> Array:
    """How many taps of each window lie in a range of the input."""
    first = axis.coordinates(0)
    before_start, before_stop = (np.clip(-((first - end) // axis.dilation), 0, axis.taps) for end in (start, stop))
    return np.asarray(before_stop - before_start)


def _means(build: Builder, source: Value, axes: Sequence[WindowAxis], divisors: Sequence[Array]) -> Value:
    """The sum of each window, divided along each axis by a number for each of its positions."""
    real_counts = [_counts(axis, 0, axis.input) for axis in axes]
    is_whole = all(axis.taps == axis.input == axis.span and axis.output == 1 and not axis.padding for axis in axes)
    if is_whole:
        result, counts = reduced(build, "MEAN", source, range(2, source.rank)), [axis.taps for axis in axes]
    elif not _has_kernel(axes):
        result, counts = _combine_taps(build, "ADD", source, axes, None), [1] * len(axes)
    elif (padding := named_padding(axes)) and all(map(np.array_equal, real_counts, divisors)):
        return _pool(build, "AVERAGE_POOL_2D", source, axes, padding)
    else:
        result, counts = _pool(build, "AVERAGE_POOL_2D", source, axes, None), [axis.taps for axis in axes]
    factors = [count / divisor for count, divisor in zip(counts, divisors, strict=True)]
    factors = [each[:1] if (each == each[0]).all() else each for each in factors]
    correction = reduce(np.multiply.outer, factors).astype(source.dtype)
    return result if (correction == 1).all() else build.elementwise("MUL", result, Value.of(build.constant(correction)))


@translates("AveragePool")
def average_pool(build: Builder, call: Call) -> Value:
    """What `ceil_mode` adds past the file's own padding is never counted."""
    require(call.input().dtype.kind == "f", f"it takes floats, not {call.input()}")
    (axes, ends), counts_padding = _windows(call), call.integer("count_include_pad", 0)
    divisors = [
        _counts(axis, -axis.padding, axis.input + end) if counts_padding else _counts(axis, 0, axis.input)
        for axis, end in zip(axes, ends, strict=True)
    ]
    require(all(each.all() for each in divisors), "a window holds nothing but padding")
    # ONNX's own tests and onnxruntime give different results for this.
    overhangs = any(axis.dilation > 1 and axis.trailing_padding > end for axis, end in zip(axes, ends, strict=True))
    require(not (overhangs and counts_padding), "count_include_pad is ambiguous with both ceil_mode and dilations")
    return _means(build, call.input(), axes, divisors)


@translates("LpPool", "GlobalLpPool")
def norm_pool(build: Builder, call: Call) -> Value:
    source, degree = call.input(), call.integer("p")
    require(degree > 0, f"p must be positive, not {degree}")
    powers = build.elementwise("POW", build.elementwise("ABS", source), degree)
    if call.op == "GlobalLpPool":
        sums = reduced(build, "SUM", powers, range(2, source.rank))
    else:
        axes, _ = _windows(call)
        sums = _means(build, powers, axes, [np.ones(axis.output) for axis in axes])
    return build.elementwise("POW", sums, 1 / degree)


@translates("GlobalAveragePool", "GlobalMaxPool")
def global_pool(build: Builder, call: Call) -> Value:
    op = "MEAN" if call.op == "GlobalAveragePool" else "REDUCE_MAX"
    return reduced(build, op, call.input(), range(2, call.input().rank))
