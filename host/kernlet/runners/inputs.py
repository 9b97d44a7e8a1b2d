"""Turns what a user passes into exactly what an input holds."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from kernlet.errors import InputError, KernletWarning
from kernlet.ir.graph import Array, TensorInfo, describe
from kernlet.ops.common.fixed_point import saturate, to_quanta


def prepare_input(data: ArrayLike, info: TensorInfo) -> Array:
    try:
        array = np.asarray(data)
    except (ValueError, TypeError) as error:
        raise InputError(f"input {info.name!r} is {info}, but the data is not an array: {error}") from None
    if array.shape != info.shape:
        raise InputError(f"input {info.name!r} has the shape {list(info.shape)}, but the data has {list(array.shape)}")
    converter = InputConverter(info)
    converted = converter.convert(array)
    converter.warn_of_losses()
    return converted


class InputConverter:
    """Converts arrays for one input. It counts the values that do not fit, so that many arrays give one warning."""

    def __init__(self, info: TensorInfo) -> None:
        self._info = info
        self._lost = self._total = 0

    def convert(self, array: Array) -> Array:
        """Floats are real values, and are quantised if need be. Integers are stored values."""
        info = self._info
        self._total += array.size
        if array.dtype.newbyteorder("=") == info.dtype:
            return array != 0 if info.dtype.kind == "b" else array.astype(info.dtype, copy=False)
        is_complex = array.dtype.kind == info.dtype.kind == "c"
        if not is_complex and (array.dtype.kind != "f" or (info.scale is None and info.dtype.kind != "f")):
            return _cast_integers(array, info)
        stored, lost = _narrow(array, info) if info.scale is None else _quantize(array, info, info.scale)
        self._lost += lost
        return stored

    def warn_of_losses(self) -> None:
        if not self._lost:
            return
        info = self._info
        if info.scale is None:
            fate = f"are too large for {info.dtype.name}, and became infinite"
        else:
            low, high = real_range(info, info.scale)
            fate = f"were clipped to [{low:.6g}, {high:.6g}]"
        message = f"{self._lost} of {self._total} values for input {info.name!r} {fate}"
        warnings.warn(message, KernletWarning, stacklevel=2)


def _cast_integers(array: Array, info: TensorInfo) -> Array:
    if array.dtype.kind in "iu" and info.dtype.kind in "iu" and info.scale is None:
        converted = array.astype(info.dtype)
        if len(lost := array[converted != array]):
            raise InputError(f"input {info.name!r} is {info}, which cannot hold {lost[0]}")
        return converted
    advice = f"pass {info.dtype.name} values"
    if info.scale is not None:
        advice += (
            f" that are already quantised (scale {info.scale:.6g}, zero point {info.zero_point}),"
            " or floats on the scale that the model was trained with, such as pixels / 255"
        )
    raise InputError(f"input {info.name!r} is {info}, but the data is {describe(array.dtype, array.shape)}: {advice}")


def real_range(info: TensorInfo, scale: float) -> tuple[float, float]:
    """The least and the greatest real value of a quantised input."""
    bounds = np.iinfo(info.dtype)
    return (bounds.min - info.zero_point) * scale, (bounds.max - info.zero_point) * scale


def _narrow(real: Array, info: TensorInfo) -> tuple[Array, int]:
    with np.errstate(over="ignore"):
        stored = real.astype(info.dtype)
    return stored, int(np.count_nonzero(np.isinf(stored) & np.isfinite(real)))


def _quantize(real: Array, info: TensorInfo, scale: float) -> tuple[Array, int]:
    if np.isnan(real).any():
        raise InputError(f"input {info.name!r} is quantised, and cannot hold NaN")
    quanta = to_quanta(real, scale, info.zero_point)
    stored = saturate(quanta, info.dtype)
    return stored, int(np.count_nonzero(quanta != stored))
