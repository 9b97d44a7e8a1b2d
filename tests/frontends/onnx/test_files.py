import pickle
import sys
import zipfile
from random import Random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import kernlet
from kernlet.errors import FileError, ModelError, ToolError, UnsupportedModelError
from support.onnx_models import Net, assert_like_onnxruntime, compiled_operators, random_inputs
from support.onnx_mutations import mutate_model
from support.onnx_networks import NETWORKS, QUANTIZERS, quantized, temporal


@pytest.fixture
def split_model(tmp_path):
    """With its weights in a side file."""
    (tmp_path / "model").mkdir()
    path = tmp_path / "model/net.onnx"
    onnx.save(temporal(), path, save_as_external_data=True, location="net.onnx.data", size_threshold=100)
    return path


def test_an_image_keeps_the_weights_of_a_side_file(split_model, tmp_path):
    image = kernlet.compile(split_model)
    assert image.payload == kernlet.compile(temporal().SerializeToString()).payload
    image.save(tmp_path / "net.kimg")
    split_model.with_suffix(".onnx.data").unlink()
    sample = random_inputs(image.inputs)
    kept, original = (kernlet.Reference(each) for each in (tmp_path / "net.kimg", temporal().SerializeToString()))
    np.testing.assert_array_equal(kept.run(*sample)[0], original.run(*sample)[0])
    with pytest.raises(FileError, match=r"keeps its weights in 'net\.onnx\.data': put that file in the same folder"):
        kernlet.compile(split_model)


@pytest.mark.parametrize("way", ["parent", "absolute", "link"])
def test_a_side_file_must_be_in_the_models_folder(split_model, tmp_path, way):
    outside = split_model.with_suffix(".onnx.data").rename(tmp_path / "weights")
    (split_model.parent / "link").symlink_to(outside)
    model = onnx.load(split_model, load_external_data=False)
    for entry in (entry for stored in model.graph.initializer for entry in stored.external_data):
        if entry.key == "location":
            entry.value = {"parent": "../weights", "absolute": str(outside), "link": "link"}[way]
    split_model.write_bytes(model.SerializeToString())
    with pytest.raises(ModelError, match="outside the model's own folder"):
        kernlet.compile(split_model)


def test_a_short_side_file_and_bytes_without_one_are_named(split_model):
    side_file = split_model.with_suffix(".onnx.data")
    side_file.write_bytes(side_file.read_bytes()[:-1])
    with pytest.raises(ModelError, match=r"net\.onnx\.data is truncated"):
        kernlet.compile(split_model)
    with pytest.raises(ModelError, match="is in a side file, so give the path"):
        kernlet.compile(split_model.read_bytes())


def symbolic():
    net = Net()
    source, state = net.input("batch", "time", 3), net.input(2, "batch", "time")
    sizes = net("Concat", net("Slice", net("Shape", source), [0], [1]), [-1], axis=0)
    net("Concat", net("Reshape", source, sizes), net("ReduceSum", state, [0], keepdims=0), axis=1)
    return net.model()


def test_symbolic_sizes_follow_the_input_shape():
    image = assert_like_onnxruntime(symbolic(), input_shapes={"x0": (2, 5, 3)})
    assert [each.shape for each in (*image.inputs, *image.outputs)] == [(2, 5, 3), (2, 2, 5), (2, 20)]
    with pytest.raises(ModelError, match=r"'x0' of model is float32\[1,-1,3\]: give the unknown sizes"):
        kernlet.compile(symbolic().SerializeToString())


@pytest.mark.parametrize(("length", "operator"), [(4, "RELU"), (5, "TANH")])
def test_a_constant_if_folds_away(length, operator):
    def branch(op):
        return helper.make_graph([helper.make_node(op, ["x0"], [op])], op, [], [onnx.ValueInfoProto(name=op)])

    net = Net()
    is_four = net("Equal", net("Size", net.input(length)), 4)
    net("If", is_four, then_branch=branch("Relu"), else_branch=branch("Tanh"))
    assert_like_onnxruntime(net.model())
    assert compiled_operators(net.model()) == [operator]


@pytest.mark.filterwarnings("error")
def test_a_signalling_nan_in_a_bias_compiles_quietly():
    net = Net()
    net("Gemm", net.input(1, 2), net.weights(2, 18), np.array([0, 0x7F800001] * 9, np.uint32).view(np.float32))
    (result,) = kernlet.Simulator(net.model().SerializeToString()).run(np.ones((1, 2), np.float32))
    assert np.isnan(result[0]).tolist() == [False, True] * 9


