"""Matrix products."""

import math
import re

from kernlet.frontends.onnx.builder import Builder, broadcast_shape
from kernlet.frontends.onnx.call import Call, translates
from kernlet.frontends.onnx.operators.activations import affine
from kernlet.frontends.onnx.operators.movement import expanded
from kernlet.frontends.onnx.operators.reductions import reduced
from kernlet.frontends.onnx.operators.shapes import without_axes
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Tensor
from kernlet.ops.base import require
from kernlet.ops.movement.transpose import permuted


def _swapped(matrices: Value) -> Value:
    return matrices.transposed((*range(matrices.rank - 2), matrices.rank - 1, matrices.rank - 2))


def _dense(build: Builder, rows: Value, weights: Value, bias: Tensor | None = None) -> Value:
    """rows @ weights, for one matrix of weights. The rows stay in the order that they have."""
    depth, channels = weights.shape[-2:]
    order = rows.order_ending(rows.rank - 1)
    filters = build.arrange(_swapped(weights), shape=(channels, depth))
    keeps_shape = rows.is_in(order) and rows.tensor.shape[-1:] == (depth,)
    source = rows.tensor if keeps_shape else build.arrange(rows, order)
    tensor = build("FULLY_CONNECTED", source, filters, bias, keep_num_dims=source.rank != 2)
    return Value(tensor, (*rows.shape[:-1], channels), order)


def _is_one_constant(matrices: Value) -> bool:
    return matrices.is_constant and math.prod(matrices.shape[:-2]) == 1


def product(build: Builder, left: Value, right: Value) -> Value:
    """Of operands of rank 2 or more."""
    require(left.shape[-1] == right.shape[-2], f"it cannot multiply {left} by {right}")
    rank = max(left.rank, right.rank)
    left, right = build.lift(left, rank), build.lift(right, rank)
    if not (left.size and right.size):
        shape = (*broadcast_shape(left.shape[:-2], right.shape[:-2]), left.shape[-2], right.shape[-1])
        return expanded(build, Value.constant(0, left.dtype), shape)
    if _is_one_constant(right):
        return _dense(build, left, right)
    if _is_one_constant(left):
        return _swapped(_dense(build, _swapped(right), _swapped(left)))
    batches = [axis for axis in build.cheapest_order([left, right]).order if axis < rank - 2]
    plain, swapped = (*batches, rank - 2, rank - 1), (*batches, rank - 1, rank - 2)
    # The kernels want the depth innermost on both sides, so an operand that must be moved anyway is put so.
    adj_x, adj_y = left.is_in(swapped) and not left.is_in(plain), not right.is_in(plain)
    operands = build.arrange(left, swapped if adj_x else plain), build.arrange(right, swapped if adj_y else plain)
    return Value.ordered(build("BATCH_MATMUL", *operands, adj_x=adj_x, adj_y=adj_y), plain)


@translates("MatMul")
def matmul(build: Builder, call: Call) -> Value:
    left, right = call.input(0), call.input(1)
    require(left.rank and right.rank, f"it cannot multiply {left} by {right}")
    result = product(build, build.lift(left, 2), right if right.rank > 1 else build.view(right, (right.size, 1)))
    return without_axes(build, result, [result.rank - 2] * (left.rank == 1) + [result.rank - 1] * (right.rank == 1))


@translates("Gemm")
def gemm(build: Builder, call: Call) -> Value:
    left, right, addend = call.input(0), call.input(1), call.optional(2)
    require(left.rank and right.rank == 2, f"it cannot multiply {left} by {right}")
    left = _swapped(left) if call.integer("transA", 0) and left.rank > 1 else left
    right = _swapped(right) if call.integer("transB", 0) else right
    require(left.shape[-1] == right.shape[0], f"it cannot multiply {left} by {right}")
    alpha, beta, shape = call.real("alpha", 1), call.real("beta", 1), (*left.shape[:-1], right.shape[1])
    addend = affine(build, addend, beta) if addend and beta else None
    if addend:
        require(broadcast_shape(addend.shape, shape) == shape, f"it cannot add {addend} to a product of {list(shape)}")
        is_bias = addend.is_constant and addend.shape[-1:] == (addend.size,) == shape[-1:]
        if alpha == 1 and right.is_constant and right.size and is_bias:
            return _dense(build, left, right, build.arrange(addend, shape=shape[-1:]))
    result = affine(build, build.view(product(build, build.lift(left, 2), right), shape), alpha)
    return build.elementwise("ADD", result, addend) if addend else result


