"""Joins float layers with the DEQUANTIZE nodes before them and the QUANTIZE after, into integer layers.

A layer that has no integer form stays as it is. If it is a function of one 8-bit tensor, a pass makes it a table.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kernlet.frontends.onnx.builder import Grid
from kernlet.frontends.onnx.integer_constants import (
    one_tap_filter,
    quantized_bias,
    quantized_constant,
    quantized_filter,
    rounded,
)
from kernlet.ir.graph import Graph, Node, Quantization, Tensor
from kernlet.ops.base import Refusal, Trait, has_trait, integers
from kernlet.ops.common.fixed_point import dequantize, quantize
from kernlet.ops.common.weighted import bias_position, bias_tensor, channels_of, filter_of, input_of, input_position
from kernlet.ops.common.window import WINDOW_OPTIONS
from kernlet.ops.elementwise.rectifiers import CLAMPS
from kernlet.ops.inference import infer_node
from kernlet.ops.pool.pooling import pool_window

# Each output element is an element of a float operand, or a constant. So it can be done before the dequantisation.
_PICKING = (
    *("GATHER", "GATHER_ND", "DYNAMIC_UPDATE_SLICE", "RESIZE_NEAREST_NEIGHBOR"),
    *("MAX_POOL_2D", "REDUCE_MAX", "REDUCE_MIN"),
)
_CHOOSING = ("MAXIMUM", "MINIMUM", "CONCATENATION", "SELECT_V2")  # these rescale each operand by itself
_RESCALING = (
    *(*_CHOOSING, "ADD", "SUB", "MUL", "SQUARED_DIFFERENCE", "PRELU"),
    *("AVERAGE_POOL_2D", "MEAN", "SUM", "RESIZE_BILINEAR", "SOFTMAX", "LOG_SOFTMAX"),
    *(*CLAMPS, "LEAKY_RELU", "LOGISTIC", "TANH", "HARD_SWISH", "GELU", "ELU"),
)
_MOST_AVERAGED_TAPS = 25  # each costs a byte of flash for each channel
_LONGEST_PATH = 16  # of the nodes between a layer and its QUANTIZE


def make_integer_layers(graph: Graph, grids: Mapping[Tensor, Grid]) -> None:
    """It leaves unused nodes behind."""
    if grids or any(node.op in ("QUANTIZE", "DEQUANTIZE") for node in graph.nodes):
        _label_inputs(graph)
        _Joiner(graph, grids).join()
        for node in (node for part in graph.walk() for node in part.nodes if has_trait(node, Trait.WEIGHTED)):
            _keep_filter_packed(node, grids)


def _label_inputs(graph: Graph) -> None:
    """An integer input gets the scale that all its readers give it."""
    consumers = graph.consumers()
    for tensor in graph.inputs:
        labels = {node.output.quantization if node.op == "RESHAPE" else None for node in consumers[tensor]}
        if len(labels) == 1 and tensor not in graph.outputs:
            tensor.quantization = labels.pop()


def _keep_filter_packed(node: Node, grids: Mapping[Tensor, Grid]) -> None:
    """A float layer reads 8-bit weights as they are, which takes a quarter of the flash."""
    weights = quantized_filter(node, grids)
    if weights and weights.dtype.itemsize == 1 and node.output.dtype.kind == "f":
        node.operands[1] = weights


def _is_alike(tensor: Tensor, like: Tensor) -> bool:
    return tensor.dtype == like.dtype and tensor.quantization == like.quantization


def _is_picking(node: Node) -> bool:
    return node.op in _PICKING or has_trait(node, Trait.MOVES_DATA)


def _floats(node: Node) -> list[Tensor]:
    return [tensor for tensor in node.inputs if tensor.dtype.kind == "f"]


class _Joiner:
    def __init__(self, graph: Graph, grids: Mapping[Tensor, Grid]) -> None:
        self._graph, self._grids = graph, grids
        self._producers, self._consumers = graph.producers(), graph.consumers()
        self._nodes: list[Node] = []
        self._exact: dict[Tensor, Tensor] = {}  # for a float tensor, integers that stand for just the same numbers

    def join(self) -> None:
        graph, replaced = self._graph, dict[Tensor, Tensor]()
        for node in graph.nodes:
            node.operands = [operand and replaced.get(operand, operand) for operand in node.operands]
            if node.op == "QUANTIZE" and (result := self._quantized(node.input(), node.output)):
                replaced[node.output] = result
                continue
            if node.op == "DEQUANTIZE":
                self._exact[node.output] = node.input()
            elif node.op in ("ARG_MAX", "ARG_MIN"):
                node.operands[0] = self._exact.get(node.input(), node.input())
            elif node.output.dtype.kind == "f" and self._pick_integers(node):
                continue
            self._nodes.append(node)
        for output in (tensor for tensor in graph.outputs if tensor in replaced):
            self._nodes.append(Node("RESHAPE", [replaced[output], integers("shape", output.shape)], [output]))
        graph.nodes = self._nodes

    def _pick_integers(self, node: Node) -> bool:
        """Moves a DEQUANTIZE past a node that only picks elements."""
        parts = {tensor: self._exact.get(tensor) for tensor in _floats(node) if tensor.data is None}
        like = next(iter(parts.values()), None) if _is_picking(node) else None
        if like is None or not all(part and _is_alike(part, like) for part in parts.values()):
            return False
        for constant in (tensor for tensor in _floats(node) if tensor.data is not None):
            parts[constant] = stored = rounded(constant, like)
            is_exact = np.allclose(dequantize(stored.value, stored), constant.value, rtol=1e-6, atol=0)
            if not (is_exact or self._pads_maximum(node)):
                return False
        results = self._emit_all(node, [each and parts.get(each, each) for each in node.operands], like)
        for result, output in zip(results, node.outputs, strict=False):
            self._exact[output] = result
            self._nodes.append(Node("DEQUANTIZE", [result], [output]))
        return bool(results)

    def _pads_maximum(self, node: Node) -> bool:
        """Whether it pads a max pool's input with -inf, for which the least integer does as well."""
        is_lowest = node.op == "PADV2" and node.input(2).data is not None and node.input(2).value == -np.inf
        return bool(is_lowest) and {user.op for user in self._consumers[node.output]} == {"MAX_POOL_2D"}

    def _emit_all(self, node: Node, operands: Sequence[Tensor | None], like: Tensor) -> list[Tensor]:
        """A twin of the node for integers. It gives nothing if the operator cannot take them."""
        outputs = [Tensor(each.name, like.dtype, each.shape, like.quantization) for each in node.outputs]
        twin = Node(node.op, list(operands), outputs, dict(node.options))
        try:
            infer_node(twin)
        except Refusal:
            return []
        self._nodes.append(twin)
        return outputs

    def _emit(self, node: Node, operands: Sequence[Tensor | None], like: Tensor) -> Tensor | None:
        return next(iter(self._emit_all(node, operands, like)), None)

    def _requantized(self, tensor: Tensor, like: Tensor) -> Tensor | None:
        return tensor if _is_alike(tensor, like) else self._emit(Node("QUANTIZE", [], [tensor]), [tensor], like)

    def _quantized(self, tensor: Tensor, like: Tensor, path: int = 0) -> Tensor | None:
        """The tensor rounded to the integers of `like`, if that can be computed without floats."""
        if exact := self._exact.get(tensor):
            return self._requantized(exact, like)
        node = self._producers.get(tensor)
        if node is None or len(node.outputs) > 1 or tensor.dtype.kind != "f" or path > _LONGEST_PATH:
            return None
        return self._layer(node, like) or self._past_clamp(node, like, path) or self._past_picking(node, like, path)

    def _past_picking(self, node: Node, like: Tensor, path: int) -> Tensor | None:
        """Rounding commutes with picking, so it is done earlier, where a layer may take it over."""
        floats = _floats(node)
        if not _is_picking(node) or any(each.data is None and len(self._consumers[each]) > 1 for each in floats):
            return None
        parts = {x: self._quantized(x, like, path + 1) if x.data is None else rounded(x, like) for x in floats}
        if not all(parts.values()):
            return None
        return self._emit(node, [each and parts.get(each, each) for each in node.operands], like)

    def _past_clamp(self, node: Node, like: Tensor, path: int) -> Tensor | None:
        """So it does with a clamp, which saturation may then do for nothing. Otherwise a pass fuses it."""
        if node.op in CLAMPS:
            bounds = CLAMPS[node.op]
        elif node.op in ("MAXIMUM", "MINIMUM") and node.input(1).data is not None and not node.input(1).rank:
            bound = node.input(1).value.item()
            bounds = (bound, np.inf) if node.op == "MAXIMUM" else (-np.inf, bound)
        else:
            return None
        source, limits = self._quantized(node.input(), like, path + 1), np.iinfo(like.dtype)
        if source is None or quantize(bounds, like).tolist() == [limits.min, limits.max]:
            return source
        return self._emit(node, [source, *(rounded(bound, like) for bound in node.inputs[1:])], like)

    def _layer(self, node: Node, like: Tensor) -> Tensor | None:
        if has_trait(node, Trait.WEIGHTED):
            return self._weighted(node, bias_tensor(node), like)
        if node.op == "ADD" and (biased := self._with_bias(node, like) or self._batch_norm(node, like)):
            return biased
        if node.op == "AVERAGE_POOL_2D" and (averaged := self._rescaling_pool(node, like)):
            return averaged
        return self._rescaled(node, like) if node.op in _RESCALING else None

    def _with_bias(self, addition: Node, like: Tensor) -> Tensor | None:
        """The layer before the addition, with the addend as its bias."""
        source, addend = sorted(addition.inputs, key=lambda tensor: tensor.data is not None)
        layer = self._producers.get(source)
        if not (layer and has_trait(layer, Trait.WEIGHTED | Trait.FUSES_ACTIVATION)) or bias_tensor(layer):
            return None
        is_bias = addend.data is not None and addend.shape == (channels_of(layer),)
        return self._weighted(replace(layer, outputs=addition.outputs), addend, like) if is_bias else None

    def _batch_norm(self, addition: Node, like: Tensor) -> Tensor | None:
        """A gain and an offset for each channel, as a depthwise layer of one tap, whose scales hold the gains."""
        product = self._producers.get(addition.input())
        source = self._exact.get(product.input()) if product and product.op == "MUL" else None
        if not product or not source or source.dtype != np.int8 or not source.rank:
            return None
        gains, offsets = product.input(1), addition.input(1)
        if any(each.data is None or each.shape != source.shape[-1:] for each in (gains, offsets)):
            return None
        weights = one_tap_filter(gains)
        if not weights or not (bias := quantized_bias(offsets, source, weights)):
            return None
        shape = source.shape if source.rank == 4 else (1, 1, source.size // gains.size, gains.size)
        scaled = addition.output.derive(name=f"{addition.output.name}/images", shape=shape)
        options = {"padding": "VALID", "stride_h": 1, "stride_w": 1, "depth_multiplier": 1}
        images = self._reshaped(source, scaled.derive(name=f"{source.name}/images"))
        result = self._emit(Node("DEPTHWISE_CONV_2D", [], [scaled], options), [images, weights, bias], like)
        return result and self._reshaped(result, addition.output)

    def _reshaped(self, tensor: Tensor, result: Tensor) -> Tensor | None:
        return self._emit(Node("RESHAPE", [], [result]), [tensor, integers("shape", result.shape)], tensor)

    def _weighted(self, node: Node, bias: Tensor | None, like: Tensor) -> Tensor | None:
        source = self._exact.get(input_of(node))
        weights = self._exact.get(filter_of(node)) or quantized_filter(node, self._grids)
        if source and source.dtype == np.int16 and source.zero_point:
            # A 16-bit layer needs an input with the zero point 0, which costs it one bit at most.
            reach = np.iinfo(np.int16).max
            centered = Quantization.of(source.scale * (reach + 1 + abs(source.zero_point)) / reach)
            source = self._requantized(source, source.derive(quantization=centered))
        if source is None or weights is None or (bias and bias.data is None):
            return None
        operands = node.operands[: bias_position(node)]
        operands[input_position(node)], operands[1] = source, weights
        if bias is None:
            return self._emit(node, operands, like)
        stored = quantized_bias(bias, source, weights)
        return self._emit(node, [*operands, stored], like) if stored else None

    def _rescaling_pool(self, node: Node, like: Tensor) -> Tensor | None:
        """The tuned pools keep their scale. With another one, a small average is faster as a depthwise layer."""
        source, window = self._exact.get(node.input()), pool_window(node)
        taps = (window.rows.taps, window.columns.taps)
        if not source or source.dtype != np.int8 or _is_alike(source, like):
            return None
        if window.is_padded or math.prod(taps) > _MOST_AVERAGED_TAPS:
            return None
        ones = np.ones((1, *taps, source.shape[3]), np.int8)
        weights = Tensor.constant(f"{node.output.name}/average", ones, Quantization.of(1 / math.prod(taps)))
        options = {option.name: option.of(node) for option in WINDOW_OPTIONS} | {"depth_multiplier": 1}
        return self._emit(Node("DEPTHWISE_CONV_2D", [], node.outputs, options), [source, weights], like)

    def _rescaled(self, node: Node, like: Tensor) -> Tensor | None:
        parts = {x: self._exact.get(x) or self._pooled(x, node) for x in _floats(node) if x.data is None}
        sources = list(filter(None, parts.values()))
        if not parts or len(sources) < len(parts):
            return None
        for constant in (tensor for tensor in _floats(node) if tensor.data is not None):
            if node.op in _CHOOSING:
                parts[constant] = rounded(constant, like)
            else:
                # A constant that the file leaves in float is quantised only if that moves no result by a step.
                source, limits = sources[0], np.iinfo(sources[0].dtype)
                reach = source.scale * max(limits.max - source.zero_point, source.zero_point - limits.min)
                gain = 1 if node.op in ("ADD", "SUB") else reach if node.op in ("MUL", "PRELU") else math.inf
                parts[constant] = quantized_constant(constant, self._grids.get(constant), like.dtype, like.scale / gain)
        return self._emit(node, [parts.get(each, each) for each in node.inputs], like) if all(parts.values()) else None

    def _pooled(self, tensor: Tensor, user: Node) -> Tensor | None:
        """An average on its input's scale, if it is that of a pool whose edges a MUL corrects."""
        node = self._producers.get(tensor)
        if not node or (node.op, user.op) != ("AVERAGE_POOL_2D", "MUL") or user.input(1).data is None:
            return None
        source = self._exact.get(node.input())
        return self._layer(node, source) if source else None
