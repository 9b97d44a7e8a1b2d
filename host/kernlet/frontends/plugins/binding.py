"""Gives each custom node the plugin of its name, before any node is checked, even if kernlet has that operator."""

from collections.abc import Sequence
from typing import Any

from kernlet.frontends.plugins.layer import BoundLayer
from kernlet.frontends.plugins.loading import Definition
from kernlet.frontends.tflite.custom_options import MOST_BYTES_IN_ALL, parse_custom_options
from kernlet.frontends.tflite.repairs.partial_quantization import in_floats
from kernlet.ir.graph import Graph, Node
from kernlet.ops.base import Refusal, custom, require
from kernlet.ops.plugin import LAYER, PLUGIN, STATEFUL_PLUGIN

_RAW = "raw"


def bind_plugins(model: Graph, definitions: Sequence[Definition]) -> None:
    by_operator, option_bytes = {custom(definition.name): definition for definition in definitions}, 0
    for graph in model.walk() if definitions else ():
        nodes = []
        for node in graph.nodes:
            if not (definition := by_operator.get(node.op)):
                nodes.append(node)
                continue
            try:
                option_bytes += len(node.stored_options)
                require(
                    option_bytes <= MOST_BYTES_IN_ALL, f"the nodes' options pass {MOST_BYTES_IN_ALL:,} bytes in all"
                )
                _bind(node, definition)
                nodes += [node] if definition.kind.takes_stored_values else in_floats(node)
            except Refusal as refusal:
                node.defect = str(refusal)
                nodes.append(node)
        graph.nodes = nodes


def plugins_in(model: Graph) -> list[Definition]:
    layers = (node.options.get(LAYER.name) for graph in model.walk() for node in graph.nodes)
    return list(dict.fromkeys(layer.definition for layer in layers if isinstance(layer, BoundLayer)))


def _bind(node: Node, definition: Definition) -> None:
    layer = BoundLayer(definition, _options(bytes(node.stored_options), definition))
    node.known_as, node.op = node.op, STATEFUL_PLUGIN if definition.has_state else PLUGIN
    node.options, node.defect = {LAYER.name: layer}, None


def _options(stored: bytes, definition: Definition) -> dict[str, Any]:
    if list(definition.options) == [_RAW] and definition.options[_RAW].default == b"":
        return {_RAW: stored}
    options = parse_custom_options(stored, definition.options, owner=definition.file.name)
    for name in definition.options:
        is_known = name in options or hasattr(definition.kind.Options, name)
        require(is_known, f"it does not set the option {name}, which has no default in {definition.file.name}")
    return options
