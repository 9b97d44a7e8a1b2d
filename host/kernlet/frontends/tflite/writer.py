"""Writes a graph as a Circle or TFLite file, which is how an image keeps a traced model."""

from typing import Any

import flatbuffers
import numpy as np

from kernlet.errors import ModelError
from kernlet.frontends.tflite import gains, schema
from kernlet.frontends.tflite.custom_options import write_custom_options
from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.base import OPERATORS, custom_code
from kernlet.ops.options import Option
from kernlet.ops.recurrent.lstm import UNPROJECTED, has_projection

_BUFFER_ALIGNMENT = 16


def write_flatbuffer(graph: Graph, identifier: bytes = schema.CIRCLE) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(_Writer(identifier).model(graph).Pack(builder), file_identifier=identifier)
    return bytes(builder.Output())


def _make(name: str, /, **fields: Any) -> Any:
    made = schema.table(name)()
    vars(made).update(fields)
    return made


def _code(names: dict[int, str], name: str) -> int:
    return next(code for code, known in names.items() if known == name)


class _AlignedBuffer:
    """The schema asks for an alignment that the bindings leave out. Runtimes read weights where they lie."""

    def __init__(self, contents: Array) -> None:
        self._contents = contents

    def Pack(self, builder: Any) -> Any:
        builder.Prep(_BUFFER_ALIGNMENT, len(self._contents))
        return _make("Buffer", data=self._contents).Pack(builder)


class _Writer:
    def __init__(self, identifier: bytes) -> None:
        self._identifier = identifier
        self._buffers = [_make("Buffer")]
        self._subgraphs: list[Any] = []
        self._operators: dict[str, int] = {}
        self._gains: dict[gains.Place, Array] = {}

    def model(self, graph: Graph) -> Any:
        self._subgraph(graph)
        return _make(
            "Model",
            version=3 if self._identifier == schema.TFLITE else 0,
            operatorCodes=[_operator_code(op) for op in self._operators],
            subgraphs=self._subgraphs,
            buffers=self._buffers,
            metadata=[self._metadata(gains.METADATA_NAME, gains.write_gains(self._gains))] if self._gains else None,
            signatureDefs=[_signature(graph)] if graph.input_names or graph.output_names else None,
        )

    def _metadata(self, name: bytes, contents: bytes) -> Any:
        self._buffers.append(_AlignedBuffer(np.frombuffer(contents, np.uint8)))
        return _make("Metadata", name=name, buffer=len(self._buffers) - 1)

    def _subgraph(self, graph: Graph) -> int:
        numbers = {tensor: number for number, tensor in enumerate(graph.tensors())}
        computed = graph.producers()  # their values may be known already, but runtimes must be able to write them
        stored = _make(
            "SubGraph",
            name=graph.name,
            tensors=[self._tensor(tensor.derive(data=None) if tensor in computed else tensor) for tensor in numbers],
            inputs=[numbers[tensor] for tensor in graph.inputs],
            outputs=[numbers[tensor] for tensor in graph.outputs],
        )
        index = len(self._subgraphs)
        self._subgraphs.append(stored)
        self._gains |= {(index, at): tensor.gains for tensor, at in numbers.items() if tensor.gains is not None}
        stored.operators = [self._node(node, numbers) for node in graph.nodes]
        for node, operator in zip(graph.nodes, stored.operators, strict=True):
            if intermediates := _intermediates(node):
                operator.intermediates = [len(stored.tensors) + at for at in range(len(intermediates))]
                stored.tensors += map(self._tensor, intermediates)
        return index

    def _tensor(self, tensor: Tensor) -> Any:
        type_name = next(name for name, dtype in schema.DTYPES.items() if dtype == tensor.dtype)
        stored = _make("Tensor", name=tensor.name, shape=list(tensor.shape), isVariable=tensor.is_variable)
        stored.type = _code(schema.TYPE_NAMES[self._identifier], type_name.replace("8", "4" if tensor.is_4bit else "8"))
        if tensor.data is not None:
            contents = np.frombuffer(tensor.data.tobytes(), np.uint8)
            if tensor.is_4bit:
                nibbles = np.pad(contents & 15, (0, tensor.size % 2))
                contents = nibbles[0::2] | nibbles[1::2] << 4
            stored.buffer = len(self._buffers)
            self._buffers.append(_AlignedBuffer(contents))
        if quantization := tensor.quantization:
            stored.quantization = _make(
                "QuantizationParameters",
                scale=quantization.scales.tolist(),
                zeroPoint=quantization.zero_points.tolist(),
                quantizedDimension=quantization.axis,
            )
        return stored

    def _node(self, node: Node, numbers: dict[Tensor, int]) -> Any:
        stored = _make(
            "Operator",
            opcodeIndex=self._operators.setdefault(node.title, len(self._operators)),
            inputs=[numbers[operand] if operand else -1 for operand in node.operands],
            outputs=[numbers[tensor] for tensor in node.outputs],
        )
        if custom_code(node.title) is not None:
            options = bytes(node.stored_options) if node.known_as else write_custom_options(node)
            stored.customOptions = np.frombuffer(options, np.uint8)
            return stored
        name, fields = schema.OPTIONS_TABLES.get(node.op), self._option_fields(node)
        if name and (fields or _uses_options(node)):
            stored.builtinOptionsType = _code(schema.OPTIONS_TABLE_NAMES, name)
            stored.builtinOptions = _make(name, **fields)
        return stored

    def _option_fields(self, node: Node) -> dict[str, Any]:
        name, fields = schema.OPTIONS_TABLES.get(node.op), {}
        storable = schema.option_fields(name) if name else {}
        for key, value in node.options.items():
            if _is_hint(node, key):
                continue
            names = schema.ENUMERATED_OPTIONS.get(key)
            if key not in storable or (names and value not in names.values()):
                raise ModelError(f"a model file cannot store the option {key} = {value!r:.60} of {node.op}")
            if isinstance(value, Graph):
                fields[storable[key][0]] = self._subgraph(value)
            else:
                fields[storable[key][0]] = _code(names, value) if names else value
        return fields


