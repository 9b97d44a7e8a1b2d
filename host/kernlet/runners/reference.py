"""Runs a model in NumPy, exactly as it was read. It shares no passes, packing or planning with the compiler."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from kernlet.errors import ExecutionError
from kernlet.files import PathLike
from kernlet.frontends.audio_files import open_frontend
from kernlet.frontends.plugins.loading import load_plugins
from kernlet.frontends.source import Model, open_source, read_graph, warn_of_unused_signatures
from kernlet.image.container import container_path, read_container
from kernlet.image.image import Image, require_plugins
from kernlet.image.step_map import StepMap
from kernlet.ir.graph import Array, Graph, Node, Tensor, describe_interface
from kernlet.ops.base import OPERATORS, Values
from kernlet.ops.control.skipping import RESUME, SKIP_UNLESS
from kernlet.ops.learning.step import END_OF_INFERENCE
from kernlet.options import InputShapes, Options, make_options
from kernlet.runners.base import Runner

Observer = Callable[[int, Values, list[Array]], list[Array]]


class Interpreter:
    """The Scope that operators run in. A variable tensor's value is in `state`, under the tensor itself."""

    def __init__(self, max_iterations: int) -> None:
        self.state: dict[object, Array] = {}
        self.learned: dict[Tensor, Array] = {}
        self.max_iterations = max_iterations

    def call(self, graph: Graph, arguments: Sequence[Array], observe: Observer | None = None) -> list[Array]:
        """`observe` gets each layer's number, operands and results, and returns the values to go on with.

        An observed call runs every layer, so in a model that learns it is a training step.
        """
        values = dict(zip(graph.inputs, arguments, strict=True))
        last_use = {tensor: node for node in graph.nodes for tensor in node.inputs if tensor not in graph.outputs}

        def value_of(tensor: Tensor) -> Array:
            if tensor.is_variable:
                return self.state.setdefault(tensor, np.full(tensor.shape, tensor.zero_point, tensor.dtype))
            return values[tensor] if tensor.data is None or tensor in values else tensor.data

        is_skipping = False
        for layer, node in enumerate(graph.nodes):
            if node.op == END_OF_INFERENCE and not observe:
                break
            if is_skipping and node.op != RESUME:
                continue
            operands = [value_of(operand) if operand else None for operand in node.operands]
            is_skipping = node.op == SKIP_UNLESS and not value_of(node.input()).item()
            try:
                results = self._execute(node, operands)
            except ExecutionError as error:
                raise ExecutionError(f"{error}, at node {layer} ({node.title}) of {graph.name}") from None
            values.update(zip(node.outputs, observe(layer, operands, results) if observe else results, strict=True))
            for tensor in node.inputs:
                if last_use.get(tensor) is node:
                    values.pop(tensor, None)
        return [value_of(tensor) for tensor in graph.outputs]

    def _execute(self, node: Node, operands: list[Array | None]) -> list[Array]:
        with np.errstate(all="ignore"):
            results = [np.asarray(result) for result in OPERATORS[node.op].execute(node, operands, self)]
        for result, tensor in zip(results, node.outputs, strict=True):
            assert (result.dtype, result.shape) == (tensor.dtype, tensor.shape), f"{node.op} did not give {tensor}"
        return results


class Reference(Runner):
    """Given an image, it runs the model that the image was compiled from, with its options as the defaults."""

    def __init__(
        self,
        model: Model | Image,
        *,
        input_shapes: InputShapes | None = None,
        max_iterations: int | None = None,
        signature: str | None = None,
        scale_product: str | None = None,
        outputs: Sequence[str | int] | None = None,
        frontend: PathLike | None = None,
        run_every: int | None = None,
        plugins: Iterable[PathLike] | None = None,
    ) -> None:
        step_map: StepMap | None
        if isinstance(model, Image):
            source, options, step_map = model.source, model.options, model.step_map
        elif path := container_path(model):
            contents = read_container(path)
            source, options, step_map = contents.source, contents.manifest.options, contents.step_map
        else:
            source, options, step_map = open_source(model), Options(), None
        source = source.with_plugins(load_plugins(plugins))
        if step_map:
            require_plugins(source, step_map)
        options = make_options(
            options,
            input_shapes=input_shapes,
            max_iterations=max_iterations,
            signature=signature,
            scale_product=scale_product,
            outputs=outputs,
            frontend=open_frontend(frontend),
            run_every=run_every,
        )
        if not (isinstance(model, Image) or container_path(model)):
            warn_of_unused_signatures(source, options)
        self.graph = graph = read_graph(source, options)
        super().__init__(
            describe_interface(graph.inputs, graph.input_names),
            describe_interface(graph.outputs, graph.output_names),
            graph.stream,
        )
        self._interpreter = Interpreter(options.max_iterations)

    def reset(self) -> None:
        with self._lock:
            self._interpreter.state.clear()

    def run_observed(self, arrays: Sequence[Array], observe: Observer | None) -> list[Array]:
        """As `run` on prepared arrays, with a look at each layer's results."""
        results = self._interpreter.call(self.graph, [array.copy() for array in arrays], observe)
        return [np.array(result, order="C") for result in results]

    def _compute(self, arrays: Sequence[Array]) -> list[Array]:
        return self.run_observed(arrays, None)
