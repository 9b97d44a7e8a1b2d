"""`kernlet compare`."""

import json
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import kernlet
from kernlet.comparison.layers import compare_layers
from support.examples import DIGITS, DIGITS_CIRCLE, INPUTS, LABELS
from support.models import ModelBuilder, quantization, to_tflite
from support.needs import need_module
from support.quantizing import dense, normal_samples, perceptron, trial_of
from support.subgraphs import add_counted_loop


@pytest.fixture(scope="module")
def floats():
    return perceptron()


@pytest.fixture(scope="module")
def quantized(floats):
    return kernlet.quantize(floats, normal_samples(floats, 64))


def layers_of(first, second):
    trial = trial_of(first, normal_samples(first, 16))
    return compare_layers(trial, trial.with_image(kernlet.compile(second)))


def rescaled(graph, name, factor):
    """As if the file were edited: nothing else is made to suit the new scale, not even the next layer's bias."""
    graph = graph.copy()
    (tensor,) = (tensor for part in graph.walk() for tensor in part.producers() if tensor.name == name)
    tensor.quantization = quantization(tensor.scale * factor, tensor.zero_point)
    return graph


def compare(cli, first, second, *options):
    for name, graph in (("a.tflite", first), ("b.tflite", second)):
        Path(name).write_bytes(to_tflite(graph))
    np.save("samples.npy", normal_samples(first, 16)[0].astype("float32"))
    return cli("compare", "a.tflite", "b.tflite", "--inputs", "samples.npy", *options)


@pytest.mark.parametrize("factor", [100, 20, 0.01])
@pytest.mark.parametrize("layer", [0, 3, 5])
def test_it_names_the_layer_with_a_ruinous_scale(floats, quantized, layer, factor):
    found = layers_of(floats, rescaled(quantized, f"hidden{layer}", factor))
    assert found.worst.layer == layer
    assert (found.worst.clipped > 0.1) == (factor < 1)
    before, after = found.rows[1 : layer + 1], found.rows[layer + 3 :]
    assert all(min(row.own.snr_db, row.accumulated.snr_db) > 28 for row in before)
    assert all(row.accumulated.snr_db < 25 for row in after)
    assert factor > 1 or all(row.own.snr_db > 25 for row in after)  # too large a scale makes later layers clip


def test_the_command_names_it_too(cli, floats, quantized):
    done = compare(cli, floats, rescaled(quantized, "hidden3", 0.01))
    assert done.status == 0
    assert 'The worst is layer 3 (FULLY_CONNECTED, "hidden3")' in done.out
    assert "of its values are clipped" in done.out


def test_it_names_a_layer_inside_a_loop():
    def body(inner, index, x):
        (y := dense(inner, x, 6)).name = "inner"
        return [inner.add("TANH", [y])]

    model = ModelBuilder()
    floats = model.finish(*add_counted_loop(model, 3, body, model.input((1, 6))))
    found = layers_of(floats, rescaled(kernlet.quantize(floats, normal_samples(floats)), "inner", 60))
    assert str(found.worst) == 'layer 0 (FULLY_CONNECTED inside it, "inner")'


def test_without_names_layers_are_paired_by_their_places_and_weights():
    model = ModelBuilder()
    x = model.input((1, 8))
    model.add("SUB", [dense(model, x, 8), dense(model, x, 8)])
    floats = model.finish()
    graph = kernlet.quantize(floats, normal_samples(floats))
    graph.nodes[:2] = graph.nodes[1::-1]
    for tensor in graph.tensors():
        tensor.name = "same"
    rows = layers_of(floats, graph).rows
    assert [row.operator for row in rows] == ["input", "FULLY_CONNECTED", "FULLY_CONNECTED", "SUB"]
    assert min(row.accumulated.snr_db for row in rows) > 30


def test_a_layer_that_became_several_is_judged_by_their_result():
    model = ModelBuilder()
    model.add("LOG_SOFTMAX", [model.add("MUL", [model.input((4, 6)), 10.0])])
    floats = model.finish()
    last = layers_of(floats, kernlet.quantize(floats, normal_samples(floats))).rows[-1]
    assert (last.tensor.name, last.clipped) == (floats.outputs[0].name, 0)
    assert last.own.snr_db > 35


