"""UNIDIRECTIONAL_SEQUENCE_LSTM of any types, as two dense layers and element-wise nodes."""

import math

import numpy as np

from kernlet.ir.graph import Node, Quantization, Tensor
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.assigning import new_state
from kernlet.lowering.common.copying import emit_copy
from kernlet.lowering.common.mapping import scalar_like
from kernlet.lowering.recurrent.time_loop import composer_for, constant_weights, lower_over_time, stacked, tensor_at
from kernlet.lowering.rules import lowers
from kernlet.ops.common.fixed_point import cast, dequantize
from kernlet.ops.composing import Composer
from kernlet.ops.recurrent.lstm import ACTIVATED_SCALE, GATE_SCALE, INT16, OPEN_GATE, Lstm, Projection


def states_of(builder: Builder, layer: Lstm) -> list[Tensor]:
    """The hidden state and the cell."""
    return [
        tensor_at(builder, new_state(builder, state.name, state), state, shape=shape)
        for state, shape in ((layer.hidden, layer.hidden_shape), (layer.cell, layer.state_shape))
    ]


@lowers("UNIDIRECTIONAL_SEQUENCE_LSTM", through=("FULLY_CONNECTED", "ADD", "MUL", "LOGISTIC", "TANH"))
def lower_lstm(builder: Builder, node: Node) -> None:
    layer, compose = Lstm.of(node), composer_for(builder)
    hidden, cell = states_of(builder, layer)
    is_float, gate_count = cell.dtype.kind == "f", len(layer.biases)
    gate, activated, shown = (
        cell if is_float else cell.derive(dtype=INT16, quantization=quantization)
        for quantization in (
            Quantization.of(GATE_SCALE),
            Quantization.of(ACTIVATED_SCALE),
            layer.unprojected.quantization,
        )
    )

    def dense(rows: Tensor, weights: list[Tensor], bias: Tensor | None) -> Tensor:
        rounding = (
            {} if is_float else {"factor": layer.gate_factors(rows, weights), "has_wide_sums": rows.dtype == INT16}
        )
        return compose("FULLY_CONNECTED", rows, stacked(weights), bias, like=gate, **rounding)

    def activate(values: Tensor) -> Tensor:
        return values if layer.activation == "NONE" else compose(layer.activation, values, like=activated)

    def open_gate(name: str, sums: Tensor, seen: Tensor) -> Tensor:
        if peephole := layer.peephole(name):
            sums = compose("ADD", sums, compose("MUL", seen, _widened(peephole), like=gate))
        return activate(sums) if name == "cell" else compose("LOGISTIC", sums, like=activated)

    def advance(frame: Tensor) -> Tensor:
        direct = dense(frame, layer.input_weights, stacked(layer.biases))
        joined = compose("ADD", direct, dense(hidden, layer.recurrent_weights, None))
        sums = layer.by_gate(compose.several(gate_count, "SPLIT", 1, joined, like=joined, num_splits=gate_count))
        # The output gate's peephole sees the new cell. Without one, it is better to be done with the sums at once.
        is_late = bool(layer.peepholes)
        gates = {name: open_gate(name, part, cell) for name, part in sums.items() if name != "output" or not is_late}
        if layer.is_coupled:
            gates["input"] = compose("SUB", scalar_like(activated, 1 if is_float else OPEN_GATE), gates["forget"])
        kept, added = compose("MUL", cell, gates["forget"]), compose("MUL", gates["input"], gates["cell"], like=cell)
        new_cell = _clipped(compose, compose("ADD", kept, added), layer.clip)
        if is_late:
            gates["output"] = open_gate("output", sums["output"], new_cell)
        new_hidden = compose("MUL", activate(new_cell), gates["output"], like=shown)
        if new_hidden.dtype != hidden.dtype:
            new_hidden = compose("QUANTIZE", new_hidden, like=layer.unprojected)
        if layer.projection:
            new_hidden = _projected(compose, new_hidden, layer, layer.projection)
        emit_copy(builder, new_cell, cell)
        emit_copy(builder, new_hidden, hidden)
        return hidden

    lower_over_time(builder, layer.sequence, layer.time_axis, advance, node.output)


def _widened(peephole: Tensor) -> Tensor:
    """Only a float layer has int8 peepholes."""
    if peephole.dtype != np.int8:
        return peephole
    return Tensor.constant(peephole.name, cast(dequantize(constant_weights(peephole), peephole), np.dtype(np.float32)))


def _clipped(compose: Composer, values: Tensor, clip: float) -> Tensor:
    for op, bound in (("MINIMUM", clip), ("MAXIMUM", -clip)) if math.isfinite(clip) else ():
        values = compose(op, values, scalar_like(values, bound))
    return values


def _projected(compose: Composer, rows: Tensor, layer: Lstm, projection: Projection) -> Tensor:
    rounding = {} if rows.dtype.kind == "f" else {"factor": layer.projection_factor(projection), "has_wide_sums": False}
    sums = compose("FULLY_CONNECTED", rows, projection.weights, projection.bias, like=layer.hidden, **rounding)
    return _clipped(compose, sums, projection.clip)
