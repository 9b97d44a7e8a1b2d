import numpy as np
import pytest

import kernlet
from kernlet.quantization.probing import all_nodes
from support.checks import assert_correct
from support.onnx_models import Net, assert_like_onnxruntime, compiled_operators
from support.onnx_networks import NETWORKS, recurrent, residual, temporal
from support.quantizing import fidelity_of, normal_samples


@pytest.mark.parametrize("network", NETWORKS)
def test_a_network_gives_what_onnxruntime_does(network):
    assert_like_onnxruntime(network())


@pytest.mark.parametrize("network", [residual, temporal])
def test_only_the_input_is_transposed(network):
    operators = compiled_operators(network())
    assert operators[0] == "TRANSPOSE"
    assert not {"TRANSPOSE", "PAD", "PADV2", "RELU", "RELU6"} & set(operators[1:])


def test_a_channels_last_model_has_no_transpose():
    """As tf2onnx writes it."""
    net = Net(15)
    layer = net.conv(net("Transpose", net.input("batch", 6, 6, 3), perm=[0, 3, 1, 2]), 3, 4, 3, 3)
    layer = net("BatchNormalization", layer, *map(np.abs, net.weights(4, 4)))
    net("Transpose", net("Relu", layer), perm=[0, 2, 3, 1])
    assert_like_onnxruntime(net.model())
    assert compiled_operators(net.model()) == ["CONV_2D"]


def test_a_batch_norm_and_its_activation_go_into_a_convolution_over_time():
    net = Net()
    net("Relu", net("BatchNormalization", net.conv(net.input(1, 3, 8), 3, 4, 3), *map(np.abs, net.weights(4, 4))))
    assert compiled_operators(net.model()) == ["TRANSPOSE", "CONV_2D", "TRANSPOSE"]


def test_pytorchs_group_normalization_moves_nothing():
    net = Net()
    images = net.conv(net.input(1, 1, 4, 5), 1, 6, 1, 1)
    groups = net("InstanceNormalization", net("Reshape", images, [0, 2, -1]), net.weights(2), net.weights(2))
    net.conv(net("Reshape", groups, net("Shape", images)), 6, 1, 1, 1)
    assert_like_onnxruntime(net.model())
    assert "TRANSPOSE" not in compiled_operators(net.model())


def test_a_gate_that_is_expanded_before_its_product_is_not_copied():
    net = Net()
    images = net.conv(net.input(1, 1, 4, 5), 1, 6, 1, 1)
    gate = net("Reshape", net.dense(net("Flatten", net("GlobalAveragePool", images)), 6, 6), [1, 6, 1, 1])
    net.conv(net("Mul", images, net("Expand", gate, [1, 6, 4, 5])), 6, 1, 1, 1)
    assert_like_onnxruntime(net.model())
    assert compiled_operators(net.model()) == ["CONV_2D", "MEAN", "FULLY_CONNECTED", "MUL", "CONV_2D"]


def test_an_expansion_that_gives_the_result_its_shape_is_kept():
    net = Net()
    net("Add", net("Expand", net.input(1, 3), [2, 3]), net.input(3))
    assert_like_onnxruntime(net.model())


def test_the_heads_of_attention_are_merged_in_one_move():
    net = Net()
    frames = net("Reshape", net("Transpose", net.input(1, 2, 5, 3), perm=[2, 0, 1, 3]), [5, 6])
    net.dense(frames, 6, 4)
    assert_like_onnxruntime(net.model())
    assert compiled_operators(net.model()) == ["TRANSPOSE", "FULLY_CONNECTED"]


def test_the_cell_state_of_a_quantised_lstm_has_16_bits():
    """A cell that forgets nothing grows far past the values at which its tanh still changes."""
    net, bias = Net(), np.zeros((1, 8, 4), np.float32)
    bias[0, :4, 0] = 6  # all the gates of one unit are open
    parameters = net.weights(1, 16, 2), net.weights(1, 16, 4), bias.reshape(1, -1)
    floats = net.model(net("LSTM", net.input(16, 1, 2), *parameters, hidden_size=4, outputs=2)[1]).SerializeToString()
    graph = kernlet.quantize(floats, samples := normal_samples(kernlet.compile(floats)))
    assert {node.input().dtype.name for node in all_nodes(graph) if node.op == "FULLY_CONNECTED"} == {"int8"}
    assert graph.inputs[0].dtype == graph.outputs[0].dtype == "int8"
    assert fidelity_of(floats, graph, samples).snr_db > 35


def sequence_classifier(frames, picked):
    net = Net()
    history = net("GRU", net.input(frames, 1, 1), net.weights(1, 48, 1), net.weights(1, 48, 16), hidden_size=16)
    net("Gather", history, picked)
    return net.model()


def test_a_recurrent_layer_is_a_loop_that_keeps_its_history_only_if_that_is_used():
    short, long, first = (
        assert_like_onnxruntime(sequence_classifier(*each)) for each in ((5, -1), (105, -1), (105, 0))
    )
    assert len(short.payload) == len(long.payload)
    assert long.arena_bytes <= short.arena_bytes + 100 * 4 + 16
    assert 105 * 16 * 4 < first.arena_bytes < 1.5 * 105 * 16 * 4


def test_a_recurrent_layer_starts_afresh_at_each_inference():
    sample = [np.array([[0, 1, 2, 3, 1]])]
    simulator = kernlet.Simulator(assert_correct(recurrent().SerializeToString(), [sample]))
    np.testing.assert_array_equal(simulator.run(*sample)[0], simulator.run(*sample)[0])
