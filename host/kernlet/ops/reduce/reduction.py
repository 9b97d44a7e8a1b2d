"""Reductions over any set of axes, the positions of extremes, and running sums."""

import math

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import (
    ALL_TYPES,
    FLOATS,
    INTEGERS,
    QUANTIZED,
    Operator,
    Trait,
    Values,
    defines,
    integer_operand,
    require,
    require_quantized,
    require_type,
    resolve_axis,
)
from kernlet.ops.common.fixed_point import cast
from kernlet.ops.flow import Flow
from kernlet.ops.options import Ignored, Option
from kernlet.ops.reduce.arithmetic import integer_mean, quantized_product, requantize_totals, scaling_of

REDUCTIONS = ("SUM", "MEAN", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_ANY", "REDUCE_ALL")
ARG_REDUCTIONS = ("ARG_MAX", "ARG_MIN")

_KEEP_DIMS = Option("keep_dims", False)
EXCLUSIVE, REVERSE = Option("exclusive", False), Option("reverse", False)


def axes_of(node: Node) -> tuple[int, ...]:
    """The axes that the node works along, in rising order. A scalar has none, but takes 0 or -1 as PyTorch's does."""
    rank, written = node.input().rank, integer_operand(node, 1, "axis list")
    if not written:
        # An empty list means no axis in TFLite, and every axis in tico's files. Only the output's shape tells which.
        return tuple(range(rank)) if node.output.shape in ((), reduced_shape(node, tuple(range(rank)))) else ()
    return tuple(sorted({resolve_axis(axis, rank) for axis in written if rank or axis not in (0, -1)}))


def reduced_shape(node: Node, axes: tuple[int, ...]) -> Shape:
    keep_dims = _KEEP_DIMS.of(node)
    sizes = enumerate(node.input().shape)
    return tuple(1 if axis in axes else size for axis, size in sizes if keep_dims or axis not in axes)


def count_of(node: Node) -> int:
    """How many elements lie along the node's axes."""
    return math.prod(node.input().shape[axis] for axis in axes_of(node))


def _rows(node: Node, array: Array) -> Array:
    """A row for each output, of the elements that make it up."""
    axes = axes_of(node)
    return np.moveaxis(array, axes, range(-len(axes), 0)).reshape(node.output.size, count_of(node))


def _quanta(array: Array, tensor: Tensor) -> Array:
    return array.astype(np.int64) - tensor.zero_point


def _terms(array: Array, output: Tensor) -> Array:
    """Each element is cast to the output's type. Floats then accumulate in float64."""
    terms = cast(array, output.dtype)
    return terms.astype(np.float64) if output.dtype.kind == "f" else terms


def _require_matching_quantization(node: Node) -> None:
    source, output = node.input(), node.output
    if source.quantization or output.quantization:
        require_type(source, QUANTIZED, "input of a quantised reduction")
        require_type(output, QUANTIZED, "output of a quantised reduction")
        require_quantized(source, output)


def _require_one_axis(node: Node) -> None:
    require(node.input(1).size == 1, f"it takes one axis, not {node.input(1).size}")


def _require_elements(node: Node) -> None:
    require(count_of(node), f"{node.input()} is empty along axes {list(axes_of(node))}, so it has no extreme")


def _with_axes(node: Node, reduced: Tensor, flow: Flow) -> Tensor:
    """A tensor like the output, in the shape in which it broadcasts against the input."""
    return flow.reshape(
        reduced, tuple(1 if axis in axes_of(node) else size for axis, size in enumerate(node.input().shape))
    )


def _spread(node: Node, gradient: Tensor, flow: Flow) -> Tensor:
    """Gives each element of the input the gradient of the output that it went into."""
    source = node.input()
    return flow("BROADCAST_TO", _with_axes(node, flow.cast(gradient, source.dtype), flow), source.shape)


class _Reduction(Operator):
    options = (_KEEP_DIMS,)
    traits = Trait.REDUCTION
    operands = (2, 2)
    output_types: tuple[str, ...] = (*INTEGERS, *FLOATS)
    note = "any axes; the output may have another type or scale"

    def shapes(self, node: Node) -> list[Shape]:
        require_type(node.output, self.output_types, "output")
        _require_matching_quantization(node)
        return [reduced_shape(node, axes_of(node))]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        rows, output = _rows(node, values[0]), node.output
        with np.errstate(all="ignore"):
            result = self.quantized(node, rows) if output.quantization else self.plain(_terms(rows, output))
            return [result.astype(output.dtype).reshape(output.shape)]

    def plain(self, rows: Array) -> Array:
        raise NotImplementedError

    def quantized(self, node: Node, rows: Array) -> Array:
        totals = self.plain(_quanta(rows, node.input()))
        return requantize_totals(totals, scaling_of(node, rows.shape[1]), node.output)


@defines("SUM")
class Sum(_Reduction):
    traits = Trait.REDUCTION | Trait.SUMS_INPUT

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        return _spread(node, flow.upstream, flow)

    def plain(self, rows: Array) -> Array:
        return np.asarray(rows.sum(axis=1, dtype=rows.dtype))


@defines("MEAN")
class Mean(_Reduction):
    traits = Trait.REDUCTION | Trait.SUMS_INPUT

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        precise = np.result_type(np.float32, flow.upstream.dtype, node.input().dtype)  # float16 cannot hold every count
        share = flow("DIV", flow.cast(flow.upstream, precise), np.array(max(count_of(node), 1), precise))
        return _spread(node, share, flow)

    def plain(self, rows: Array) -> Array:
        return np.asarray(rows.sum(axis=1) / rows.shape[1]) if rows.dtype.kind == "f" else integer_mean(rows)

    def quantized(self, node: Node, rows: Array) -> Array:
        totals = _quanta(rows, node.input()).sum(axis=1)
        return requantize_totals(totals, scaling_of(node, rows.shape[1]), node.output)


@defines("REDUCE_PROD")
class Product(_Reduction):
    def plain(self, rows: Array) -> Array:
        return np.asarray(rows.prod(axis=1, dtype=rows.dtype))

    def quantized(self, node: Node, rows: Array) -> Array:
        return quantized_product(rows, node.input(), node.output)


class _Extreme(_Reduction):
    output_types = ALL_TYPES

    def shapes(self, node: Node) -> list[Shape]:
        _require_elements(node)
        return super().shapes(node)

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        """Equal extremes share it, as in PyTorch."""
        source = flow.cast(node.input(), node.output.dtype)
        is_extreme = flow.compare("EQUAL", source, _with_axes(node, node.output, flow))
        ties = flow.sum(flow.where(is_extreme, 1, 0), axes_of(node))
        shares = flow.where(is_extreme, flow.divide(_with_axes(node, flow.upstream, flow), ties), 0)
        return flow.cast(shares, node.input().dtype)


@defines("REDUCE_MAX")
class Maximum(_Extreme):
    def plain(self, rows: Array) -> Array:
        return np.asarray(rows.max(axis=1))


@defines("REDUCE_MIN")
class Minimum(_Extreme):
    def plain(self, rows: Array) -> Array:
        return np.asarray(rows.min(axis=1))


class _Logical(_Reduction):
    types = output_types = ("bool",)
    note = "any axes"


@defines("REDUCE_ANY")
class AnyTrue(_Logical):
    def plain(self, rows: Array) -> Array:
        return np.asarray(rows.any(axis=1))


@defines("REDUCE_ALL")
class AllTrue(_Logical):
    def plain(self, rows: Array) -> Array:
        return np.asarray(rows.all(axis=1))


@defines(*ARG_REDUCTIONS)
class ArgExtreme(Operator):
    options = (_KEEP_DIMS, Ignored("output_type", "the output has it"))  # only made-up nodes keep the axis
    traits = Trait.REDUCTION
    operands = (2, 2)
    note = "gives int32 or int64; the first of equal values wins"

    def shapes(self, node: Node) -> list[Shape]:
        _require_one_axis(node)
        _require_elements(node)
        require_type(node.output, ("int32", "int64"), "output")
        if node.input().quantization:
            require_quantized(node.input())
        return [reduced_shape(node, axes_of(node))]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        rows = _rows(node, values[0])
        positions = rows.argmax(axis=1) if node.op == "ARG_MAX" else rows.argmin(axis=1)
        return [positions.astype(node.output.dtype).reshape(node.output.shape)]


@defines("CUMSUM")
class CumulativeSum(Operator):
    options = (EXCLUSIVE, REVERSE)
    operands = (2, 2)
    note = "exclusive and reverse too; the output may have another type or scale"

    def shapes(self, node: Node) -> list[Shape]:
        _require_one_axis(node)
        axes_of(node)
        require_type(node.output, (*INTEGERS, *FLOATS), "output")
        _require_matching_quantization(node)
        return [node.input().shape]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        output, axis = node.output, max(axes_of(node), default=0)
        terms = _quanta(values[0], node.input()) if output.quantization else _terms(values[0], output)
        order = slice(None, None, -1 if REVERSE.of(node) else 1)
        terms = np.moveaxis(np.atleast_1d(terms), axis, 0)[order]
        if EXCLUSIVE.of(node):
            terms = np.concatenate([np.zeros_like(terms[:1]), terms[:-1]])
        with np.errstate(all="ignore"):
            totals = np.moveaxis(terms.cumsum(axis=0, dtype=terms.dtype)[order], 0, axis).reshape(output.shape)
        if output.quantization:
            return [requantize_totals(totals, scaling_of(node, 1), output)]
        return [cast(totals, output.dtype)]

    def gradient(self, node: Node, position: int, flow: Flow) -> Tensor:
        totals = flow(
            "CUMSUM", flow.upstream, node.input(1), exclusive=EXCLUSIVE.of(node), reverse=not REVERSE.of(node)
        )
        return flow.cast(totals, node.input().dtype)
