"""Each kind of layer becomes integers, stays close to its floats, and gives the same bytes in TFLM."""

import numpy as np
import pytest

import kernlet
from kernlet.frontends.tflite.schema import table
from support.checks import assert_same, assert_verified
from support.models import ModelBuilder, to_tflite
from support.oracle import run_oracle
from support.quantizing import STRIDE_1, conv, dense, fidelity_of, normal_samples, operators_in, trial_of, types_in
from support.recurrent import lstm_model, lstm_variant, svdf_model
from support.subgraphs import add_counted_loop, add_if, assign, call_once, handle, read

POOL = {"filter_height": 2, "filter_width": 2, "stride_h": 2, "stride_w": 2}


def residual(model):
    x = model.input((1, 6, 6, 3))
    y = model.add("ADD", [model.add("MUL", [conv(model, x, 4), model.random(4)]), model.random(4)])
    y = model.add("RELU", [model.add("MAX_POOL_2D", [y], **POOL)])
    z = model.add("DEPTHWISE_CONV_2D", [y, model.random((1, 3, 3, 8))], **STRIDE_1)
    z = model.add("ADD", [y, conv(model, z, 4, 1)])
    z = model.add("AVERAGE_POOL_2D", [z], filter_height=3, filter_width=3, padding="VALID", **STRIDE_1)
    model.add("SOFTMAX", [dense(model, model.add("SQUEEZE", [z], squeeze_dims=(1, 2)), 5)], beta=1.0)


def decoder(model):
    x = model.input((1, 5, 5, 2))
    padded = model.add("PAD", [x, [[0, 0], [2, 0], [0, 1], [0, 0]]])
    y = conv(model, padded, 4, padding="VALID", stride_h=2, stride_w=2)
    y = model.add("TRANSPOSE_CONV", [[1, 6, 4, 3], model.random((3, 3, 3, 4)), y], like=y, stride_h=2, stride_w=2)
    model.add("CONCATENATION", [model.add("TANH", [y]), model.add("LEAKY_RELU", [y], alpha=0.1)], axis=3)


def attention(model):
    x = model.input((1, 6, 8))
    x = model.add("RMS_NORM", [x, model.constant(np.linspace(0.5, 1.5, 8, dtype="float32"))], epsilon=1e-5)
    queries, keys = dense(model, x, 8), model.add("BATCH_MATMUL", [x, model.random((8, 8), limit=0.5)])
    scores = model.add("DIV", [model.add("BATCH_MATMUL", [queries, keys], adj_y=True), 8**0.5])
    masked = model.add("ADD", [scores, np.triu(np.full((6, 6), -1e9, "float32"), 1)])
    model.add("BATCH_MATMUL", [model.add("SOFTMAX", [masked], beta=1.0), x])


def arithmetic(model):
    x, y = model.input((4, 8)), model.input((4, 8))
    power = model.add("ADD", [model.add("MEAN", [model.add("POW", [x, 2.0]), [-1]], keep_dims=True), 0.5])
    terms = [model.add("DIV", [x, model.add("SQRT", [power])]), model.add("NEG", [y]), model.add("SQUARE", [y])]
    model.add("TRANSPOSE", [model.add("ADD_N", terms), [-1, 0]])


def instance_norm(model):
    model.add("INSTANCE_NORM", [model.input((1, 5, 5, 3)), model.random(3), model.random(3)], epsilon=1e-5)


def stem(model):
    """A ResNet's pool, whose padding is not that of SAME, and a BatchNorm that no layer before can take."""
    padded = model.add("PADV2", [conv(model, model.input((1, 6, 6, 2)), 4), [[0, 0], [1, 1], [1, 1], [0, 0]], -np.inf])
    pooled = model.add("MAX_POOL_2D", [padded], **POOL | {"filter_height": 3, "filter_width": 3, "padding": "VALID"})
    conv(model, model.add("RELU", [batch_norm(model, pooled)]), 2)


def batch_norm(model, x):
    gains = np.linspace(0.5, 2, x.shape[-1], dtype="float32")
    return model.add("ADD", [model.add("MUL", [x, gains]), model.random(x.shape[-1])])


def clamps(model):
    x = dense(model, model.input((4, 8)), 8)
    clamped = [model.add(op, [x]) for op in ("RELU6", "RELU_N1_TO_1", "RELU_0_TO_1")]
    model.add("CONCATENATION", clamped, axis=0)


def embedding(model):
    """The slice of attention's heads, and PyTorch's normalize."""
    x = model.add("STRIDED_SLICE", [model.input((1, 2, 3, 2, 8)), [0, 0, 1, 0, 0], [1, 2, 2, 2, 8], [1] * 5])
    x = model.add("RESHAPE", [x, [4, 8]])
    length = model.add("SQRT", [model.add("SUM", [model.add("MUL", [x, x]), [1]], keep_dims=True)])
    model.add("DIV", [x, model.add("MAXIMUM", [length, 1e-12])])


def log_probabilities(model, gain=8.0):
    model.add("LOG_SOFTMAX", [model.add("MUL", [model.input((4, 6)), gain])])


