"""UNIDIRECTIONAL_SEQUENCE_LSTM. The gates are in the file's order: input, forget, cell, output."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from kernlet.ir.graph import Array, Node, Quantization, Shape, Tensor
from kernlet.ops.base import (
    Operator,
    Scope,
    Values,
    defines,
    require,
    require_quantized,
    require_rank,
    require_same_type,
)
from kernlet.ops.common.fixed_point import (
    ACTIVATION,
    WIDE_SHIFT_LIMIT,
    Factor,
    dequantize,
    rescale,
    rescale_wide,
    saturate,
    to_factor,
)
from kernlet.ops.common.weighted import ASYMMETRIC_INPUTS, SCALE_PRODUCT
from kernlet.ops.elementwise.base import compute, stored_as
from kernlet.ops.elementwise.curves import logistic
from kernlet.ops.options import Option
from kernlet.ops.recurrent.base import (
    FLOAT_WEIGHTS,
    TIME_MAJOR,
    integer_product,
    real_product,
    require_activation,
    require_operand,
    require_state,
    require_symmetric_int16,
    require_weights,
    within_32_bits,
)

INT16 = np.dtype("int16")
GATE_SCALE = 2.0**-12  # of a quantised gate before its activation
ACTIVATED_SCALE = 2.0**-15  # and after it
OPEN_GATE = 0x7FFF  # the nearest to 1 at that scale

_INPUT_WEIGHTS, _RECURRENT_WEIGHTS, _PEEPHOLES, _BIASES = slice(1, 5), slice(5, 9), slice(9, 12), slice(12, 16)
_PROJECTION, _HIDDEN, _CELL, _LAYER_NORMALIZATION = slice(16, 18), 18, 19, slice(20, 24)
_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "TANH": np.tanh,
    "NONE": lambda values: values,
    "RELU": lambda values: np.maximum(values, 0),
    "RELU6": lambda values: np.clip(values, 0, 6),
    "RELU_N1_TO_1": lambda values: np.clip(values, -1, 1),
}
_CELL_POWERS = range(-24, -3)

_CELL_CLIP = Option("cell_clip", 0.0)
_DIAGONAL = Option("diagonal_recurrent_tensors", False)
_PROJECTION_CLIP = Option("proj_clip", 0.0)
# Of the values that an int8 layer projects. A file has it in the last of the operator's intermediate tensors.
UNPROJECTED = Option[Quantization | None]("unprojected", None, (Quantization,), is_hint=True)

_Part = TypeVar("_Part")
_Stored = Mapping[Tensor | None, Array]  # the value of each operand


def has_projection(node: Node) -> bool:
    return any(_given(node, _PROJECTION))


def _given(node: Node, positions: slice) -> list[Tensor | None]:
    """Converters leave a part out, or make it empty."""
    return [part if part and part.size else None for part in node.operands[positions]]


@dataclass(frozen=True)
class Projection:
    """A dense layer that makes the hidden state narrower than the cell."""

    weights: Tensor
    bias: Tensor | None
    source: Quantization | None
    clip: float  # in the hidden state's stored form; infinite if there is none


@dataclass(frozen=True)
class Lstm:
    """A node's operands, by name. With coupled gates (CIFG), each list lacks the input gate."""

    sequence: Tensor
    input_weights: list[Tensor]
    recurrent_weights: list[Tensor]
    biases: list[Tensor]
    hidden: Tensor
    cell: Tensor
    time_axis: int
    clip: float  # of the cell, in its stored form; infinite if there is none
    scale_product: str  # the type in which two scales are multiplied
    activation: str  # of the cell gate, and of the cell on its way out
    peepholes: list[Tensor]  # none, or one for each gate but the cell gate
    projection: Projection | None

    @staticmethod
    def of(node: Node) -> "Lstm":
        def group(positions: slice) -> list[Tensor]:
            return list(filter(None, _given(node, positions)))

        hidden, cell, (weights, bias) = node.input(_HIDDEN), node.input(_CELL), _given(node, _PROJECTION)
        projection_clip = _stored_clip(_PROJECTION_CLIP.of(node), hidden)
        return Lstm(
            node.input(),
            group(_INPUT_WEIGHTS),
            group(_RECURRENT_WEIGHTS),
            group(_BIASES),
            hidden,
            cell,
            time_axis=0 if TIME_MAJOR.of(node) else 1,
            clip=_stored_clip(_CELL_CLIP.of(node), cell),
            scale_product=SCALE_PRODUCT.of(node),
            activation=ACTIVATION.of(node),
            peepholes=group(_PEEPHOLES),
            projection=Projection(weights, bias, UNPROJECTED.of(node), projection_clip) if weights else None,
        )

    @property
    def is_coupled(self) -> bool:
        """Then the input gate is 1 less the forget gate."""
        return len(self.biases) == 3

    @property
    def is_plain(self) -> bool:
        return not (self.is_coupled or self.peepholes or self.projection) and self.activation == "TANH"

    @property
    def state_shape(self) -> Shape:
        """Of the cell."""
        return self.sequence.shape[1 - self.time_axis], self.biases[0].size

    @property
    def hidden_shape(self) -> Shape:
        return (self.state_shape[0], *self.projection.weights.shape[:1]) if self.projection else self.state_shape

    @property
    def unprojected(self) -> Tensor:
        """What the product of the output gate and the cell is like."""
        return self.hidden.derive(quantization=self.projection.source) if self.projection else self.hidden

    def by_gate(self, parts: Sequence[_Part]) -> dict[str, _Part]:
        return dict(zip(("input", "forget", "cell", "output")[self.is_coupled :], parts, strict=True))

    def peephole(self, gate: str) -> Tensor | None:
        return dict(zip(("output", "forget", "input"), reversed(self.peepholes), strict=False)).get(gate)

    def gate_factor(self, source: Tensor, weights: Tensor) -> Factor:
        """The two scales are multiplied as in a dense layer."""
        with np.errstate(over="ignore"):
            return to_factor(float(np.multiply(source.scale, weights.scale, dtype=self.scale_product)) / GATE_SCALE)

    def projection_factor(self, projection: Projection) -> Factor:
        return to_factor(self.unprojected.scale * projection.weights.scale / self.hidden.scale)

    def gate_factors(self, source: Tensor, gates: list[Tensor]) -> Factor:
        """One for each row of the gates' stacked weights."""
        factors = np.array([self.gate_factor(source, weights) for weights in gates])
        return Factor(*np.repeat(factors, gates[0].shape[0], axis=0).T)


