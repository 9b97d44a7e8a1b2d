"""An int8 LSTM as one step. As separate nodes, its gates' 16-bit results would keep it from the tuned dense loop."""

from collections.abc import Iterator

import numpy as np

from kernlet.ir.graph import Array, Node, Quantization, Tensor
from kernlet.ir.program import WORD, Work
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.filter_blocks import can_pair, pad_to_multiple, paired, smlad_order
from kernlet.lowering.common.gemv_filters import packed_bias, packed_weights
from kernlet.lowering.common.mapping import factor_fields
from kernlet.lowering.recurrent.lstm import states_of
from kernlet.lowering.rules import lowers, only
from kernlet.native import lib
from kernlet.ops.base import require
from kernlet.ops.common.fixed_functions import sigmoid_table
from kernlet.ops.common.fixed_point import saturate
from kernlet.ops.elementwise.curves import sigmoid_scaling
from kernlet.ops.recurrent.lstm import ACTIVATED_SCALE, INT16, Lstm, product_factor

_GREATEST_SUM = 1 << 30  # leaves room for the rounding in kl_requantize


def _matrices(layer: Lstm, units: slice = slice(None)) -> Iterator[tuple[Array, Array]]:
    """The weights and biases for the input and for the hidden state, in int64, with one gate's rows after another's."""

    def rows_of(gates: list[Tensor]) -> Array:
        return np.concatenate([gate.value[units] for gate in gates], dtype=np.int64)

    direct, recurrent = rows_of(layer.input_weights), rows_of(layer.recurrent_weights)
    yield direct, rows_of(layer.biases) - layer.sequence.zero_point * direct.sum(axis=1)
    yield recurrent, -layer.hidden.zero_point * recurrent.sum(axis=1)


@only("a plain int8 layer with constant weights, whose factors and sums are in its range")
def _suits_the_kernel(node: Node) -> bool:
    layer = Lstm.of(node)
    parameters = (*layer.input_weights, *layer.recurrent_weights, *layer.biases)
    if layer.sequence.dtype != np.int8 or not layer.is_plain or any(tensor.data is None for tensor in parameters):
        return False
    to_hidden = product_factor(layer.hidden)
    gates = (
        layer.gate_factors(layer.sequence, layer.input_weights),
        layer.gate_factors(layer.hidden, layer.recurrent_weights),
    )
    if to_hidden.shift >= 0 or not all(factor.multiplier.all() for factor in (to_hidden, *gates)):
        return False
    return all(
        (np.abs(bias) + 128 * np.abs(weights).sum(axis=1)).max() <= _GREATEST_SUM for weights, bias in _matrices(layer)
    )


def _in_pairs(layer: Lstm) -> Iterator[bytes]:
    for first in range(0, layer.state_shape[1], lib.KL_LSTM_BAND):
        for weights, bias in _matrices(layer, slice(first, first + lib.KL_LSTM_BAND)):
            require(can_pair(weights), "a weight of -128 does not fit into a pair")
            yield bias.astype("<i4").tobytes()
            for start in range(0, weights.shape[1], lib.KL_DENSE_CHUNK):
                chunk = pad_to_multiple(weights[:, start : start + lib.KL_DENSE_CHUNK], WORD, axis=1)
                yield paired(smlad_order(chunk, 1)).tobytes()


def _in_blocks(layer: Lstm) -> Iterator[bytes]:
    for weights, bias in _matrices(layer):
        for first in range(0, len(bias), lib.KL_GEMV_BAND):
            band = slice(first, first + lib.KL_GEMV_BAND)
            blocks = len(bias[band]) // lib.KL_GEMV_BLOCK
            yield packed_bias(bias[band], weights[band], blocks).tobytes()
            yield from packed_weights(weights[band], blocks)


@lowers("UNIDIRECTIONAL_SEQUENCE_LSTM", kernels=("lstm_s8",), when=[_suits_the_kernel])
def lower_lstm_in_pairs(builder: Builder, node: Node) -> None:
    layer = Lstm.of(node)
    copies = sum(size + -size % WORD for size in (layer.sequence.shape[2], layer.state_shape[1]))
    _emit(builder, node, "lstm_s8", b"".join(_in_pairs(layer)), copies)


@lowers("UNIDIRECTIONAL_SEQUENCE_LSTM", kernels=("lstm_s8_blocks",), when=[_suits_the_kernel])
def lower_lstm_in_blocks(builder: Builder, node: Node) -> None:
    layer = Lstm.of(node)
    depth, units = layer.sequence.shape[2], layer.state_shape[1]
    copy = max((size for size in (depth, units) if size % WORD), default=0)
    gates = lib.KL_LSTM_GATES * units * INT16.itemsize
    _emit(builder, node, "lstm_s8_blocks", b"".join(_in_blocks(layer)), gates + copy)


def _emit(builder: Builder, node: Node, kernel: str, filters: bytes, scratch_bytes: int) -> None:
    layer = Lstm.of(node)
    sequence, (hidden, cell) = layer.sequence, states_of(builder, layer)
    (batches, units), depth = layer.state_shape, sequence.shape[2]
    tanh_scaling = sigmoid_scaling(Node("TANH", [cell], [cell.derive(quantization=Quantization.of(ACTIVATED_SCALE))]))
    assert tanh_scaling
    cell_low, cell_high = saturate(np.array([-layer.clip, layer.clip]), INT16)
    fields = {
        "input": builder.read(sequence),
        "output": builder.write(node.output),
        "hidden": builder.update(hidden),
        "cell": builder.update(cell),
        "scratch": builder.scratch(scratch_bytes),
        "filters": builder.constant(filters),
        "table": builder.constant(sigmoid_table().astype(np.uint16)),
        "frames": sequence.shape[layer.time_axis],
        "batches": batches,
        "depth": depth,
        "units": units,
        "input_factors": [factor_fields(layer.gate_factor(sequence, gate)) for gate in layer.input_weights],
        "hidden_factors": [factor_fields(layer.gate_factor(hidden, gate)) for gate in layer.recurrent_weights],
        "to_cell": factor_fields(product_factor(cell)),
        "to_hidden": factor_fields(product_factor(hidden)),
        "tanh_multiplier": tanh_scaling[0],
        "tanh_shift": tanh_scaling[1],
        "cell_low": cell_low,
        "cell_high": cell_high,
        "hidden_zero_point": hidden.zero_point,
        "is_time_major": layer.time_axis == 0,
    }
    macs = node.output.size * lib.KL_LSTM_GATES * (depth + units)
    rows = node.output.size // units
    counts = {"row": rows, "mac": macs, "output": node.output.size}
    builder.emit(kernel, fields, macs, Work(kernel, counts, builder.flash.wait_cycles(len(filters), rows)))
