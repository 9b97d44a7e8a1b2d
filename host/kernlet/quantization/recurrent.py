"""The integer operands of TFLite's own recurrent operators, whose weights and state have forms of their own."""

import math
from collections.abc import Callable

import numpy as np

from kernlet.ir.graph import Node, Quantization, Tensor
from kernlet.ops.recurrent.lstm import Lstm
from kernlet.ops.recurrent.svdf import BIAS, FEATURE_WEIGHTS, STATE, TIME_WEIGHTS
from kernlet.quantization.roles import INT16
from kernlet.quantization.weights import round_bias, round_whole

_CELL_POWERS = (-12, -9)  # LiteRT takes no coarser scale, and a finer one gains nothing
_GREATEST_BIAS = 1 << 29

WideScale = Callable[[Tensor], float]  # of a state in int16


def lstm_operands(node: Node, sequence: Tensor, output: Tensor, wide_scale: WideScale) -> list[Tensor | None]:
    """The hidden state is the output's last frame, so it has the output's scale."""
    layer = Lstm.of(node)
    power = np.clip(math.ceil(math.log2(wide_scale(layer.cell))), *_CELL_POWERS)
    rounded = {
        layer.hidden: layer.hidden.derive(dtype=output.dtype, quantization=output.quantization),
        layer.cell: layer.cell.derive(dtype=INT16, quantization=Quantization.of(2.0**power)),
        **{weights: round_whole(weights) for weights in layer.recurrent_weights},
    }
    operands = [sequence, *(tensor and rounded.get(tensor, tensor) for tensor in node.operands[1:])]
    for weights_at, bias_at in zip(range(1, 5), range(12, 16), strict=True):
        if (weights := node.optional(weights_at)) and (bias := node.optional(bias_at)):
            least = float(np.abs(bias.value).max()) / (sequence.scale * _GREATEST_BIAS)
            operands[weights_at] = stored = round_whole(weights, least_scale=least)
            operands[bias_at] = round_bias(bias.name, bias.value, np.array([stored.scale]), sequence)
    return operands


def svdf_operands(node: Node, source: Tensor, output: Tensor, wide_scale: WideScale) -> list[Tensor | None]:
    state, time_weights = node.input(STATE), node.input(TIME_WEIGHTS)
    state = state.derive(dtype=INT16, quantization=Quantization.of(wide_scale(state)))
    units = node.output.shape[1]
    bias = given.value if (given := node.optional(BIAS)) else np.zeros(units)
    # A unit's sum must fit 32 bits, even if all of its state is at the limit.
    greatest = np.abs(time_weights.value).reshape(units, -1).sum(1) * np.iinfo(INT16).max + np.abs(bias) / state.scale
    time_weights = round_whole(time_weights, np.iinfo(INT16).max, float(greatest.max()) / 2**30)
    stored_bias = round_bias("bias", bias, np.array([time_weights.scale]), state.derive(dtype=source.dtype))
    return [source, round_whole(node.input(FEATURE_WEIGHTS)), time_weights, stored_bias, state]
