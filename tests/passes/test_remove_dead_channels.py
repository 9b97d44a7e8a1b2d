import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernlet.passes.remove_dead_channels import remove_dead_channels
from support.checks import assert_correct
from support.networks import Network


def silence(node, channels, bias):
    node.input(1).data[channels] = 0
    node.input(2).data[channels] = bias


def widths(graph):
    assert_correct(graph)
    pruned = graph.copy()
    remove_dead_channels(pruned)
    return [node.output.shape[-1] for node in pruned.nodes]


def two_layers(size, bias):
    net = Network()
    net.conv(net.conv(net.image(5, 6, 3), 16), 8, size)
    silence(net.nodes[0], slice(3, 11), bias)
    return net.finish()


@pytest.mark.parametrize(("size", "bias", "kept"), [(1, 9000, 8), (3, -9000, 8), (3, 9000, 16)])
def test_a_constant_folds_into_the_next_bias_unless_padding_would_change_it(size, bias, kept):
    assert widths(two_layers(size, bias)) == [kept, 8]


def test_channels_that_a_relu_always_clamps_are_dead_too():
    net = Network()
    net.conv(net.conv(net.image(4, 4, 3), 12, 1), 8)
    net.nodes[0].input(2).data[:4] = -(1 << 20)
    assert widths(net.finish()) == [8, 8]


def test_unread_channels_go_and_take_their_sources_along():
    net = Network()
    net.dense(net.dense(net.dense(net.input((1, 10), "int8", 0.02), 12), 12), 5)
    net.nodes[2].input(1).data[:, 4:] = 0
    net.nodes[1].input(1).data[:4, 8:] = 0
    assert widths(net.finish()) == [8, 4, 5]


def test_channels_stay_a_multiple_of_four():
    net = Network()
    net.conv(net.conv(net.image(4, 4, 3), 16, 1), 8, 1)
    silence(net.nodes[0], slice(0, 11), 5000)
    assert widths(net.finish()) == [8, 8]


def test_an_output_keeps_its_channels():
    graph = two_layers(1, 0)
    graph.outputs.append(graph.nodes[0].output)
    assert widths(graph) == [16, 8]


@given(st.integers(0, 1 << 32))
def test_results_stay_the_same_through_depthwise_pools_and_means(seed):
    net = Network(seed)
    x = net.depthwise(net.conv(net.image(7, 6, 3), 24), stride=int(net.rng.integers(1, 3)))
    x = net.pool(net.rng.choice(["MAX_POOL_2D", "AVERAGE_POOL_2D"]), net.conv(x, 20, int(net.rng.choice([1, 3]))))
    net.dense(net.add("RESHAPE", [net.add("MEAN", [x, [1, 2]], keep_dims=True, scale=0.01), [1, 20]]), 6)
    for node in (net.nodes[0], net.nodes[2]):
        channels = net.rng.permutation(node.output.shape[3])[:14]
        silence(node, channels, np.where(np.arange(14) < 8, -9000, net.rng.integers(0, 30_000, 14)))
    found = widths(net.finish())
    assert found[2] <= 8
    assert found[-1] == 6
