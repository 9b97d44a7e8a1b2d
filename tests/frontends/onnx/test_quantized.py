import numpy as np
import pytest
from onnx import TensorProto, helper
from onnxruntime.quantization import QuantType

import kernlet
from kernlet.native import KERNEL_IDS
from kernlet.ops.base import Trait, has_trait
from support.checks import assert_correct, kernels_of
from support.cores import assert_same_on_core
from support.onnx_models import Net, assert_like_onnxruntime, compiled_nodes, compiled_operators, session_of
from support.onnx_networks import QUANTIZERS, attention, decoder, quantized, residual, temporal

ZERO = np.int8(0)


def assert_near(model, steps=3):
    """onnxruntime computes each layer in float, so results differ by a step here and there, and that adds up."""
    nodes = kernlet.Reference(model.SerializeToString()).graph.nodes
    scale = [node.input().scale for node in nodes if node.op == "DEQUANTIZE"][-1]
    return assert_like_onnxruntime(model, tolerance=(steps + 0.01) * scale)


def float_layers(model):
    return [node.op for node in compiled_nodes(model) if node.output.dtype.kind == "f" and node.op != "DEQUANTIZE"]


@pytest.mark.parametrize("form", QUANTIZERS)
@pytest.mark.parametrize("network", [residual, temporal])
def test_every_layer_becomes_int8(network, form):
    model = quantized(network(), **QUANTIZERS[form])
    image = assert_near(model)
    *layers, last = compiled_nodes(model)
    assert ({node.output.dtype.name for node in layers}, last.op) == ({"int8"}, "DEQUANTIZE")
    assert [node.op for node in layers].count("QUANTIZE") == 1
    if form != "unsigned QDQ":  # whose weights have zero points
        assert not [kernel for kernel in kernels_of(image) if "general" in kernel or kernel == "pool_integer"]


@pytest.mark.parametrize("shape", [(2, 4), (1, 4, 3, 5)])
def test_a_batch_norm_by_itself_becomes_int8(shape):
    net = Net()
    source = net("DequantizeLinear", net("QuantizeLinear", net.input(*shape), 0.02, ZERO), 0.02, ZERO)
    normalized = net("BatchNormalization", source, [2.0, -0.5, 0, 0.01], *np.abs(net.weights(3, 4)))
    net("DequantizeLinear", net("QuantizeLinear", net("Relu", normalized), 0.03, ZERO), 0.03, ZERO)
    assert_near(net.model(), steps=1)
    assert float_layers(net.model()) == []


@pytest.mark.parametrize("network", [attention, decoder])
def test_weighted_layers_become_int8_between_float_ones(network):
    model = quantized(network(), per_channel=network is attention)
    assert_near(model)
    assert {node.output.dtype.name for node in compiled_nodes(model) if has_trait(node, Trait.WEIGHTED)} == {"int8"}


@pytest.mark.parametrize("kind", [QuantType.QInt16, QuantType.QUInt16])
def test_16_bit_activations(kind):
    model = quantized(temporal(), activation_type=kind)
    assert_near(model, steps=8)
    assert not float_layers(model)


def requantized(net, value, scale, zero_point):
    return net("DequantizeLinear", net("QuantizeLinear", value, scale, zero_point), scale, zero_point)


def test_the_form_of_pytorchs_quantization():
    """It quantises the weights in the graph, casts for nothing, and leaves the activation before QuantizeLinear."""
    net, zero_point = Net(), np.uint8(100)
    stored = net("Cast", net("QuantizeLinear", net.input(2, 9), 0.03, zero_point), to=TensorProto.UINT8)
    product = net(
        "MatMul", net("DequantizeLinear", stored, 0.03, zero_point), requantized(net, net.weights(9, 4), 0.02, ZERO)
    )
    requantized(net, net("Relu", net("Add", product, net.weights(4))), 0.05, zero_point)
    assert_near(net.model(), steps=1)
    assert compiled_operators(net.model()) == ["QUANTIZE", "FULLY_CONNECTED", "DEQUANTIZE"]


@pytest.mark.parametrize(("factors", "is_integer"), [([1.0, 0.5], True), ([100.0, 0.1], False)])
def test_a_float_constant_is_quantised_only_if_that_is_harmless(factors, is_integer):
    net = Net()
    requantized(net, net("Mul", requantized(net, net.input(9, 2), 0.02, ZERO), factors), 0.02, ZERO)
    assert_near(net.model(), steps=1)
    assert (not float_layers(net.model())) == is_integer


def test_integer_inputs_and_outputs_keep_their_type_and_get_their_scale():
    net = Net()
    real = net("DequantizeLinear", net.input(1, 2, 4, 4, dtype="uint8"), 0.5, np.uint8(2))
    net("QuantizeLinear", net("MaxPool", real, kernel_shape=[2, 2]), 0.25, np.uint8(7))
    image = assert_like_onnxruntime(net.model())
    assert [(str(each), each.scale, each.zero_point) for each in (*image.inputs, *image.outputs)] == [
        ("uint8[1,2,4,4]", 0.5, 2),
        ("uint8[1,2,3,3]", 0.25, 7),
    ]


@pytest.mark.parametrize("kind", [TensorProto.INT8, TensorProto.INT4])
def test_weights_stay_packed_in_a_float_layer(kind):
    net = Net()
    net.initializers.append(helper.make_tensor("w", kind, (64, 32), net.rng.integers(-7, 8, 64 * 32)))
    net("MatMul", net.input(1, 64), net("DequantizeLinear", "w", np.abs(net.weights(32)) / 8, axis=1))
    assert len(assert_like_onnxruntime(net.model()).payload) < 64 * 32 + 600


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_ties_round_to_even(dtype):
    net = Net()
    halves = np.arange(-300, 300) / 2
    near = [np.nextafter(np.float32(x), np.float32(way)) for x in (0.5, 1.5, -2.5) for way in (-9, 9)]
    sample = [np.array([*halves, *near, 1e7, -1e7, 2e9], np.float32) / 4]
    net("QuantizeLinear", net.input(len(sample[0])), 0.25, np.array(3, dtype))
    image = assert_correct(net.model().SerializeToString(), [sample])
    (expected,) = session_of(net.model()).run(None, {"x0": sample[0]})
    np.testing.assert_array_equal(kernlet.Simulator(image).run(*sample)[0], expected)
    older = kernlet.compile(net.model().SerializeToString(), kernels=set(KERNEL_IDS) - {"quantize_even"})
    np.testing.assert_array_equal(kernlet.Simulator(older).run(*sample)[0], expected)
    if dtype == "int8":
        assert kernels_of(image) == ["quantize_even"]
        assert_same_on_core(net.model().SerializeToString(), "cortex-m4", [sample])
