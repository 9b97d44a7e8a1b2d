"""The options of a custom operator, which a file holds as a FlexBuffer map."""

import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from flatbuffers import flexbuffers

from kernlet.errors import ModelError
from kernlet.ir.graph import Node
from kernlet.ops.base import OPERATORS, Refusal, require
from kernlet.ops.options import Ignored, Option

NOT_A_MAP = "its options are damaged, or are not a FlexBuffer map"

_DAMAGED = (struct.error, IndexError, KeyError, ValueError, TypeError, OverflowError, AssertionError)
_MOST_BYTES, MOST_BYTES_IN_ALL = 1 << 16, 1 << 20  # for a node, and for a model


def read_custom_options(stored: bytes, node: Node) -> None:
    """Gives the node the options that its operator declares, or else a defect."""
    try:
        node.options |= parse_custom_options(stored, OPERATORS[node.op].options_by_name)
    except Refusal as refusal:
        node.defect = str(refusal)


def parse_custom_options(
    stored: bytes, declarations: Mapping[str, Option[Any] | Ignored], owner: str = "kernlet"
) -> dict[str, Any]:
    """Raises Refusal."""
    options = {}
    for key, value in _entries(stored).items():
        if (declared := declarations.get(key)) is None:
            raise Refusal(f"it sets the option {key}, which {owner} does not have")
        if value is not None:
            options[key] = value if isinstance(declared, Ignored) else _as_declared(declared, value)
    return options


def write_custom_options(node: Node) -> bytes:
    """Defaults are written too, because TFLM finds an option by its position among the sorted keys."""
    declared = OPERATORS[node.op].options if node.op in OPERATORS else ()
    values = {option.name: option.default for option in declared if isinstance(option, Option)} | node.options
    hints = {option.name for option in declared if isinstance(option, Option) and option.is_hint}
    try:
        return bytes(flexbuffers.Dumps({key: _plain(values[key]) for key in sorted(values.keys() - hints)}))
    except (TypeError, ValueError):
        raise ModelError(f"a model file cannot store the options {node.options!r:.60} of {node.op}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _entries(stored: bytes) -> dict[str, Any]:
    if not stored:
        return {}
    require(len(stored) <= _MOST_BYTES, f"its options have {len(stored):,} bytes, past the limit of {_MOST_BYTES:,}")
    try:
        return _Decoder(stored).entries()
    except _DAMAGED:
        raise Refusal(NOT_A_MAP) from None


class _Decoder:
    """Values can be shared and can contain themselves, so the library's own walk might never end."""

    def __init__(self, stored: bytes) -> None:
        self._stored = stored
        self._allowance = 4 * len(stored)

    def entries(self) -> dict[str, Any]:
        root = flexbuffers.GetRoot(self._stored).AsMap
        pairs = zip(self._items(root.Keys), self._items(root.Values), strict=True)
        return {self._scalar(key): self._value(value) for key, value in pairs}

    def _spend(self, amount: int) -> None:
        self._allowance -= amount
        if self._allowance < 0:
            raise ValueError

    def _items(self, vector: Any) -> list[Any]:
        self._spend(len(vector))
        return [vector[index] for index in range(len(vector))]

    def _value(self, stored: Any) -> Any:
        if stored.IsTypedVector or stored.IsFixedTypedVector:
            vector = stored.AsTypedVector if stored.IsTypedVector else stored.AsFixedTypedVector
        elif stored.IsVector and not stored.IsMap:
            vector = stored.AsVector
        else:
            return self._scalar(stored)
        return tuple(map(self._scalar, self._items(vector)))

    def _scalar(self, stored: Any) -> Any:
        require(not (stored.IsVector or stored.IsTypedVector), "one of its options is a map or a list of lists")
        value = stored.Value
        self._spend(len(value) if isinstance(value, str | bytes) else 0)
        return value


def _as_declared(option: Option[Any], value: Any) -> Any:
    """Writers differ in how they store a flag, and a whole number that is meant as a float."""
    wanted = type(option.default)
    if not option.types and wanted in (bool, int, float) and isinstance(value, int):
        value = wanted(value)
    require(option.accepts(value), f"its option {option.name} cannot be {value!r:.60}")
    return value
