"""`kernlet.quantize` and `kernlet quantize`, as a user meets them."""

import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest

import kernlet
from kernlet.frontends.tflite.schema import table
from kernlet.quantization.calibration import calibrate
from kernlet.quantization.integer_graph import build_integer_graph
from kernlet.quantization.plan import make_plan
from kernlet.quantization.samples import SampleSet
from support.examples import CALIBRATION, DIGITS, DIGITS_CIRCLE, DIGITS_ONNX, INPUTS, LABELS
from support.models import ModelBuilder, to_tflite
from support.needs import need_module
from support.quantizing import dense, fidelity_of, normal_samples, perceptron, plant_outlier, trial_of, types_in
from support.subgraphs import assign, handle, read


@pytest.fixture
def small():
    return perceptron(layers=2, width=4)


def saved(graph, samples, name="floats"):
    Path(f"{name}.tflite").write_bytes(to_tflite(graph))
    np.save("samples.npy", samples)
    return f"{name}.tflite", "--inputs", "samples.npy"


def test_the_example_goes_from_onnx_to_int8(cli):
    need_module("onnx")
    done = cli("quantize", DIGITS_ONNX, "--inputs", CALIBRATION, "-o", "out/digits.tflite")
    assert (done.status, done.err) == (0, "")
    assert "The worst is layer" in done.out
    assert types_in(kernlet.Reference("out/digits.tflite").graph) == {"int8"}
    facts = json.loads(
        cli("compare", DIGITS_ONNX, "out/digits.tflite", "--inputs", INPUTS, "--labels", LABELS, "--json").out
    )
    floats, integers = facts["models"]
    assert facts["outputs"][0]["name"] == "logits"
    assert facts["outputs"][0]["snr_db"] > 38
    assert integers["accuracy"] >= floats["accuracy"] - 0.005 > 0.97
    assert all(integers[cost] < floats[cost] * 0.7 for cost in ("payload_bytes", "arena_bytes", "time"))


def test_the_same_inputs_give_the_same_file_with_aligned_weights(cli, small):
    (samples,) = normal_samples(small)
    cli("quantize", *saved(small, samples), "-o", "first.tflite")
    shutil.copy("floats.tflite", "renamed.tflite")
    kernlet.quantize("renamed.tflite", list(samples[:, 0]), output="second.tflite")
    file = Path("first.tflite").read_bytes()
    assert file == Path("second.tflite").read_bytes()
    assert file[4:8] == b"TFL3"
    start = np.frombuffer(file, np.uint8).ctypes.data
    buffers = table("Model").InitFromPackedBuf(file).buffers[1:]
    assert {(buffer.data.ctypes.data - start) % 16 for buffer in buffers} == {0}


def test_auto_raises_only_the_part_with_an_outlier(cli):
    floats = plant_outlier(perceptron(), layer=2)
    arguments = ("quantize", *saved(floats, normal_samples(floats)[0]), "-o", "out.tflite", "--json")
    narrow = cli(*arguments, "--min-snr", 30)
    assert narrow.status == 1
    assert json.loads(narrow.out)["worst"]["name"] == "hidden2"
    facts = json.loads(cli(*arguments, "--precision", "auto").out)
    assert facts["outputs"][0]["snr_db"] >= 30
    nodes = kernlet.Reference("out.tflite").graph.nodes
    layers = [node.input().dtype.name for node in nodes if node.op == "FULLY_CONNECTED"]
    assert layers == ["int8", "int8", "int16", "int16", "int8", "int8"]
    assert facts["int16_layers"] == [3, 4]
    assert facts["all_int8"]["time"] < facts["models"][1]["time"]
    assert facts["all_int8"]["payload_bytes"] < facts["models"][1]["payload_bytes"]
    assert "These layers were raised to 16 bits: 3-4" in cli(*arguments[:-1], "--precision", "auto").out


