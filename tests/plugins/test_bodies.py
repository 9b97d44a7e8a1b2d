"""Plugins whose body is other operators, and what all plugins share: options, and how they are given."""

import json
import pickle
import sys

import numpy as np
import pytest

import kernlet
from kernlet.ops.base import OPERATORS, custom
from support.checks import assert_correct, assert_verified, kernels_of, samples_for
from support.detection import ssd_model
from support.models import ModelBuilder, edited, to_tflite
from support.plugins import BODY, SOFTPLUS, SOFTPLUS_MODEL, custom_model, write_plugin
from support.subgraphs import add_counted_loop

X = np.array([[-1, 0, 2], [3, -4, 0.5]], "float32")


def run(model, plugin, *sample):
    image = assert_correct(model, [list(sample)], plugins=[plugin])
    return kernlet.Simulator(image).run(*sample)


@pytest.mark.parametrize(("options", "beta"), [({}, 1), ({"beta": 0.5}, 0.5), ({"beta": 3}, 3)])
def test_the_example_is_softplus(options, beta):
    (result,) = run(custom_model("Softplus", **options), SOFTPLUS, X)
    np.testing.assert_allclose(result, np.log1p(np.exp(beta * X.astype(float))) / beta, atol=1e-6)


def test_in_a_quantised_model_it_computes_in_floats_as_a_layer_of_its_own():
    layers = [layer.operator for layer in assert_correct(SOFTPLUS_MODEL, plugins=[SOFTPLUS]).step_map.layers]
    assert layers == ["FULLY_CONNECTED", "DEQUANTIZE", "Softplus (custom)", "QUANTIZE", "FULLY_CONNECTED"]


def test_verify_names_a_body_that_differs_from_its_meaning(cli, tmp_path):
    (tmp_path / "m.tflite").write_bytes(custom_model())
    finished = cli("verify", "m.tflite", "--plugin", write_plugin(tmp_path, "def body(self, x): return x * x"))
    assert (finished.status, "first differ at layer 0 (Twice (custom)" in finished.out + finished.err) == (1, True)


def test_constants_come_as_arrays_and_there_may_be_several_outputs(tmp_path):
    plugin = write_plugin(
        tmp_path,
        "def shapes(self): return [(2, 40), np.delete(self.inputs[0].shape, self.constants[2]), (2, 3)]",
        "def evaluate(self, x, w, axis): return x @ w.T, x.sum(int(axis)), x",
        "def body(self, x, w, axis): return x @ w.T, kernlet.sum(x, int(axis)), x",
    )
    model = ModelBuilder()
    model.add(custom("Twice"), [model.input(X.shape), weights := model.random((40, 3)), 1], count=3, shape=())
    product, sums, same = run(model.finish(), plugin, X)
    np.testing.assert_allclose(product, X @ weights.data.T, atol=1e-6)
    assert (sums.tolist(), same.tolist()) == ([1, -0.5], X.tolist())


def test_quantised_constants_come_as_their_real_values(tmp_path):
    lines = [f"def {method}(self, x, w): return x * float(self.constants[1][1, 99])" for method in ("body", "evaluate")]
    model = ModelBuilder()
    weights = model.constant(np.full((2, 100), 6), "int8", scale=[0.25, 0.5])
    model.add(custom("Twice"), [model.input(X.shape), weights], shape=())
    np.testing.assert_array_equal(run(model.finish(), write_plugin(tmp_path, *lines), X)[0], 3 * X)


def test_it_runs_in_a_loop_and_is_folded_if_its_operands_are_constant(tmp_path):
    def twice(model, x):
        return model.add(custom("Twice"), [x], shape=X.shape)

    model = ModelBuilder()
    (result,) = add_counted_loop(model, 3, lambda inner, _, x: [twice(inner, x)], model.input(X.shape))
    total = model.add("ADD", [result, twice(model, model.constant(X))], shape=X.shape)
    np.testing.assert_array_equal(run(model.finish(total), write_plugin(tmp_path, BODY), X)[0], 10 * X)


def test_options_of_every_type(tmp_path):
    options = "class Options:\n    on: bool\n    text: str\n    sizes: list[int]\n    gain: float\n    state: int = 7"
    shapes = "def shapes(self): raise ValueError(repr((vars(self.options), self.options.state)))"
    model = custom_model(on=1, text="a", sizes=(1, 2), gain=2)
    with pytest.raises(kernlet.UnsupportedModelError) as caught:
        kernlet.compile(model, plugins=[write_plugin(tmp_path, BODY, options, shapes)])
    assert "({'gain': 2.0, 'on': True, 'sizes': (1, 2), 'text': 'a'}, 7)" in str(caught.value)


def test_options_that_are_no_flexbuffer_can_be_taken_raw(tmp_path):
    model = ModelBuilder()
    model.add(custom("Twice"), [model.input(X.shape)], shape=())
    file = edited(model.finish(), lambda stored: setattr(stored.subgraphs[0].operators[0], "customOptions", [5, 9]))
    lines = [f"def {method}(self, x): return x * self.options.raw[1]" for method in ("body", "evaluate")]
    plugin = write_plugin(tmp_path, "class Options:\n    raw: bytes", *lines)
    np.testing.assert_array_equal(run(file, plugin, X)[0], 9 * X)
    with pytest.raises(kernlet.UnsupportedModelError, match="not a FlexBuffer map: to get their bytes, declare only"):
        kernlet.compile(file, plugins=[write_plugin(tmp_path, BODY)])


