"""What the reader and the writer know of the TFLite and Circle schemas. Circle's bindings serve for both."""

import re
from functools import cache
from typing import Any

import flatbuffers
import numpy as np
from circle_schema import circle

from kernlet.ir.graph import RESOURCE, Array

TFLITE, CIRCLE = b"TFL3", b"CIR0"
EXTENDED_OPERATOR_CODE = 127  # in the old 8-bit field, says that the code is in the 32-bit one
_RENAMED_BY_CIRCLE = {"adjointLhs": "adj_x", "adjointRhs": "adj_y"}


def enumeration(name: str) -> dict[int, str]:
    members = vars(getattr(getattr(circle, name), name))
    return {value: key for key, value in members.items() if not key.startswith("_")}


def table(name: str) -> Any:
    """The class that holds a whole table as Python values."""
    return getattr(getattr(circle, name), f"{name}T")


def vector(stored: Any, field: str) -> Array:
    """The bindings give 0 for a vector that is absent."""
    return np.asarray(getattr(stored, f"{field}AsNumpy")()) if getattr(stored, f"{field}Length")() else np.zeros(0, int)


def _option_name(attribute: str) -> str:
    """A field such as thenSubgraphIndex becomes then_subgraph, because the option holds the graph itself."""
    name = _RENAMED_BY_CIRCLE.get(attribute) or re.sub("(?=[A-Z])", "_", attribute).lower()
    return name.replace("_subgraph_index", "_subgraph")


OPERATOR_NAMES = enumeration("BuiltinOperator")
OPTIONS_TABLE_NAMES = enumeration("BuiltinOptions")
ENUMERATED_OPTIONS = {
    "padding": enumeration("Padding"),
    "fused_activation_function": enumeration("ActivationFunctionType"),
    "weights_format": enumeration("FullyConnectedOptionsWeightsFormat"),
    "quantized_bias_type": enumeration("TensorType"),
    "mode": enumeration("MirrorPadMode"),
}

_SHARED_TYPES = {code: name for code, name in enumeration("TensorType").items() if code >= 0}
TYPE_NAMES = {
    CIRCLE: enumeration("TensorType"),
    TFLITE: {**_SHARED_TYPES, 19: "INT2", 20: "UINT4", 21: "FLOAT8", 22: "FLOAT8"},
}
_NUMPY_TYPES = ("BOOL INT8 UINT8 INT16 UINT16 INT32 UINT32 INT64 UINT64 FLOAT16 FLOAT32 FLOAT64 COMPLEX64").split()  # noqa: SIM905
DTYPES: dict[str, np.dtype[Any]] = {
    **{name: np.dtype(name.lower()) for name in _NUMPY_TYPES},
    "RESOURCE": RESOURCE,
    "INT4": np.dtype("int8"),
    "UINT4": np.dtype("uint8"),
}

# An options table is named after its operator, as LeakyReluOptions is. These are all of the schema's exceptions.
_IRREGULAR_TABLES = {
    "L2NormOptions": "L2_NORMALIZATION",
    "Pool2DOptions": "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D",
    "RandomOptions": "RANDOM_STANDARD_NORMAL RANDOM_UNIFORM MULTINOMIAL",
    "ReducerOptions": "SUM MEAN REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ANY REDUCE_ALL",
    "SequenceRNNOptions": "UNIDIRECTIONAL_SEQUENCE_RNN",
}


def _options_tables() -> dict[str, str]:
    by_letters = {name.removesuffix("Options").upper(): name for name in OPTIONS_TABLE_NAMES.values()}
    regular = {op: name for op in OPERATOR_NAMES.values() if (name := by_letters.get(op.replace("_", "")))}
    return regular | {op: name for name, ops in _IRREGULAR_TABLES.items() for op in ops.split()}


OPTIONS_TABLES = _options_tables()


@cache
def option_fields(name: str) -> dict[str, tuple[str, Any]]:
    """For each option of a table: the attribute that holds it in the bindings, and its default there."""
    return {_option_name(attribute): (attribute, default) for attribute, default in vars(table(name)()).items()}


@cache
def slot_count(name: str) -> int:
    """How many fields the bindings know in a table, deprecated ones included."""
    builder = flatbuffers.Builder()
    getattr(circle, name).Start(builder)
    return len(builder.current_vtable)
