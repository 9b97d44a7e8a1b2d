"""Reads a TFLite or Circle file into a graph."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np
from circle_schema import circle

from kernlet import limits
from kernlet.errors import ModelError
from kernlet.frontends.signatures import Signature
from kernlet.frontends.tflite import compression, gains, schema
from kernlet.frontends.tflite.advice import custom_operator_advice
from kernlet.frontends.tflite.composites import BODY, COMPOSITE, inline_composites
from kernlet.frontends.tflite.custom_options import MOST_BYTES_IN_ALL, read_custom_options
from kernlet.frontends.tflite.repairs import repair
from kernlet.frontends.tflite.repairs.stored_weights import settle_weights
from kernlet.frontends.tflite.schema import vector
from kernlet.frontends.tflite.tensors import buffer_contents, read_tensor, text
from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.base import OPERATORS, custom, custom_code
from kernlet.ops.recurrent.lstm import UNPROJECTED

# How the bindings report an offset or a length that points outside the file.
_OUT_OF_BOUNDS = (struct.error, IndexError, ValueError, TypeError, OverflowError)
_NEWER_SLOTS = 8  # how far past a table's known fields to look for others
_LSTM_INTERMEDIATES = 5


def is_flatbuffer(file: bytes, name: str) -> bool:
    return file[4:8] in (schema.TFLITE, schema.CIRCLE)


def read_tflite(file: bytes, name: str, signature: str | None) -> Graph:
    graph = read_flatbuffer(file, name, signature)
    repair(graph, is_circle=file[4:8] == schema.CIRCLE)
    return graph


def read_flatbuffer(file: bytes, name: str, signature: str | None = None) -> Graph:
    """The graph before the repairs. Without the key of a signature, it is the file's first subgraph."""
    with _naming_errors(file, name):
        return _Reader(file).read(name, signature)


def read_signatures(file: bytes, name: str) -> list[Signature]:
    with _naming_errors(file, name):
        return _Reader(file).signatures()


@contextmanager
def _naming_errors(file: bytes, name: str) -> Iterator[None]:
    try:
        yield
    except _OUT_OF_BOUNDS:
        raise ModelError(f"{name} is truncated or damaged: it points outside its own {len(file):,} bytes") from None
    except ModelError as error:
        raise ModelError(f"{name} cannot be read: {error}") from None


