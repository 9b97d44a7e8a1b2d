"""Float and int16 convolutions and dense layers with packed weights, which read their patches where they lie."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kernlet.ir.graph import Array, Node
from kernlet.ir.program import Buffer, Region, Work
from kernlet.lowering.builder import Builder
from kernlet.lowering.candidates import Fields, Offer
from kernlet.lowering.common.channel_blocks import block_counts, emit_packing, packed_in_blocks
from kernlet.lowering.common.filter_blocks import can_pair, pad_to_multiple, paired
from kernlet.lowering.common.weighted import bias_fields, clamped_outputs, constant_bytes
from kernlet.lowering.common.window import overlap_cost, raster_lead, row_window, taps_inside, window_fields
from kernlet.lowering.rules import Condition, lowers, offers, only
from kernlet.native import lib
from kernlet.ops.base import require
from kernlet.ops.common.fixed_point import activation_range
from kernlet.ops.common.weighted import (
    channels_of,
    factor_of,
    filter_of,
    filter_scales,
    filter_zero_points,
    has_wide_sums,
)
from kernlet.ops.common.window import Window, WindowAxis
from kernlet.ops.conv.convolution import convolution_window, groups_of
from kernlet.ops.dense.fully_connected import is_scaled_once

_OPERATORS = ("CONV_2D", "FULLY_CONNECTED")
_FLOAT_WIDTHS = (4, 2, 1)
_ONE_PIXEL = WindowAxis(1, 1, 1, 1, 1, 0)


class _Layout(NamedTuple):
    """What differs between the kernels."""

    kernel: str
    pixels: int  # of a tile
    blocks: int
    weights: Callable[[], bytes] | Region  # a region if they were packed at run time
    scales: Array | None = None
    scale_stride: bool = False
    fields: Fields | None = None  # of the record, beside those that all have


def _window(node: Node) -> Window:
    """One row and one column have the same layout in memory, so such an image is turned to suit the kernels."""
    if node.op == "FULLY_CONNECTED":
        return row_window(1, node.output.size // channels_of(node))
    window = convolution_window(node)
    rows, columns = (replace(axis, dilation=1) if axis.taps == 1 else axis for axis in (window.rows, window.columns))
    is_row, is_column = (replace(axis, stride=1) == _ONE_PIXEL for axis in (rows, columns))
    if (is_row and columns.dilation > 1) or (is_column and rows.dilation == 1):
        rows, columns = columns, rows
    return Window(window.batches, rows, columns)


@only("one group, and no dilation along the width of an image with several rows")
def _has_runs(node: Node) -> bool:
    return node.op == "FULLY_CONNECTED" or (groups_of(node) == 1 and _window(node).columns.dilation == 1)


def _types(activations: str, weights: str) -> Condition:
    def holds(node: Node) -> bool:
        stored = filter_of(node)
        is_typed = node.input().dtype == node.output.dtype == activations and stored.dtype == weights
        is_centered = is_typed and not node.output.zero_point and not filter_zero_points(node).any()
        return is_centered and stored.data is not None and not stored.is_4bit

    return Condition(f"{activations} with constant {weights} weights and no zero points", holds)


@only("layers that scale each weight, and not each sum")
def _scales_each_weight(node: Node) -> bool:
    return node.op != "FULLY_CONNECTED" or not is_scaled_once(node)


def _filters(node: Node) -> Array:
    return filter_of(node).value.reshape(channels_of(node), -1)


def _float_layout(kernel: str, node: Node) -> _Layout:
    blocks = sum(block_counts(channels_of(node), _FLOAT_WIDTHS).values())
    return _Layout(kernel, lib.KL_DIRECT_FLOAT_PIXELS, blocks, lambda: packed_in_blocks(_filters(node), _FLOAT_WIDTHS))


@offers(*_OPERATORS, kernels=("conv_f32_direct",), when=[_types("float32", "float32"), _has_runs])
def offer_float32(builder: Builder, node: Node) -> Iterator[Offer]:
    yield _offer(builder, node, _float_layout("conv_f32_direct", node))


@only("float32 with a computed filter, such as one that learns")
def _has_computed_filter(node: Node) -> bool:
    return filter_of(node).dtype == np.float32 and filter_of(node).data is None


@lowers("CONV_2D", kernels=("conv_f32_direct",), when=[_has_computed_filter, _has_runs])
def lower_computed_float32(builder: Builder, node: Node) -> None:
    packed = Region.whole(Buffer("packed filter", filter_of(node).nbytes))
    emit_packing(builder, filter_of(node), packed, _FLOAT_WIDTHS)
    builder.emit_offer(_offer(builder, node, _float_layout("conv_f32_direct", node)._replace(weights=packed)))


@offers(*_OPERATORS, kernels=("conv_f16_direct",), when=[_types("float32", "float16"), _has_runs])
def offer_float16(builder: Builder, node: Node) -> Iterator[Offer]:
    yield _offer(builder, node, _float_layout("conv_f16_direct", node))


@offers(*_OPERATORS, kernels=("conv_hybrid_direct",), when=[_types("float32", "int8"), _has_runs, _scales_each_weight])
def offer_hybrid(builder: Builder, node: Node) -> Iterator[Offer]:
    layout, scales = _float_layout("conv_hybrid_direct", node), filter_scales(node)
    differ = bool((scales != scales[0]).any())
    stored = scales if differ else np.repeat(scales[:1], _FLOAT_WIDTHS[0])
    yield _offer(builder, node, layout._replace(scales=stored, scale_stride=differ))


@offers(*_OPERATORS, kernels=("conv_s16_direct",), when=[_types("int16", "int8"), _has_runs])
def offer_int16(builder: Builder, node: Node) -> Iterator[Offer]:
    filters = pad_to_multiple(_filters(node).astype(np.int32), 2, axis=0)
    require(can_pair(filters), "its weights of -128 do not fit in pairs")
    (multiplier, shift), is_wide = factor_of(node), has_wide_sums(node)
    if is_wide:  # rounded as kl_wide_multiplier does
        multiplier = np.minimum((multiplier + 0x8000) >> 16, 0x7FFF) << 16
    factors = np.stack([multiplier, shift], axis=1).astype("<i4")
    differ = bool((factors != factors[0]).any())

    def weights() -> bytes:
        return paired(filters.reshape(len(filters) // 2, 2, -1).transpose(0, 2, 1)).tobytes()

    stored, fields = factors if differ else factors[:1], {"has_wide_sums": is_wide}
    layout = _Layout("conv_s16_direct", lib.KL_DIRECT_S16_PIXELS, len(filters) // 2, weights, stored, differ, fields)
    yield _offer(builder, node, layout)


def _offer(builder: Builder, node: Node, layout: _Layout) -> Offer:
    window, weights, channels = _window(node), filter_of(node), channels_of(node)
    depth, width = weights.shape[-1], node.output.dtype.itemsize
    lead = raster_lead(window, depth * width, channels * width) + _delay(window, layout.pixels) * channels * width

    def records() -> Iterator[Fields]:
        scales = {} if layout.scales is None else {"scales": builder.constant(layout.scales)}
        layer = {
            "window": window_fields(window),
            "groups": 1,
            "depth": depth,
            "channels": channels,
            "input": builder.read(node.input(), lead=lead),
            "output": builder.write(node.output),
            "weights": builder.constant(layout.weights()) if callable(layout.weights) else builder.read(layout.weights),
            "scale_stride": layout.scale_stride,
            **scales,
            **bias_fields(builder, node),
        }
        low, high = activation_range(node)
        yield {"layer": layer, "low": low, "high": high, **(layout.fields or {})}

    counts = _counts(node, window, layout)
    passes = (counts["tile mac"] / layout.pixels + counts["single mac"]) / weights.size
    is_stored = weights.data is not None
    work = Work(layout.kernel, counts, is_stored * builder.flash.wait_cycles(weights.nbytes, passes))
    flash_bytes = is_stored * constant_bytes(builder, node) + (0 if layout.scales is None else layout.scales.nbytes)
    macs = node.output.size * weights.size // channels
    return Offer(layout.kernel, work, records, flash_bytes, overlap_cost(lead, node), macs)


def _inner_columns(window: Window) -> int:
    """The number of output columns that read no padding at the left or the right."""
    return int((taps_inside(window.columns) == window.columns.taps).sum())


def _delay(window: Window, tile: int) -> int:
    """The most pixels that are written while one waits for its tile to fill. Edge pixels never wait."""
    inner = _inner_columns(window)
    followers = min(tile - 1, window.batches * window.rows.output * inner)
    return followers + -(-followers // inner) * (window.columns.output - inner) if inner else 0


def _counts(node: Node, window: Window, layout: _Layout) -> Mapping[str, float]:
    rows, columns, depth = window.rows, window.columns, filter_of(node).shape[-1]
    row_taps, inner = taps_inside(rows), _inner_columns(window)
    # Rows with the same taps share tiles. The pixels left over are single, unless there are three.
    taps, repeats = np.unique(row_taps, return_counts=True)
    whole, left = np.divmod(repeats * inner, layout.pixels)
    whole, left = whole + (left == 3), np.where(left == 3, 0, left)
    edges, edge_taps = columns.output - inner, int(taps_inside(columns).sum()) - inner * columns.taps
    tile_runs, left_runs, all_runs = int(whole @ taps), int(left @ taps), int(row_taps.sum())
    tile_positions = tile_runs * columns.taps * depth
    single_positions = (left_runs * columns.taps + all_runs * edge_taps) * depth
    singles = int(left.sum()) + rows.output * edges
    counts = {
        "row": rows.output,
        "tile": int(whole.sum()),
        "single": singles,
        "tile run": tile_runs * layout.blocks,
        "single run": (left_runs + all_runs * edges) * layout.blocks,
        "block position": (tile_positions + single_positions) * layout.blocks,
        "tile mac": tile_positions * layout.pixels * channels_of(node),
        "single mac": single_positions * channels_of(node),
    }
    once = {"call": 1, "output": node.output.size, "clamped output": clamped_outputs(node)}
    return once | {name: count * window.batches for name, count in counts.items()}
