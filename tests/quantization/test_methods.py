"""Each method does what it is there for."""

import tracemalloc

import numpy as np
import pytest

import kernlet
from kernlet.quantization import quantizer
from kernlet.quantization.histogram import Histogram
from kernlet.quantization.probing import Probe
from kernlet.quantization.ranges import form_covering, least_error_range
from kernlet.quantization.roles import INT8
from kernlet.quantization.samples import Call
from kernlet.quantization.weights import InputMoments, round_filter
from support.checks import assert_same
from support.models import ModelBuilder
from support.quantizing import dense, fidelity_of, normal_samples, operators_in


def histogram_of(values):
    histogram = Histogram()
    for part in np.array_split(np.asarray(values, "float32"), 7):
        histogram.add(part)
    return histogram


def rounding_error(values, low, high):
    scaling = form_covering(low, high, INT8).quantization
    scale, zero_point = scaling.scales[0], scaling.zero_points[0]
    return np.square((np.rint(values / scale + zero_point).clip(-128, 127) - zero_point) * scale - values).mean()


@pytest.mark.parametrize(("count", "gain"), [(100, 2), (300_000, 1.1)], ids=["few values", "many values"])
def test_a_range_by_error_beats_the_extremes_on_new_data(rng, count, gain):
    new, errors = rng.laplace(size=100_000), np.zeros(2)
    for _ in range(4):
        histogram = histogram_of(rng.laplace(size=count))
        errors += [rounding_error(new, *ends) for ends in (histogram.extremes(), least_error_range([histogram]))]
    assert errors[0] > gain * errors[1]


def test_a_range_that_values_pile_up_against_is_kept(rng):
    assert least_error_range([histogram_of(rng.normal(3, 3, 5000).clip(0, 6))]) == pytest.approx((0, 6), rel=0.01)


def test_a_histogram_passes_over_what_is_not_finite():
    histogram = histogram_of([np.nan, -np.inf, -3.4e38, 2, 0.5, 0, -0.0])
    assert (histogram.extremes(), histogram.count) == ((0, 2), 4)
    assert histogram.shares()[0] == pytest.approx([0.5, 2], rel=0.01)


@pytest.mark.parametrize(("low", "high"), [(0, 1), (-1, 0), (-0.001, 5), (-3, 0.001), (-1.3, 2.9), (0, 0), (2, 3)])
def test_a_form_holds_its_whole_range(low, high):
    scaling = form_covering(low, high, INT8).quantization
    least, greatest = (np.array([-128, 127]) - scaling.zero_points) * scaling.scales
    assert least <= min(low, 0) * 0.999999
    assert greatest >= high * 0.999999
    assert low == high or greatest - least < 1.01 * (high - min(low, 0))


def test_weights_make_up_for_each_others_rounding_where_inputs_are_correlated(rng):
    model = ModelBuilder()
    dense(model, model.input((1, 48)), 16)
    (node,), moments = model.nodes, InputMoments()
    rows = rng.normal(size=(4000, 4)) @ rng.normal(size=(4, 48)) + rng.normal(0, 0.1, (4000, 48))
    for block in np.split(rows[:2048], 32):
        moments.add(block[None])

    def error(found):
        weights = round_filter(node, found, np.zeros(16))
        real = weights.data * weights.quantization.scales[:, None]
        return np.square(rows[2048:] @ (real - node.input(1).data).T).mean()

    assert error(moments.damped()) < error(None) / 4


@pytest.mark.filterwarnings("error")
def test_inputs_that_overflow_give_no_moments():
    moments = InputMoments()
    moments.add(np.array([[[np.inf, 0.0]]]))
    assert moments.damped() is None


def test_biases_take_out_the_mean_error(rng, monkeypatch):
    model = ModelBuilder()
    dense(model, model.input((1, 64)), 8)
    floats, samples = model.finish(), np.full((128, 1, 64), 0.3, "float32")
    samples[:, 0, 0], floats.nodes[0].input(1).data[:, 0] = rng.uniform(0, 20, 128), 0.01  # 0.3 falls between steps
    corrected = fidelity_of(floats, kernlet.quantize(floats, samples), samples).snr_db
    monkeypatch.setattr(quantizer, "correct_biases", lambda *_: None)
    assert corrected > fidelity_of(floats, kernlet.quantize(floats, samples), samples).snr_db + 6


