"""Matrix products and the layers of networks, with the arguments of torch.nn.functional. Images are NCHW."""

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from kernlet.arrays.elementwise import add, mul
from kernlet.arrays.operands import FLOAT32, Value, apply, as_axis, as_integer, as_value, in_float32, listed, promoted
from kernlet.arrays.reductions import sum
from kernlet.arrays.shaping import pad, permute, squeeze, transpose, unsqueeze
from kernlet.errors import UsageError
from kernlet.frontends.python.values import Traced, method, record

Sizes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_Pair: TypeAlias = tuple[int, int]

_CHANNELS_LAST, _CHANNELS_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)


@method("__matmul__", "__rmatmul__", numpy="matmul")
def matmul(x: Value, y: Value) -> Any:
    """Batches broadcast, and a vector is a row on the left and a column on the right."""
    return apply(_product, promoted(x, y))


def linear(x: Value, weight: Value, bias: Value | None = None) -> Any:
    """x @ weight.T + bias."""
    return apply(_dense, promoted(x, weight, *([] if bias is None else [bias])))


def conv2d(
    x: Value,
    weight: Value,
    bias: Value | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Any:
    """The weight is [channels, depth / groups, height, width]. `padding` may also be "valid" or "same"."""
    values = promoted(x, weight, *([] if bias is None else [bias]), needs_float=True)
    for value, role in zip(values, ("input", "weight"), strict=False):
        if value.ndim != 4:
            raise UsageError(f"the {role} of conv2d must have 4 dimensions, not the shape {list(value.shape)}")
    if values[0].shape[1] != values[1].shape[1] * as_integer(groups, "groups"):
        raise UsageError(
            f"with groups={groups}, the weight {list(values[1].shape)} does not suit {values[0].shape[1]} channels"
        )
    if isinstance(padding, str) and padding not in ("valid", "same"):
        raise UsageError(f"padding must be 'valid', 'same' or sizes, not {padding!r}")
    margins = padding.upper() if isinstance(padding, str) else _pair(padding, "padding")
    return apply(_convolution, values, (_pair(stride, "stride"), margins, _pair(dilation, "dilation")))


def conv1d(
    x: Value,
    weight: Value,
    bias: Value | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Any:
    """x is [batch, depth, length], and the weight is [channels, depth / groups, taps]."""
    row, taps = _as_row(x, "the input of conv1d"), _as_row(weight, "the weight of conv1d")
    margins = padding if isinstance(padding, str) else (0, *listed(padding))
    return squeeze(conv2d(row, taps, bias, (1, *listed(stride)), margins, (1, *listed(dilation)), groups), 2)


def max_pool1d(x: Value, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> Any:
    return _row_pool("MAX_POOL_2D", x, kernel_size, stride, padding)


def avg_pool1d(x: Value, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> Any:
    """The padding counts as zeros."""
    return _row_pool("AVERAGE_POOL_2D", x, kernel_size, stride, padding)


def max_pool2d(x: Value, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> Any:
    return _pool("MAX_POOL_2D", x, kernel_size, stride, padding)


def avg_pool2d(x: Value, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> Any:
    """The padding counts as zeros."""
    return _pool("AVERAGE_POOL_2D", x, kernel_size, stride, padding)


@method()
def softmax(x: Value, dim: SupportsIndex) -> Any:
    value = as_value(x)
    return apply(_normalization, [value], "SOFTMAX", as_axis(dim, value.ndim))


@method()
def log_softmax(x: Value, dim: SupportsIndex) -> Any:
    value = as_value(x)
    return apply(_normalization, [value], "LOG_SOFTMAX", as_axis(dim, value.ndim))


def _product(x: Traced, y: Traced) -> Traced:
    if not x.ndim or not y.ndim or x.shape[-1] != y.shape[-min(y.ndim, 2)]:
        raise UsageError(f"{x.tensor} and {y.tensor} cannot be multiplied as matrices")
    result: Traced
    if y.ndim == 1:
        result = squeeze(_product(x, unsqueeze(y, -1)), -1)
    elif x.ndim == 1:
        result = squeeze(_product(unsqueeze(x, 0), y), -2)
    elif x.dtype != FLOAT32 or not y.size:
        result = sum(mul(unsqueeze(x, -1), unsqueeze(y, -3)), -2)
    elif y.ndim == 2:
        result = _dense(x, transpose(y, 0, 1))
    else:
        result = record("BATCH_MATMUL", x, y)
    return result


def _dense(x: Traced, weight: Traced, bias: Traced | None = None) -> Traced:
    if x.dtype == FLOAT32 and weight.ndim == 2 and (bias is None or bias.shape == weight.shape[:1]):
        return record("FULLY_CONNECTED", x, weight, bias, keep_num_dims=True)
    product = _product(x, transpose(weight, 0, -1))
    return product if bias is None else add(product, bias)


def _pair(sizes: Sizes, role: str) -> _Pair:
    written = [as_integer(size, f"the {role}") for size in listed(sizes)]
    if len(written) not in (1, 2):
        raise UsageError(f"the {role} must be one size or two, not {written}")
    return written[0], written[-1]


def _padded_pixels(images: Traced, margins: _Pair, filler: float) -> Traced:
    """With their channels last. A pass folds the padding into the window that follows."""
    (rows, columns), pixels = margins, permute(images, _CHANNELS_LAST)
    padded: Traced = pad(pixels, (0, 0, columns, columns, rows, rows), value=filler) if any(margins) else pixels
    return padded


def _convolution(*arguments: Any) -> Traced:
    *operands, (stride, margins, dilation) = arguments
    window = {
        "stride_h": stride[0],
        "stride_w": stride[1],
        "dilation_h_factor": dilation[0],
        "dilation_w_factor": dilation[1],
    }
    window["padding"] = margins if isinstance(margins, str) else "VALID"

    def convolve(x: Traced, weight: Traced, *bias: Traced) -> Any:
        pixels = _padded_pixels(x, (0, 0) if isinstance(margins, str) else margins, 0)
        if weight.shape[1] == 1 < x.shape[1]:
            multiplier = weight.shape[0] // x.shape[1]
            result = record(
                "DEPTHWISE_CONV_2D", pixels, permute(weight, 1, 2, 3, 0), *bias, depth_multiplier=multiplier, **window
            )
        else:
            result = record("CONV_2D", pixels, permute(weight, _CHANNELS_LAST), *bias, **window)
        return permute(result, _CHANNELS_FIRST)

    return in_float32(convolve, "conv2d", *operands)


def _pool(op: str, x: Value, kernel_size: Sizes, stride: Sizes | None, padding: Sizes) -> Any:
    value, size = as_value(x), _pair(kernel_size, "kernel size")
    if value.ndim != 4:
        raise UsageError(f"the input of a pool must have 4 dimensions, not the shape {list(value.shape)}")
    return apply(
        _pooling, [value], op, size, size if stride is None else _pair(stride, "stride"), _pair(padding, "padding")
    )


def _as_row(x: Value, role: str) -> Any:
    """As images that are one pixel high."""
    if (value := as_value(x)).ndim != 3:
        raise UsageError(f"{role} must have 3 dimensions, not the shape {list(value.shape)}")
    return unsqueeze(value, 2) if isinstance(value, Traced) else value[:, :, None]


def _row_pool(op: str, x: Value, kernel_size: Sizes, stride: Sizes | None, padding: Sizes) -> Any:
    size, steps = (1, *listed(kernel_size)), None if stride is None else (1, *listed(stride))
    return squeeze(_pool(op, _as_row(x, "the input of a 1-D pool"), size, steps, (0, *listed(padding))), 2)


def _pooling(x: Traced, op: str, size: _Pair, stride: _Pair, margins: _Pair) -> Traced:
    def pool(images: Traced) -> Any:
        pixels = _padded_pixels(images, margins, -np.inf if op == "MAX_POOL_2D" else 0)
        window: dict[str, Any] = {
            "filter_height": size[0],
            "filter_width": size[1],
            "stride_h": stride[0],
            "stride_w": stride[1],
        }
        return permute(record(op, pixels, padding="VALID", **window), _CHANNELS_FIRST)

    return in_float32(pool, op, x)


def _normalization(x: Traced, op: str, axis: int) -> Traced:
    def normalize(real: Traced) -> Any:
        options: dict[str, Any] = {"beta": 1.0} if op == "SOFTMAX" else {}
        if axis >= real.ndim - 1:
            return record(op, real, **options)
        return transpose(record(op, transpose(real, axis, -1), **options), axis, -1)

    return in_float32(normalize, op, x)
