"""Rewrites of a graph, one to a module. Each works in place and leaves integer results bit for bit the same."""

from collections.abc import Callable

from kernlet.ir.graph import Graph
from kernlet.passes.cancel_transposes import cancel_transposes
from kernlet.passes.detect_quantized import detect_quantized
from kernlet.passes.fold_affine import fold_affine
from kernlet.passes.fold_constants import fold_constants
from kernlet.passes.fold_dense_transposes import fold_dense_transposes
from kernlet.passes.fold_dilation import fold_dilation
from kernlet.passes.fold_padding import fold_padding
from kernlet.passes.fold_transposed_reductions import fold_transposed_reductions
from kernlet.passes.fuse_activations import fuse_activations
from kernlet.passes.join_integer_scaling import join_integer_scaling
from kernlet.passes.join_tables import join_tables
from kernlet.passes.join_transposes import join_transposes
from kernlet.passes.keep_weights_packed import keep_weights_packed
from kernlet.passes.order_for_memory import order_for_memory
from kernlet.passes.remove_dead_channels import remove_dead_channels
from kernlet.passes.remove_dead_nodes import remove_dead_nodes
from kernlet.passes.reshape_idle_transposes import reshape_idle_transposes

PASSES: tuple[Callable[[Graph], None], ...] = (
    keep_weights_packed,
    detect_quantized,
    fold_constants,
    join_transposes,
    cancel_transposes,
    fold_dilation,
    fold_padding,
    fold_affine,
    fold_dense_transposes,
    fold_transposed_reductions,
    reshape_idle_transposes,
    fuse_activations,
    join_tables,
    join_integer_scaling,
    remove_dead_channels,
    order_for_memory,
)


def run_passes(graph: Graph) -> None:
    """A pass sees one graph at a time, and may leave dead nodes behind."""
    for part in list(graph.walk()):
        remove_dead_nodes(part)
        for rewrite in PASSES:
            rewrite(part)
            remove_dead_nodes(part)