def test_a_models_own_functions_are_inlined():
    leak = helper.make_node("LeakyRelu", ["a"], ["b"])
    leak.attribute.add(name="alpha", ref_attr_name="slope", type=onnx.AttributeProto.FLOAT)
    net = Net()
    net("Leak", net("Leak", net.input(9), domain="own", slope=0.5), domain="own", slope=3.0)
    model = net.model()
    model.functions.append(helper.make_function("own", "Leak", ["a"], ["b"], [leak], model.opset_import, ["slope"]))
    model.opset_import.add(domain="own", version=1)
    assert_like_onnxruntime(model)


def test_all_obstacles_are_listed_and_the_part_before_them_compiles(cli):
    net = Net()
    images = net.conv(net.input(1, 1, 4, 4), 1, 2, 2, 2)
    net("Mine", net("Relu", net("Acos", images)), net("NonZero", images), domain="my.ops")
    onnx.save(net.model(), "net.onnx")
    finished = cli("compile", "net.onnx", "-o", "net.kimg")
    assert finished.status == 2
    assert finished.err.splitlines() == [
        "error: net.onnx has 3 nodes that kernlet cannot compile",
        '  node 1  Acos  -  "Acos1": kernlet does not have this operator',
        '  node 3  NonZero  -  "NonZero3": kernlet does not have this operator; its shape depends on the data',
        '  node 4  my.ops.Mine  -  "Mine4": kernlet does not have this operator',
        "To compile only the part before, add --keep-output Conv0",
    ]
    (output,) = kernlet.compile("net.onnx", outputs=["Conv0"]).outputs
    assert (output.name, output.shape) == ("Conv0", (1, 2, 3, 3))


def test_nodes_may_be_out_of_order_but_not_in_a_circle():
    model = temporal()
    model.graph.node.reverse()
    assert_like_onnxruntime(model)
    model.graph.node[-1].input[0] = model.graph.output[0].name
    with pytest.raises(ModelError, match="depends on itself"):
        kernlet.compile(model.SerializeToString())


def test_outputs_may_be_inputs_constants_and_twins():
    net = Net()
    source = net.input(2, 3)
    result = net("Abs", source)
    assert_like_onnxruntime(net.model(result, net("Identity", result), net("Identity", source), net("Shape", source)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: setattr(model.opset_import[0], "version", 99), "operator set 99 is newer"),
        (lambda model: setattr(model.opset_import[0], "version", 6), "operator set 6 is too old"),
        (lambda model: model.graph.node[0].attribute.add(name="odd"), "unknown attribute odd"),
        (lambda model: setattr(model.graph.initializer[0], "data_type", TensorProto.BFLOAT16), "the type bfloat16"),
    ],
)
def test_what_might_mean_something_else_is_refused(change, message):
    net = Net()
    net("Add", net.input(2), [1.0, 2.0])
    change(model := net.model())
    with pytest.raises(UnsupportedModelError, match=message):
        kernlet.compile(model.SerializeToString())


def test_the_extra_is_named(monkeypatch):
    file = temporal().SerializeToString()
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ToolError, match=r"pip install 'kernlet\[onnx\]'"):
        kernlet.compile(file)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("net.pt", "torch.onnx.export(model.eval()"),
        ("net.PTH", "torch.onnx.export(model.eval()"),
        ("net.pt2", "torch.export.load('net.pt2')"),
        ("net.keras", "keras.models.load_model('net.keras')"),
        ("net.h5", "keras.models.load_model('net.h5')"),
    ],
)
def test_a_frameworks_own_file_gets_the_line_that_converts_it(cli, name, line):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({}))
    finished = cli("inspect", name)
    assert (finished.status, line in finished.err) == (2, True)


def test_mutated_models_compile_or_are_refused():
    models = [*(network() for network in NETWORKS), *(quantized(temporal(), **each) for each in QUANTIZERS.values())]
    files, compiled = [model.SerializeToString() for model in models], 0
    for seed in range(120):
        random = Random(seed)
        file = mutate_model(random.choice(files), random)
        try:
            compiled += bool(kernlet.compile(file[: random.randrange(len(file))] if seed % 10 == 0 else file))
        except kernlet.KernletError:
            continue
    assert 12 < compiled < 108
