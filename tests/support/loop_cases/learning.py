"""Backward passes, and updates."""

from dataclasses import replace

import numpy as np

import kernlet
from kernlet.ops.backward import backward_graph
from support.networks import Network


def dense_gradients():
    """Each width of block, twice round the widest, and factors of which a ReLU has made some zero."""
    model = Network()
    model.add("FULLY_CONNECTED", [model.input((3, 47)), model.input((5, 47))], fused_activation_function="RELU")
    return replace(backward_graph(model.finish()), output_names=())


def learning_layer():
    """Twice round each width of strip, and rows that a ReLU leaves out. Integer inputs keep each step finite."""
    weights, bias = np.random.default_rng(0).normal(size=(4, 43)), [50, -50, 50, 0]
    return kernlet.trace(lambda x: kernlet.linear(x / 128, weights, bias).relu(), np.zeros(43, "int8"))
