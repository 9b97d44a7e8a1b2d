"""A mixed-radix Fourier transform that rounds wherever TFLM's does, which is KISS FFT 1.3.

An integer transform divides by its radix at each stage, and its sums wrap around. So the stages and the order of the
products decide the low bits, and are part of what the operators mean. The last axis of a complex array holds the real
and the imaginary part.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from kernlet.ir.graph import Array


def radices(length: int) -> list[int]:
    """From the last stage to the first. If the length has a prime factor above 5, their product falls short of it."""
    found = []
    for radix in (4, 2, 3, 5):
        while length % radix == 0:
            found.append(radix)
            length //= radix
    return found


def input_order(length: int) -> Array:
    """For each position before the first stage, the index of the input that goes there."""
    return np.arange(length).reshape(radices(length)[::-1]).transpose().ravel()


def twiddles(length: int, dtype: np.dtype[Any], is_inverse: bool) -> Array:
    """The roots of unity of a complex transform."""
    return _phasors((-2 * math.pi * index / length for index in range(length)), dtype, is_inverse)


def split_twiddles(length: int, dtype: np.dtype[Any], is_inverse: bool) -> Array:
    """For bins 1 to length / 2, the factors between a complex transform and a real one of twice that length."""
    return _phasors((-math.pi * (index / length + 0.5) for index in range(1, length // 2 + 1)), dtype, is_inverse)


def _phasors(angles: Iterable[float], dtype: np.dtype[Any], is_inverse: bool) -> Array:
    """A cosine of a half lies on a tie of the rounding, so this uses the C library's functions, as TFLM does."""
    exact = np.array([(math.cos(angle), math.sin(-angle if is_inverse else angle)) for angle in angles]).reshape(-1, 2)
    return np.asarray(exact if dtype.kind == "f" else np.floor(0.5 + np.iinfo(dtype).max * exact), dtype)


def real_transform(samples: Array) -> Array:
    """Rows of n samples become rows of n / 2 + 1 complex bins."""
    half = samples.shape[-1] // 2
    packed = _complex_transform(samples.reshape(-1, half, 2), is_inverse=False)
    bins, (low, high) = np.zeros((len(packed), half + 1, 2), samples.dtype), _mirrored_indices(half)
    even, odd = _divided(packed[:, 0], 2).T
    bins[:, 0, 0], bins[:, half, 0] = even + odd, even - odd
    total, turned = _split(packed[:, low], packed[:, high], split_twiddles(half, samples.dtype, is_inverse=False))
    if samples.dtype == np.int16:  # C adds these in 32 bits
        total, turned = total.astype(np.int32), turned.astype(np.int32)
    bins[:, low] = _halved(total + turned)
    bins[:, high] = _halved(_complex((total - turned)[..., 0], (turned - total)[..., 1]))
    return bins


def inverse_real_transform(bins: Array) -> Array:
    """The reverse of `real_transform`. Integers come out divided by n, as they do from that."""
    half = bins.shape[-2] - 1
    packed, (low, high) = np.zeros((len(bins), half, 2), bins.dtype), _mirrored_indices(half)
    first, last = bins[:, 0, 0], bins[:, half, 0]
    packed[:, 0] = _divided(_complex(first + last, first - last), 2)
    total, turned = _split(bins[:, low], bins[:, high], split_twiddles(half, bins.dtype, is_inverse=True))
    packed[:, low] = total + turned
    packed[:, high] = _conjugate(total - turned)
    samples = _complex_transform(packed, is_inverse=True).reshape(len(bins), -1)
    return samples / np.float32(2 * half) if bins.dtype.kind == "f" else samples


def _mirrored_indices(half: int) -> tuple[Array, Array]:
    low = np.arange(1, half // 2 + 1)
    return low, half - low


def _split(low: Array, high: Array, factors: Array) -> tuple[Array, Array]:
    low, high = _divided(low, 2), _divided(_conjugate(high), 2)
    return low + high, _product(low - high, factors)


def _complex_transform(values: Array, is_inverse: bool) -> Array:
    rows, length, _ = values.shape
    roots, values, span = twiddles(length, values.dtype, is_inverse), values[:, input_order(length)], 1
    for radix in reversed(radices(length)):
        legs = list(np.moveaxis(_divided(values, radix).reshape(-1, radix, span, 2), 1, 0))
        turns = np.arange(span) * (length // (radix * span))
        legs[1:] = [_product(legs[leg], roots[leg * turns]) for leg in range(1, radix)]
        results = _butterfly(legs, roots[:: length // radix], is_inverse)
        values, span = np.stack(results, 1).reshape(rows, length, 2), span * radix
    return values


def _butterfly(legs: list[Array], roots: Array, is_inverse: bool) -> list[Array]:
    if len(legs) == 2:
        return [legs[0] + legs[1], legs[0] - legs[1]]
    if len(legs) == 4:
        a, b, c, d = legs
        across = _times_i(b - d if is_inverse else d - b)
        return [(a + c) + (b + d), (a - c) + across, (a + c) - (b + d), (a - c) - across]
    return _three_points(legs, roots) if len(legs) == 3 else _five_points(legs, roots)


def _three_points(legs: list[Array], roots: Array) -> list[Array]:
    a, b, c = legs
    middle, across = a - _halved(b + c), _times_i(_scaled(b - c, roots[1, 1]))
    return [a + (b + c), middle + across, middle - across]


def _five_points(legs: list[Array], roots: Array) -> list[Array]:
    a, b, c, d, e = legs
    (cos1, sin1), (cos2, sin2) = roots[1:3]
    near = a + _scaled(b + e, cos1) + _scaled(c + d, cos2)
    far = a + _scaled(b + e, cos2) + _scaled(c + d, cos1)
    near_across = _times_i(_scaled(b - e, sin1) + _scaled(c - d, sin2))
    far_across = _times_i(_scaled(b - e, sin2) - _scaled(c - d, sin1))
    return [a + ((b + e) + (c + d)), near + near_across, far + far_across, far - far_across, near - near_across]


def _complex(real: Array, imaginary: Array) -> Array:
    return np.stack([real, imaginary], -1)


def _conjugate(values: Array) -> Array:
    return _complex(values[..., 0], -values[..., 1])


def _times_i(values: Array) -> Array:
    return _complex(-values[..., 1], values[..., 0])


def _widened(values: Array) -> Array:
    return values if values.dtype.kind == "f" else values.astype(np.int64)


def _rounded(products: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.kind == "f":
        return products
    bits = 8 * dtype.itemsize - 1
    return np.asarray((products + (1 << (bits - 1))) >> bits).astype(dtype)


def _scaled(values: Array, factor: Any) -> Array:
    return _rounded(_widened(values) * factor, values.dtype)


def _product(values: Array, factors: Array) -> Array:
    (a, b), (c, d) = np.moveaxis(_widened(values), -1, 0), factors.T
    return _rounded(_complex(a * c - b * d, a * d + b * c), values.dtype)


def _divided(values: Array, divisor: int) -> Array:
    return values if values.dtype.kind == "f" else _scaled(values, np.iinfo(values.dtype).max // divisor)


def _halved(values: Array) -> Array:
    return values * np.float32(0.5) if values.dtype.kind == "f" else values >> 1
