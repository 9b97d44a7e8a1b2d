"""A run of int32 arithmetic with constants, as one operator. It is how a front end scales its features."""

from typing import NamedTuple

import numpy as np

from kernlet.ir.graph import Node, Tensor
from kernlet.ops.base import defines
from kernlet.ops.common.fixed_point import INT32
from kernlet.ops.composing import Composer
from kernlet.ops.composite import Composite
from kernlet.ops.options import Option

SCALE_INTEGERS = "kernlet.SCALE_INTEGERS"

_WIDE = Tensor("wide", np.dtype(np.int32), ())


def _wrapped(value: int) -> int:
    return (value - INT32.min) % 2**32 + INT32.min


class Scaling(NamedTuple):
    """(x * multiplier + addend) / divisor + offset, clamped. Sums wrap and quotients truncate, as in int32."""

    multiplier: int = 1
    addend: int = 0
    divisor: int = 1
    offset: int = 0
    low: int = INT32.min
    high: int = INT32.max

    def then(self, op: str, constant: int) -> "Scaling | None":
        """This followed by `op` with the constant as its second operand, if that has the same form."""
        if op in ("MINIMUM", "MAXIMUM"):
            bound = min if op == "MINIMUM" else max
            return self._replace(low=bound(self.low, constant), high=bound(self.high, constant))
        if (self.low, self.high) != (INT32.min, INT32.max):
            return None
        if op in ("ADD", "SUB"):
            term = constant if op == "ADD" else -constant
            if self.divisor == 1:
                return self._replace(addend=_wrapped(self.addend + term))
            return self._replace(offset=_wrapped(self.offset + term))
        if op == "MUL" and self.divisor == 1:
            return Scaling(_wrapped(self.multiplier * constant), _wrapped(self.addend * constant))
        return self._replace(divisor=constant) if op == "DIV" and self.divisor == 1 and constant > 0 else None


SCALING = Option("scaling", Scaling())


@defines(SCALE_INTEGERS)
class ScaleIntegers(Composite):
    """Casts to int32, scales, and casts to the output's type. No file has this operator: a pass makes it."""

    is_internal = True
    options = (SCALING,)
    types = ("int8", "uint8", "int16", "int32")
    parts = ("MUL", "ADD", "DIV", "MAXIMUM", "MINIMUM", "CAST")

    def expand(self, node: Node, compose: Composer) -> list[Tensor]:
        value = compose("CAST", node.input(), like=_WIDE)
        ops = ("MUL", "ADD", "DIV", "ADD", "MAXIMUM", "MINIMUM")
        for op, constant, neutral in zip(ops, SCALING.of(node), Scaling(), strict=True):
            if constant != neutral:
                value = compose(op, value, constant)
        return [compose("CAST", value, like=node.output)]
