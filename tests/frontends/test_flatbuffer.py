import numpy as np
import pytest

import kernlet
from kernlet import limits
from kernlet.frontends.tflite.reader import read_flatbuffer
from kernlet.frontends.tflite.schema import CIRCLE, TFLITE
from kernlet.frontends.tflite.writer import write_flatbuffer
from support.checks import assert_correct, assert_matches_oracle
from support.models import ModelBuilder, edited, to_tflite


def transposing(shape=(2, 3, 4)):
    model = ModelBuilder()
    model.add("TRANSPOSE", [model.input(shape, "int8", 0.5, -3), [2, 0, 1]])
    return model.finish()


def refusal(model, **options):
    with pytest.raises(kernlet.KernletError) as caught:
        kernlet.compile(model, **options)
    return str(caught.value)


@pytest.mark.parametrize("identifier", [TFLITE, CIRCLE])
def test_a_written_graph_reads_back(identifier):
    graph = read_flatbuffer(write_flatbuffer(transposing(), identifier), "test")
    assert str(graph) == "%0: int8[2,3,4] = input\n%1: int8[4,2,3] = TRANSPOSE(%0, int32[3])\nreturn %1"
    assert (graph.inputs[0].scale, graph.inputs[0].zero_point) == (0.5, -3)


def test_tflite_micro_reads_what_is_written():
    assert_matches_oracle(transposing())


@pytest.mark.parametrize(("dtype", "values"), [("int8", [-8, 7, -1, 0, 3]), ("uint8", [15, 0, 8, 1, 7])])
def test_4bit_constants_are_unpacked(dtype, values):
    model = ModelBuilder()
    weights = model.constant(values, dtype, 0.5)
    weights.is_4bit = True
    read = read_flatbuffer(write_flatbuffer(model.finish(weights)), "test").outputs[0]
    assert read.is_4bit
    assert read.data.tolist() == values


def test_stored_shapes_are_not_trusted():
    graph = transposing()
    graph.outputs[0].shape = (1, 1, 1)
    assert assert_correct(to_tflite(graph)).outputs[0].shape == (4, 2, 3)


def test_signature_names_inputs_and_outputs():
    graph = transposing()
    graph.input_names, graph.output_names = ("audio",), ("scores",)
    x = np.arange(24, dtype=np.int8).reshape(2, 3, 4)
    for runner in (kernlet.Reference(graph), kernlet.Simulator(graph)):
        np.testing.assert_array_equal(runner.run(audio=x)["scores"], x.transpose(2, 0, 1))


def with_signature(signature):
    return edited(transposing((1, 1, 4)), lambda m: setattr(m.subgraphs[0].tensors[0], "shapeSignature", signature))


def test_an_unknown_batch_is_1():
    assert kernlet.compile(with_signature([-1, 1, 4])).inputs[0].shape == (1, 1, 4)


def test_another_unknown_size_must_be_given():
    model = with_signature([-1, -1, 4])
    assert refusal(model) == "input 'x0' of model is int8[1,-1,4]: give the unknown sizes with --input-shape"
    for key in (0, "x0"):
        assert kernlet.compile(model, input_shapes={key: (2, 9, 4)}).outputs[0].shape == (4, 2, 9)
    assert refusal(model, input_shapes={"y": (1,)}) == "model has no input 'y'; its inputs are 'x0'"


def test_every_obstacle_is_listed():
    model = ModelBuilder()
    x = model.add("FlexErf (custom)", [model.input((1, 4))], shape=(1, 4))
    x = model.add("TRANSPOSE", [x, [1, 1]], shape=(4, 1))
    model.add("UNIQUE", [x], shape=(4, 1))
    assert refusal(to_tflite(model.finish())).splitlines() == [
        "model has 3 nodes that kernlet cannot compile",
        '  node 0  FlexErf (custom)  float32[1,4]  "flexerf (custom)0:0": '
        "kernlet does not have this custom operator: define it in a file for --plugin",
        '  node 1  TRANSPOSE  float32[4,1]  "transpose1:0": [1, 1] is not a permutation of 2 axes',
        '  node 2  UNIQUE  float32[4,1]  "unique2:0": kernlet does not have this operator',
    ]


@pytest.mark.parametrize(("code", "name"), [(11, "complex128"), (14, "variant")])
def test_an_obstacle_shows_a_type_that_kernlet_lacks(code, name):
    model = edited(transposing(), lambda m: setattr(tensor(m, 2), "type", code))
    assert f"node 0  TRANSPOSE  {name}[4,2,3]  " in refusal(model)


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("FlexTensorListReserve", "export the model again with a fixed batch size"),
        ("FlexTensorListStack", "without SELECT_TF_OPS"),
        ("ethos-u", "the model is compiled for an NPU"),
    ],
)
def test_some_custom_operators_come_with_advice(code, advice):
    model = ModelBuilder()
    model.add(f"{code} (custom)", [model.input((4,))], shape=(4,))
    assert advice in refusal(to_tflite(model.finish()))


def tensor(model, index):
    return model.subgraphs[0].tensors[index]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda m: setattr(tensor(m, 0), "type", 5), '"x0" is of type string, which kernlet does not have'),
        (lambda m: setattr(tensor(m, 0), "shape", [1] * 9), '"x0" has rank 9, past the limit of 8'),
        (lambda m: setattr(tensor(m, 0), "shape", [1 << 20, 1 << 20, 4]), f"limit of {limits.TENSOR_BYTES:,}"),
        (lambda m: setattr(tensor(m, 0).quantization, "scale", [np.nan]), "a scale that is negative or not finite"),
        (lambda m: setattr(tensor(m, 0).quantization, "zeroPoint", [128]), "zero point outside the range of int8"),
        (lambda m: setattr(tensor(m, 1), "shape", [4]), '"constant" is int32[4], but has 12 bytes of data'),
        (lambda m: setattr(tensor(m, 1), "buffer", 9), "a tensor names buffer 9, but there are 2"),
        (lambda m: setattr(tensor(m, 1), "buffer", 0), '"constant" is used before anything writes it'),
        (lambda m: setattr(m.subgraphs[0].operators[0], "inputs", [0, 7]), "it names tensor 7, but there are 3"),
        (lambda m: setattr(m.subgraphs[0].operators[0], "inputs", [0, -1]), "operand 1 is missing"),
        (lambda m: setattr(m.subgraphs[0].operators[0], "outputs", [0]), '"x0" is written twice'),
        (lambda m: setattr(m.subgraphs[0], "outputs", []), "it has no outputs"),
        (lambda m: setattr(m, "subgraphs", []), "it has no subgraph 0"),
        (
            lambda m: setattr(m.subgraphs[0], "operators", m.subgraphs[0].operators * (limits.OPERATORS + 1)),
            f"more than the limit of {limits.OPERATORS:,} operators",
        ),
    ],
)
def test_damage_is_named(damage, cause):
    assert cause in refusal(edited(transposing(), damage))


def test_every_truncation_is_refused():
    file = to_tflite(transposing())
    # The last bytes are padding and the end of a name.
    for length in range(8, len(file) - 8):
        assert "is truncated or damaged" in refusal(file[:length])