@pytest.mark.parametrize(("op", "span"), [("RELU_0_TO_1", 1), ("RELU_N1_TO_1", 2), ("RELU6", 6)])
def test_values_that_a_clamp_cuts_off_take_no_range(op, span):
    model = ModelBuilder()
    model.add(op, [model.add("ABS", [model.input((4, 8))])])
    floats = model.finish()
    first = kernlet.quantize(floats, normal_samples(floats)[0] * 20).nodes[0]
    assert first.output.scale * 255 <= 1.05 * span


def layer_norm(style, epsilon):
    model = ModelBuilder()
    x, gamma, beta = model.input((8, 16)), model.random(16), model.random(16, limit=0.1)
    mean = model.add("MEAN", [x, [1]], keep_dims=True)
    variance = model.add("MEAN", [model.add("SQUARED_DIFFERENCE", [x, mean]), [1]], keep_dims=True)
    inverse = model.add("RSQRT", [model.add("ADD", [variance, epsilon])])
    if style == "keras":
        factor = model.add("MUL", [inverse, gamma])
        model.add("ADD", [model.add("MUL", [x, factor]), model.add("SUB", [beta, model.add("MUL", [mean, factor])])])
    else:
        model.add("ADD", [model.add("MUL", [model.add("MUL", [model.add("SUB", [x, mean]), inverse]), gamma]), beta])
    return model.finish()


@pytest.mark.parametrize("style", ["keras", "torch"])
@pytest.mark.parametrize(("epsilon", "operator"), [(1e-5, "L2_NORMALIZATION"), (0.5, "RSQRT")])
def test_a_layer_norm_takes_the_form_that_suits_its_variances(style, epsilon, operator):
    floats = layer_norm(style, epsilon)
    samples = normal_samples(floats)[0] * np.geomspace(0.15, 1, 8, dtype="float32")[:, None]
    graph = kernlet.quantize(floats, samples)
    assert {"L2_NORMALIZATION", "RSQRT"} & set(operators_in(graph)) == {operator}
    assert fidelity_of(floats, graph, samples).snr_db > 27
    assert fidelity_of(floats, kernlet.quantize(floats, samples, precision="int16"), samples).snr_db > 50


def test_the_matrix_products_give_the_references_results(rng):
    model = ModelBuilder()
    x = model.input((2, 7, 6, 4))
    for padding in ("SAME", "VALID"):
        window = {"padding": padding, "stride_h": 2, "stride_w": 1}
        model.add("CONV_2D", [x, model.random((6, 3, 2, 2)), model.random(6)], dilation_w_factor=2, **window)
        model.add("DEPTHWISE_CONV_2D", [x, model.random((1, 2, 3, 8))], dilation_h_factor=3, **window)
        for shape, taps in (([2, 14, 6, 3], (3, 4, 1, 4)), ([2, 13, 6, 3], (3, 1, 1, 4))):
            model.add("TRANSPOSE_CONV", [shape, model.random(taps), x], like=x, **window)
    floats = model.finish()
    samples = normal_samples(floats)[0]
    for found, wanted in zip(
        Probe(floats, 1).run(Call([samples[0]], True)), kernlet.Reference(floats).run(samples[0]), strict=True
    ):
        np.testing.assert_allclose(found, wanted, atol=1e-5)
    reference = kernlet.Reference(kernlet.quantize(floats, samples))
    stored = rng.integers(-128, 128, x.shape, "int8")
    assert_same(Probe(reference.graph, 1).run(Call([stored], True)), reference.run(stored))


def test_memory_does_not_grow_with_the_samples():
    model, peaks = ModelBuilder(), []
    dense(model, model.add("MEAN", [model.input((256, 8)), [0]], keep_dims=True), 2)
    floats = model.finish()
    for count in (40, 200):
        samples = normal_samples(floats, count)
        tracemalloc.start()
        kernlet.quantize(floats, samples)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 160 * floats.inputs[0].nbytes / 4
