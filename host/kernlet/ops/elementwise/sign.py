"""SIGN."""

import numpy as np

from kernlet.ir.graph import Node, Tensor
from kernlet.ops.base import FLOATS, defines
from kernlet.ops.composing import Composer
from kernlet.ops.composite import TRUTH, Composite
from kernlet.ops.flow import Flow


@defines("SIGN")
class Sign(Composite):
    types = (*FLOATS, "int32", "int64")
    parts = ("GREATER", "LESS", "CAST", "SUB")
    note = "NaN gives 0."

    def expand(self, node: Node, compose: Composer) -> list[Tensor]:
        source = node.input()
        sides = (compose(op, source, np.zeros((), source.dtype), like=TRUTH) for op in ("GREATER", "LESS"))
        return [compose("SUB", *(compose("CAST", side, like=source) for side in sides))]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return flow.zeros(node.input())
