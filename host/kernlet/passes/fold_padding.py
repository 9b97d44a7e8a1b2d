"""Makes a PAD part of the convolutions or max pools after it, which then need no padded copy of their input."""

import numpy as np

from kernlet.ir.graph import Graph, Node
from kernlet.ops.base import Trait, has_trait
from kernlet.ops.common.window import PADDING, WINDOW_LIMIT, Window
from kernlet.ops.conv.convolution import convolution_window
from kernlet.ops.movement.padding import padding_of
from kernlet.ops.pool.pooling import pool_window
from kernlet.passes.sequences import Neighbor, bypass, feeder_of


def fold_padding(graph: Graph) -> None:
    producers = graph.producers()
    for node in list(graph.nodes):
        if has_trait(node, Trait.CONVOLUTION):
            feeder = feeder_of(node.input(), producers)
            if feeder and _pads_with(feeder.node, node.input().zero_point):
                _fold(graph, node, feeder, convolution_window(node))
        elif node.op == "MAX_POOL_2D":
            feeder, dtype = feeder_of(node.input(), producers), node.input().dtype
            if feeder and _pads_with(feeder.node, -np.inf if dtype.kind == "f" else np.iinfo(dtype).min):
                _fold(graph, node, feeder, pool_window(node))


def _pads_with(node: Node, stored: float) -> bool:
    if node.op not in ("PAD", "PADV2"):
        return False
    source, filler = node.input(), node.optional(2)
    value = filler.data if filler else source.zero
    is_plain = source.size > 0 and not source.is_variable and source.quantization == node.output.quantization
    return is_plain and value is not None and value.item() == stored


def _fold(graph: Graph, layer: Node, pad: Neighbor, window: Window) -> None:
    batches, *margins, channels = pad.lift(padding_of(pad.node), (0, 0))
    padding = tuple(
        (axis.padding + before, axis.trailing_padding + after)
        for axis, (before, after) in zip((window.rows, window.columns), margins, strict=True)
    )
    # Each of a pool's windows must hold some of the input.
    is_pool = has_trait(layer, Trait.POOL)
    most = (window.rows.taps - 1, window.columns.taps - 1) if is_pool else (WINDOW_LIMIT, WINDOW_LIMIT)
    if batches == channels == (0, 0) and all(max(pair) <= limit for pair, limit in zip(padding, most, strict=True)):
        bypass(graph, layer, pad)
        layer.options[PADDING.name] = padding
