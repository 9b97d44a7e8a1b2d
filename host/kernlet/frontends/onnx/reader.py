"""Reads an ONNX model into a graph of TFLite's operators."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernlet import limits
from kernlet.errors import ModelError, Obstacle, UnsupportedModelError
from kernlet.frontends.input_shapes import set_input_shapes
from kernlet.frontends.onnx.builder import Builder, Ledger
from kernlet.frontends.onnx.coding import labelled
from kernlet.frontends.onnx.file import dtype_of, parse_model, shown, type_name
from kernlet.frontends.onnx.integer_layers import make_integer_layers
from kernlet.frontends.onnx.ordering import names_used, needed_nodes
from kernlet.frontends.onnx.pruning import prune
from kernlet.frontends.onnx.translation import Scope, Spoiled, Translation, operator_name, opsets_of
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Graph, Shape, Tensor, describe
from kernlet.ops.base import Refusal, require
from kernlet.ops.inference import check_interface_tensor
from kernlet.options import Options


def read_onnx(file: bytes, name: str, options: Options) -> Graph:
    """Shapes are settled as it reads, so it needs those of the inputs. It also makes the values that are to be kept."""
    model = parse_model(file, name)
    if len(model.graph.node) > limits.OPERATORS:
        raise ModelError(f"{name} has {len(model.graph.node):,} nodes, past the limit of {limits.OPERATORS:,}")
    if not model.graph.output or not model.opset_import:
        raise ModelError(f"{name} is a truncated or damaged ONNX model: it has no outputs or no operator set")
    inputs = _read_inputs(model.graph, name, options.input_shapes)
    try:
        with np.errstate(all="ignore"):
            return _Reader(model, name, inputs).read(_result_names(model.graph, options.outputs))
    except UnsupportedModelError:
        raise
    except (ModelError, Refusal) as error:
        raise ModelError(f"{name} cannot be read: {error}") from None


def _result_names(graph: Any, kept: Sequence[str]) -> list[str]:
    """What is kept by a layer's number is only found later, in the whole graph."""
    computed = {shown(name): name for node in graph.node for name in node.output if name}
    named = [computed[key] for key in kept if key in computed]
    whole = [] if kept and len(named) == len(kept) else [output.name for output in graph.output]
    return list(dict.fromkeys([*whole, *named]))


def _read_inputs(graph: Any, model: str, shapes: Mapping[str, Shape]) -> dict[str, Tensor]:
    """Sizes with one symbol are the same in all inputs. An unknown batch is 1. Old files list their weights too."""
    weights = {stored.name for stored in graph.initializer}
    declared = {each.name: each.type for each in graph.input if each.name not in weights}
    inputs = {name: Tensor(shown(name), np.dtype(np.float32), _stored_shape(kind)) for name, kind in declared.items()}
    keys = {key: tensor for at, tensor in enumerate(inputs.values()) for key in (str(at), tensor.name)}
    given = {keys[key]: shape for key, shape in shapes.items() if key in keys}
    symbols = {inputs[name]: [axis.dim_param for axis in kind.tensor_type.shape.dim] for name, kind in declared.items()}
    sizes = {names[0]: 1 for names in symbols.values() if names}
    sizes |= {name: size for tensor in given for name, size in zip(symbols[tensor], given[tensor], strict=False)}
    for tensor, names in symbols.items():
        if len(names) == tensor.rank:
            known = (sizes.get(name, -1) if name else -1 if axis else 1 for axis, name in enumerate(names))
            tensor.shape = tuple(own if own >= 0 else size for own, size in zip(tensor.shape, known, strict=True))
    set_input_shapes(Graph(model, [], list(inputs.values()), []), shapes)
    for name, tensor in inputs.items():
        try:
            require(declared[name].HasField("tensor_type"), f'"{tensor.name}" is not a tensor')
            tensor.dtype = dtype_of(declared[name].tensor_type.elem_type)
            check_interface_tensor(tensor)
        except Refusal as refusal:
            raise ModelError(f"{model} has an input that kernlet cannot take: {refusal}") from None
    return inputs