def _stored_clip(clip: float, state: Tensor) -> float:
    if not clip > 0:
        return math.inf
    return int(min(clip / state.scale, np.iinfo(state.dtype).max)) if state.quantization and state.scale else clip


@defines("UNIDIRECTIONAL_SEQUENCE_LSTM")
class UnidirectionalSequenceLstm(Operator):
    options = (
        ACTIVATION,
        _CELL_CLIP,
        TIME_MAJOR,
        _DIAGONAL,
        _PROJECTION_CLIP,
        UNPROJECTED,
        SCALE_PRODUCT,
        ASYMMETRIC_INPUTS,
    )
    types = ("float32", "int8", "int16")
    operands = (20, 24)
    optional_operands = (1, 5, 9, 10, 11, 12, 16, 17, 20, 21, 22, 23)
    state_operands = (_HIDDEN, _CELL)
    is_pure = False
    note = (
        "With or without coupled gates, peepholes and a projection (not in int16). No layer normalisation. "
        "Float layers may have int8 weights, and a RELU or no activation in place of TANH."
    )

    def shapes(self, node: Node) -> list[Shape]:
        _require_known_form(node)
        layer = Lstm.of(node)
        sequence, kind = layer.sequence, layer.sequence.dtype.name
        require_rank(sequence, 3, "input")
        require(sequence.size, f"the input {sequence} is empty")
        require_same_type(node, sequence)
        require_activation(node, *(_ACTIVATIONS if kind == "float32" else ["TANH"]))
        if layer.projection:
            require_rank(layer.projection.weights, 2, "projection weights")
        (batches, units), width = layer.state_shape, layer.hidden_shape[1]
        bias_types = ({"int8": "int32", "int16": "int64"}.get(kind, kind),)
        weight_types = (layer.input_weights[0].dtype.name,) if kind == "float32" else ("int8",)
        require(weight_types[0] in FLOAT_WEIGHTS, f"the weights must be float32 or int8, not {weight_types[0]}")
        for direct, recurrent, bias in zip(layer.input_weights, layer.recurrent_weights, layer.biases, strict=True):
            require_weights(direct, "input weights", (units, sequence.shape[2]), weight_types)
            require_weights(recurrent, "recurrent weights", (units, width), weight_types)
            require_operand(bias, "bias", (units,), bias_types)
        for peephole in layer.peepholes:
            require_weights(peephole, "peephole weights", (units,), FLOAT_WEIGHTS if kind == "float32" else ("int16",))
        if layer.projection:
            require_weights(layer.projection.weights, "projection weights", (width, units), weight_types)
            if layer.projection.bias:
                require_operand(layer.projection.bias, "projection bias", (width,), bias_types)
        require_state(layer.hidden, "hidden state", batches * width, (kind,))
        require_state(layer.cell, "cell state", batches * units, (kind if kind == "float32" else "int16",))
        if kind != "float32":
            _require_scales(layer, node.output)
        return [(*sequence.shape[:2], width)]

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        layer = Lstm.of(node)
        time_step = _float_time_step if node.output.dtype.kind == "f" else _integer_time_step
        hidden, cell = values[_HIDDEN].reshape(layer.hidden_shape), values[_CELL].reshape(layer.state_shape)
        stored, history = dict(zip(node.operands, values, strict=True)), []
        for frame in np.moveaxis(values[0], layer.time_axis, 0):
            hidden, cell = time_step(layer, stored, frame, hidden, cell)
            history.append(hidden)
        scope.state[layer.hidden], scope.state[layer.cell] = hidden, cell
        return [np.stack(history, layer.time_axis)]