def test_a_qdq_model_has_a_row_for_each_layer_under_its_own_operator():
    need_module("onnxruntime")
    from support.onnx_models import Net
    from support.onnx_networks import quantized as by_onnxruntime

    net = Net()
    images = net("BatchNormalization", net.conv(net.input(1, 1, 4, 4), 1, 4, 3, 3), *np.abs(net.weights(4, 4)))
    net.dense(net("Flatten", images), 16, 3)
    floats, integers = (model.SerializeToString() for model in (net.model(), by_onnxruntime(net.model())))
    rows = layers_of(kernlet.compile(floats), integers).rows
    assert [row.operator for row in rows] == ["QUANTIZE", "CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"]


def test_the_figures_are_those_of_the_outputs(cli, floats, quantized):
    np.save("labels.npy", labels := np.arange(16) % 3)
    facts = json.loads(compare(cli, floats, quantized, "--labels", "labels.npy", "--json").out)
    results = []
    for name in ("a", "b"):
        cli("run", f"{name}.tflite", "--inputs", "samples.npy", "--dequantize", "-o", "outputs.npy")
        results.append(np.load("outputs.npy").reshape(16, -1))
    errors, classes = results[1] - results[0], np.argmax(results, axis=2)
    (output,) = facts["outputs"]
    assert output["snr_db"] == pytest.approx(10 * np.log10(np.square(results[0]).sum() / np.square(errors).sum()))
    assert output["snr_db"] == pytest.approx(facts["layers"][-1]["accumulated_snr_db"], abs=0.01)
    assert output["largest_error"] == pytest.approx(np.abs(errors).max())
    assert facts["agreement"] == (classes[0] == classes[1]).mean()
    assert [model["accuracy"] for model in facts["models"]] == (classes == labels).mean(axis=1).tolist()
    image = kernlet.compile("b.tflite")
    assert (facts["models"][1]["payload_bytes"], facts["models"][1]["arena_bytes"]) == (
        len(image.payload),
        image.arena_bytes,
    )


def test_a_model_equals_itself(cli, quantized):
    facts = json.loads(compare(cli, quantized, quantized, "--json").out)
    assert (facts["outputs"][0]["snr_db"], facts["agreement"], facts["worst"]) == ("inf", 1, None)
    assert {row["own_snr_db"] for row in facts["layers"]} == {"inf"}


def test_unrelated_models_are_compared_by_their_outputs_and_on_a_board(cli):
    need_module("unicorn")
    arguments = ("compare", DIGITS_CIRCLE, DIGITS, "--inputs", INPUTS, "--labels", LABELS, "--json")
    estimated, counted = (json.loads(cli(*arguments, *board).out) for board in ((), ("--board", "mps2_an386")))
    assert counted["agreement"] > 0.9
    assert counted["layers"] == []
    assert [model["is_estimated"] for facts in (estimated, counted) for model in facts["models"]] == [True] * 2 + [
        False
    ] * 2
    for guess, count in zip(estimated["models"], counted["models"], strict=True):
        assert guess["time"] == pytest.approx(count["time"], rel=0.4)


def test_models_with_other_outputs_are_refused(cli, floats):
    done = compare(cli, floats, perceptron(width=4))
    assert done.status == 2
    assert "their inputs differ: float32[1,16] against float32[1,4]" in done.err


def test_the_page_draws_each_layer_and_keeps_names_as_text(cli, floats, quantized):
    hostile, graph = '</title><script>"&\x1b', rescaled(quantized, "hidden5", 100)
    graph.outputs[0].name, graph.output_names = hostile, (hostile,)
    assert compare(cli, floats, graph, "--html", "page.html").status == 0
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(Path("page.html").read_text(encoding="utf-8"))
    assert [found["class"] for tag, found in tags if tag == "rect"] == ["narrow"] * 6 + ["worst"]
    (row,) = (found for tag, found in tags if tag == "tr" and found.get("class") == "worst")
    assert '</title><script>"&\\x1b' in row["title"]
    assert "script" not in dict(tags)
