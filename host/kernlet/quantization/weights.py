"""Rounds filters to int8, with a scale for each output channel."""

import numpy as np

from kernlet.ir.graph import Array, Node, Quantization, Tensor
from kernlet.ops.common.weighted import bias_of, channel_axis, filter_of
from kernlet.quantization.matrices import filter_from, filter_matrices

FilterKey = tuple[Tensor, str, int]  # layers that have the same one share their rounded filter

_GREATEST_WEIGHT = 127
_GREATEST_BIAS = 1 << 29  # which leaves room in 32 bits for the products, and for the bias's correction
_MOST_CORRELATED = 1200  # inputs of one sum: the matrix grows with their square, and the work with their cube
_PIXELS_PER_CALL = 64
_PENDING_PIXELS = 256
_DAMPING = 0.01  # of the mean power of an input


def filter_key(node: Node) -> FilterKey:
    return filter_of(node), node.op, 0 if node.op == "FULLY_CONNECTED" else node.input(0).shape[-1]


class InputMoments:
    """The sums of the products of each two inputs under a filter."""

    def __init__(self) -> None:
        self._sums: Array | None = None
        self._pending: list[Array] = []
        self._pixels = self._pending_pixels = 0
        self._random = np.random.default_rng(0)

    def add(self, patches: Array) -> None:
        _, pixels, depth = patches.shape
        if depth > _MOST_CORRELATED:
            return
        if pixels > _PIXELS_PER_CALL:
            patches = patches[:, self._random.integers(pixels, size=_PIXELS_PER_CALL)]
        self._pending.append(patches)
        self._pending_pixels += patches.shape[1]
        if self._pending_pixels >= _PENDING_PIXELS:
            self._add_pending()

    def damped(self) -> Array | None:
        """[groups, K, K]. The fewer the pixels, the less it trusts the correlations among them."""
        self._add_pending()
        if self._sums is None or not np.isfinite(self._sums).all():
            return None
        depth = self._sums.shape[1]
        powers = np.einsum("gkk->gk", self._sums)
        floor = _DAMPING * powers.mean(1, keepdims=True)
        added = np.where(floor > 0, floor, 1) + powers * depth / self._pixels
        return np.asarray(self._sums + added[:, :, None] * np.eye(depth))

    def uncancelled_powers(self) -> Array | None:
        """For each group, the part of its inputs' power that rounding with feedback cannot cancel."""
        if (moments := self.damped()) is None:
            return None
        return np.asarray(np.square(np.einsum("gkk->gk", np.linalg.cholesky(moments))).sum(1) / self._pixels)

    def _add_pending(self) -> None:
        if self._pending:
            patches = np.concatenate(self._pending, 1)
            with np.errstate(all="ignore"):  # `damped` gives up on sums that are not finite
                products = patches.swapaxes(1, 2) @ patches
                self._sums = products if self._sums is None else self._sums + products
            self._pixels, self._pending, self._pending_pixels = self._pixels + self._pending_pixels, [], 0


def filter_noise(matrices: Array, uncancelled_powers: Array) -> float:
    """The mean squared error that rounding these weights causes in a sum."""
    steps = np.abs(matrices).max(1) / _GREATEST_WEIGHT
    return float((steps**2 / 12 * uncancelled_powers[:, None]).mean())


def least_scales(node: Node, input_scale: float) -> Array:
    """For each channel, the least scale of the filter at which the bias fits."""
    return np.asarray(np.abs(bias_of(node).astype(np.float64)) / (input_scale * _GREATEST_BIAS))


def round_filter(node: Node, moments: Array | None, least: Array) -> Tensor:
    real = filter_matrices(node, filter_of(node).value)
    peaks = np.abs(real).max(1).ravel()
    # A channel of zeros could have any scale. Runtimes need its rescaling factor to be in the usual range.
    peaks = np.maximum(peaks, (peaks.max() or 1) * 2.0**-16)
    scales = np.maximum(peaks / _GREATEST_WEIGHT, least).astype(np.float32)
    quanta = real / scales.reshape(len(real), 1, -1)
    rounded = _nearest(quanta) if moments is None else _round_with_feedback(quanta, moments)
    quantization = Quantization.of(scales, 0, channel_axis(node))
    return Tensor.constant(filter_of(node).name, filter_from(node, rounded).astype(np.int8), quantization)


def _nearest(quanta: Array) -> Array:
    return np.asarray(np.rint(quanta).clip(-_GREATEST_WEIGHT, _GREATEST_WEIGHT))


def _round_with_feedback(quanta: Array, moments: Array) -> Array:
    """Rounds one input's weights at a time, and lets the later ones make up for the error, as inputs are correlated.

    With moments = L D L^T and a unit triangle L, the sums' squared error is that of L^T e, weighted by D. So, from the
    last input to the first, each weight is rounded so as to cancel what those already rounded add to its entry.
    """
    triangle = np.linalg.cholesky(moments)
    triangle /= np.einsum("gkk->gk", triangle)[:, None, :]
    rounded, errors = np.empty_like(quanta), np.zeros_like(quanta)
    for index in reversed(range(quanta.shape[1])):
        feedback = (triangle[:, None, index + 1 :, index] @ errors[:, index + 1 :])[:, 0]
        rounded[:, index] = _nearest(quanta[:, index] + feedback)
        errors[:, index] = quanta[:, index] - rounded[:, index]
    return rounded


def round_whole(tensor: Tensor, greatest: int = _GREATEST_WEIGHT, least_scale: float = 0.0) -> Tensor:
    """With one scale, as the recurrent operators need."""
    scale = np.float32(max(float(np.abs(tensor.value).max()) / greatest, least_scale) or 1)
    stored = np.rint(tensor.value / scale).astype(np.int8 if greatest <= _GREATEST_WEIGHT else np.int16)
    return Tensor.constant(tensor.name, stored, Quantization.of(scale))


def round_bias(name: str, real: Array, scales: Array, source: Tensor) -> Tensor:
    """For a layer whose input is `source`, and whose filter has these scales."""
    scales = scales.astype(np.float64) * source.scale
    dtype = np.int64 if source.dtype == np.int16 else np.int32
    stored = np.rint(real / scales).clip(np.iinfo(dtype).min // 2, np.iinfo(dtype).max // 2).astype(dtype)
    return Tensor.constant(name, stored, Quantization.of(scales))
