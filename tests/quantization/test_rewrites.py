"""Equalising channels and folding shortcuts keep the float results, and make the integer ones better."""

import struct

import numpy as np
import pytest

import kernlet
from kernlet.comparison.layers import compare_layers
from kernlet.frontends.tflite.gains import read_gains, write_gains
from kernlet.quantization import quantizer, shortcuts
from kernlet.quantization.equalization import equalize
from kernlet.quantization.preparation import prepare
from support.checks import assert_same
from support.cores import EVERY_BUILD
from support.models import ModelBuilder
from support.oracle import run_oracle
from support.quantizing import STRIDE_1, conv, dense, fidelity_of, normal_samples, operators_in, trial_of

WINDOW = {"filter_height": 2, "filter_width": 2, **STRIDE_1}


def causal_shortcut(model, x):
    padded = model.add("PAD", [x, [[0, 0], [1, 1], [4, 0], [0, 0]]])
    layer = conv(model, padded, x.shape[3], padding="VALID", dilation_w_factor=2)
    return model.add("ADD", [x, layer], fused_activation_function="RELU")


def depthwise(model, x, multiplier=1):
    return model.add("DEPTHWISE_CONV_2D", [x, model.random((1, 2, 3, x.shape[3] * multiplier))], **STRIDE_1)


