"""--keep-output, and the refusals that suggest it."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import kernlet
from kernlet.ir.graph import RESOURCE, Node, Tensor
from support.checks import assert_correct
from support.examples import DIGITS, digit_images
from support.models import ModelBuilder, edited, to_tflite

X = np.array([[-1, 2, -3, 4]], np.float32)


def named(tensor, name):
    tensor.name = name
    return tensor


def with_a_foreign_tail():
    """The tail has an unknown operator, and an input and an output of strings."""
    model = ModelBuilder()
    words, x = model.input((1,), "uint8"), model.input((1, 4))
    boxes, scores = named(model.add("NEG", [x]), "head/boxes"), named(model.add("ABS", [x]), "it's scores")
    found = model.add("Decode (custom)", [boxes, scores, words], shape=(1, 4))
    model.add("NEG", [found], shape=(1, 4))

    def edit(stored):
        for tensor in (stored.subgraphs[0].tensors[at] for at in (0, -1)):
            tensor.type = 5

    return edited(model.finish(), edit)


def test_the_cut_that_a_refusal_suggests_works(cli):
    Path("m.tflite").write_bytes(with_a_foreign_tail())
    refused = cli("compile", "m.tflite", "-o", "m.kimg")
    assert (refused.status, "--plugin" in refused.err) == (2, True)
    suggestion = shlex.split(refused.err.splitlines()[-1].partition("add ")[2])
    assert suggestion == ["--keep-output", "head/boxes", "--keep-output", "it's scores"]
    assert json.loads(cli("inspect", "m.tflite", "--json").out)["keep_outputs"] == suggestion[1::2]
    assert cli("compile", "m.tflite", "-o", "m.kimg", *suggestion).status == 0
    image = kernlet.load("m.kimg")
    assert [[info.name for info in side] for side in (image.inputs, image.outputs)] == [["x1"], suggestion[1::2]]
    for runner in (kernlet.Reference("m.kimg"), kernlet.Simulator(kernlet.compile("m.kimg", cpu="cortex-m0"))):
        np.testing.assert_array_equal(runner.run(X), [-X, np.abs(X)])


def test_no_cut_is_suggested_if_nothing_would_be_left():
    model = ModelBuilder()
    weights = model.add("NEG", [model.random((100,))])
    model.add("NEG", [model.add("First (custom)", [model.input((4,)), weights], shape=(4,))])
    with pytest.raises(kernlet.UnsupportedModelError) as caught:
        kernlet.compile(model.finish())
    assert (caught.value.cut, "--keep-output" in str(caught.value)) == ((), False)


def test_layers_go_by_the_numbers_of_inspect(cli):
    layers = json.loads(cli("inspect", DIGITS, "--json").out)["layers"]
    last = len(layers) - 1
    image = assert_correct(DIGITS, outputs=[last, "0:0", layers[1]["name"]])
    assert [str(info) for info in image.outputs] == [layers[at]["output"] for at in (last, 0, 1)]
    (x, *_), whole = digit_images(), kernlet.compile(DIGITS)
    np.testing.assert_array_equal(kernlet.Simulator(image).run(x)[0], kernlet.Simulator(whole).run(x)[0])
    assert kernlet.compile(image, outputs=[]).payload == whole.payload
    assert len(kernlet.Reference(DIGITS, outputs=[0]).graph.nodes) == 1


def ambiguous():
    model = ModelBuilder()
    x = model.input((1, 4))
    for name in ("twin", "twin", "0", "x" * 300 + "end"):
        x = named(model.add("ADD", [x, 1.0]), name)
    model.add("SPLIT", [1, x], like=x, count=2, num_splits=2)
    return to_tflite(model.finish())


@pytest.mark.parametrize(
    ("key", "expected"),
    [("1:0", [X + 2]), ("x" * 300 + "end", [X + 4]), (4, np.split(X + 4, 2, 1)), ("4:1", [X[:, 2:] + 4])],
)
def test_every_tensor_can_be_named(key, expected):
    np.testing.assert_array_equal(kernlet.Reference(ambiguous(), outputs=[key]).run(X), expected)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["twin"], "'twin' could be several tensors of model: give one of 0:0, 1:0"),
        (["0"], "'0' could be several tensors of model: give one of 2:0, 0:0"),
        (["5"], "no layer of model gives a tensor '5': name a layer's output, or a layer by its number from 0 to 4"),
        (["twine"], "did you mean 'twin'?"),
        ("twin", "outputs is a list of names or layer numbers, unlike 'twin'"),
    ],
)
def test_a_wrong_name_is_explained(outputs, message):
    with pytest.raises(kernlet.UsageError) as caught:
        kernlet.compile(ambiguous(), outputs=outputs)
    assert str(caught.value).endswith(message)


def handle(model, name):
    model.nodes.append(Node("VAR_HANDLE", [], [Tensor(name, RESOURCE, ())], {"shared_name": name}))
    return model.nodes[-1].output


def accumulating(update):
    """Two running totals, which start at 10 and 20. `update` makes the next value of the second."""
    setup, model = ModelBuilder(), ModelBuilder()
    x = model.input((1, 4))
    for name, start in (("a", 10.0), ("b", 20.0)):
        setup.nodes.append(Node("ASSIGN_VARIABLE", [handle(setup, name), setup.constant([[start] * 4])], []))
    model.nodes.append(Node("CALL_ONCE", [], [], {"init_subgraph": setup.finish()}))
    model.nodes[0].subgraphs[0].outputs = []
    totals = []
    for name, op in (("a", "ABS"), ("b", update)):
        before = model.add("READ_VARIABLE", [handle(model, name)], like=x, shape=x.shape)
        totals.append(named(model.add("ADD", [before, x], shape=x.shape), f"total {name}"))
        after = model.add(op, [totals[-1]], shape=x.shape)
        model.nodes.append(Node("ASSIGN_VARIABLE", [handle(model, name), after], []))
    return model.finish(*totals)


def test_a_cut_keeps_the_state_that_its_outputs_need_and_no_other():
    graph = accumulating("Foreign (custom)")
    with pytest.raises(kernlet.UnsupportedModelError) as caught:
        kernlet.compile(graph)
    assert caught.value.cut == ("total a",)
    image = assert_correct(graph, outputs=["total a"])
    simulator = kernlet.Simulator(image)
    np.testing.assert_array_equal([simulator.run(X)[0] for _ in range(2)], [10 + X, 10 + 2 * X])
    (setup,) = kernlet.Reference(image).graph.nodes[0].subgraphs
    assert [node.op for node in setup.nodes] == ["VAR_HANDLE", "ASSIGN_VARIABLE"]
