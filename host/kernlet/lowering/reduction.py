"""Reductions of any type."""

import numpy as np

from kernlet.graph import Node
from kernlet.lowering.builder import Builder
from kernlet.lowering.copying import emit_fill
from kernlet.lowering.rules import lowers
from kernlet.ops.base import OPERATORS
from kernlet.ops.reduction import REDUCTIONS, count_of


def _has_no_terms(builder: Builder, node: Node) -> bool:
    return count_of(node) == 0


@lowers(*REDUCTIONS, when=_has_no_terms, priority=1)
def lower_empty_reduction(builder: Builder, node: Node) -> None:
    (result,) = OPERATORS[node.op].evaluate(node, [np.empty(node.input().shape, node.input().dtype)])
    emit_fill(builder, node.output, result.ravel()[:1])


def _changes_nothing(builder: Builder, node: Node) -> bool:
    source, output = node.input(), node.output
    return count_of(node) == 1 and source.dtype == output.dtype and source.quantization == output.quantization


@lowers(*REDUCTIONS, when=_changes_nothing, priority=1)
def lower_idle_reduction(builder: Builder, node: Node) -> None:
    builder.alias(node.output, builder.place(node.input()))