def _intermediates(node: Node) -> list[Tensor]:
    """LiteRT's integer LSTM needs five, and takes the scale of the hidden state from the last.

    With a projection, that is the state before it, whose scale is not the output's.
    """
    if node.op != "UNIDIRECTIONAL_SEQUENCE_LSTM" or not node.outputs:
        return []
    if not (quantization := UNPROJECTED.of(node) if has_projection(node) else node.output.quantization):
        return []
    gates = [Tensor(f"{gate} gate", np.dtype(np.float32), (0,)) for gate in ("input", "forget", "cell", "output")]
    return [*gates, node.output.derive(name="hidden state", shape=(0,), data=None, quantization=quantization)]


def _uses_options(node: Node) -> bool:
    """Then the table is written even if it is empty: without it, TFLM takes every option as 0, not as its default."""
    return node.op in OPERATORS and any(isinstance(option, Option) for option in OPERATORS[node.op].options)


def _is_hint(node: Node, key: str) -> bool:
    option = OPERATORS[node.op].options_by_name.get(key) if node.op in OPERATORS else None
    return isinstance(option, Option) and option.is_hint


def _operator_code(op: str) -> Any:
    custom = custom_code(op)
    code = _code(schema.OPERATOR_NAMES, "CUSTOM" if custom else op)
    short_code = min(code, schema.EXTENDED_OPERATOR_CODE)
    version = 2 if op == "BROADCAST_TO" else 1  # LiteRT has withdrawn that operator's first version
    return _make("OperatorCode", builtinCode=code, deprecatedBuiltinCode=short_code, customCode=custom, version=version)


def _signature(graph: Graph) -> Any:
    numbers = {tensor: number for number, tensor in enumerate(graph.tensors())}
    inputs, outputs = (
        [_make("TensorMap", name=name, tensorIndex=numbers[tensor]) for name, tensor in zip(names, group, strict=False)]
        for names, group in ((graph.input_names, graph.inputs), (graph.output_names, graph.outputs))
    )
    return _make("SignatureDef", signatureKey="serving_default", inputs=inputs, outputs=outputs)
