"""Gives a graph's inputs the shapes that the user chose."""

from collections.abc import Mapping

from kernlet.errors import ModelError, UsageError
from kernlet.ir.graph import Graph, Shape, describe_interface


def set_input_shapes(graph: Graph, shapes: Mapping[str, Shape]) -> None:
    names = [info.name for info in describe_interface(graph.inputs, graph.input_names)]
    inputs = {str(index): tensor for index, tensor in enumerate(graph.inputs)}
    inputs |= {tensor.name: tensor for tensor in graph.inputs} | dict(zip(names, graph.inputs, strict=True))
    for key, shape in shapes.items():
        if key not in inputs:
            raise UsageError(f"{graph.name} has no input {key!r}; its inputs are {', '.join(map(repr, names))}")
        if min(shape, default=0) < 0:
            raise UsageError(f"the shape of input {key!r} has a negative size: {list(shape)}")
        inputs[key].shape = tuple(shape)
    for name, tensor in zip(names, graph.inputs, strict=True):
        if -1 in tensor.shape:
            raise ModelError(f"input {name!r} of {graph.name} is {tensor}: give the unknown sizes with --input-shape")