@translates("Einsum")
def einsum(build: Builder, call: Call) -> Value:
    """It takes the operands from left to right, and sums over an axis as soon as nothing later has it."""
    terms, wanted = _parse_equation(call)
    value, letters = call.input(), terms[0]
    for at in range(1, len(terms)):
        value, letters = _contract(build, value, letters, call.input(at), terms[at], wanted + "".join(terms[at + 1 :]))
    value, letters = _summed(build, value, letters, wanted)
    return value.transposed([letters.index(letter) for letter in wanted])


def _parse_equation(call: Call) -> tuple[list[str], str]:
    """A letter for each axis of each operand, and of the result. Digits stand for the axes of an ellipsis."""
    equation = call.text("equation").replace(" ", "")
    written, arrow, result = equation.partition("->")
    terms = written.split(",")
    is_sound = all(re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", term) for term in (*terms, result))
    require(is_sound and len(terms) == len(call.inputs), f"the equation {equation} does not suit its operands")
    counts = [
        max(value.rank - len(term) + 3, 0) * ("." in term) for term, value in zip(terms, call.inputs, strict=True)
    ]
    digits = "76543210"[8 - max(counts) :]
    terms = [term.replace("...", digits[len(digits) - count :]) for term, count in zip(terms, counts, strict=True)]
    single = sorted(letter for letter in written if letter.isalpha() and written.count(letter) == 1)
    result = result.replace("...", digits) if arrow else digits + "".join(single)
    fits = all(len(term) == value.rank for term, value in zip(terms, call.inputs, strict=True))
    require(fits and set(result) <= set("".join(terms)), f"the equation {equation} does not suit its operands")
    require(all(len(set(term)) == len(term) for term in (*terms, result)), f"{equation} takes a diagonal")
    return terms, result


def _summed(build: Builder, value: Value, letters: str, needed: str) -> tuple[Value, str]:
    axes = [axis for axis, letter in enumerate(letters) if letter not in needed]
    kept = "".join(letter for letter in letters if letter in needed)
    return without_axes(build, reduced(build, "SUM", value, axes), axes), kept


def _contract(build: Builder, left: Value, ours: str, right: Value, theirs: str, needed: str) -> tuple[Value, str]:
    left, ours = _summed(build, left, ours, theirs + needed)
    right, theirs = _summed(build, right, theirs, ours + needed)
    batch = [letter for letter in ours if letter in theirs and letter in needed]
    depth = [letter for letter in ours if letter in theirs and letter not in needed]
    rows, columns = [each for each in ours if each not in theirs], [each for each in theirs if each not in ours]

    def sizes(value: Value, letters: str, picked: list[str]) -> tuple[int, ...]:
        return permuted(value.shape, map(letters.index, picked))

    def matrices(value: Value, letters: str, *groups: list[str]) -> Value:
        ordered = value.transposed([letters.index(letter) for group in (batch, *groups) for letter in group])
        merged = (math.prod(sizes(value, letters, group)) for group in groups)
        return build.view(ordered, (*sizes(value, letters, batch), *merged))

    require(sizes(left, ours, depth) == sizes(right, theirs, depth), f"it cannot multiply {left} by {right}")
    result = product(build, matrices(left, ours, rows, depth), matrices(right, theirs, depth, columns))
    shape = (*result.shape[:-2], *sizes(left, ours, rows), *sizes(right, theirs, columns))
    return build.view(result, shape), "".join([*batch, *rows, *columns])
