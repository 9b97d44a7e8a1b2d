"""Seeded random and extreme inputs, for verifying a model without data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernlet.data.indices import ValidRange, valid_ranges
from kernlet.ir.graph import Array, Graph, Tensor

DEFAULT_SAMPLE_COUNT = 8
FLOAT_LIMIT = 1000.0
MADE_UP_ADVICE = "; the samples were made up, and this model may not accept every value: give real ones with --inputs"


@dataclass(frozen=True)
class _Bounds:
    low: Any
    high: Any
    are_whole: bool  # only whole numbers are drawn
    are_limited: bool  # by a use as indices, and not only by the type


def generate_samples(graph: Graph, count: int = DEFAULT_SAMPLE_COUNT, seed: int = 0) -> list[list[Array]]:
    return list(stream_samples(graph, count, seed))


def stream_samples(graph: Graph, count: int, seed: int) -> Iterator[list[Array]]:
    """Each run of eight samples has: random, all lowest, all highest, a mix of those two, zero, and three random."""
    generator = np.random.default_rng(seed)
    bounds = list(map(_bounds, graph.inputs, valid_ranges(graph)))
    for sample in range(count):
        yield [_draw(generator, tensor, each, sample % 8) for tensor, each in zip(graph.inputs, bounds, strict=True)]


def _draw(generator: np.random.Generator, tensor: Tensor, bounds: _Bounds, kind: int) -> Array:
    if tensor.dtype.kind == "c":
        parts = _draw(generator, tensor.derive(dtype=np.dtype(np.float32), shape=(tensor.size, 2)), bounds, kind)
        return parts.view(tensor.dtype).reshape(tensor.shape)
    low, high = bounds.low, bounds.high
    whole = np.uint64 if tensor.dtype == np.uint64 else np.int64
    zero = min(max(tensor.zero_point, low), high)
    values: Any
    if kind in (1, 2, 4):
        values = np.full(tensor.shape, {1: low, 2: high, 4: zero}[kind])
    elif kind == 3:
        values = generator.choice(np.array([low, high], whole if bounds.are_whole else None), tensor.shape)
    elif not bounds.are_whole and bounds.are_limited:
        values = generator.uniform(low, high, tensor.shape)
    elif not bounds.are_whole:
        values = generator.uniform(-1, 1, tensor.shape) * {0: 1, 5: FLOAT_LIMIT, 6: 0.01, 7: 10}[kind]
    elif kind == 6:  # near the zero point, so that sums do not all saturate
        values = generator.integers(max(low, zero - 4), min(high, zero + 4), tensor.shape, endpoint=True)
    else:
        values = generator.integers(low, high, tensor.shape, whole, endpoint=True)
    return np.asarray(values).astype(tensor.dtype)


def _bounds(tensor: Tensor, ranges: list[ValidRange]) -> _Bounds:
    """The intersection of the ranges, without any that would leave it empty.

    Such a range comes from a branch that valid indices do not take: Keras adds the table's length to negative ones.
    """
    is_float = tensor.dtype.kind in "fc"
    are_whole = not is_float or bool(ranges and not ranges[0].arithmetic)
    low, high = _type_range(tensor.dtype)
    if are_whole:
        low, high = int(low), int(high)
    are_limited = False
    for valid in ranges:
        least, most = max(low, valid.low), min(high, valid.high)
        if are_whole and least <= most:
            least, most = math.ceil(least), math.floor(most)
        if least <= most:
            low, high, are_limited = least, most, True
    return _Bounds(low, high, are_whole, are_limited)


def _type_range(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    if dtype.kind in "fc":
        return -FLOAT_LIMIT, FLOAT_LIMIT
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
