"""Files with several entry points."""

import json
import warnings

import numpy as np
import pytest
import typer

import kernlet
from kernlet.cli.app import app
from kernlet.frontends.tflite.schema import table
from kernlet.ir.graph import Graph, Node
from support.checks import assert_correct
from support.models import ModelBuilder, edited

X = np.float32([-2, 3])


def unary(op, input_name, output_name):
    model = ModelBuilder()
    model.add(op, [model.input((2,))], shape=(2,))
    graph = model.finish()
    graph.input_names, graph.output_names = (input_name,), (output_name,)
    return graph


def signature(key, subgraph, graph):
    stored = table("SignatureDef")()
    stored.signatureKey, stored.subgraphIndex = key, subgraph
    stored.inputs, stored.outputs = [table("TensorMap")()], [table("TensorMap")()]
    stored.inputs[0].name, stored.inputs[0].tensorIndex = graph.input_names[0], 0
    stored.outputs[0].name, stored.outputs[0].tensorIndex = graph.output_names[0], 1
    return stored


def two_signatures(first_op="RELU"):
    """The first subgraph is the second signature. An IF makes the writer store both graphs, and is then dropped."""
    encode, decode = unary(first_op, "sound", "code"), unary("NEG", "code", "sound")
    holder = Graph("holder", [Node("IF", [], [], {"then_subgraph": encode, "else_subgraph": decode})], [], [])

    def edit(model):
        model.subgraphs = model.subgraphs[1:]
        model.signatureDefs = [signature("decode", 1, decode), signature("encode", 0, encode)]

    return edited(holder, edit)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "codec.tflite").write_bytes(two_signatures())
    return tmp_path / "codec.tflite"


@pytest.mark.parametrize("runner", [kernlet.Reference, kernlet.Simulator])
def test_without_a_choice_the_first_subgraph_runs_with_a_warning(runner):
    with pytest.warns(kernlet.KernletWarning, match="only the signature 'encode' of model is used, and not 'decode'"):
        assert runner(two_signatures()).run(sound=X)["code"].tolist() == [0, 3]


def test_a_choice_is_kept_in_the_image_and_can_be_changed(tmp_path):
    with warnings.catch_warnings(action="error"):
        assert_correct(two_signatures(), signature="decode").save(tmp_path / "decode.kimg")
        for runner in (kernlet.Reference, kernlet.Simulator):
            assert runner(tmp_path / "decode.kimg").run(code=X)["sound"].tolist() == [2, -3]
        assert kernlet.Reference(two_signatures(), signature="decode").inputs[0].name == "code"
        assert kernlet.compile(tmp_path / "decode.kimg", signature="encode").inputs[0].name == "sound"
        kernlet.compile(unary("NEG", "only", "one"))


def test_an_unknown_key_is_refused():
    with pytest.raises(kernlet.UsageError, match="model has no signature 'train'; it has 'decode', 'encode'"):
        kernlet.compile(two_signatures(), signature="train")
    with pytest.raises(kernlet.UsageError, match="has no signature 'train'; it has none"):
        kernlet.compile(edited(unary("NEG", "x", "y"), lambda m: m.signatureDefs.clear()), signature="train")


def test_inspect_lists_them_all(cli, path):
    facts = json.loads(cli("inspect", path, "--json", "--signature", "decode").out)
    assert (facts["signature"], facts["operators"]) == ("decode", {"NEG": 1})
    assert facts["signatures"] == [
        {"key": "decode", "inputs": ["code"], "outputs": ["sound"]},
        {"key": "encode", "inputs": ["sound"], "outputs": ["code"]},
    ]
    with warnings.catch_warnings(action="always"):
        done = cli("inspect", path)
    rows = [line.split() for line in done.out.splitlines()]
    assert ["decode", "code", "sound"] in rows
    assert ["encode", "sound", "code", "(compiled)"] in rows
    assert done.err.count("choose one with --signature") == 1


@pytest.mark.filterwarnings("ignore:only the signature")
def test_an_obstacle_in_one_signature_does_not_hide_the_other(cli, path):
    path.write_bytes(two_signatures("UNIQUE"))
    facts = json.loads(cli("inspect", path, "--json").out)
    assert (facts["supported"], len(facts["signatures"])) == (False, 2)
    assert cli("verify", path, "--signature", "decode").status == 0


def test_every_command_that_compiles_takes_the_options():
    commands = typer.main.get_command(app).commands.values()
    flags = [{flag for parameter in command.params for flag in parameter.opts} for command in commands]
    compiling = [each for each in flags if "--input-shape" in each]
    assert compiling
    assert all({"--signature", "--scale-product"} <= each for each in compiling)
