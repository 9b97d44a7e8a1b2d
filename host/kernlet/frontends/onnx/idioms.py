"""Finds the activations that exporters spell out for an operator set which lacks them: GELU and hard swish."""

import math
from typing import NamedTuple

import numpy as np

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Tensor
from kernlet.ops.base import require
from kernlet.ops.composite import TRUTH

_LONGEST_CHAIN = 8
_SATURATED, _TINY = 8.0, 1e-20  # beyond the one the normal distribution is 0 or 1, and within the other it is 1/2


class _Line(NamedTuple):
    """scale * root + offset."""

    root: Tensor
    scale: float = 1.0
    offset: float = 0.0

    def matches(self, root: Tensor, scale: float, offset: float) -> bool:
        return self.root is root and bool(np.allclose((self.scale, self.offset), (scale, offset), 1e-6, 1e-7))


def _lines(build: Builder, tensor: Tensor) -> list[_Line]:
    """The tensor in terms of itself, and of each earlier one that only arithmetic with single constants follows."""
    lines = [_Line(tensor)]
    while len(lines) <= _LONGEST_CHAIN:
        line, node = lines[-1], build.producers.get(lines[-1].root)
        if node is None or node.op not in ("ADD", "SUB", "MUL", "DIV"):
            break
        is_swapped = node.op in ("ADD", "MUL") and node.input().data is not None
        source, other = node.inputs[::-1] if is_swapped else node.inputs
        if other.data is None or other.size != 1 or not (number := float(other.data.item())):
            break
        scale = {"MUL": number, "DIV": 1 / number}.get(node.op, 1.0)
        offset = {"ADD": number, "SUB": -number}.get(node.op, 0.0)
        lines.append(_Line(source, line.scale * scale, line.scale * offset + line.offset))
    return lines


def error_function(build: Builder, value: Value) -> Value:
    """erf(x) = 2 gelu(u) / u - 1, where u = x sqrt(2)."""
    require(value.dtype == np.float32, f"it takes float32, not {value}")
    scaled = build("MUL", value.tensor, np.float32(math.sqrt(2)))
    bounded = build("MINIMUM", build("MAXIMUM", scaled, np.float32(-_SATURATED)), np.float32(_SATURATED))
    is_tiny = build("LESS", build("ABS", bounded), np.float32(_TINY), like=TRUTH)
    divisor = build("SELECT_V2", is_tiny, np.float32(_TINY), bounded, like=bounded)
    share = build("DIV", build("GELU", divisor), divisor)
    build.normal_shares[share] = scaled
    return value.holding(build("SUB", build("MUL", share, np.float32(2)), np.float32(1)))


def simplified_product(build: Builder, left: Value, right: Value) -> Value | None:
    """The product as one activation, if it is one."""
    if left.dtype != np.float32 or right.dtype != np.float32:
        return None
    for value, other in ((left, right), (right, left)):
        multiples = [line for line in _lines(build, value.tensor) if not line.offset]
        if other.is_constant and other.size == 1 and other.rank <= value.rank:
            # A GELU may be halved last, when it has been found already and doubled.
            if undone := [line.root for line in multiples if line.scale * other.data.item() == 1]:
                return value.holding(undone[0])
        elif other.shape == value.shape and other.is_in(value.order):
            gate = _lines(build, other.tensor)[-1]
            for line in multiples:
                if not gate.offset and (op := _activation(build, line.root, gate.root)):
                    result, scale = build(op, line.root), line.scale * gate.scale
                    return value.holding(result if scale == 1 else build("MUL", result, np.float32(scale)))
    return None


def _activation(build: Builder, source: Tensor, gate: Tensor) -> str | None:
    """The activation that is the source times the gate."""
    if argument := build.normal_shares.get(gate):
        op, scale, offset = "GELU", 1.0, 0.0
    elif (node := build.producers.get(gate)) and node.op == "RELU_0_TO_1":
        op, argument, scale, offset = "HARD_SWISH", node.input(), 1 / 6, 1 / 2
    else:
        return None
    return op if any(line.matches(source, scale, offset) for line in _lines(build, argument)) else None