def test_a_plugin_replaces_a_custom_operator_that_kernlet_has(tmp_path):
    plugin = write_plugin(
        tmp_path,
        'name = "TFLite_Detection_PostProcess"',
        "class Options:\n    raw: bytes",
        "def shapes(self): return [self.inputs[0].shape] * 4",
        *(f"def {method}(self, x, *_): return [-x] * 4" for method in ("body", "evaluate")),
    )
    built_in = kernlet.compile(to_tflite(ssd_model()))
    replaced = kernlet.compile(built_in, plugins=[plugin])
    assert (kernels_of(built_in), "detect" in kernels_of(replaced)) == (["detect"], False)
    replaced.save(tmp_path / "a.kimg")
    with pytest.raises(kernlet.PluginError, match=r"add --plugin twice\.py"):
        kernlet.Reference(tmp_path / "a.kimg")


def test_nothing_outlives_the_call(tmp_path):
    before = set(OPERATORS), list(sys.path)
    (tmp_path / "twice_factor.py").write_text("FACTOR = 2")
    plugin = write_plugin(tmp_path, "from twice_factor import FACTOR", "def body(self, x): return x * self.FACTOR")
    np.testing.assert_array_equal(kernlet.Reference(custom_model(), plugins=[plugin]).run(X)[0], 2 * X)
    assert (set(OPERATORS), sys.path) == before
    with pytest.raises(kernlet.UnsupportedModelError, match="define it in a file for --plugin"):
        kernlet.compile(custom_model())


def test_each_plugin_has_its_own_neighbours_and_an_edit_of_one_is_seen(tmp_path):
    def write(folder, factor):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "factors.py").write_text(f"FACTOR = {factor}")
        return [
            write_plugin(tmp_path / folder, "from factors import FACTOR", "def body(self, x): return x * self.FACTOR")
        ]

    image = kernlet.compile(custom_model(), plugins=write("a", 2))
    for folder, factor in (("a", 2), ("a", 3), ("b", 4)):
        image = kernlet.compile(image, plugins=write(folder, factor))
        np.testing.assert_array_equal(kernlet.Simulator(image).run(X)[0], factor * X)


def test_a_report_is_not_written_over_it(cli, tmp_path):
    text = write_plugin(tmp_path, BODY).read_text()
    (tmp_path / "m.tflite").write_bytes(custom_model())
    assert cli("verify", "m.tflite", "--plugin", "twice.py", "--junit", "twice.py").status == 2
    assert (tmp_path / "twice.py").read_text() == text


def test_an_image_holds_no_code_and_runs_none(cli, tmp_path):
    (tmp_path / "m.tflite").write_bytes(custom_model())
    np.save("x.npy", X[None])
    plugin = write_plugin(tmp_path, BODY, "open('was run', 'w').close()")
    assert cli("compile", "m.tflite", "--plugin", plugin, "-o", "m.kimg").status == 0
    (tmp_path / "was run").unlink()
    assert json.loads(cli("inspect", "m.kimg", "--json").out)["plugins"] == [
        {"name": "Twice", "file": "twice.py", "in_c": False}
    ]
    assert json.loads(cli("run", "m.kimg", "--inputs", "x.npy", "--json").out)["outputs"][0]["values"] == [
        (2 * X).tolist()
    ]
    for command in (
        ["verify", "m.kimg"],
        ["inspect", "m.kimg", "--optimize", "ram"],
        ["inspect", "m.kimg", "--candidates"],
    ):
        refused = cli(*command)
        assert refused.status == 2
        assert "compiled with a plugin for Twice, and an image holds no code: add --plugin twice.py" in refused.err
    assert not (tmp_path / "was run").exists()
    assert cli("verify", "m.kimg", "--plugin", plugin).status == 0


def test_an_image_is_compiled_again_only_if_its_plugin_was_edited(tmp_path):
    plugin = write_plugin(tmp_path, BODY)
    image = kernlet.compile(custom_model(), plugins=[plugin])
    image.save(tmp_path / "a.kimg")
    assert kernlet.compile(image, plugins=[plugin, SOFTPLUS]).payload is image.payload
    assert_verified(pickle.loads(pickle.dumps(image)), samples_for(image))
    write_plugin(tmp_path, "def body(self, x): return x * 3")
    assert kernlet.Simulator(kernlet.load(tmp_path / "a.kimg", plugins=[plugin])).run(X)[0].tolist() == (3 * X).tolist()


def test_quantising_leaves_it_in_floats(cli, tmp_path, rng):
    model = ModelBuilder()
    x = model.add("FULLY_CONNECTED", [model.input((1, 8)), model.random((4, 8))])
    model.add("FULLY_CONNECTED", [model.add(custom("Softplus"), [x], shape=x.shape, beta=2.0), model.random((3, 4))])
    (tmp_path / "m.tflite").write_bytes(to_tflite(model.finish()))
    np.save("x.npy", samples := rng.normal(size=(50, 1, 8)).astype("float32"))
    assert cli("quantize", "m.tflite", "--plugin", SOFTPLUS, "--inputs", "x.npy", "-o", "q.tflite").status == 0
    floats, integers = (kernlet.Reference(name, plugins=[SOFTPLUS]) for name in ("m.tflite", "q.tflite"))
    (info,), (stored,) = integers.outputs, integers.run(samples[0])
    real = (stored.astype(int) - info.zero_point) * info.scale
    np.testing.assert_allclose(real, floats.run(samples[0])[0], atol=3 * info.scale)


def test_the_layers_after_it_can_be_trained(cli, rng):
    np.save("x.npy", rng.integers(-128, 128, (10, 1, 8), np.int8))
    np.save("labels.npy", np.arange(10) % 3)
    data = ("--inputs", "x.npy", "--labels", "labels.npy", "--epochs", 1)
    finished = cli("train", SOFTPLUS_MODEL, "--plugin", SOFTPLUS, *data, "-o", "tuned.tflite", "--json")
    assert (finished.status, list(json.loads(finished.out)["accuracy"])) == (0, ["before", "after", "saved"])