def _stored_shape(kind: Any) -> Shape:
    if not kind.tensor_type.HasField("shape"):
        return (-1,) if kind.HasField("tensor_type") else ()
    return tuple(max(axis.dim_value, -1) if axis.HasField("dim_value") else -1 for axis in kind.tensor_type.shape.dim)


class _Reader:
    def __init__(self, model: Any, name: str, inputs: Mapping[str, Tensor]) -> None:
        self._stored, self._name, self._inputs = model.graph, name, inputs
        self._build = Builder(Ledger())
        self._translation = Translation(self._build, model.functions)
        self._scope = Scope({key: Value.of(tensor) for key, tensor in inputs.items()}, opsets_of(model))

    def read(self, results: Sequence[str]) -> Graph:
        self._add_nodes(results)
        inputs, outputs = list(self._inputs.values()), [self._output(name) for name in results]
        graph = Graph(self._name, self._build.nodes, inputs, outputs)
        graph.input_names, graph.output_names = tuple(map(shown, self._inputs)), tuple(map(shown, results))
        prune(graph)
        make_integer_layers(graph, self._build.ledger.grids)
        prune(graph)
        for tensor in (tensor for node in graph.nodes for tensor in node.outputs):
            if tensor.name in graph.output_names and tensor not in graph.outputs:
                tensor.name += "/inner"  # so that the name finds the output alone
        if (count := sum(len(part.nodes) for part in graph.walk())) > limits.OPERATORS:
            raise ModelError(f"it needs {count:,} nodes, past the limit of {limits.OPERATORS:,}")
        return graph

    def _add_nodes(self, results: Sequence[str]) -> None:
        """After a refusal it goes on, so that the error lists every node that is known to stand in the way."""
        nodes, used = needed_nodes(self._stored.node, results)
        self._translation.add_initializers(self._stored, self._scope, used)
        obstacles, edge = list[Obstacle](), list[str]()
        for index, node in nodes:
            self._build.name, made = shown(next(filter(None, node.output), "")), len(self._build.nodes)
            try:
                self._translation.add_node(node, self._scope, used)
            except (Refusal, Spoiled) as error:
                if isinstance(error, Refusal):
                    obstacles.append(Obstacle(index, operator_name(node), "-", self._build.name, str(error)))
                edge += names_used(node)
                self._scope.values.update(dict.fromkeys(node.output))
            else:
                self._name_results(node, {tensor for new in self._build.nodes[made:] for tensor in new.outputs})
        if obstacles:
            raise self._unsupported(obstacles, [*edge, *results])

    def _name_results(self, node: Any, made: set[Tensor]) -> None:
        for name in node.output:
            if isinstance(value := self._scope.values.get(name), Value) and value.tensor in made:
                value.tensor.name = shown(name)

    def _unsupported(self, obstacles: Sequence[Obstacle], edge: Sequence[str]) -> UnsupportedModelError:
        types = {
            shown(each.name): describe(type_name(each.type.tensor_type.elem_type), shape)
            for each in (*self._stored.value_info, *self._stored.output)
            if -1 not in (shape := _stored_shape(each.type)[: limits.RANK]) and each.type.HasField("tensor_type")
        }
        error = UnsupportedModelError(self._name, [replace(o, output=types.get(o.name, "-")) for o in obstacles])
        values = {name: self._scope.values.get(name) for name in edge if name not in self._inputs}
        error.cut = tuple(
            shown(name) for name, each in values.items() if isinstance(each, Value) and not each.is_constant
        )
        return error

    def _output(self, name: str) -> Tensor:
        """Each output has a node of its own that gives it, in the file's layout."""
        build = self._build
        build.name, made = shown(name), len(build.nodes)
        tensor = build.arrange(labelled(build, self._scope.find(name)))
        if tensor.data is not None:
            return tensor.derive(name=build.name, is_4bit=False)
        if tensor.name != build.name and not any(tensor in node.outputs for node in build.nodes[made:]):
            tensor = build("RESHAPE", tensor, tensor.shape)
        tensor.name = build.name
        return tensor
