"""Joins float layers with the DEQUANTIZE nodes before them and the QUANTIZE after, into integer layers.

A layer that has no integer form stays as it is. If it is a function of one 8-bit tensor, a pass makes it a table.
"""

from collections.abc import Mapping

import numpy as np

from kernlet.frontends.onnx.builder import Grid
from kernlet.frontends.onnx.integer_constants import quantized_bias, quantized_constant, quantized_filter
from kernlet.ir.graph import Graph, Node, Quantization, Tensor
from kernlet.ops.base import Refusal, Trait, has_trait, integers
from kernlet.ops.common.fixed_point import ACTIVATION, quantize
from kernlet.ops.common.weighted import bias_position, bias_tensor, channels_of, filter_of, input_of, input_position
from kernlet.ops.elementwise.rectifiers import CLAMPS
from kernlet.ops.inference import infer_node

# Each output element is an element of a float operand, or a constant. So it can be done before the dequantisation.
_PICKING = ("GATHER", "GATHER_ND", "RESIZE_NEAREST_NEIGHBOR", "MAX_POOL_2D", "REDUCE_MAX", "REDUCE_MIN")
_RESCALING = (
    *("ADD", "SUB", "MUL", "SQUARED_DIFFERENCE", "MAXIMUM", "MINIMUM", "PRELU", "CONCATENATION", "SELECT_V2"),
    *("AVERAGE_POOL_2D", "MEAN", "SUM", "RESIZE_BILINEAR", "SOFTMAX", "LOG_SOFTMAX"),
    *(*CLAMPS, "LEAKY_RELU", "LOGISTIC", "TANH", "HARD_SWISH", "GELU", "ELU"),
)
_FUSED_ACTIVATIONS = ("RELU", "RELU6", "RELU_N1_TO_1")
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
        sources = [self._exact.get(tensor) for tensor in _floats(node) if tensor.data is None]
        like = sources[0] if sources and _is_picking(node) else None
        if like is None or not all(source and _is_alike(source, like) for source in sources):
            return False
        constants = {tensor: _rounded(tensor, like) for tensor in _floats(node) if tensor.data is not None}
        # The padding of a maximum is -inf, for which the least integer does as well.
        readers = [user.op for tensor in node.outputs for user in self._final_readers(tensor)]
        pads_maximum = node.op == "PADV2" and set(readers) <= {"MAX_POOL_2D", "MAXIMUM"}
        for tensor, stored in constants.items():
            real = (stored.value.astype(np.int64) - like.zero_point) * np.float32(like.scale)
            is_exact = np.isclose(real, tensor.value, rtol=1e-6, atol=0) | (pads_maximum & np.isneginf(tensor.value))
            if not is_exact.all() or (pads_maximum and not readers):
                return False
        results = self._emit(
            node, [each and (constants.get(each) or self._exact.get(each, each)) for each in node.operands], like
        )
        for result, output in zip(results, node.outputs, strict=False):
            self._exact[output] = result
            self._nodes.append(Node("DEQUANTIZE", [result], [output]))
        return bool(results)

    def _final_readers(self, tensor: Tensor) -> list[Node]:
        users = self._consumers[tensor]
        passing = [user for user in users if user.op in ("RESHAPE", "STRIDED_SLICE")]
        return [
            *(user for user in users if user not in passing),
            *(n for user in passing for n in self._consumers[user.output]),
        ]

    def _emit(self, node: Node, operands: list[Tensor | None], like: Tensor, activation: str = "NONE") -> list[Tensor]:
        """A twin of the node for integers. It gives nothing if the operator cannot take them."""
        outputs = [Tensor(each.name, like.dtype, each.shape, like.quantization) for each in node.outputs]
        twin = Node(node.op, operands, outputs, dict(node.options))
        if activation != "NONE":
            twin.options[ACTIVATION.name] = activation
        try:
            infer_node(twin)
        except Refusal:
            return []
        self._nodes.append(twin)
        return outputs

    def _quantized(self, tensor: Tensor, like: Tensor, path: int = 0) -> Tensor | None:
        """The tensor rounded to the integers of `like`, if that can be computed without floats."""
        if exact := self._exact.get(tensor):
            if _is_alike(exact, like):
                return exact
            return next(iter(self._emit(Node("QUANTIZE", [], [tensor]), [exact], like)), None)
        node = self._producers.get(tensor)
        if node is None or len(node.outputs) > 1 or tensor.dtype.kind != "f" or path > _LONGEST_PATH:
            return None
        result = self._layer(node, like) or self._past_activation(node, like, path)
        # Rounding commutes with picking, so it is done earlier, where a layer may take it over.
        computed = [each for each in _floats(node) if each.data is None]
        if result is None and _is_picking(node) and all(len(self._consumers[each]) == 1 for each in computed):
            parts = {
                each: self._quantized(each, like, path + 1) if each in computed else _rounded(each, like)
                for each in _floats(node)
            }
            if all(parts.values()):
                result = next(
                    iter(self._emit(node, [each and parts.get(each, each) for each in node.operands], like)), None
                )
        return result

    def _past_activation(self, node: Node, like: Tensor, path: int) -> Tensor | None:
        """A clamp commutes with rounding too. It is fused into its layer, or is already done by saturation."""
        if node.op in CLAMPS:
            low, high = CLAMPS[node.op]
        elif node.op in ("MAXIMUM", "MINIMUM") and node.input(1).data is not None and node.input(1).size == 1:
            bound = node.input(1).value.item()
            low, high = (bound, np.inf) if node.op == "MAXIMUM" else (-np.inf, bound)
        else:
            return None
        limits, before = np.iinfo(like.dtype), self._producers.get(node.input())
        if node.input().shape != node.output.shape:
            return None
        if (int(quantize(low, like)), int(quantize(high, like))) == (limits.min, limits.max):
            return self._quantized(node.input(), like, path + 1)
        is_fusable = node.op in _FUSED_ACTIVATIONS and before and has_trait(before, Trait.FUSES_ACTIVATION)
        if before and is_fusable and (fused := self._layer(before, like, node.op)):
            return fused
        if (source := self._quantized(node.input(), like, path + 1)) is None:
            return None
        bounds = [_rounded(bound, like) for bound in node.inputs[1:]]
        return next(iter(self._emit(node, [source, *bounds], like)), None)

    def _layer(self, node: Node, like: Tensor, activation: str = "NONE") -> Tensor | None:
        if has_trait(node, Trait.WEIGHTED):
            operands = self._weighted_operands(node, bias_tensor(node))
        elif node.op == "ADD" and (biased := self._with_bias(node)):
            node, operands = biased
        elif node.op in _RESCALING:
            operands = self._rescaled_operands(node, like)
        else:
            return None
        return next(iter(self._emit(node, operands, like, activation)), None) if operands else None

    def _with_bias(self, addition: Node) -> tuple[Node, list[Tensor | None]] | None:
        """The layer before the addition, with the addend as its bias."""
        source, addend = sorted(addition.inputs, key=lambda tensor: tensor.data is not None)
        layer = self._producers.get(source)
        if not (layer and has_trait(layer, Trait.WEIGHTED | Trait.FUSES_ACTIVATION)) or bias_tensor(layer):
            return None
        fits = addend.data is not None and addend.shape == (channels_of(layer),)
        return (layer, self._weighted_operands(layer, addend)) if fits else None

    def _weighted_operands(self, node: Node, bias: Tensor | None) -> list[Tensor | None]:
        source = self._exact.get(input_of(node))
        weights = self._exact.get(filter_of(node)) or quantized_filter(node, self._grids)
        if source is None or weights is None or (bias and bias.data is None):
            return []
        if source.dtype == np.int16 and source.zero_point:
            source = self._centered(source)
        operands = list(node.operands[: bias_position(node)])
        operands[input_position(node)], operands[1] = source, weights
        if bias is None:
            return operands
        return [*operands, stored] if (stored := quantized_bias(bias, source, weights)) else []

    def _centered(self, source: Tensor) -> Tensor:
        """A 16-bit layer needs an input with the zero point 0, which costs it one bit at most."""
        reach = np.iinfo(np.int16).max
        like = source.derive(quantization=Quantization.of(source.scale * (reach + 1 + abs(source.zero_point)) / reach))
        return next(iter(self._emit(Node("QUANTIZE", [], [source]), [source], like)), source)

    def _rescaled_operands(self, node: Node, like: Tensor) -> list[Tensor | None]:
        operands: list[Tensor | None] = []
        for tensor in node.inputs:
            if tensor.dtype.kind != "f":
                operands.append(tensor)
            elif tensor.data is not None and node.op in ("MAXIMUM", "MINIMUM", "CONCATENATION", "SELECT_V2"):
                operands.append(_rounded(tensor, like))
            elif tensor.data is not None:
                operands.append(quantized_constant(tensor, self._grids.get(tensor), like.dtype))
            else:
                operands.append(self._exact.get(tensor) or self._pooled(tensor))
        return operands if all(operands) else []

    def _pooled(self, tensor: Tensor) -> Tensor | None:
        """An average on its input's scale. It is for a pool whose edges are corrected by a MUL."""
        node = self._producers.get(tensor)
        source = self._exact.get(node.input()) if node and node.op == "AVERAGE_POOL_2D" else None
        return self._layer(node, source) if node and source else None


def _rounded(constant: Tensor, like: Tensor) -> Tensor:
    return Tensor.constant(constant.name, quantize(constant.value, like), like.quantization)
