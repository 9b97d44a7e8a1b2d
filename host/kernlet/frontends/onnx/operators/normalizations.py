"""The normalisations and the softmaxes. They are written in TFLite's own operators, which have integer forms."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from kernlet import limits
from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, resolve_axes, translates
from kernlet.frontends.onnx.operators.arithmetic import select
from kernlet.frontends.onnx.operators.movement import require_positions
from kernlet.frontends.onnx.operators.reductions import position_of, reduced
from kernlet.frontends.onnx.values import Value
from kernlet.ops.base import require
from kernlet.ops.composite import TRUTH


def _along_channels(build: Builder, call: Call, position: int, count: int | None = None) -> Value:
    """An operand with a value for each channel, in the shape in which it broadcasts."""
    source, parameter = call.input(), call.input(position)
    require(source.rank >= 2, f"the input must have channels, unlike {source}")
    count = count or source.shape[1]
    require(parameter.shape == (count,), f"operand {position} must have {count} values, but is {parameter}")
    return build.cast(build.view(parameter, (count, *[1] * (source.rank - 2))), source.dtype)


def _scaled(build: Builder, value: Value, scale: Value | None = None, offset: Value | None = None) -> Value:
    shape = value.shape
    for op, operand, neutral in (("MUL", scale, 1), ("ADD", offset, 0)):
        if operand and not (operand.is_constant and (operand.data == neutral).all()):
            value = build.elementwise(op, value, operand)
            require(value.shape == shape, f"the parameter {operand} does not suit an input of shape {list(shape)}")
    return value


@translates("BatchNormalization")
def batch_normalization(build: Builder, call: Call) -> Value:
    is_training = call.integer("training_mode", 0) or any(call.wanted[1:])
    require(not is_training, "it is in training mode: call model.eval() before the export")
    gamma, beta, mean, variance = (_along_channels(build, call, position) for position in range(1, 5))
    each = build.elementwise
    scale = each("DIV", gamma, each("SQRT", each("ADD", variance, call.real("epsilon"))))
    source = call.input()
    if not source.is_in(order := source.order_ending(1)):  # its integer form needs the channels last
        source = Value.ordered(build.arrange(source, order), order)
    return _scaled(build, source, scale, each("SUB", beta, each("MUL", mean, scale)))


def _standardized(build: Builder, value: Value, axes: Sequence[int], epsilon: float) -> list[Value]:
    """The value with a mean of 0 and a variance of 1, its mean, and the reciprocal of its deviation."""
    each, mean = build.elementwise, reduced(build, "MEAN", value, axes)
    variance = reduced(build, "MEAN", each("SQUARED_DIFFERENCE", value, mean), axes)
    inverse = each("RSQRT", each("ADD", variance, epsilon))
    return [each("MUL", each("SUB", value, mean), inverse), mean, inverse]


@translates("LayerNormalization")
def layer_normalization(build: Builder, call: Call) -> list[Value]:
    source = call.input()
    result, *statistics = _standardized(build, source, range(call.axis(), source.rank), call.real("epsilon"))
    return [_scaled(build, result, call.input(1), call.optional(2)), *statistics]


@translates("RMSNormalization")
def rms_normalization(build: Builder, call: Call) -> Value:
    source, each = call.input(), build.elementwise
    mean_square = reduced(build, "MEAN", each("MUL", source, source), range(call.axis(), source.rank))
    result = each("MUL", source, each("RSQRT", each("ADD", mean_square, call.real("epsilon"))))
    return _scaled(build, result, call.input(1))


def _in_groups(build: Builder, images: Value, groups: int, epsilon: float, *parameters: Value) -> Value:
    """Standardises each group of channels. Any parameters are a scale and an offset for each group."""
    grouped = build.view(images, (images.shape[0], groups, images.shape[1] // groups, *images.shape[2:]))
    result = _standardized(build, grouped, range(2, grouped.rank), epsilon)[0]
    along = [build.view(each, (groups, *[1] * (grouped.rank - 2))) for each in parameters]
    return build.view(_scaled(build, result, *along), images.shape)


@translates("InstanceNormalization")
def instance_normalization(build: Builder, call: Call) -> Value:
    source, gamma, beta = call.input(), _along_channels(build, call, 1), _along_channels(build, call, 2)
    # PyTorch writes a GroupNorm as this, between reshapes that merge a group's channels with the axes of space.
    images, groups = build.unmerged(source), source.shape[1]
    if (
        2 <= images.rank < limits.RANK
        and images.shape[0] == source.shape[0]
        and groups
        and not images.shape[1] % groups
    ):
        return build.view(_in_groups(build, images, groups, call.real("epsilon"), gamma, beta), source.shape)
    return _scaled(build, _standardized(build, source, range(2, source.rank), call.real("epsilon"))[0], gamma, beta)


@translates("GroupNormalization")
def group_normalization(build: Builder, call: Call) -> Value:
    source, groups, epsilon = call.input(), call.integer("num_groups"), call.real("epsilon")
    require(source.rank >= 2 and groups > 0, f"{source} cannot have {groups} groups")
    if call.opset < 21:  # which has parameters for each group, and not for each channel
        return _in_groups(build, source, groups, epsilon, *(_along_channels(build, call, at, groups) for at in (1, 2)))
    return _scaled(
        build, _in_groups(build, source, groups, epsilon), *(_along_channels(build, call, at) for at in (1, 2))
    )


@translates("MeanVarianceNormalization")
def mean_variance_normalization(build: Builder, call: Call) -> Value:
    source, each = call.input(), build.elementwise
    axes = resolve_axes(call.integers("axes", []) or range(source.rank), source.rank)
    centered = each("SUB", source, reduced(build, "MEAN", source, axes))
    deviation = each("SQRT", reduced(build, "MEAN", each("MUL", centered, centered), axes))
    return each("DIV", centered, each("ADD", deviation, call.real("epsilon", 1e-9)))


@translates("LpNormalization")
def lp_normalization(build: Builder, call: Call) -> Value:
    source, degree, each = call.input(), call.integer("p"), build.elementwise
    require(degree in (1, 2), f"p must be 1 or 2, not {degree}")
    total = reduced(build, "SUM", each("ABS", source) if degree == 1 else each("MUL", source, source), [call.axis()])
    norm = total if degree == 1 else each("SQRT", total)
    return each("DIV", source, select(build, each("EQUAL", norm, 0, like=TRUTH), 1, norm))


@translates("LRN")
def local_response_normalization(build: Builder, call: Call) -> Value:
    source, size = call.input(), call.integer("size")
    require(source.rank >= 2 and size > 0 and size % 2, f"it needs channels and an odd size, not {source} and {size}")
    order = source.order_ending(1)
    options: dict[str, Any] = {"alpha": call.real("alpha") / size, "beta": call.real("beta"), "bias": call.real("bias")}
    radius = min(size // 2, source.shape[1])
    tensor = build("LOCAL_RESPONSE_NORMALIZATION", build.arrange(source, order), radius=radius, **options)
    return Value.ordered(tensor, order)


@translates("Softmax", "LogSoftmax", "Hardmax")
def softmax(build: Builder, call: Call) -> Value:
    source, axis = call.input(), call.axis(-1)
    # Until operator set 13, the axis and all those after it count as one.
    axes = [axis] if call.opset >= 13 else list(range(axis, source.rank))
    order = source.order_ending(*axes)
    length = math.prod(source.shape[at] for at in axes)
    outer = [source.shape[at] for at in order[: -len(axes)]]
    rows = build.arrange(source, order, (*outer, length))
    if call.op == "Hardmax":
        require_positions(length)
        positions = Value.of(build.constant(np.arange(length)))
        greatest = position_of(build, "ARG_MAX", Value.of(rows), len(outer))
        tensor = build.arrange(build.cast(build.elementwise("EQUAL", greatest, positions, like=TRUTH), source.dtype))
    else:
        tensor = build("SOFTMAX", rows, beta=1.0) if call.op == "Softmax" else build("LOG_SOFTMAX", rows)
    return Value(tensor, source.shape, order)