class _Reader:
    def __init__(self, file: bytes) -> None:
        self._file = file
        self._model = circle.Model.Model.GetRootAs(file)
        # Tables can be shared, so a small file can describe a huge model.
        self._allowance = {
            "operators": limits.OPERATORS,
            "tensors": limits.TENSORS,
            "signatures": limits.TENSORS,
            "entries of metadata": limits.TENSORS,
            "operands": 4 * limits.TENSORS,
            "bytes of constants": limits.PAYLOAD_BYTES,
            "bytes of custom options": MOST_BYTES_IN_ALL,
        }
        self._spent = dict.fromkeys(self._allowance, 0)

    def read(self, name: str, key: str | None) -> Graph:
        signature = self._signature(key)
        subgraph = signature.SubgraphIndex() if signature else 0
        graph, tensors = self._subgraph(subgraph, depth=0)
        graph.name = name
        stored = self._model.Subgraphs(subgraph)
        for index, tensor in zip(vector(stored, "Inputs").tolist(), graph.inputs, strict=True):
            _mark_unknown_axes(tensor, vector(stored.Tensors(index), "ShapeSignature")[: limits.RANK].tolist())
        if not graph.outputs:
            raise ModelError("it has no outputs")
        if signature:
            graph.input_names = self._names(signature, "Inputs", graph.inputs, tensors)
            graph.output_names = self._names(signature, "Outputs", graph.outputs, tensors)
        return graph

    def signatures(self) -> list[Signature]:
        found, has_default = [], False
        for stored in self._stored_signatures():
            inputs, outputs = (tuple(self._entries(stored, field).values()) for field in ("Inputs", "Outputs"))
            is_default = stored.SubgraphIndex() == 0 and not has_default
            found.append(Signature(text(stored.SignatureKey()), inputs, outputs, is_default))
            has_default |= is_default
        return found

    def _spend(self, what: str, amount: int) -> int:
        self._spent[what] += amount
        if self._spent[what] > self._allowance[what]:
            raise ModelError(f"it has more than the limit of {self._allowance[what]:,} {what}")
        return amount

    def _subgraph(self, index: int, depth: int) -> tuple[Graph, list[Tensor]]:
        """Read afresh for each use, because each may give it other shapes."""
        if not 0 <= index < self._model.SubgraphsLength():
            raise ModelError(f"it has no subgraph {index}")
        if depth > limits.SUBGRAPH_DEPTH:
            raise ModelError(f"its subgraphs nest deeper than the limit of {limits.SUBGRAPH_DEPTH}")
        stored = self._model.Subgraphs(index)
        operator_count = self._spend("operators", stored.OperatorsLength())
        listed = compression.listed_tensors(self._compression, index, partial(self._spend, "entries of metadata"))
        tensor_count = self._spend("tensors", stored.TensorsLength())
        tensors = [self._tensor(stored.Tensors(at), listed.get(at)) for at in range(tensor_count)]
        for at, tensor in enumerate(tensors):
            tensor.gains = self._gains.get((index, at))
        nodes = [self._node(stored.Operators(at), tensors, depth) for at in range(operator_count)]
        inputs, outputs = (self._tensors(stored, field, tensors) for field in ("Inputs", "Outputs"))
        graph = Graph(text(stored.Name()), nodes, inputs, outputs)
        _check_order(graph)
        inline_composites(graph)
        compression.expand_decoded(graph, partial(self._spend, "bytes of constants"))
        settle_weights(graph)
        return graph, tensors

    @cached_property
    def _compression(self) -> bytes:
        """The metadata that lists compressed tensors. It is empty in most files."""
        return self._metadata(compression.METADATA_NAME)

    @cached_property
    def _gains(self) -> dict[gains.Place, Array]:
        return gains.read_gains(self._metadata(gains.METADATA_NAME), partial(self._spend, "entries of metadata"))

    def _metadata(self, name: bytes) -> bytes:
        for entry in map(self._model.Metadata, range(self._spend("entries of metadata", self._model.MetadataLength()))):
            if entry.Name() == name:
                return buffer_contents(entry.Buffer(), self._model, self._file).tobytes()
        return b""

    def _expand(self, listed: compression.Listed, packed: Array, tensor: Tensor) -> Array:
        values = buffer_contents(listed.value_buffer, self._model, self._file)
        self._spend("bytes of constants", len(packed) + len(values))
        return compression.expand_listed(packed, values, listed.bits, tensor)

    def _tensor(self, stored: Any, listed: compression.Listed | None) -> Tensor:
        expand = partial(self._expand, listed) if listed else None
        tensor = read_tensor(stored, self._model, self._file, self._file[4:8], expand)
        self._spend("bytes of constants", 0 if tensor.data is None else tensor.nbytes)
        return tensor

    def _operands(self, stored: Any, field: str, tensors: list[Tensor]) -> list[Tensor | None]:
        indices = vector(stored, field)
        self._spend("operands", len(indices))
        if len(wrong := indices[(indices < -1) | (indices >= len(tensors))]):
            raise ModelError(f"it names tensor {wrong[0]}, but there are {len(tensors)}")
        return [tensors[index] if index >= 0 else None for index in indices.tolist()]

    def _tensors(self, stored: Any, field: str, tensors: list[Tensor]) -> list[Tensor]:
        operands = self._operands(stored, field, tensors)
        if None in operands:
            raise ModelError("an input or output is missing")
        return [operand for operand in operands if operand]

    def _node(self, stored: Any, tensors: list[Tensor], depth: int) -> Node:
        op = self._operator_name(stored.OpcodeIndex())
        node = Node(op, self._operands(stored, "Inputs", tensors), self._tensors(stored, "Outputs", tensors))
        if op == COMPOSITE:
            self._read_body(stored, node, depth)
        elif (code := custom_code(op)) is None:
            if op in OPERATORS:
                self._read_options(stored, node, depth)
                _read_intermediates(stored, node, tensors)
        else:
            node.stored_options = vector(stored, "CustomOptions")
            if op in OPERATORS:
                self._spend("bytes of custom options", len(node.stored_options))
                read_custom_options(bytes(node.stored_options), node)
            else:
                node.defect = custom_operator_advice(code)
        return node

    def _operator_name(self, index: int) -> str:
        if index >= self._model.OperatorCodesLength():
            raise ModelError(f"it names operator code {index}, but there are {self._model.OperatorCodesLength()}")
        stored = self._model.OperatorCodes(index)
        code = stored.DeprecatedBuiltinCode()
        # Not the usual max() of the two: Circle's own codes are negative, and its old files leave the new field 0.
        if code in (schema.EXTENDED_OPERATOR_CODE, 0):
            code = stored.BuiltinCode()
        name = schema.OPERATOR_NAMES.get(code, f"operator {code}")
        return custom(text(stored.CustomCode())) if name == "CUSTOM" else name

    def _read_options(self, stored: Any, node: Node, depth: int) -> None:
        """The table of another operator counts as no table, as in TFLM and LiteRT."""
        name, position = schema.OPTIONS_TABLE_NAMES.get(stored.BuiltinOptionsType()), stored.BuiltinOptions()
        if name is None or position is None or name != schema.OPTIONS_TABLES.get(node.op):
            return
        values = schema.table(name).InitFromBuf(position.Bytes, position.Pos)
        for key, (attribute, default) in schema.option_fields(name).items():
            value = getattr(values, attribute)
            if value is not None and key in OPERATORS[node.op].options_by_name:
                node.options[key] = self._option_value(key, value, depth)
            elif not np.array_equal(value, default):
                node.defect = f"it sets the option {key}, which kernlet does not have"
        first_unknown = schema.slot_count(name)
        for slot in range(first_unknown, first_unknown + _NEWER_SLOTS):
            if position.Offset(4 + 2 * slot):  # a vtable has two sizes, and then an entry for each field
                node.defect = f"it sets field {slot} of {name}, which is newer than the schema that kernlet knows"

    def _read_body(self, stored: Any, node: Node, depth: int) -> None:
        name, position = "StableHLOCompositeOptions", stored.BuiltinOptions2()
        if position and stored.BuiltinOptions2Type() == getattr(circle.BuiltinOptions2.BuiltinOptions2, name):
            options = getattr(getattr(circle, name), name)()
            options.Init(position.Bytes, position.Pos)
            node.options[BODY] = self._subgraph(options.DecompositionSubgraphIndex(), depth + 1)[0]

    def _option_value(self, key: str, value: Any, depth: int) -> Any:
        if key in schema.ENUMERATED_OPTIONS:
            return schema.ENUMERATED_OPTIONS[key].get(value, str(value))
        if key.endswith("_subgraph"):
            return self._subgraph(value, depth + 1)[0]
        if isinstance(value, np.ndarray):
            return tuple(value[: self._spend("operands", len(value))].tolist())
        return text(value) if isinstance(value, bytes) else value

    def _stored_signatures(self) -> Iterator[Any]:
        return map(self._model.SignatureDefs, range(self._spend("signatures", self._model.SignatureDefsLength())))

    def _signature(self, key: str | None) -> Any | None:
        for stored in self._stored_signatures():
            if stored.SubgraphIndex() == 0 if key is None else text(stored.SignatureKey()) == key:
                return stored
        return None

    def _entries(self, signature: Any, field: str) -> dict[int, str]:
        """The signature's name for each input or output, by the tensor's index."""
        count = self._spend("operands", getattr(signature, f"{field}Length")())
        return {entry.TensorIndex(): text(entry.Name()) for entry in map(getattr(signature, field), range(count))}

    def _names(self, signature: Any, field: str, interface: list[Tensor], tensors: list[Tensor]) -> tuple[str, ...]:
        names = {tensors[index]: name for index, name in self._entries(signature, field).items()}
        return tuple(names.get(tensor, tensor.name) for tensor in interface)


