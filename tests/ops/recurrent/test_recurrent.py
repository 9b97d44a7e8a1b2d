import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernlet
from kernlet.ir.graph import Node, Quantization, Tensor
from kernlet.native.c_files import kernel_names
from support.checks import assert_correct, assert_matches_oracle, assert_same, kernels_of, samples_for
from support.cores import assert_same_on_core
from support.models import ModelBuilder
from support.recurrent import lstm_model, svdf_model

sizes = st.sampled_from([1, 2, 3, 4, 7, 19])
few = st.integers(1, 3)


def mild_samples(graph, count=4):
    """Floats near 1: between gates that inputs of 1000 saturate, the last bit of a sum decides the result."""
    (x,), rng = graph.inputs, np.random.default_rng(0)
    return [[rng.normal(0, 2, x.shape).astype("float32")] for _ in range(count)] if x.dtype.kind == "f" else None


@pytest.mark.parametrize("kind", ["float32", "hybrid", "int8", "int16"])
@given(few, few, sizes, sizes, st.booleans(), st.sampled_from([0.0, 0.3, 10.0]), st.integers(-17, -9), st.booleans())
def test_lstm(kind, first, second, depth, units, time_major, clip, cell_power, is_steep):
    gain = 12.0 if is_steep and kind.startswith("int") else 1.0
    graph = lstm_model(kind, (first, second, depth), units, cell_power, gain, time_major=time_major, cell_clip=clip)
    assert_correct(graph, mild_samples(graph))
    if kind != "hybrid":
        assert_matches_oracle(graph, mild_samples(graph))


def test_hybrid_weights_stand_for_their_real_values_and_stay_bytes():
    graph = lstm_model("hybrid", (1, 3, 40), 20)
    (sample,), image = mild_samples(graph, 1), kernlet.compile(graph)
    assert len(image.payload) < 2 * 4 * 20 * (40 + 20)
    for gate in graph.nodes[0].inputs[1:9]:
        gate.data, gate.dtype, gate.quantization = gate.data * np.float32(gate.scale), np.dtype("float32"), None
    np.testing.assert_allclose(kernlet.Simulator(image).run(*sample), kernlet.Reference(graph).run(*sample), atol=1e-6)


@pytest.mark.parametrize("runner", [kernlet.Reference, kernlet.Simulator, lambda m: kernlet.Device(m, "mps2_an386")])
def test_state_lasts_between_calls_until_a_reset(runner, rng):
    x = rng.integers(-128, 128, (2, 8, 5), "int8")
    (whole,) = kernlet.Reference(lstm_model("int8", (2, 8, 5), 6)).run(x)
    halves = runner(kernlet.compile(lstm_model("int8", (2, 4, 5), 6)))
    try:
        assert_same(halves.run(x[:, :4]) + halves.run(x[:, 4:]), [whole[:, :4], whole[:, 4:]])
        assert not np.array_equal(halves.run(x[:, :4])[0], whole[:, :4])
        halves.reset()
        assert_same(halves.run(x[:, :4]), [whole[:, :4]])
    finally:
        if isinstance(halves, kernlet.Device):
            halves.close()


@pytest.mark.parametrize("kind", ["float32", "int8"])
def test_time_is_a_loop(kind):
    short, long = (kernlet.compile(lstm_model(kind, (1, steps, 4), 4)) for steps in (2, 200))
    assert kernels_of(short) == kernels_of(long)
    assert sum(step.macs for step in long.step_map.steps) == 200 * 4 * 4 * (4 + 4)


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55"])
def test_on_a_core(cpu):
    layers = [lstm_model(kind, (2, 3, 7), 5) for kind in ("float32", "int8", "int16")]
    layers += [lstm_model("int8", (1, 3, 9), 10, gain=gain) for gain in (3.0, 12.0, 100.0)]
    layers += [svdf_model(kind, 2, 7, 5, 2, 3) for kind in ("float32", "int8", "int16")]
    model = ModelBuilder()
    model.nodes, model.inputs = [graph.nodes[0] for graph in layers], [graph.inputs[0] for graph in layers]
    graph = model.finish()
    assert_same_on_core(graph, cpu, samples_for(graph)[::3])