def gru(model):
    weights = [model.random(shape, limit=0.5) for shape in ((18, 3), 18, (18, 6), 18)]
    model.add("GRU", [model.input((1, 4, 3)), *weights, np.zeros((1, 6), "float32")], return_sequences=True)


def loop(model):
    def body(inner, index, x, weights):
        return [inner.add("TANH", [inner.add("FULLY_CONNECTED", [x, weights])]), weights]

    state, _ = add_counted_loop(model, 3, body, model.input((1, 6)), model.random((6, 6), limit=0.7))
    dense(model, state, 4)


def branch(model):
    x, flag = model.input((1, 6)), model.input((1,), "bool")
    add_if(model, flag, lambda inner, y: [dense(inner, y, 6)], lambda inner, y: [inner.add("LOGISTIC", [y])], x)


def delay_line(model):
    x = model.input((1, 4))
    call_once(model, lambda inner: assign(inner, handle(inner, "past"), inner.constant(np.ones((1, 8), "float32"))))
    past = handle(model, "past")
    joined = model.add("CONCATENATION", [read(model, past, x.derive(shape=(1, 8))), dense(model, x, 4)], axis=1)
    assign(model, past, model.add("SLICE", [joined, [0, 4], [1, 8]]))
    dense(model, joined, 3)


def built(function):
    function(model := ModelBuilder())
    return model.finish()


MODELS = {
    **{
        function.__name__: lambda function=function: built(function)
        for function in (
            *(residual, decoder, attention, arithmetic, instance_norm, stem, clamps, embedding, log_probabilities),
            *(gru, loop, branch, delay_line),
        )
    },
    "lstm": lambda: lstm_model("float32", (1, 4, 3), 6),
    "hybrid_lstm": lambda: lstm_model("hybrid", (4, 2, 3), 6, time_major=True),
    "svdf": lambda: svdf_model("float32", 1, 6, 4, 2, 5),
}
NOT_IN_TFLM = {("gru", "int16"), ("log_probabilities", "int16")}  # its GATHER and REDUCE_MAX have no int16


def samples_of(graph):
    return [x if x.dtype.kind == "f" else np.arange(x.size).reshape(x.shape) % 2 == 0 for x in normal_samples(graph)]


@pytest.mark.parametrize("precision", ["int8", "int16"])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_becomes_integers_that_tflm_runs(name, precision, tmp_path):
    floats, file = MODELS[name](), tmp_path / "model.tflite"
    samples = samples_of(floats)
    graph = kernlet.quantize(floats, samples, precision=precision, output=file)
    assert "float32" not in types_in(graph)
    assert graph.inputs[0].dtype == graph.outputs[-1].dtype == precision
    is_wide = precision == "int16" and name != "svdf"
    assert fidelity_of(floats, file, samples).snr_db > (38 if is_wide else 27)

    image = kernlet.compile(file, scale_product="float64")
    stored = [call.arrays for call in trial_of(floats, samples).with_image(image).samples][:4]
    assert_verified(image, stored)
    if (name, precision) not in NOT_IN_TFLM:
        simulator = kernlet.Simulator(image)
        for sample, expected in zip(stored, run_oracle(file.read_bytes(), stored, len(graph.outputs)), strict=True):
            assert_same(simulator.run(*sample), expected)


def test_batch_norm_is_folded_and_the_activation_fused_through_a_pool():
    floats = built(residual)
    graph = kernlet.quantize(floats, normal_samples(floats))
    first, pool = graph.nodes[:2]
    assert (first.op, first.options["fused_activation_function"], pool.op) == ("CONV_2D", "RELU", "MAX_POOL_2D")
    assert len(set(first.input(1).quantization.scales)) == 4
    assert np.abs(first.input(1).data).max(axis=(1, 2, 3)).min() >= 126
    assert first.output.quantization == pool.output.quantization
    assert first.output.zero_point == -128


def quantized_operators(function):
    floats = built(function)
    graph = kernlet.quantize(floats, samples := normal_samples(floats))
    assert fidelity_of(floats, graph, samples).snr_db > 33
    return [op for op in operators_in(graph) if op != "RESHAPE"]


def test_a_batch_norm_by_itself_is_one_layer():
    assert quantized_operators(stem) == ["CONV_2D", "PADV2", "MAX_POOL_2D", "DEPTHWISE_CONV_2D", "CONV_2D"]


@pytest.mark.parametrize("is_output", [False, True])
def test_a_batch_norm_goes_into_the_dense_layers_after_it_if_nothing_else_needs_it(is_output):
    def heads(model):
        rows = model.add("TRANSPOSE", [batch_norm(model, model.input((2, 3, 8))), [1, 0, 2]])
        dense(model, rows, 4), dense(model, rows, 4)
        if is_output:
            model.add("TANH", [rows])

    assert quantized_operators(heads).count("DEPTHWISE_CONV_2D") == is_output


