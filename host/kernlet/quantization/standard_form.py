"""Rewrites what only kernlet's graphs may have into what a TFLite file can say, and other runtimes expect."""

import numpy as np

from kernlet.frontends.tflite import schema
from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.base import Trait, has_trait, integers
from kernlet.ops.common.weighted import channels_of
from kernlet.ops.common.window import PADDING, window_axis, window_if_any
from kernlet.ops.movement.transpose import permutation_of
from kernlet.ops.reduce.reduction import ARG_REDUCTIONS, axes_of
from kernlet.passes.rewriting import reshaping

_TYPE_CODES = {name.lower(): code for code, name in schema.TYPE_NAMES[schema.TFLITE].items()}
# TFLM reads their sizes, bounds and indices as int32, whatever the file says.
_INDEXED = ("GATHER", "GATHER_ND", "FILL", "CUMSUM")


def standardize(graph: Graph) -> None:
    graph.nodes = [part for node in graph.nodes for part in _standard_nodes(node)]


def _standard_nodes(node: Node) -> list[Node]:
    node.options = node.options | _redundant_options(node)
    if node.op == "TRANSPOSE":
        node.operands[1] = integers("permutation", permutation_of(node))
    elif has_trait(node, Trait.RESHAPE):
        return [reshaping(node.input(), node.output, node.layers)]
    elif has_trait(node, Trait.REDUCTION):
        return _with_plain_axes(node)
    elif has_trait(node, Trait.CONVOLUTION) and not isinstance(PADDING.of(node), str):
        return _with_named_padding(node)
    elif (has_trait(node, Trait.MOVES_DATA) or node.op in _INDEXED) and node.output.dtype != np.int64:
        node.operands = [operand and _narrowed(operand) for operand in node.operands]
    return [node]


def _redundant_options(node: Node) -> dict[str, object]:
    """kernlet takes these from the tensors, but other runtimes read them."""
    match node.op:
        case "DEPTHWISE_CONV_2D":
            return {"depth_multiplier": channels_of(node) // node.input().shape[3]}
        case "PACK":
            return {"values_count": len(node.operands)}
        case "ARG_MAX" | "ARG_MIN":
            return {"output_type": _TYPE_CODES[node.output.dtype.name]}
        case "ADD" | "SUB":
            return {"pot_scale_int16": False}
    return {}


def _narrowed(tensor: Tensor) -> Tensor:
    if tensor.dtype != np.int64 or tensor.data is None:
        return tensor
    return integers(tensor.name, tensor.data.clip(np.iinfo(np.int32).min, np.iinfo(np.int32).max))


def _with_plain_axes(node: Node) -> list[Node]:
    axes, output = axes_of(node), node.output
    node.operands[1] = integers("axes", axes) if axes else node.input(1)
    if node.op not in ARG_REDUCTIONS or not node.options.pop("keep_dims", False):
        return [node]
    shape = tuple(size for axis, size in enumerate(output.shape) if axis not in axes)
    node.outputs = [output.derive(name=f"{output.name}/squeezed", shape=shape)]
    return [node, reshaping(node.output, output, node.layers)]


def _with_named_padding(node: Node) -> list[Node]:
    """SAME if that is the same, and else a PAD, which kernlet folds away again when it compiles."""
    window, source = window_if_any(node), node.input()
    assert window
    axes = (window.rows, window.columns)
    for name in ("VALID", "SAME"):
        is_possible = name == "SAME" or all(axis.input >= axis.span for axis in axes)
        if is_possible and all(
            axis == window_axis(axis.input, axis.taps, axis.stride, axis.dilation, name) for axis in axes
        ):
            node.options[PADDING.name] = name
            return [node]
    margins = [(0, 0), *((axis.padding, axis.trailing_padding) for axis in axes), (0, 0)]
    shape = tuple(size + sum(margin) for size, margin in zip(source.shape, margins, strict=True))
    padded = source.derive(name=f"{source.name}/padded", shape=shape, data=None)
    node.operands[0], node.options[PADDING.name] = padded, "VALID"
    return [Node("PAD", [source, integers("padding", margins)], [padded], {}, node.layers), node]
