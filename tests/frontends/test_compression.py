import numpy as np
import pytest

import kernlet
from kernlet.frontends.tflite.reader import read_flatbuffer
from kernlet.ir.graph import Quantization
from support.checks import assert_correct
from support.models import ModelBuilder, to_tflite
from support.stored_forms import decoding_model, with_listed_compression

INDICES, TABLES = [[0, 2, 1], [1, 1, 2]], np.array([[10, 20, 30], [-1, -2, -3]], "int8")


def weights_of(file):
    return next(tensor for tensor in read_flatbuffer(file, "").tensors() if tensor.name == "weights").data.tolist()


@pytest.mark.parametrize("bits", range(1, 8))
@pytest.mark.parametrize("dtype", ["bool", "int8", "int16", "int64", "float32"])
def test_indices_of_every_width(bits, dtype, rng):
    indices, table = rng.integers(0, 1 << bits, (3, 7)), rng.integers(-99, 99, (1, 1 << bits)).astype(dtype)
    assert weights_of(to_tflite(decoding_model(indices, table, bits))) == table[0, indices].tolist()


def test_a_table_for_each_channel():
    assert weights_of(to_tflite(decoding_model(INDICES, TABLES, 2, axis=0))) == [[10, 30, 20], [-2, -2, -3]]
    by_column = decoding_model(np.transpose(INDICES), TABLES, 2, axis=1)
    assert weights_of(to_tflite(by_column)) == [[10, -2], [30, -2], [20, -3]]


def test_a_file_from_before_the_axis_was_stored_follows_the_scales():
    graph = decoding_model([[[0, 2], [1, 1]]], TABLES, 2, axis=0)
    graph.nodes[0].output.quantization = Quantization.of([0.5, 0.25], axis=2)
    assert weights_of(to_tflite(graph)) == [[[10, -3], [20, -2]]]
    assert weights_of(to_tflite(decoding_model(INDICES, TABLES[:1], 2, axis=0))) == [[10, 30, 20], [20, 20, 30]]


def binned_network():
    """Its constants have few values each. The convolutions have a scale for each channel, along different axes."""
    model, window = ModelBuilder(), {"stride_h": 1, "stride_w": 1, "padding": "SAME", "scale": 0.1}
    x, scales = model.input((1, 4, 4, 2), "int8", 0.1), np.array([0.05, 0.1, 0.2])
    filters, bias = model.random((3, 3, 3, 2), "int8", 3, scale=scales), model.random(3, "int32", 9, scale=0.1 * scales)
    x = model.add("CONV_2D", [x, filters, bias], **window)
    x = model.add("DEPTHWISE_CONV_2D", [x, model.random((1, 3, 3, 3), "int8", 3, scale=scales, axis=3)], **window)
    model.add("FULLY_CONNECTED", [x, model.random((5, 48), "int8", 7, scale=0.02)], scale=0.2)
    return model.finish()


@pytest.mark.filterwarnings("ignore:Compression of tensor")
def test_what_the_tool_writes_compiles_as_the_model_that_it_was_given():
    tool = pytest.importorskip("tflite_micro.tensorflow.lite.micro.compression")
    graph, specification = binned_network(), tool.SpecBuilder()
    modes = [tool.spec.PerChannel(0), tool.spec.PerTensor(), tool.spec.PerChannel(3), tool.spec.PerTensor()]
    constants = [index for index, tensor in enumerate(graph.tensors()) if tensor.data is not None]
    for index, bits, mode in zip(constants, (3, 2, 3, 4), modes, strict=True):
        specification.add_tensor(0, index).with_lut(bits, mode)
    compressed = bytes(tool.compress(to_tflite(graph), specification.build()))
    assert b"TFLM_DECODE" in compressed
    assert assert_correct(compressed).payload == kernlet.compile(to_tflite(graph)).payload


def listed(indices=INDICES, tables=TABLES, bits=2, scale=(0.5, 0.25), **more):
    model = ModelBuilder()
    weights = model.random((2, 3), "int8", scale=scale)
    weights.name = "weights"
    model.add("FULLY_CONNECTED", [model.input((1, 3), "int8", 0.1), weights])
    return with_listed_compression(model.finish(), "weights", indices, tables, bits, **more)


def test_tensors_that_the_metadata_lists():
    assert weights_of(listed()) == [[10, 30, 20], [-2, -2, -3]]
    assert weights_of(listed(scale=0.5, indices=[5, 0, 3, 3, 1, 2], bits=3)) == [[-3, 10, -1], [-1, 20, 30]]
    assert_correct(listed())


def changed(change):
    graph = decoding_model(INDICES, TABLES, 2, axis=0)
    change(graph.nodes[0])
    return graph


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (decoding_model(INDICES, TABLES, 2, header=(1, 1, 0, 0, 1)), "by Huffman coding, but kernlet reads only look"),
        (decoding_model(INDICES, TABLES, 2, header=(0, 1, 0, 0, 2)), "of a version that kernlet does not know"),
        (decoding_model(INDICES, TABLES, 0), '"weights" has indices of 0 bits, not of 1 to 7'),
        (decoding_model(INDICES, TABLES[:1, :2], 2), '"weights" has the index 2 in a table of 2'),
        (decoding_model(INDICES, TABLES, 2, axis=2), r"a table for each entry of axis 2, but is int8\[2,3\]"),
        (changed(lambda node: setattr(node.output, "shape", (2, 5))), r"is int8\[2,5\], but has 2 bytes of indices"),
        (changed(lambda node: setattr(node.output, "shape", (4, 1))), "6 bytes are not 4 equal tables"),
        (changed(lambda node: setattr(node.output, "shape", (1 << 20, 1 << 20))), "is empty or too large to expand"),
        (changed(lambda node: node.operands.pop()), "it must have two operands for each output"),
        (changed(lambda node: node.operands.reverse()), 'the tables of "weights" have no header'),
        (changed(lambda node: setattr(node.input(), "data", None)), "it decodes a tensor that is not a constant"),
        (listed(version=2), "its compression metadata is of version 2"),
        (listed(tables=TABLES[:, :2]), '"weights" has the index 2 in a table of 2'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(model, message):
    with pytest.raises(kernlet.ModelError, match=message):
        kernlet.compile(model)
