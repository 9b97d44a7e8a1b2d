"""Any element-wise function from one byte to one byte is a table, which its own reference fills in."""

import numpy as np

from kernlet.graph import Array, Node, Tensor
from kernlet.lowering.builder import Builder
from kernlet.lowering.mapping import map_fields
from kernlet.lowering.rules import lowers
from kernlet.ops.base import OPERATORS
from kernlet.ops.elementwise import Elementwise
from kernlet.ops.tables import byte_function_of

_BYTES = np.arange(256, dtype=np.uint8)


def emit_lookup(builder: Builder, source: Tensor, target: Tensor, table: Array) -> None:
    fields = map_fields(builder, source, target)
    if np.array_equal(table.view(np.uint8), _BYTES ^ 0x80) and builder.offers("flip_sign"):
        builder.emit("flip_sign", fields)
    else:
        builder.emit("lookup", {"map": fields, "table": builder.constant(table)})


@lowers(
    *(name for name, operator in OPERATORS.items() if isinstance(operator, Elementwise)),
    kernels=("lookup",),
    when=lambda _, node: byte_function_of(node) is not None,
    priority=3,
)
def lower_byte_function(builder: Builder, node: Node) -> None:
    function = byte_function_of(node)
    assert function
    emit_lookup(builder, function.source, node.output, function.values)
