"""Finds the activations that exporters spell out for an operator set which lacks them: GELU and hard swish."""

import math
from typing import NamedTuple

import numpy as np

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Node, Tensor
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


def _line(build: Builder, tensor: Tensor) -> _Line:
    """Goes back through arithmetic with single constants."""
    line = _Line(tensor)
    for _ in range(_LONGEST_CHAIN):
        node = build.producers.get(line.root)
        if node is None or node.op not in ("ADD", "SUB", "MUL", "DIV"):
            break
        source, other = (
            node.inputs[::-1] if node.op in ("ADD", "MUL") and node.input().data is not None else node.inputs
        )
        if other.data is None or other.size != 1 or not (number := float(other.data.item())):
            break
        scale = {"MUL": number, "DIV": 1 / number}.get(node.op, 1.0)
        offset = {"ADD": number, "SUB": -number}.get(node.op, 0.0)
        line = _Line(source, line.scale * scale, line.scale * offset + line.offset)
    return line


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
        if value.is_constant or other.rank > value.rank:
            continue
        line = _line(build, value.tensor)
        if other.is_constant and other.size == 1:
            if math.isclose(line.scale * other.data.item(), 1, rel_tol=1e-7) and not line.offset:
                return value.holding(line.root)
        elif other.shape == value.shape and other.is_in(value.order) and not line.offset:
            gate = _line(build, other.tensor)
            if (op := _activation(build, line.root, gate)) and not gate.offset:
                result, scale = build(op, line.root), line.scale * gate.scale
                return value.holding(result if scale == 1 else build("MUL", result, np.float32(scale)))
    return None


def _activation(build: Builder, source: Tensor, gate: _Line) -> str | None:
    """The activation that is the source times the gate's root."""
    if argument := build.normal_shares.get(gate.root):
        return "GELU" if _is_line_of(build, argument, source, 1, 0) else None
    node: Node | None = build.producers.get(gate.root)
    is_hard_sigmoid = node and node.op == "RELU_0_TO_1" and _is_line_of(build, node.input(), source, 1 / 6, 1 / 2)
    return "HARD_SWISH" if is_hard_sigmoid else None


def _is_line_of(build: Builder, tensor: Tensor, source: Tensor, scale: float, offset: float) -> bool:
    return _line(build, tensor).matches(source, scale, offset)
