"""Element-wise functions of one 8-bit tensor, as tables of their 256 values."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kernlet.ir.graph import Array, Node, Tensor
from kernlet.ops.base import defines
from kernlet.ops.elementwise.base import Elementwise, compute, every_byte, is_elementwise
from kernlet.ops.options import Option

TABLE = "kernlet.TABLE"
TABLE_VALUES = Option[Array]("values", np.zeros(0))  # the output for each byte of the input


class Tabulated(NamedTuple):
    source: Tensor
    values: Array  # for each byte that the source may hold


@defines(TABLE)
class Table(Elementwise):
    """A lookup table of 256 entries. No file has this operator: a pass makes it."""

    options = (TABLE_VALUES,)
    is_internal = True
    types = ("bool", "int8", "uint8")

    def check(self, node: Node) -> None:
        pass

    def compute(self, node: Node, *values: Array) -> Array:
        return np.asarray(TABLE_VALUES.of(node)[values[0].view(np.uint8)])


def tabulate(node: Node, known: Mapping[Tensor, Tabulated]) -> Tabulated | None:
    """The node's output, if it depends on one 8-bit tensor alone: directly, or through operands that are `known`."""
    if not is_elementwise(node) or not node.output.size:
        return None
    sources: set[Tensor] = set()
    operands: list[Array] = []
    for tensor in node.inputs:
        if tensor.data is not None and _is_uniform(tensor):
            operands.append(tensor.data.reshape(-1)[:1])
        elif tensor.size == node.output.size and (tensor in known or tensor.dtype.itemsize == 1):
            source, values = known.get(tensor) or (tensor, every_byte(tensor))
            sources.add(source)
            operands.append(values)
        else:
            return None
    if len(sources) != 1 or any(tensor.quantization and tensor.quantization.per_channel for tensor in node.inputs):
        return None
    return Tabulated(sources.pop(), compute(node, *operands))


def byte_function_of(node: Node) -> Tabulated | None:
    """The table of 256 bytes that can replace the node, if there is one."""
    return tabulate(node, {}) if node.output.dtype.itemsize == 1 else None


def _is_uniform(constant: Tensor) -> bool:
    bits = constant.value.reshape(-1).view(f"u{constant.dtype.itemsize}")
    return bool((bits == bits[0]).all())
