"""Takes float constants back to the integers that a quantised ONNX model stores them in."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kernlet.frontends.onnx.builder import Grid
from kernlet.ir.graph import Node, Quantization, Tensor
from kernlet.ops.common.fixed_point import cast, dequantize, quantize
from kernlet.ops.common.weighted import channel_axis, filter_of


def quantized_filter(node: Node, grids: Mapping[Tensor, Grid]) -> Tensor | None:
    """The layer's filter, if the file has it with one scale, or one for each output channel."""
    weights = filter_of(node)
    return _from_grid(weights, grids[weights], channel_axis(node)) if weights in grids else None


def _from_grid(constant: Tensor, grid: Grid, axis: int | None = None) -> Tensor | None:
    """Unsigned values become signed ones, which is what the tuned kernels take."""
    if grid.dtype.itemsize > 2 or not constant.size:
        return None
    indices = grid.indices.reshape(1, -1) if axis is None else np.moveaxis(grid.indices, axis, 0)
    indices = indices.reshape(len(indices), -1)
    if (indices != indices[:, :1]).any():
        return None
    picked = indices[:1, 0] if (indices == indices[0, 0]).all() else indices[:, 0]
    scales, zero_points = grid.scales[picked], grid.zero_points[picked].astype(np.int64)
    if not (np.isfinite(constant.value).all() and np.isfinite(scales).all() and (scales > 0).all()):
        return None
    if grid.dtype.kind == "u":
        zero_points -= 8 if grid.is_4bit else 1 << (8 * grid.dtype.itemsize - 1)
    along = [-1 if each == axis else 1 for each in range(constant.rank)]
    quanta = np.rint(constant.value / scales.reshape(along).astype(np.float64))
    dtype: np.dtype[Any] = np.dtype(f"i{grid.dtype.itemsize}")
    is_4bit = grid.is_4bit and axis is not None and not zero_points.any()
    if axis is not None and np.abs(quanta).max() <= np.iinfo(dtype).max:  # a zero point would only cost time
        zero_points[:] = 0
    stored = cast(np.asarray(quanta + zero_points.reshape(along)), dtype)
    tensor = Tensor.constant(constant.name, stored, Quantization.of(scales, zero_points, axis or 0))
    tensor.is_4bit = is_4bit
    return tensor


def one_tap_filter(gains: Tensor) -> Tensor | None:
    """A depthwise filter that multiplies each channel by its gain. Tiny gains share a scale, so that biases fit."""
    sizes = np.abs(gains.value)
    scales = np.maximum(sizes, sizes.max(initial=0) * 2.0**-10) / np.iinfo(np.int8).max
    if not (np.isfinite(scales) & (scales > 0)).all():
        return None
    stored = np.rint(gains.value / scales).astype(np.int8).reshape(1, 1, 1, -1)
    return Tensor.constant(gains.name, stored, Quantization.of(scales, 0, 3))


def quantized_bias(bias: Tensor, source: Tensor, weights: Tensor) -> Tensor | None:
    """On the scale of the layer's sums, if it fits there."""
    assert weights.quantization
    scales = weights.quantization.scales.astype(np.float64) * source.scale
    dtype: np.dtype[Any] = np.dtype(np.int64 if source.dtype == np.int16 else np.int32)
    quanta = np.rint(bias.value.ravel() / scales)
    # The file's own int32 may have come back a little larger, because it went through float32.
    if not (np.abs(quanta) <= 1.001 * np.iinfo(dtype).max).all():
        return None
    return Tensor.constant(bias.name, cast(quanta, dtype), Quantization.of(scales))


def quantized_constant(constant: Tensor, grid: Grid | None, dtype: np.dtype[Any], tolerance: float) -> Tensor | None:
    """An operand of arithmetic: the file's integers if they are of this type, or else any that are near enough."""
    if grid and (stored := _from_grid(constant, grid)) and stored.dtype == dtype:
        return stored
    low, high = float(constant.value.min(initial=0)), float(constant.value.max(initial=0))
    limits = np.iinfo(dtype)
    scale = float(np.float32((high - low) / (limits.max - limits.min) or 1))
    if not 0 < scale < np.inf:
        return None
    zero_point = np.clip(round(limits.min - low / scale), limits.min, limits.max)
    stored = rounded(constant, Tensor("like", dtype, (), Quantization.of(scale, zero_point)))
    return stored if (np.abs(dequantize(stored.value, stored) - constant.value) <= tolerance).all() else None


def rounded(constant: Tensor, like: Tensor) -> Tensor:
    return Tensor.constant(constant.name, quantize(constant.value, like), like.quantization)