def _require_known_form(node: Node) -> None:
    require(not any(_given(node, _LAYER_NORMALIZATION)), "kernlet has no LSTM with layer normalisation")
    require(not _DIAGONAL.of(node), "kernlet has no LSTM with diagonal recurrent weights")
    gates = [_given(node, group) for group in (_INPUT_WEIGHTS, _RECURRENT_WEIGHTS, _BIASES)]
    require(all(all(group[1:]) for group in gates), "the weights and biases must not be empty")
    input_gate, peepholes = [bool(group[0]) for group in gates], list(map(bool, _given(node, _PEEPHOLES)))
    require(all(input_gate) or not any(input_gate), "its input gate has only some of its two weights and its bias")
    is_whole = not any(peepholes) or peepholes == [input_gate[0], True, True]
    require(is_whole, "it must have peephole weights for each of its input, forget and output gates, or for none")
    weights, bias = _given(node, _PROJECTION)
    require(weights or not bias, "it has a projection bias, but no projection weights")


def _require_scales(layer: Lstm, output: Tensor) -> None:
    require_quantized(layer.sequence, output)
    require_symmetric_int16(layer.sequence, layer.hidden)
    cell, power = layer.cell, math.log2(layer.cell.scale)
    is_sound = power in _CELL_POWERS and cell.zero_point == 0
    rule = f"the zero point 0 and a scale that is a power of two, from 2^{_CELL_POWERS[0]} to 2^{_CELL_POWERS[-1]}"
    require(is_sound, f"the cell state must have {rule}, not {cell.zero_point} and {cell.scale:g}")
    for source, group in ((layer.sequence, layer.input_weights), (layer.hidden, layer.recurrent_weights)):
        for weights in group:
            is_sound = bool(layer.gate_factor(source, weights).shift <= WIDE_SHIFT_LIMIT)
            require(is_sound, f"the scales {source.scale:g} and {weights.scale:g} are too large for a gate")
    if layer.projection:
        require(layer.sequence.dtype == np.int8, "kernlet has no int16 LSTM with a projection")
        inner = layer.unprojected
        is_sound = bool(inner.quantization) and inner.scale > 0 and -128 <= inner.zero_point <= 127
        require(is_sound, "no intermediate tensor gives the int8 scale of what it projects")


