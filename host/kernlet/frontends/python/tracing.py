"""Turns a Python function into a graph, by calling it on stand-ins for arrays."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernlet.errors import UsageError
from kernlet.frontends.python.values import Recording, Traced, as_array
from kernlet.ir.graph import Graph, Shape, Tensor


def trace(function: Callable[..., Any], *examples: ArrayLike) -> Graph:
    """The model that `function` is, for arrays of the examples' shapes and types.

    It gets one argument for each example, and returns one result or a tuple or list of them.
    """
    return trace_call(function, [(array.dtype, array.shape) for array in map(as_array, examples)])[0]


def trace_call(function: Callable[..., Any], forms: list[tuple[np.dtype[Any], Shape]]) -> tuple[Graph, bool]:
    """The graph, and whether the function returned a sequence."""
    try:
        with suppress(ValueError):  # some built-in functions have no signature
            inspect.signature(function).bind(*forms)
    except TypeError as error:
        raise UsageError(f"the function cannot be called with {len(forms)} arrays: {error}") from None
    recording = Recording()
    inputs = [Tensor(f"input_{index}", dtype, shape) for index, (dtype, shape) in enumerate(forms)]
    try:
        returned = function(*(Traced(recording, tensor) for tensor in inputs))
    finally:
        recording.is_open = False
    is_sequence = isinstance(returned, tuple | list)
    results = returned if is_sequence and returned else [returned]
    for result in results:
        if not isinstance(result, Traced) or result.recording is not recording:
            raise UsageError(f"a traced function must return what it computed from its arguments, not {result!r:.60}")
    name = getattr(function, "__name__", "")
    outputs, names = [result.tensor for result in results], tuple(f"output_{at}" for at in range(len(results)))
    return Graph(name if name.isidentifier() else "traced", recording.nodes, inputs, outputs, (), names), is_sequence
