"""Models and front ends that show what a stream does."""

import numpy as np

from kernlet.ir.graph import RESOURCE, Graph
from support.examples import EXAMPLES, ROOT
from support.models import ModelBuilder, to_tflite

FRONTENDS = ROOT / "tests/audio/frontends"
GOLDENS = ROOT / "tests/audio/goldens.npz"
WORDS = EXAMPLES / "words"


def echo(shape, dtype="float32", **quantized):
    """A model that gives its input back, so that its results are the features."""
    model = ModelBuilder()
    return model.finish(model.add("RESHAPE", [model.input(shape, dtype, **quantized), shape]))


def running_sum(shape, first=0):
    """A model with state: the sum of all its inputs so far."""

    def handle(builder):
        return builder.add("VAR_HANDLE", [], dtype=RESOURCE, shared_name="sum")

    setup, model = ModelBuilder(), ModelBuilder()
    setup.add("ASSIGN_VARIABLE", [handle(setup), np.full(shape, first, np.int16)], count=0)
    model.add("CALL_ONCE", [], count=0, init_subgraph=Graph("setup", setup.nodes, [], []))
    given_values, variable = model.input(shape, "int16"), handle(model)
    before = model.add("READ_VARIABLE", [variable], like=given_values)
    total = model.add("ADD", [before, given_values])
    model.add("ASSIGN_VARIABLE", [variable, total], count=0)
    return model.finish(total)


def write_toml(path, **keys):
    """A key of None is left out."""
    lines = (f"{key} = {value!r}\n" for key, value in keys.items() if value is not None)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def write_preprocessor(folder, graph, stride, **keys):
    (folder / "preprocessor.tflite").write_bytes(to_tflite(graph))
    keys = {"preprocessor": "preprocessor.tflite", "sample_rate": 1000, "stride": stride} | keys
    return write_toml(folder / "frontend.toml", **keys)


def results_of(runner, pcm):
    return np.array([outputs[0] for _, outputs in runner.listen(pcm)])


def strides_of(runner, pcm):
    return [[stride] for stride in runner.stream.split(pcm)]