def refusal_of(graph):
    with pytest.raises(kernlet.UnsupportedModelError) as caught:
        kernlet.compile(graph)
    return [obstacle.reason for obstacle in caught.value.obstacles]


def operand(position, value):
    return lambda node: node.operands.__setitem__(position, value)


def field(position, **changes):
    return lambda node: vars(node.operands[position]).update(changes)


ROW = Tensor.constant("row", np.ones(3, "float32"))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            operand(10, ROW),
            "it must have peephole weights for each of its input, forget and output gates, or for none",
        ),
        (operand(16, ROW), "the projection weights must be of rank 2, not float32[3]"),
        (operand(17, ROW), "it has a projection bias, but no projection weights"),
        (operand(21, ROW), "kernlet has no LSTM with layer normalisation"),
        (operand(1, None), "its input gate has only some of its two weights and its bias"),
        (
            lambda node: node.options.update(diagonal_recurrent_tensors=True),
            "kernlet has no LSTM with diagonal recurrent weights",
        ),
        (lambda node: node.options.update(fused_activation_function="RELU"), "its activation must be TANH, not RELU"),
        (operand(6, ROW), "the recurrent weights must have the shape [3, 3], but is float32[3]"),
        (operand(13, ROW), "the bias must be int32, not float32"),
        (field(2, quantization=Quantization.of(0.1, 3)), "the input weights must have the zero point 0, not 3"),
        (field(2, quantization=Quantization.of(1e9)), "the scales 0.0173228 and 1e+09 are too large for a gate"),
        (field(18, shape=(2, 3)), "the hidden state must have 3 values, but is int8[2,3]"),
        (operand(18, ROW), 'the hidden state "row" must be a variable tensor'),
        (
            field(19, quantization=Quantization.of(0.001)),
            "the cell state must have the zero point 0 and a scale that is a power of two, from 2^-24 to 2^-4,"
            " not 0 and 0.001",
        ),
    ],
)
def test_lstm_refusals(change, reason):
    graph = lstm_model("int8", (1, 2, 4), 3)
    change(graph.nodes[0])
    assert refusal_of(graph) == [reason]


def test_state_belongs_to_one_layer():
    graph = lstm_model("float32", (1, 2, 4), 3)
    graph.nodes[0].operands[19] = graph.nodes[0].operands[18]
    assert refusal_of(graph) == ['"state" is state, which only one recurrent layer may use']
    graph = lstm_model("float32", (1, 2, 4), 3)
    graph.outputs.append(graph.nodes[0].operands[18])
    with pytest.raises(kernlet.ModelError, match='"state" is state, which only its recurrent layer may use'):
        kernlet.compile(graph)


@pytest.mark.parametrize("kind", ["float32", "hybrid", "int8", "int16"])
@given(few, sizes, sizes, few, sizes, st.booleans(), st.sampled_from(["NONE", "RELU"]))
def test_svdf(kind, batches, depth, units, rank, memory, has_bias, activation):
    graph = svdf_model(kind, batches, depth, units, rank, memory, has_bias, activation)
    samples = mild_samples(graph, 24) or samples_for(graph) * 3
    assert_correct(graph, samples)
    if kind != "hybrid" and has_bias:
        assert_matches_oracle(graph, samples)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda node: node.options.update(rank=4), "its rank must divide its 6 filters, unlike 4"),
        (
            lambda node: node.options.update(fused_activation_function="RELU6"),
            "its activation must be NONE or RELU, not RELU6",
        ),
        (field(4, dtype=np.dtype("int8")), "the time weights must be int8, not int16"),
        (field(4, quantization=Quantization.of(0.1, 2)), '"state" is int16, so its zero point must be 0, not 2'),
    ],
)
def test_svdf_refusals(change, reason):
    graph = svdf_model("int16", 1, 4, 3, 2, 5)
    change(graph.nodes[0])
    assert refusal_of(graph) == [reason]


