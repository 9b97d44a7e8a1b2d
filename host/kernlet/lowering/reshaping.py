"""A change of shape is another name for the same bytes."""

from kernlet.graph import Node
from kernlet.lowering.builder import Builder
from kernlet.lowering.rules import lowers


@lowers("RESHAPE", "SQUEEZE", "EXPAND_DIMS")
def lower_reshaping(builder: Builder, node: Node) -> None:
    builder.alias(node.output, builder.place(node.input()))
