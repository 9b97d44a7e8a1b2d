"""Gives each custom node the plugin of its name, before any node is checked, even if kernlet has that operator."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kernlet.frontends.plugins.layer import BoundLayer
from kernlet.frontends.plugins.loading import Definition
from kernlet.frontends.tflite.advice import NEEDS_PLUGIN
from kernlet.frontends.tflite.custom_options import MOST_BYTES_IN_ALL, NOT_A_MAP, parse_custom_options
from kernlet.frontends.tflite.repairs.partial_quantization import in_floats
from kernlet.ir.graph import Graph, Node, Tensor
from kernlet.ops.base import Refusal, custom, require
from kernlet.ops.common.fixed_point import cast, dequantize
from kernlet.ops.elementwise.base import is_quantized
from kernlet.ops.plugin import LAYER, PLUGIN, STATEFUL_PLUGIN

_RAW = "raw"
_FLOAT32 = np.dtype(np.float32)


def bind_plugins(model: Graph, definitions: Sequence[Definition]) -> None:
    by_operator, option_bytes = {custom(definition.name): definition for definition in definitions}, 0
    for graph in model.walk() if definitions else ():
        nodes = []
        for node in graph.nodes:
            if not (definition := by_operator.get(node.op)):
                _name_those_given(node, definitions)
                nodes.append(node)
                continue
            try:
                option_bytes += len(node.stored_options)
                require(
                    option_bytes <= MOST_BYTES_IN_ALL, f"the nodes' options pass {MOST_BYTES_IN_ALL:,} bytes in all"
                )
                _bind(node, definition)
                nodes += [node] if definition.kind.takes_stored_values else _with_real_values(node)
            except Refusal as refusal:
                node.defect = str(refusal)
                nodes.append(node)
        graph.nodes = nodes


def plugins_in(model: Graph) -> list[Definition]:
    layers = (node.options.get(LAYER.name) for graph in model.walk() for node in graph.nodes)
    return list(dict.fromkeys(layer.definition for layer in layers if isinstance(layer, BoundLayer)))


def _name_those_given(node: Node, definitions: Sequence[Definition]) -> None:
    """A name that is misspelt would otherwise look like a plugin that was ignored."""
    if node.defect == NEEDS_PLUGIN:
        node.defect += f" (those given define {', '.join(definition.name for definition in definitions)})"


def _bind(node: Node, definition: Definition) -> None:
    layer = BoundLayer(definition, _options(bytes(node.stored_options), definition))
    node.known_as, node.op = node.op, STATEFUL_PLUGIN if definition.has_state else PLUGIN
    node.options, node.defect = {LAYER.name: layer}, None


def _with_real_values(node: Node) -> list[Node]:
    """Constants are converted at once, so that the plugin can look at them."""
    for position, tensor in enumerate(node.operands):
        if tensor and tensor.data is not None and is_quantized(tensor) and not tensor.defect:
            node.operands[position] = Tensor.constant(tensor.name, cast(dequantize(tensor.data, tensor), _FLOAT32))
    return in_floats(node)


def _options(stored: bytes, definition: Definition) -> dict[str, Any]:
    if list(definition.options) == [_RAW] and definition.options[_RAW].default == b"":
        return {_RAW: stored}
    try:
        options = parse_custom_options(stored, definition.options, owner=definition.file.name)
    except Refusal as refusal:
        advice = f": to get their bytes, declare only `{_RAW}: bytes` in Options" if str(refusal) == NOT_A_MAP else ""
        raise Refusal(f"{refusal}{advice}") from None
    for name in definition.options:
        is_known = name in options or hasattr(definition.kind.Options, name)
        require(is_known, f"it does not set the option {name}, which has no default in {definition.file.name}")
    return options
