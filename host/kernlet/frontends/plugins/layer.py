"""Calls a plugin for one node, and holds what comes back to what the plugin has declared."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernlet import limits
from kernlet.errors import PluginError
from kernlet.frontends.plugins.faults import FAULTS, describe_fault
from kernlet.frontends.plugins.loading import Definition
from kernlet.frontends.python.tracing import trace_call
from kernlet.ir.graph import Array, Graph, Node, Shape, TensorInfo, describe, describe_interface
from kernlet.native import lib
from kernlet.ops.base import ALL_TYPES, Refusal, Values, require
from kernlet.ops.common.fixed_point import cast
from kernlet.ops.plugin import CallOfC, PluginLayer


class BoundLayer(PluginLayer):
    def __init__(self, definition: Definition, options: Mapping[str, Any]) -> None:
        self.definition, self._options = definition, options
        self._initial_state: Array | None = None

    def prepare(self, node: Node) -> list[Shape]:
        self._plugin = plugin = self._ask("__init__", self.definition.kind)
        plugin.options = self._ask("Options", plugin.Options)
        vars(plugin.options).update(self._options)
        plugin.inputs, plugin.outputs = describe_interface(node.inputs, ()), describe_interface(node.outputs, ())
        plugin.constants = tuple(None if tensor.data is None else _read_only(tensor.data) for tensor in node.inputs)
        shapes = self._shapes(len(node.outputs))
        plugin.outputs = tuple(replace(info, shape=shape) for info, shape in zip(plugin.outputs, shapes, strict=True))
        self._outputs: tuple[TensorInfo, ...] = plugin.outputs
        kernel = self.definition.kernel
        self.implementation = self._call_of_c(kernel) if kernel else self._traced_body(node)
        return shapes

    def evaluate(self, values: Values, state: Array | None) -> tuple[list[Array], Array | None]:
        plugin, initial = self._plugin, self._initial_state
        if initial is not None:
            plugin.state = np.array(initial if state is None else state)
        try:
            returned = self._ask("evaluate", plugin.evaluate, *map(np.array, values))
            results = returned if isinstance(returned, tuple | list) else [returned]
            self._require_count("evaluate", len(results))
            outputs = [
                self._conformed(*each, "`shapes` and the model say")
                for each in zip(results, self._outputs, strict=True)
            ]
            if initial is None:
                return outputs, None
            info = TensorInfo("state", initial.dtype, initial.shape)
            return outputs, self._conformed(plugin.state, info, "`initial_state` is")
        except Refusal as refusal:
            raise PluginError(f"{self.definition.name}: {refusal}") from refusal.__cause__

    def _ask(self, method: str, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except FAULTS as error:
            fault = describe_fault(error, self.definition.file)
            if method == "shapes" and isinstance(error, ValueError):
                raise Refusal(f"its plugin refuses it ({fault.replace(': ValueError:', ':', 1)})") from error
            raise Refusal(f"the plugin's `{method}` failed ({fault})") from error

    def _require(self, condition: object, method: str, fault: str) -> None:
        require(condition, f"`{method}` in {self.definition.file.name} {fault}")

    def _require_count(self, method: str, count: int) -> None:
        wanted = len(self._outputs)
        self._require(count == wanted, method, f"gives {count} outputs, but the node has {wanted}")

    def _shapes(self, count: int) -> list[Shape]:
        returned = self._ask("shapes", self._plugin.shapes)
        try:
            shapes = [tuple(map(operator.index, shape)) for shape in returned]
        except TypeError:
            shapes = []
        self._require(len(shapes) == count, "shapes", f"must give a list of {count} shapes, not {returned!r:.60}")
        for shape in shapes:
            is_sound = len(shape) <= limits.RANK and all(0 <= size <= limits.TENSOR_BYTES for size in shape)
            self._require(is_sound, "shapes", f"gives the impossible shape {list(shape)!r:.60}")
        return shapes

    def _conformed(self, result: Any, info: TensorInfo, source: str) -> Array:
        """NumPy widens types freely, so any type will do that holds the same numbers. Floats are rounded."""
        array = np.asarray(result) if isinstance(result, np.ndarray | np.generic | int | float) else None
        given = type(result).__name__ if array is None else describe(array.dtype, array.shape)
        fault = f'gives {given} for "{info.name}", but {source} {info}'
        self._require(array is not None and array.shape == info.shape and array.dtype.kind in "biuf", "evaluate", fault)
        assert array is not None
        converted = cast(array, info.dtype)
        is_kept = info.dtype.kind == "f" or np.array_equal(converted, array)
        self._require(is_kept, "evaluate", f"{fault}, which cannot hold those values")
        return converted

    def _traced_body(self, node: Node) -> Graph:
        varying = [position for position, tensor in enumerate(node.inputs) if tensor.data is None]
        self.traced_operands = varying or list(range(len(node.inputs)))

        def body(*traced: Any) -> Any:
            given = dict(zip(self.traced_operands, traced, strict=True))
            return self._plugin.body(*(given.get(*each) for each in enumerate(self._plugin.constants)))

        forms = [(tensor.dtype, tensor.shape) for tensor in map(node.input, self.traced_operands)]
        graph: Graph = self._ask("body", trace_call, body, forms)[0]
        self._require_count("body", len(graph.outputs))
        for result, info in zip(graph.outputs, self._outputs, strict=True):
            fault = f'gives {result} for "{info.name}", but `shapes` and the model say {info}'
            self._require((result.dtype, result.shape) == (info.dtype, info.shape), "body", fault)
        return graph

    def _call_of_c(self, kernel: str) -> CallOfC:
        plugin, most = self._plugin, lib.KL_PLUGIN_MOST_TENSORS
        _require_tensors_for_c(plugin.inputs, plugin.outputs, most)
        parameters, scratch = (
            self._ask("parameters", plugin.parameters),
            self._ask("scratch_bytes", plugin.scratch_bytes),
        )
        if isinstance(parameters, np.ndarray | np.generic) and not parameters.dtype.hasobject:
            parameters = parameters.tobytes()
        self._require(
            isinstance(parameters, bytes), "parameters", f"must give bytes or an array, not {parameters!r:.60}"
        )
        is_size = isinstance(scratch, int | np.integer) and 0 <= scratch <= limits.TENSOR_BYTES
        self._require(is_size, "scratch_bytes", f"must give from 0 to {limits.TENSOR_BYTES:,}, not {scratch!r:.60}")
        if (state := self._ask("initial_state", plugin.initial_state)) is not None:
            is_array = isinstance(state, np.ndarray | np.generic) and state.dtype.name in ALL_TYPES
            self._require(is_array, "initial_state", f"must give a NumPy array of numbers, not {state!r:.60}")
            self._require(state.nbytes <= limits.TENSOR_BYTES, "initial_state", f"passes {limits.TENSOR_BYTES:,} bytes")
            self._initial_state = state = np.array(state, state.dtype.name)
        return CallOfC(kernel, parameters, int(scratch), state if state is not None and state.size else None)


def _require_tensors_for_c(inputs: Sequence[TensorInfo], outputs: Sequence[TensorInfo], most: int) -> None:
    require(max(len(inputs), len(outputs)) <= most, f"a plugin in C takes up to {most} inputs and {most} outputs")
    for info in (*inputs, *outputs):
        require(info.nbytes, f'a plugin in C cannot take "{info.name}", which is empty')


def _read_only(data: Array) -> Array:
    view = data.view()
    view.flags.writeable = False
    return view