def keras_gru(frames, state, direct, direct_bias, recurrent, recurrent_bias):
    """Keras's equations, one unit's worth of rows at a time."""
    for frame in frames:
        x, h = (frame @ direct.T + direct_bias).T, (state @ recurrent.T + recurrent_bias).T
        (x_z, x_r, x_h), (h_z, h_r, h_h) = x.reshape(3, -1, len(frame)), h.reshape(3, -1, len(frame))
        z, r = (0.5 + 0.5 * np.tanh(gate / 2) for gate in (x_z + h_z, x_r + h_r))
        state = (z * state.T + (1 - z) * np.tanh(x_h + r * h_h)).T
        yield state


@given(few, few, sizes, sizes, st.booleans(), st.booleans(), st.booleans(), st.booleans())
def test_gru(batches, steps, depth, units, time_major, return_sequences, has_bias, has_state_input):
    model = ModelBuilder()
    x = model.input((steps, batches, depth) if time_major else (batches, steps, depth))
    state = (model.input if has_state_input else model.random)((batches, units))
    parameters = [model.random(shape) for shape in ((3 * units, depth), 3 * units, (3 * units, units), 3 * units)]
    parameters = [tensor if has_bias or tensor.rank == 2 else None for tensor in parameters]
    model.add("GRU", [x, *parameters, state], time_major=time_major, return_sequences=return_sequences)
    sample = [model.random(tensor.shape).data for tensor in model.inputs]
    (got,) = kernlet.Simulator(assert_correct(model.finish(), [sample] * 2)).run(*sample)
    frames, initial = (
        sample[0] if time_major else sample[0].swapaxes(0, 1),
        sample[1] if has_state_input else state.data,
    )
    history = list(keras_gru(frames, initial, *(tensor.data if tensor else 0 for tensor in parameters)))
    np.testing.assert_allclose(got, np.stack(history if return_sequences else history[-1:], 1 - time_major), atol=1e-5)


def test_a_gru_whose_first_axis_is_not_the_batch_is_time_major():
    model = ModelBuilder()
    operands = [model.input((5, 1, 2)), model.random((9, 2)), None, model.random((9, 3)), None, model.random((1, 3))]
    assert model.add("GRU", operands).shape == (1, 1, 3)


@pytest.mark.parametrize("cell_power", [-24, -12, -4])
def test_the_int8_kernel_and_the_general_steps_give_the_same_bytes(cell_power):
    graph = lstm_model("int8", (2, 2, 483), 11, cell_power, gain=4.0)
    others = set(kernel_names()) - {"lstm_s8", "lstm_s8_blocks"}
    assert kernels_of(assert_correct(graph)) in (["fill", "fill", "lstm_s8"], ["fill", "fill", "lstm_s8_blocks"])
    assert len(kernels_of(assert_correct(graph, kernels=others))) > 3


def test_sums_past_32_bits_take_the_general_steps():
    graph = lstm_model("int8", (1, 2, 5), 3)
    graph.nodes[0].input(12).data[:] = 2**31 - 1
    assert not {"lstm_s8", "lstm_s8_blocks"} & set(assert_correct(graph).kernels)


def test_float16_weights_leave_an_lstm_its_state():
    """The converter puts the state's zeros behind a DEQUANTIZE too."""
    plain, halved = (lstm_model("float32", (1, 3, 4), 5) for _ in range(2))
    layer = halved.nodes[0]
    for position, (tensor, twin) in enumerate(zip(layer.operands, plain.nodes[0].operands, strict=True)):
        if position and tensor:
            stored = np.zeros(tensor.shape, np.float16) if tensor.is_variable else tensor.data.astype(np.float16)
            twin.data = None if twin.is_variable else stored.astype(np.float32)
            layer.operands[position] = tensor.derive(data=None, is_variable=False)
            halved.nodes.insert(0, Node("DEQUANTIZE", [Tensor.constant("half", stored)], [layer.operands[position]]))
    samples, reference = mild_samples(plain), kernlet.Reference(plain)
    simulator = kernlet.Simulator(assert_correct(halved, samples))
    for sample in samples:
        np.testing.assert_allclose(simulator.run(*sample), reference.run(*sample), atol=1e-6)