def test_auto_raises_nothing_without_need(small):
    assert types_in(kernlet.quantize(small, normal_samples(small), precision="auto")) == {"int8"}


def test_auto_meets_an_accuracy():
    floats = plant_outlier(perceptron(layers=3), layer=1)
    (samples,) = normal_samples(floats, 64)
    simulator = kernlet.Simulator(floats)
    labels = np.array([simulator.run(sample)[0].argmax() for sample in samples])
    graphs = (
        kernlet.quantize(floats, samples),
        kernlet.quantize(floats, samples, precision="auto", labels=labels, min_accuracy=0.95),
    )
    narrow, raised = (fidelity_of(floats, graph, samples, labels=labels).accuracies[1] for graph in graphs)
    assert narrow < 0.95 <= raised


def test_a_goal_out_of_reach_is_reported(cli, small):
    done = cli(
        "quantize", *saved(small, normal_samples(small)[0]), "-o", "out.tflite", "--precision", "auto", "--min-snr", 120
    )
    assert done.status == 1
    assert "below the goal of 120 dB" in done.out
    assert "int16" in types_in(kernlet.Reference("out.tflite").graph)


def accumulator():
    model = ModelBuilder()
    x, total = model.input((1, 2)), handle(model, "total")
    assign(model, total, result := model.add("ADD", [read(model, total, x), x]))
    return model.finish(result)


@pytest.mark.parametrize(
    ("options", "length"), [([], 40), (["--no-reset"], 40), (["--reset"], 1), (["--sequence-length", 10], 10)]
)
def test_a_model_with_state_is_calibrated_on_sequences(cli, rng, options, length):
    done = cli("quantize", *saved(accumulator(), rng.uniform(0.9, 1, (40, 1, 2))), "-o", "out.tflite", *options)
    assert ("state carries over" in done.err) == (not options)
    (output,) = kernlet.Reference("out.tflite").outputs
    assert 0.9 * length < output.scale * 255 < 1.5 * length


def test_a_subset_is_spread_out_but_keeps_sequences_whole():
    samples = SampleSet.of([[np.array(index)] for index in range(12)], sequence_length=3)
    assert [int(call.arrays[0]) for call in samples.at_most(4, has_state=False)] == [0, 4, 7, 11]
    calls = [(int(call.arrays[0]), call.is_first) for call in samples.at_most(6, has_state=True)]
    assert calls == [(0, True), (1, False), (2, False), (9, True), (10, False), (11, False)]


def test_sound_is_calibrated_through_its_front_end(cli, rng):
    need_module("soundfile")
    import soundfile

    model = ModelBuilder()
    model.add("FULLY_CONNECTED", [model.input((1, 1960)), model.random((2, 1960), limit=0.01)])
    Path("floats.tflite").write_bytes(to_tflite(model.finish()))
    for name, loudness in (("quiet", 0.01), ("loud", 0.2)):
        Path("clips", name).mkdir(parents=True)
        soundfile.write(f"clips/{name}/a.wav", rng.normal(0, loudness, 21_000), 16_000)
    data = ("--inputs", "clips", "--frontend", "micro_speech", "--classes", "quiet,loud", "--json")
    facts = json.loads(cli("quantize", "floats.tflite", "-o", "out.tflite", *data).out)
    assert facts["samples"] == 2 * 17
    assert facts["outputs"][0]["snr_db"] > 30
    assert str(kernlet.Reference("out.tflite").inputs[0]) == "int8[1,1960]"
    (result,) = json.loads(cli("verify", "out.tflite", *data).out)["results"]
    assert result["accuracy"] == json.loads(cli("run", "out.tflite", *data).out)["accuracy"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda samples: samples[:3], "3 samples are too few"),
        (lambda samples: samples * 0 + 2, "input 'x0' is constant"),
        (lambda samples: samples * 0, "input 'x0' is constant"),
        (
            lambda samples: np.concatenate([samples, [[[0, np.nan, 0, 0]], [[np.inf] * 4]]]),
            "2 of 34 samples are not finite",
        ),
    ],
)
def test_doubtful_samples_get_a_warning(cli, small, spoil, message):
    done = cli("quantize", *saved(small, spoil(normal_samples(small)[0])), "-o", "out.tflite")
    assert done.status == 0
    assert done.err.count("warning") == 1
    assert message in done.err


