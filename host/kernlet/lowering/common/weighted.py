"""Convolutions and dense layers of any types, by kernels that read the weights in the model's own order."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from kernlet.ir.graph import Array, Node, Tensor
from kernlet.ir.program import WORD, Work
from kernlet.lowering.builder import Builder
from kernlet.lowering.candidates import Fields, Offer
from kernlet.lowering.common.window import output_pixels, overlap_cost, raster_lead, taps_inside, window_fields
from kernlet.native import TYPE_IDS, lib, pack
from kernlet.ops.common.fixed_point import INT32, activation_range
from kernlet.ops.common.weighted import (
    bias_of,
    bias_tensor,
    channels_of,
    factor_of,
    filter_of,
    filter_scales,
    filter_zero_points,
    has_wide_sums,
)
from kernlet.ops.common.window import Window
from kernlet.ops.conv.convolution import convolution_window, groups_of

_BYTES_BESIDE_A_FILTER = 12  # its bias and its scale, at the most


def depthwise_offer(builder: Builder, node: Node) -> Offer:
    window, weights = convolution_window(node), filter_of(node)
    scratch = 0 if weights.dtype == np.float32 else weights.size * WORD
    lead = raster_lead(window, *_pixel_bytes(node, window))

    def layer() -> Fields:
        return _layer(builder, node, window, groups_of(node), scratch, lead)

    pixels = output_pixels(window)
    counts = {"pixel": pixels, "unpacked weight": scratch / WORD, "row of taps": node.output.size * window.rows.taps}
    passes = 1 if scratch else pixels
    return _offer(builder, node, "depthwise", layer, counts, weights.size, passes, scratch + overlap_cost(lead, node))


def convolution_offer(builder: Builder, node: Node, window: Window, groups: int = 1) -> Offer:
    """The filter is [channel][row][column][depth], or one such for each of the window's batches."""
    weights, pixels = filter_of(node), window.rows.output * window.columns.output
    taps = window.rows.taps * window.columns.taps
    input_bytes, output_bytes = _pixel_bytes(node, window)
    products = taps * input_bytes // node.input().dtype.itemsize // groups
    if node.output.dtype.kind == "f":
        tile, is_unpacked = min(lib.KL_F32_TILE_PIXELS, pixels), weights.dtype != np.float32
        patch_bytes = products * WORD if taps > 1 or window.is_padded else 0
    else:
        tile, is_unpacked = min(lib.KL_GENERAL_TILE_PIXELS, pixels), weights.is_4bit
        patch_bytes = (products + 1) // 2 * WORD
    tile_channels = 4 if node.output.dtype.kind == "f" else 2  # a last tile with fewer repeats one
    # Only the integer kernel copies every patch, and it does so for one group at a time.
    buffered = node.output.dtype.kind != "f" and groups == 1
    lead = raster_lead(window, input_bytes, output_bytes, buffered) + (0 if buffered else (tile - 1) * output_bytes)
    scratch = is_unpacked * lib.KL_UNPACKED_WEIGHT_BYTES + tile * patch_bytes
    filter_size, tiles = channels_of(node) * products, window.batches * -(-pixels // tile)

    def layer() -> Fields:
        return _layer(builder, node, window, groups, scratch, lead) | {"filter_batches": weights.size > filter_size}

    inside = window.batches * int(taps_inside(window.rows).sum()) * int(taps_inside(window.columns).sum())
    padding_macs = (output_pixels(window) * taps - inside) * filter_size // taps  # cheaper without an FPU
    counts = {
        "mac": output_pixels(window) * filter_size - padding_macs,
        "padding mac": padding_macs,
        "weight": tiles * filter_size,
        "unpacked half" if weights.dtype == np.float16 else "unpacked weight": is_unpacked * tiles * filter_size,
        "idle mac": output_pixels(window) * groups * (-(channels_of(node) // groups) % tile_channels) * products,
        "patch byte": output_pixels(window) * groups * patch_bytes,
        "tap": output_pixels(window) * groups * taps,
    }
    return _offer(builder, node, "convolution", layer, counts, filter_size, tiles, scratch + overlap_cost(lead, node))


def _pixel_bytes(node: Node, window: Window) -> tuple[int, int]:
    input_pixels = window.batches * window.rows.input * window.columns.input
    return node.input().nbytes // input_pixels, channels_of(node) * node.output.dtype.itemsize


def _offer(
    builder: Builder,
    node: Node,
    kind: str,
    layer: Callable[[], Fields],
    counts: Mapping[str, float],
    filter_size: int,
    passes: int,
    scratch_bytes: int,
) -> Offer:
    """The kernel reads all of a filter of that size in each pass."""
    weights, macs = filter_of(node), node.output.size * filter_size // channels_of(node)
    kernel = f"{'f32' if node.output.dtype.kind == 'f' else 'general'}_{kind}"
    stored_bytes = 0 if weights.data is None else weights.nbytes // (2 if weights.is_4bit else 1)
    counts = {"call": 1, "mac": macs, "output": node.output.size, **counts}
    work = Work(kernel, counts, builder.flash.wait_cycles(stored_bytes * filter_size // weights.size, passes))
    flash_bytes = builder.flash_share(weights, stored_bytes) + _BYTES_BESIDE_A_FILTER * channels_of(node)
    return Offer(kernel, work, lambda: [_record(node, layer())], flash_bytes, scratch_bytes, macs)


def _record(node: Node, layer: Fields) -> Fields:
    source, output, (low, high) = node.input(), node.output, activation_range(node)
    fields = {"layer": layer, "low": low, "high": high}
    if output.dtype.kind != "f":
        fields |= {
            "input_zero_point": source.zero_point,
            "output_zero_point": output.zero_point,
            "input_type": TYPE_IDS[source.dtype],
            "output_bytes": output.dtype.itemsize,
            "has_wide_sums": has_wide_sums(node),
            "has_weight_zero_points": bool(_stored_zero_points(node).any()),
        }
    return fields


def _layer(builder: Builder, node: Node, window: Window, groups: int, scratch: int, lead: int) -> dict[str, Any]:
    """The fields of a kl_weighted_layer."""
    return {
        "window": window_fields(window),
        "groups": groups,
        "depth": _pixel_bytes(node, window)[0] // node.input().dtype.itemsize // groups,
        "channels": channels_of(node) // groups,
        "input": builder.read(node.input(), lead=lead),
        "output": builder.write(node.output),
        **({"scratch": builder.scratch(scratch)} if scratch else {}),
        **_weight_fields(builder, node),
        **bias_fields(builder, node),
    }


def _sign_offset(weights: Tensor) -> int:
    """This is subtracted from unsigned constants, because the fast loops take signed weights."""
    return 0 if weights.data is None or weights.dtype != np.uint8 else 8 if weights.is_4bit else 128


def _stored_zero_points(node: Node) -> Array:
    return filter_zero_points(node) - _sign_offset(filter_of(node))


def _weight_fields(builder: Builder, node: Node) -> dict[str, Any]:
    weights = filter_of(node)
    name = weights.dtype.name
    if weights.data is not None and weights.dtype.itemsize == 1:
        name = "int4" if weights.is_4bit else "int8"
        signed = (weights.data.astype(np.int16) - _sign_offset(weights)).astype(np.int8)
        stored = builder.constant(_nibbles(signed) if weights.is_4bit else signed)
    else:
        stored = builder.read(weights)
    fields = {"weights": stored, "format": getattr(lib, f"KL_WEIGHTS_{name.upper()}")}
    if weights.dtype.kind == "f":
        return fields
    scales = _scale_records(node)
    differ = len(set(scales)) > 1
    return fields | {"scales": builder.constant(b"".join(scales) if differ else scales[0]), "scale_stride": differ}


def _nibbles(values: Array) -> Array:
    pairs = np.pad(values.ravel().view(np.uint8), (0, values.size % 2)).reshape(-1, 2)
    return np.asarray(pairs[:, 0] & 15 | pairs[:, 1] << 4)


def _scale_records(node: Node) -> list[bytes]:
    zero_points = _stored_zero_points(node)
    if node.output.dtype.kind == "f":
        struct, columns = "kl_f32_scale", {"scale": filter_scales(node), "offset": -zero_points}
    else:
        struct, columns = "kl_general_scale", {**factor_of(node)._asdict(), "zero_point": zero_points}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [pack(struct, dict(zip(columns, row, strict=True))) for row in rows]


def bias_fields(builder: Builder, node: Node) -> dict[str, Any]:
    """A constant bias is stored in as few bytes as hold it."""
    bias = bias_tensor(node)
    if bias is None or (bias.data is not None and not np.count_nonzero(bias.data)):
        return {}
    if (
        bias.data is not None
        and bias.dtype == np.int64
        and INT32.min <= bias.data.min() <= bias.data.max() <= INT32.max
    ):
        return {"bias": builder.constant(bias_of(node).astype(np.int32)), "bias_bytes": 4}
    return {"bias": builder.read(bias), "bias_bytes": bias.dtype.itemsize}


def constant_bytes(builder: Builder, node: Node) -> int:
    """The flash of a constant filter that is stored without padding, and of a bias."""
    weights = filter_of(node)
    return builder.flash_share(weights, weights.nbytes) + WORD * channels_of(node)


def clamped_outputs(node: Node) -> int:
    """A float layer takes a pass over its outputs for each finite bound of its activation."""
    return node.output.size * int(np.isfinite(activation_range(node)).sum()) if node.output.dtype.kind == "f" else 0