def _float_time_step(layer: Lstm, stored: _Stored, frame: Array, hidden: Array, cell: Array) -> tuple[Array, Array]:
    sums = layer.by_gate(
        [
            real_product(frame, direct, stored[direct])
            + real_product(hidden, recurrent, stored[recurrent])
            + stored[bias]
            for direct, recurrent, bias in zip(layer.input_weights, layer.recurrent_weights, layer.biases, strict=True)
        ]
    )

    def gate(name: str, seen: Array) -> Array:
        peephole = layer.peephole(name)
        return logistic(sums[name] + seen * dequantize(stored[peephole], peephole) if peephole else sums[name])

    activate, forget_gate = _ACTIVATIONS[layer.activation], gate("forget", cell)
    input_gate = 1 - forget_gate if layer.is_coupled else gate("input", cell)
    cell = np.clip(forget_gate * cell + input_gate * activate(sums["cell"]), -layer.clip, layer.clip)
    hidden = gate("output", cell) * activate(cell)
    if projection := layer.projection:
        hidden = real_product(hidden, projection.weights, stored[projection.weights])
        hidden = np.clip(
            hidden + (stored[projection.bias] if projection.bias else 0), -projection.clip, projection.clip
        )
    return hidden.astype(np.float32), cell.astype(np.float32)


def _integer_time_step(layer: Lstm, stored: _Stored, frame: Array, hidden: Array, cell: Array) -> tuple[Array, Array]:
    """Each product and each sum saturates to 16 bits by itself."""

    def gate_term(rows: Array, source: Tensor, weights: Tensor, bias: Array | int) -> Array:
        sums, factor = integer_product(rows, source, stored[weights]) + bias, layer.gate_factor(source, weights)
        return _narrow(rescale_wide(sums, factor) if source.dtype == INT16 else rescale(within_32_bits(sums), factor))

    sums = layer.by_gate(
        [
            _narrow(
                gate_term(frame, layer.sequence, direct, stored[bias]) + gate_term(hidden, layer.hidden, recurrent, 0)
            )
            for direct, recurrent, bias in zip(layer.input_weights, layer.recurrent_weights, layer.biases, strict=True)
        ]
    )

    def gate(name: str, seen: Array) -> Array:
        if not (peephole := layer.peephole(name)):
            return _activate("LOGISTIC", sums[name])
        factor = to_factor(layer.cell.scale * peephole.scale / GATE_SCALE)
        return _activate("LOGISTIC", sums[name] + _narrow(rescale(seen.astype(np.int64) * stored[peephole], factor)))

    forget_gate = gate("forget", cell)
    input_gate = OPEN_GATE - forget_gate if layer.is_coupled else gate("input", cell)
    kept = rescale(forget_gate * cell, to_factor(ACTIVATED_SCALE))
    added = rescale(input_gate * _activate("TANH", sums["cell"]), product_factor(layer.cell))
    cell = np.clip(_narrow(_narrow(kept) + _narrow(added)), -layer.clip, layer.clip).astype(INT16)
    gated = gate("output", cell) * _activate("TANH", cell, layer.cell.scale)
    hidden = stored_as(rescale(gated, product_factor(layer.unprojected)), layer.unprojected)
    if projection := layer.projection:
        totals = integer_product(hidden, layer.unprojected, stored[projection.weights])
        totals = within_32_bits(totals + (stored[projection.bias] if projection.bias else 0))
        hidden = stored_as(rescale(totals, layer.projection_factor(projection)), layer.hidden)
        hidden = np.clip(hidden, -projection.clip, projection.clip).astype(hidden.dtype)
    return hidden, cell


def product_factor(state: Tensor) -> Factor:
    """The factor that rescales the product of two activated gates to a state's scale."""
    return to_factor(ACTIVATED_SCALE**2 / state.scale)


def _narrow(values: Array) -> Array:
    return saturate(values, INT16).astype(np.int64)


def _activate(op: str, values: Array, scale: float = GATE_SCALE) -> Array:
    before, after = (Tensor(op, INT16, values.shape, Quantization.of(each)) for each in (scale, ACTIVATED_SCALE))
    return compute(Node(op, [before], [after]), saturate(values, INT16)).astype(np.int64)
