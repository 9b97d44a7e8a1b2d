"""Reads one tensor of a TFLite or Circle file."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kernlet import limits
from kernlet.errors import ModelError
from kernlet.frontends.tflite.schema import CIRCLE, DTYPES, TYPE_NAMES, vector
from kernlet.frontends.tflite.sparsity import stored_positions
from kernlet.ir.graph import Array, Quantization, Tensor

_LONGEST_NAME = 200

Expand = Callable[[Array, Tensor], Array]  # from the bytes of a compressed constant to its values


def text(stored: bytes | None) -> str:
    """Names are only ever shown, so a long one keeps its end, which tells layers apart."""
    name = stored or b""
    return ("..." if len(name) > _LONGEST_NAME else "") + name[-_LONGEST_NAME:].decode(errors="replace")


def read_tensor(stored: Any, model: Any, file: bytes, identifier: bytes, expand: Expand | None = None) -> Tensor:
    name, shape = text(stored.Name()), vector(stored, "Shape")
    if len(shape) > limits.RANK:
        raise ModelError(f'"{name}" has rank {len(shape)}, past the limit of {limits.RANK}')
    type_name = TYPE_NAMES[identifier].get(stored.Type(), str(stored.Type()))
    tensor = Tensor(name, DTYPES.get(type_name, np.dtype("uint8")), tuple(shape.tolist()))
    tensor.is_variable, tensor.is_4bit = bool(stored.IsVariable()), type_name in ("INT4", "UINT4")
    contents = buffer_contents(stored.Buffer(), model, file)
    if type_name not in DTYPES:
        tensor.foreign_type = type_name.lower()
        tensor.defect = f"is of type {tensor.foreign_type}, which kernlet does not have"
    elif stored.CompressionType():  # TFLite keeps its external buffer in this slot
        tensor.defect = "is compressed" if identifier == CIRCLE else "has its data in another file"
    elif expand:
        tensor.data = contents  # until its scales are known, which say how many tables it has
    elif stored.Sparsity() and not tensor.is_variable:
        tensor.data = _sparse_values(contents, tensor, stored.Sparsity())
    elif len(contents) and not tensor.is_variable:
        tensor.data = _values(contents, tensor)
    elif tensor.is_4bit:
        tensor.defect = "has 4 bits, which only constants may"
    if (parameters := stored.Quantization()) and tensor.dtype.kind in "iu" and not tensor.defect:
        _read_quantization(parameters, tensor)
    if expand:
        tensor.data = expand(contents, tensor)
    return tensor


def buffer_contents(index: int, model: Any, file: bytes) -> Array:
    if index >= model.BuffersLength():
        if index == 0:
            return np.zeros(0, np.uint8)
        raise ModelError(f"a tensor names buffer {index}, but there are {model.BuffersLength()}")
    buffer = model.Buffers(index)
    if buffer.Offset() > 1:  # stored after the FlatBuffer
        return np.frombuffer(file, np.uint8, buffer.Size(), buffer.Offset())
    return vector(buffer, "Data")


def _values(contents: Array, tensor: Tensor) -> Array:
    needed = (tensor.size + 1) // 2 if tensor.is_4bit else tensor.nbytes
    if min(tensor.shape, default=0) < 0 or len(contents) != needed:
        raise ModelError(f'"{tensor.name}" is {tensor}, but has {len(contents):,} bytes of data')
    if tensor.is_4bit:
        high_nibbles = np.stack([contents << 4, contents], axis=1).view(tensor.dtype)
        values = (high_nibbles >> 4).ravel()[: tensor.size]
    else:
        values = contents != 0 if tensor.dtype.kind == "b" else contents.view(tensor.dtype)
    return np.asarray(values.reshape(tensor.shape))


def _sparse_values(contents: Array, tensor: Tensor, sparsity: Any) -> Array:
    if min(tensor.shape, default=0) <= 0 or tensor.size * np.dtype(np.int64).itemsize > limits.TENSOR_BYTES:
        raise ModelError(f'"{tensor.name}" is sparse, and {tensor} is empty or too large to unpack')
    positions, dense = stored_positions(sparsity, tensor), np.zeros(tensor.shape, tensor.dtype)
    dense.flat[positions] = _values(contents.view(np.uint8), tensor.derive(shape=positions.shape))
    return dense


def _read_quantization(parameters: Any, tensor: Tensor) -> None:
    scales, zero_points = vector(parameters, "Scale"), vector(parameters, "ZeroPoint")
    bounds = np.iinfo(tensor.dtype)
    if parameters.DetailsType():
        tensor.defect = "has a blockwise or custom quantisation"
    elif len(scales) == 0 or (tensor.data is None and not scales.any()):
        return
    elif not (np.isfinite(scales) & (scales >= 0)).all():
        tensor.defect = "has a scale that is negative or not finite"
    elif len(zero_points) not in (0, 1, len(scales)):
        tensor.defect = f"has {len(scales)} scales but {len(zero_points)} zero points"
    elif ((zero_points < bounds.min) | (zero_points > bounds.max)).any():
        tensor.defect = f"has a zero point outside the range of {tensor.dtype.name}"
    elif len(scales) > 1 and len(scales) not in tensor.shape:
        tensor.defect = f"has {len(scales)} scales, but no axis of that size"
    else:
        axis = parameters.QuantizedDimension()
        if len(scales) == 1:
            axis = 0
        elif not 0 <= axis < tensor.rank or tensor.shape[axis] != len(scales):
            axis = tensor.shape.index(len(scales))  # some converters give a bias the axis of its filter
        tensor.quantization = Quantization.of(scales, zero_points if len(zero_points) else 0, axis)