def grouped(model, x):
    return model.add("CONV_2D", [x, model.random((x.shape[3], 3, 2, x.shape[3] // 2))], **STRIDE_1)


def transposed(model, x):
    return model.add("TRANSPOSE_CONV", [[1, 4, 4, 4], model.random((4, 2, 2, x.shape[3])), x], like=x, **STRIDE_1)


def reshaped(model, x, shape, op="RELU"):
    return model.add("RESHAPE", [model.add(op, [model.add("RESHAPE", [x, shape])]), x.shape])


# Each keeps the rows and the columns. A gain can pass through some, and would spoil the others.
BLOCKS = [
    causal_shortcut,
    grouped,
    lambda model, x: conv(model, x, 4, fused_activation_function="RELU"),
    lambda model, x: conv(model, x, 4, fused_activation_function="RELU_N1_TO_1"),
    lambda model, x: depthwise(model, x, 2),
    transposed,
    lambda model, x: model.add("ADD", [depthwise(model, x), x]),
    lambda model, x: model.add("ADD", [grouped(model, x), x]),
    lambda model, x: model.add("SUB", [x, conv(model, x, 1)]),
    lambda model, x: model.add("ADD", [model.add("RELU", [x]), 0.5]),
    lambda model, x: model.add("CONCATENATION", [conv(model, x, 2), x], axis=3),
    lambda model, x: model.add("MUL", [model.add("LOGISTIC", [conv(model, x, 1)]), x]),
    lambda model, x: model.add("MUL", [x, x]),
    lambda model, x: model.add("SUB", [x, model.add("MEAN", [x, [1, 2]], keep_dims=True)]),
    lambda model, x: model.add("SUB", [x, model.add("REDUCE_MAX", [x, [-1]], keep_dims=True)]),
    lambda model, x: model.add("PRELU", [x, model.random(x.shape[3])]),
    lambda model, x: model.add("MAX_POOL_2D", [model.add("AVERAGE_POOL_2D", [x], **WINDOW)], **WINDOW),
    lambda model, x: model.add("PAD", [x, [[0, 0], [0, 0], [0, 0], [2, 0]]]),
    lambda model, x: model.add("REVERSE_V2", [x, [3]]),
    lambda model, x: model.add("TRANSPOSE", [conv(model, x, 4), [0, 3, 2, 1]]),
    lambda model, x: model.add("TANH", [x]),
    lambda model, x: reshaped(model, x, [-1, 2]),
    lambda model, x: reshaped(model, x, [4, -1]),
]


@pytest.mark.parametrize("seed", range(20 if EVERY_BUILD else 1))
@pytest.mark.parametrize("block", range(len(BLOCKS)))
def test_the_float_results_stay(block, seed, monkeypatch):
    monkeypatch.setattr(shortcuts, "_pays", lambda *_: True)
    model, rng = ModelBuilder(seed), np.random.default_rng([block, seed])
    x = BLOCKS[block](model, conv(model, model.input((1, 4, 4, 2)), 4))
    for index in rng.integers(len(BLOCKS), size=2):
        x = BLOCKS[index](model, x)
    dense(model, dense(model, model.add("RESHAPE", [x, [1, -1]]), 6), 3)
    floats = model.finish()
    (samples,) = normal_samples(floats, 4)
    prepare(graph := floats.copy())
    for rewrite in (shortcuts.fold_shortcuts, equalize):
        rewrite(graph, trial_of(floats, samples).samples, 1)
    assert any(tensor.gains is not None for tensor in graph.tensors())
    found, wanted = (kernlet.Reference(each).run(samples[0])[0] for each in (graph, floats))
    np.testing.assert_allclose(found, wanted, atol=1e-4 * np.abs(wanted).max())


@pytest.fixture(scope="module")
def uneven():
    """The channels between its layers differ eightfold, and each matters as much as the others."""
    model, levels = ModelBuilder(), np.array([1, *[1 / 8] * 5], "float32")
    x = conv(model, model.input((1, 4, 4, 2)), 6, fused_activation_function="RELU")
    conv(model, model.add("MAX_POOL_2D", [x], **WINDOW), 3, 1)
    first, _, last = model.nodes
    first.input(1).data[:] *= levels[:, None, None, None]
    first.input(2).data[:] *= levels
    last.input(1).data[:] /= levels
    floats = model.finish()
    return floats, normal_samples(floats)[0]


def test_quiet_channels_gain_precision_and_tflm_gives_the_same_bytes(uneven, tmp_path, monkeypatch):
    (floats, samples), file = uneven, tmp_path / "model.tflite"
    kernlet.quantize(floats, samples, output=file)
    image = kernlet.compile(file, scale_product="float64")
    stored = next(iter(trial_of(floats, samples).with_image(image).samples)).arrays
    assert_same(kernlet.Simulator(image).run(*stored), run_oracle(file.read_bytes(), [stored], 1)[0])
    monkeypatch.setattr(quantizer, "equalize", lambda *_: None)
    plain = kernlet.quantize(floats, samples)
    assert fidelity_of(floats, file, samples).snr_db > fidelity_of(floats, plain, samples).snr_db + 5


def test_compare_takes_the_gains_out_of_either_model(uneven):
    floats, samples = uneven
    integers, others = kernlet.quantize(floats, samples), kernlet.quantize(floats, samples * [1, 2])
    assert integers.nodes[0].output.gains.max() > 4
    for reference, pool in ((floats, []), (others, ["MAX_POOL_2D"])):  # which rounds again in the other's steps
        trial = trial_of(floats, samples[:8])
        rows = compare_layers(*(trial.with_image(kernlet.compile(each)) for each in (reference, integers))).rows
        assert [row.operator for row in rows] == ["input", "CONV_2D", *pool, "CONV_2D"]
        assert all(min(row.own.snr_db, row.accumulated.snr_db) > 30 and row.clipped < 0.01 for row in rows)


@pytest.mark.parametrize(
    ("precision", "min_snr", "has_gains"), [("int16", None, False), ("auto", 30, True), ("auto", 37.5, False)]
)
def test_only_a_model_in_int8_throughout_gets_gains(uneven, precision, min_snr, has_gains):
    graph = kernlet.quantize(*uneven, precision=precision, min_snr=min_snr)
    assert any(tensor.gains is not None for tensor in graph.tensors()) == has_gains


def test_a_channel_that_seldom_fires_keeps_room_for_new_data():
    model = ModelBuilder()
    hidden = model.add("FULLY_CONNECTED", [model.input((1, 3)), np.eye(3, dtype="float32")])
    dense(model, hidden, 2)
    samples = np.tile(np.array([1, 0.25, 0], "float32"), (32, 1, 1))
    samples[0, 0, 2] = 0.25
    gains = kernlet.quantize(model.finish(), samples).nodes[0].output.gains
    assert gains == pytest.approx([1, 4, 1], rel=0.1)


def test_records_of_gains_that_make_no_sense_are_left_out():
    rows = [[2, 1.5], [np.nan], [0], []]
    metadata = write_gains({(0, at): np.array(row) for at, row in enumerate(rows)}) + struct.pack("<3I", 0, 9, 1 << 31)
    assert {place: row.tolist() for place, row in read_gains(metadata, int).items()} == {(0, 0): [2, 1.5]}


@pytest.mark.parametrize(
    ("size", "precision", "is_folded"), [(1, "int8", True), (0.01, "int8", False), (1, "int16", False)]
)
def test_a_shortcut_is_folded_if_that_saves_noise(size, precision, is_folded):
    model = ModelBuilder()
    causal_shortcut(model, model.input((1, 4, 6, 2)))
    floats = model.finish()
    for constant in floats.nodes[1].inputs[1:]:
        constant.data[:] *= size
    graph = kernlet.quantize(floats, normal_samples(floats), precision=precision)
    assert ("ADD" not in operators_in(graph)) == is_folded
