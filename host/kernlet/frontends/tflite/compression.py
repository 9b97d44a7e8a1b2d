"""Expands the constants that TFLM's tool has compressed into packed indices and tables of values.

The tool puts a TFLM_DECODE node before each use of one. Its first releases listed them in the model's metadata instead.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from flatbuffers import number_types, table

from kernlet import limits
from kernlet.errors import ModelError
from kernlet.ir.graph import RESOURCE, Array, Graph, Node, Tensor
from kernlet.ops.base import Refusal, custom, require

DECODE = custom("TFLM_DECODE")
METADATA_NAME = b"COMPRESSION_METADATA"

# The method, the header's version, the method's version, the axis and the index's bits, and the length of a table.
_HEADER = struct.Struct("<BB2xBBB9x")
_LOOKUP, _OTHER_METHODS = 0, {1: "Huffman coding", 2: "pruning"}
_NO_AXIS = 15
_MOST_BITS = 7


@dataclass(frozen=True)
class Listed:
    """What the metadata says of one tensor."""

    value_buffer: int
    bits: int


def expand_decoded(graph: Graph, spend: Callable[[int], object]) -> None:
    """Turns the results of each TFLM_DECODE into constants, or gives it a defect. `spend` gets their sizes first."""
    for node in graph.nodes:
        if node.op == DECODE:
            try:
                _expand(node, spend)
                node.defect = None
            except Refusal as refusal:
                node.defect = str(refusal)
    graph.nodes = [node for node in graph.nodes if node.op != DECODE or node.defect]


def _expand(node: Node, spend: Callable[[int], object]) -> None:
    is_paired = len(node.operands) == len(node.inputs) == 2 * len(node.outputs)
    require(is_paired, "it must have two operands for each output")
    stored = [tensor.data for tensor in node.inputs if tensor.data is not None]
    require(len(stored) == len(node.inputs), "it decodes a tensor that is not a constant")
    for packed, ancillary, output in zip(stored[::2], stored[1::2], node.outputs, strict=True):
        _require_expandable(output)
        spend(output.nbytes + packed.nbytes + ancillary.nbytes)
        output.data = _decode(packed.tobytes(), ancillary.tobytes(), output)


def _decode(packed: bytes, ancillary: bytes, output: Tensor) -> Array:
    require(len(ancillary) >= _HEADER.size, f'the tables of "{output.name}" have no header')
    method, header_version, version, layout, length = _HEADER.unpack_from(ancillary)
    name = _OTHER_METHODS.get(method, f"method {method}")
    require(method == _LOOKUP, f'"{output.name}" is compressed by {name}, but kernlet reads only look-up tables')
    require(
        header_version == version == 1, f'the tables of "{output.name}" are of a version that kernlet does not know'
    )
    values, axis = ancillary[_HEADER.size :], layout >> 4
    tables = 1 if axis == _NO_AXIS or not length else len(values) // (length * output.dtype.itemsize)
    if axis == 0 and output.shape[:1] != (tables,) and output.quantization:  # the field is newer than the operator
        axis = output.quantization.axis
    return _look_up(packed, layout & _MOST_BITS, values, output, None if tables == 1 else axis)


def expand_listed(packed: Array, values: Array, bits: int, tensor: Tensor) -> Array:
    """It has a table for each of its scales."""
    axis = tensor.quantization.axis if tensor.quantization and tensor.has_channel_scales else None
    try:
        _require_expandable(tensor)
        return _look_up(packed.tobytes(), bits, values.tobytes(), tensor, axis)
    except Refusal as refusal:
        raise ModelError(str(refusal)) from None


def _require_expandable(tensor: Tensor) -> None:
    require(not tensor.defect, f'"{tensor.name}" {tensor.defect}')
    fits = tensor.dtype != RESOURCE and min(tensor.shape, default=1) > 0 and tensor.nbytes <= limits.TENSOR_BYTES
    require(fits, f'"{tensor.name}" is compressed, and {tensor} is empty or too large to expand')


def _look_up(packed: bytes, bits: int, values: bytes, tensor: Tensor, axis: int | None) -> Array:
    """With an axis, there is a table for each position along it."""
    name = f'"{tensor.name}"'
    require(0 < bits <= _MOST_BITS, f"{name} has indices of {bits} bits, not of 1 to {_MOST_BITS}")
    require(8 * len(packed) >= tensor.size * bits, f"{name} is {tensor}, but has {len(packed):,} bytes of indices")
    require(axis is None or axis < tensor.rank, f"{name} has a table for each entry of axis {axis}, but is {tensor}")
    count = 1 if axis is None else tensor.shape[axis]
    is_whole = len(values) % (count * tensor.dtype.itemsize) == 0
    require(is_whole, f"{len(values):,} bytes are not {count:,} equal tables for {name}")
    tables = np.frombuffer(values, np.uint8) != 0 if tensor.dtype.kind == "b" else np.frombuffer(values, tensor.dtype)
    tables, indices = tables.reshape(count, -1), _unpack(packed, bits, tensor.size).reshape(tensor.shape)
    require(indices.max() < tables.shape[1], f"{name} has the index {indices.max()} in a table of {tables.shape[1]}")
    channels = np.arange(count).reshape([-1 if each == axis else 1 for each in range(tensor.rank)])
    return np.asarray(tables[channels, indices])


def _unpack(packed: bytes, bits: int, count: int) -> Array:
    """The highest bit comes first. Every `bits` bytes hold eight indices, which are read as one big-endian word."""
    groups = -(-count // 8)
    words = np.zeros((groups, 8), np.uint8)
    words[:, -bits:] = np.frombuffer(packed.ljust(groups * bits, b"\0"), np.uint8, groups * bits).reshape(-1, bits)
    columns = [(words.view(">u8") >> place * bits).astype(np.uint8) for place in reversed(range(8))]
    return np.asarray(np.hstack(columns).ravel()[:count] & (1 << bits) - 1)


def listed_tensors(metadata: bytes, subgraph: int, spend: Callable[[int], object]) -> dict[int, Listed]:
    """By their indices in the subgraph. The metadata is a FlatBuffer of its own, for which there are no bindings."""
    if not metadata:
        return {}
    root = table.Table(metadata, int.from_bytes(metadata[:4], "little"))
    if (version := _scalar(root, 0, number_types.Uint32Flags, 1)) != 1:
        raise ModelError(f"its compression metadata is of version {version}, which kernlet does not know")
    if subgraph >= _length(root, 1):
        return {}
    listing = _entry(root, 1, subgraph)
    spend(_length(listing, 0))
    return {
        _scalar(entry, 0, number_types.Int32Flags): Listed(
            _scalar(entry, 1, number_types.Uint32Flags), _scalar(entry, 2, number_types.Uint8Flags)
        )
        for entry in (_entry(listing, 0, index) for index in range(_length(listing, 0)))
    }


def _slot(field: int) -> int:
    return 4 + 2 * field  # a vtable has two sizes, and then an entry for each field


def _scalar(parent: Any, field: int, flags: Any, default: int = 0) -> int:
    return int(parent.GetSlot(_slot(field), default, flags))


def _length(parent: Any, field: int) -> int:
    return int(parent.VectorLen(offset)) if (offset := parent.Offset(_slot(field))) else 0


def _entry(parent: Any, field: int, index: int) -> Any:
    """Of a vector of tables."""
    return table.Table(parent.Bytes, parent.Indirect(parent.Vector(parent.Offset(_slot(field))) + 4 * index))
