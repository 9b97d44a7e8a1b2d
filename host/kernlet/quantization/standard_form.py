"""Rewrites what only kernlet's graphs may have into what a TFLite file can say, and other runtimes expect."""

import numpy as np

from kernlet.frontends.tflite import schema
from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.base import Trait, has_trait, integers
from kernlet.ops.common.fixed_point import ACTIVATION
from kernlet.ops.common.weighted import channels_of
from kernlet.ops.common.window import PADDING, window_axis, window_if_any
from kernlet.ops.movement.slicing import cuts_of
from kernlet.ops.movement.transpose import permutation_of
from kernlet.ops.reduce.reduction import ARG_REDUCTIONS, axes_of
from kernlet.passes.rewriting import reshaping

_TYPE_CODES = {name.lower(): code for code, name in schema.TYPE_NAMES[schema.TFLITE].items()}
# TFLM reads their sizes, bounds and indices as int32, whatever the file says.
_INDEXED = ("GATHER", "GATHER_ND", "FILL", "CUMSUM")
# By themselves, TFLM lacks the second, and its RELU6 ignores the output's scale.
_ONLY_FUSED = ("RELU6", "RELU_N1_TO_1")


def standardize(graph: Graph) -> None:
    graph.nodes = [part for node in graph.nodes for part in _standard_nodes(node)]


def _standard_nodes(node: Node) -> list[Node]:
    node.options = node.options | _redundant_options(node)
    if node.op == "TRANSPOSE":
        node.operands[1] = integers("permutation", permutation_of(node))
    elif node.op in _ONLY_FUSED:
        one = Tensor.constant("one", np.ones((), node.output.dtype))
        return [Node("MUL", [node.input(), one], node.outputs, {ACTIVATION.name: node.op}, node.layers)]
    elif has_trait(node, Trait.RESHAPE):
        return [reshaping(node.input(), node.output, node.layers)]
    elif has_trait(node, Trait.REDUCTION):
        return _with_plain_axes(node)
    elif has_trait(node, Trait.CONVOLUTION) or node.op == "MAX_POOL_2D":
        return [node] if isinstance(PADDING.of(node), str) else _with_named_padding(node)
    elif node.op == "STRIDED_SLICE" and node.input().rank == 5 and (plain := _as_slice(node)):
        return [plain]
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
    filler = [Tensor.constant("lowest", np.array(-np.inf, source.dtype))] if node.op == "MAX_POOL_2D" else []
    operands: list[Tensor | None] = [source, integers("padding", margins), *filler]
    return [Node("PADV2" if filler else "PAD", operands, [padded], {}, node.layers), node]


def _as_slice(node: Node) -> Node | None:
    """TFLM's STRIDED_SLICE ends at rank 4. Attention cuts its queries, keys and values from rank 5."""
    cuts, shape = cuts_of(node)
    if shape != tuple(len(cut.positions) for cut in cuts) or not node.output.size:
        return None
    if any(cut.entry is not None or cut.strided_bounds[2] != 1 for cut in cuts):
        return None
    bounds = integers("begin", [cut.positions[0] for cut in cuts]), integers("size", shape)
    return Node("SLICE", [node.input(), *bounds], node.outputs, {}, node.layers)