def test_a_batch_norm_is_folded_through_the_crop_of_a_transposed_convolution():
    def upsampling(model):
        x, strides = model.input((1, 3, 3, 2)), {"stride_h": 2, "stride_w": 2, "padding": "VALID"}
        y = model.add("TRANSPOSE_CONV", [[1, 7, 7, 4], model.random((4, 3, 3, 2)), x], like=x, **strides)
        model.add("RELU", [batch_norm(model, model.add("SLICE", [y, [0, 1, 1, 0], [1, 6, 6, 4]]))])

    assert quantized_operators(upsampling) == ["TRANSPOSE_CONV", "SLICE"]


def test_a_log_softmax_whose_results_fit_stays_one_layer():
    assert quantized_operators(lambda model: log_probabilities(model, 1.5)) == ["MUL", "LOG_SOFTMAX"]


def test_the_operands_of_a_comparison_in_int16_have_one_scale():
    floats = built(lambda model: model.add("LESS", [model.input((4, 6)), 0.25], dtype="bool"))
    graph = kernlet.quantize(floats, samples := normal_samples(floats), precision="int16")
    assert graph.nodes[-1].input(0).quantization == graph.nodes[-1].input(1).quantization
    assert fidelity_of(floats, graph, samples).outputs[0].noise == 0


def test_a_broadcast_has_the_version_that_litert_takes():
    (code,) = (
        table("Model")
        .InitFromPackedBuf(to_tflite(built(lambda model: model.add("BROADCAST_TO", [model.input((1, 3)), [2, 3]]))))
        .operatorCodes
    )
    assert code.version == 2


def test_a_recurrent_layer_stays_a_loop():
    floats = built(gru)
    operators = operators_in(kernlet.quantize(floats, normal_samples(floats)))
    assert (operators.count("WHILE"), operators.count("TANH"), operators.count("GRU")) == (1, 1, 0)


def test_a_table_is_picked_from_in_int8_by_indices_that_stay_as_they_are(rng):
    model = ModelBuilder()
    dense(model, model.add("GATHER", [model.random((20, 8)), model.input((1, 3), "int32")]), 4)
    floats, indices = model.finish(), rng.integers(20, size=(32, 1, 3))
    graph = kernlet.quantize(floats, indices)
    assert [tensor.dtype.name for tensor in graph.nodes[0].inputs] == ["int8", "int32"]
    assert fidelity_of(floats, graph, indices).snr_db > 35


def test_padding_with_minus_infinity_does_not_widen_a_range():
    model = ModelBuilder()
    padded = model.add("PADV2", [model.input((1, 3, 3, 2)), [[0, 0], [1, 0], [1, 0], [0, 0]], -np.inf])
    model.add("MAX_POOL_2D", [padded], **POOL)
    floats = model.finish()
    samples = normal_samples(floats)
    assert fidelity_of(floats, kernlet.quantize(floats, samples), samples).snr_db > 38


def test_an_operator_with_no_integer_form_stays_in_float_with_a_warning():
    model = ModelBuilder()
    dense(model, model.add("CUMSUM", [dense(model, model.input((1, 6)), 6), 1]), 3)
    floats = model.finish()
    with pytest.warns(kernlet.KernletWarning, match="stay in float32: CUMSUM$"):
        graph = kernlet.quantize(floats, normal_samples(floats))
    assert operators_in(graph) == ["FULLY_CONNECTED", "DEQUANTIZE", "CUMSUM", "QUANTIZE", "FULLY_CONNECTED"]


@pytest.mark.filterwarnings("ignore:these operators have no integer form")
@pytest.mark.parametrize("variant", [{"coupled": True}, {"peepholes": True}, {"width": 4}], ids=str)
def test_the_variants_of_lstm_stay_right(variant):
    floats = lstm_variant("float32", (1, 3, 3), 5, **variant)
    samples = normal_samples(kernlet.Reference(floats).graph)
    assert fidelity_of(floats, kernlet.quantize(floats, samples), samples).snr_db > 30


def test_an_svdf_keeps_its_relu_when_it_shares_a_scale_with_negative_values():
    model, graph = ModelBuilder(), svdf_model("float32", 1, 6, 4, 2, 5)
    model.nodes, model.inputs = graph.nodes, graph.inputs
    floats = model.finish(model.add("CONCATENATION", [*graph.outputs, *graph.inputs], axis=1))
    samples = normal_samples(floats)
    assert fidelity_of(floats, kernlet.quantize(floats, samples), samples).snr_db > 35


def test_a_dead_channel_keeps_its_bias():
    model = ModelBuilder()
    dense(model, model.input((1, 6)), 3)
    floats = model.finish()
    floats.nodes[0].input(1).data[0] = 1e-12
    floats.nodes[0].input(2).data[0] = 1000
    graph = kernlet.quantize(floats, normal_samples(floats))
    (stored,) = kernlet.Simulator(graph).run(np.zeros((1, 6), "float32"))
    assert (int(stored[0, 0]) - graph.outputs[0].zero_point) * graph.outputs[0].scale == pytest.approx(1000, rel=0.01)