def _read_intermediates(stored: Any, node: Node, tensors: list[Tensor]) -> None:
    """They have no values, and only hold scales for the inside of an LSTM."""
    if UNPROJECTED in OPERATORS[node.op].options and stored.IntermediatesLength() == _LSTM_INTERMEDIATES:
        last = tensors[stored.Intermediates(_LSTM_INTERMEDIATES - 1)]
        if last.quantization and not last.has_channel_scales:
            node.options[UNPROJECTED.name] = last.quantization


def _mark_unknown_axes(tensor: Tensor, signature: list[int]) -> None:
    if len(signature) == tensor.rank:
        tensor.shape = tuple(
            (-1 if axis else 1) if declared == -1 and size <= 1 else size
            for axis, (size, declared) in enumerate(zip(tensor.shape, signature, strict=True))
        )


def _check_order(graph: Graph) -> None:
    """Every tensor has one source, which comes before its uses."""
    available: set[Tensor] = set()

    def define(tensor: Tensor) -> None:
        if tensor in available:
            raise ModelError(f'"{tensor.name}" is written twice, or after it is used')
        tensor.data, tensor.is_variable = None, False
        available.add(tensor)

    def use(tensor: Tensor) -> None:
        if tensor not in available and tensor.data is None and not tensor.is_variable and not tensor.defect:
            if tensor.size == 0 and min(tensor.shape) == 0:
                tensor.data = np.zeros(tensor.shape, tensor.dtype)
            else:  # not an error yet: it may be a custom operator's scratch, and that node is the better message
                tensor.defect = "is used before anything writes it"
        available.add(tensor)

    for tensor in graph.inputs:
        define(tensor)
    for node in graph.nodes:
        for tensor in node.inputs:
            use(tensor)
        for tensor in node.outputs:
            define(tensor)
    for tensor in graph.outputs:
        use(tensor)
