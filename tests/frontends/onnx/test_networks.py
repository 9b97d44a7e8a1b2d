import numpy as np
import pytest

import kernlet
from support.checks import assert_correct
from support.onnx_models import Net, assert_like_onnxruntime, compiled_operators
from support.onnx_networks import NETWORKS, recurrent, residual, temporal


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


def test_pytorchs_group_normalization_moves_nothing():
    net = Net()
    images = net.conv(net.input(1, 1, 4, 5), 1, 6, 1, 1)
    groups = net("InstanceNormalization", net("Reshape", images, [0, 2, -1]), net.weights(2), net.weights(2))
    net.conv(net("Reshape", groups, net("Shape", images)), 6, 1, 1, 1)
    assert_like_onnxruntime(net.model())
    assert "TRANSPOSE" not in compiled_operators(net.model())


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
