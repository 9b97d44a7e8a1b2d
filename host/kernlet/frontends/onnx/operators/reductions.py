"""Reductions, running sums and ranking."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, resolve_axes, translates
from kernlet.frontends.onnx.operators.movement import sliced
from kernlet.frontends.onnx.operators.shapes import without_axes
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Node, Tensor
from kernlet.ops.base import integers, require
from kernlet.ops.inference import infer_node

_DIRECT = {"ReduceSum": "SUM", "ReduceMean": "MEAN", "ReduceProd": "REDUCE_PROD"}
_EXTREMES = {"ReduceMax": ("REDUCE_MAX", "REDUCE_ANY"), "ReduceMin": ("REDUCE_MIN", "REDUCE_ALL")}
_OF_SUMS = ("ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp")
_INDEX = Tensor("index", np.dtype(np.int64), ())


def reduced(build: Builder, op: str, value: Value, axes: Iterable[int]) -> Value:
    """The axes stay, with a size of 1."""
    if not (stored_axes := sorted(value.order.index(axis) for axis in value.long_axes(axes))):
        return value
    return Value.ordered(build(op, build.stored(value), stored_axes, keep_dims=True), value.order)


def _axes(call: Call) -> list[int]:
    rank, written = call.input().rank, call.listed(1, "axes")
    if not written:
        return [] if call.integer("noop_with_empty_axes", 0) else list(range(rank))
    return sorted({axis for each in written for axis in resolve_axes([each], rank)})


def _finished(build: Builder, call: Call, result: Value, axes: list[int]) -> Value:
    return result if call.integer("keepdims", 1) else without_axes(build, result, axes)


@translates(*_DIRECT)
def reduce(build: Builder, call: Call) -> Value:
    return _finished(build, call, reduced(build, _DIRECT[call.op], call.input(), _axes(call)), _axes(call))


@translates(*_EXTREMES, coded=(0,))
def extreme(build: Builder, call: Call) -> Value:
    op = _EXTREMES[call.op][call.input().dtype.kind == "b"]
    return _finished(build, call, reduced(build, op, call.input(), _axes(call)), _axes(call))


@translates(*_OF_SUMS)
def function_of_sum(build: Builder, call: Call) -> Value:
    terms, axes, each = call.input(), _axes(call), build.elementwise
    if call.op == "ReduceLogSumExp":
        # The greatest term is taken out, so that no exponential overflows. It must be finite for that.
        bound = float(np.finfo(np.float32).max)
        greatest = each("MINIMUM", each("MAXIMUM", reduced(build, "REDUCE_MAX", terms, axes), -bound), bound)
        total = reduced(build, "SUM", each("EXP", each("SUB", terms, greatest)), axes)
        return _finished(build, call, each("ADD", each("LOG", total), greatest), axes)
    if call.op != "ReduceLogSum":
        terms = each("ABS", terms) if call.op == "ReduceL1" else each("MUL", terms, terms)
    total = reduced(build, "SUM", terms, axes)
    last = {"ReduceL2": "SQRT", "ReduceLogSum": "LOG"}.get(call.op)
    return _finished(build, call, each(last, total) if last else total, axes)


def position_of(build: Builder, op: str, value: Value, axis: int) -> Value:
    """ARG_MAX or ARG_MIN. The axis stays, with a size of 1."""
    tensor = build(op, build.stored(value), value.order.index(axis), like=_INDEX, output_type="INT64")
    return Value(tensor, (*value.shape[:axis], 1, *value.shape[axis + 1 :]), value.order)


@translates("ArgMax", "ArgMin")
def arg_extreme(build: Builder, call: Call) -> Value:
    source, axis, op = call.input(), call.axis(), "ARG_MAX" if call.op == "ArgMax" else "ARG_MIN"
    if not call.integer("select_last_index", 0):
        return _finished(build, call, position_of(build, op, source, axis), [axis])
    from_end = position_of(build, op, sliced(build, source, {axis: range(source.shape[axis])[::-1]}), axis)
    return _finished(build, call, build.elementwise("SUB", source.shape[axis] - 1, from_end), [axis])


@translates("CumSum")
def running_sum(build: Builder, call: Call) -> Value:
    source, axes = call.input(), resolve_axes(call.required_list(1, "axes"), call.input().rank)
    require(len(axes) == 1, f"it takes one axis, not {len(axes)}")
    options: dict[str, Any] = {name: bool(call.integer(name)) for name in ("exclusive", "reverse")}
    return source.holding(build("CUMSUM", build.stored(source), source.order.index(axes[0]), **options))


@translates("TopK")
def top(build: Builder, call: Call) -> list[Value]:
    source, axis = call.input(), call.axis()
    count = call.scalar(1, "k") if call.optional(1) else call.integer("k")
    require(isinstance(count, int) and 0 < count <= source.shape[axis], f"it cannot take {count} values of {source}")

    def turned(value: Value) -> Value:
        """In reverse order of size if the least are wanted. For integers, -1 - x cannot overflow."""
        if call.integer("largest", 1):
            return value
        return build.elementwise("NEG", value) if value.dtype.kind == "f" else build.elementwise("SUB", -1, value)

    order = source.order_ending(axis)
    outputs = [Tensor("top", source.dtype, ()), Tensor("top", np.dtype(np.int32), ())]
    node = Node("TOPK_V2", [build.arrange(turned(source), order), integers("k", count)], outputs)
    infer_node(node)
    build.add(node)
    values, indices = (Value.ordered(tensor, order) for tensor in outputs)
    return [turned(values), build.cast(indices, np.int64)]
