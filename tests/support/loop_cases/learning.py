"""Backward passes."""

from dataclasses import replace

from kernlet.ops.backward import backward_graph
from support.networks import Network


def dense_gradients():
    """Each width of block, twice round the widest, and factors of which a ReLU has made some zero."""
    model = Network()
    model.add("FULLY_CONNECTED", [model.input((3, 47)), model.input((5, 47))], fused_activation_function="RELU")
    return replace(backward_graph(model.finish()), output_names=())