def test_samples_that_are_not_finite_change_nothing(small):
    (samples,) = normal_samples(small)
    with warnings.catch_warnings(action="ignore", category=kernlet.KernletWarning):
        spoiled = kernlet.quantize(small, np.concatenate([np.full((1, 1, 4), np.nan), samples]))
    assert to_tflite(spoiled) == to_tflite(kernlet.quantize(small, samples))


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.zeros((0, 1, 4)), {}, "there are no samples"),
        (np.full((40, 1, 4), np.nan), {}, "no sample is finite"),
        (np.zeros((40, 5)), {}, r"its samples must be \[n,1,4\], not float64\[40,5\]"),
        (np.zeros((40, 4), "uint8"), {}, "pass float32 values"),
        ([[1.0], [1.0, 2.0]], {}, "not an array"),
        (np.zeros((40, 4)), {"precision": "int4"}, "must be int8, int16 or auto"),
        (np.zeros((40, 4)), {"min_accuracy": 0.9}, "needs labels"),
        (np.zeros((40, 4)), {"min_accuracy": 90, "labels": [0] * 40}, "a share from 0 to 1"),
        (np.zeros((40, 4)), {"labels": [0, 1]}, "must be 40 integers"),
        (np.zeros((40, 4)), {"sequence_length": 0}, "at least 1 sample"),
        (np.zeros((40, 4)), {"output": "model.onnx"}, "end its name with .tflite"),
    ],
)
def test_bad_arguments_are_refused(small, samples, options, message):
    with pytest.raises(kernlet.KernletError, match=message):
        kernlet.quantize(small, samples, **options)


def test_weights_that_are_not_finite_are_refused(small):
    small.nodes[1].input(1).data[0, 0] = np.nan
    with pytest.raises(kernlet.ModelError, match='the weights of "hidden1" hold NaN or infinity'):
        kernlet.quantize(small, normal_samples(small))


def test_a_refused_command_writes_nothing(cli):
    shutil.copy(DIGITS, "digits.tflite")
    for arguments, message in (
        (("digits.tflite", "-o", "out.tflite"), "is quantised already"),
        (("digits.tflite", "-o", "digits.tflite"), "digits.tflite"),
        ((DIGITS_CIRCLE, "-o", "out.tflite", "--html", "out.tflite"), "is named as a model"),
        ((DIGITS_CIRCLE, "-o", "out.tflite", "--html", "model.onnx.data"), "is named as a model"),
        ((DIGITS_CIRCLE, "-o", "out.tflite", "--reset", "--sequence-length", 2), "give only one"),
    ):
        done = cli("quantize", *arguments, "--inputs", INPUTS)
        assert (done.status, message in done.err) == (2, True), done.err
    assert [path.name for path in Path().iterdir()] == ["digits.tflite"]
    assert Path("digits.tflite").read_bytes() == DIGITS.read_bytes()


def test_values_between_two_raised_layers_stay_in_16_bits():
    model = ModelBuilder()
    x = dense(model, dense(model, model.input((2, 4)), 4), 4)
    dense(model, dense(model, model.add("TRANSPOSE", [x, [1, 0]]), 4), 4)
    floats = model.finish()
    plan = make_plan(floats, calibrate(floats, trial_of(floats, normal_samples(floats, 4)).samples, 1))
    graph = build_integer_graph(plan, {plan.groups[floats.nodes[at].output] for at in (0, 3)}).graph
    assert [node.output.dtype.name for node in graph.nodes if node.op == "QUANTIZE"] == ["int16", "int8"]
