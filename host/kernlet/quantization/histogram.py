"""The distribution of a tensor's values, gathered in one pass and in bounded memory."""

import math

import numpy as np

from kernlet.ir.graph import Array

_BINS = 1 << 16
_PENDING_VALUES = 1 << 13  # small tensors are counted many at a time
_HUGE = 1e30  # models use values past this for infinity, as the padding of a maximum


class Histogram:
    """A bin holds the floats that share their upper 16 bits, so each is under 1% wide and no range is needed first."""

    def __init__(self) -> None:
        self._bins, self._counts = np.zeros(0, np.intp), np.zeros(0, np.int64)
        self._low = self._high = 0.0
        self._pending: list[Array] = []
        self._pending_size = 0

    def add(self, values: Array) -> None:
        self._pending.append(values.astype(np.float32).ravel())
        self._pending_size += values.size
        if self._pending_size >= _PENDING_VALUES:
            self._count_pending()

    def extremes(self) -> tuple[float, float]:
        """The least and the greatest finite value. Zero is always between them."""
        self._count_pending()
        return self._low, self._high

    @property
    def count(self) -> int:
        """Of the finite values."""
        self._count_pending()
        return int(self._counts.sum())

    def shares(self) -> tuple[Array, Array]:
        """The middle of each bin, and its share of the values. Zeros are left out: they are always exact."""
        self._count_pending()
        middles = (self._bins.astype(np.uint32) << 16 | 1 << 15).view(np.float32).astype(np.float64)
        is_nonzero = self._bins % (_BINS // 2) != 0
        return middles.clip(self._low, self._high)[is_nonzero], self._counts[is_nonzero] / max(self.count, 1)

    def _count_pending(self) -> None:
        if not self._pending:
            return
        values, self._pending, self._pending_size = np.concatenate(self._pending), [], 0
        low, high = values.min(initial=0), values.max(initial=0)
        if math.isnan(low) or max(-low, high) > _HUGE:
            values = values[np.abs(values) <= _HUGE]
            low, high = values.min(initial=0), values.max(initial=0)
        self._low, self._high = min(self._low, float(low)), max(self._high, float(high))
        counts = np.bincount(values.view(np.uint32) >> 16, minlength=_BINS)
        counts[self._bins] += self._counts
        self._bins = np.flatnonzero(counts != 0)
        self._counts = counts[self._bins]
