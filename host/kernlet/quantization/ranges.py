"""Chooses the range of real values that each group of tensors can hold."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Quantization, Tensor
from kernlet.ops.common.fixed_point import activation
from kernlet.quantization.groups import Group
from kernlet.quantization.histogram import Histogram
from kernlet.quantization.norms import Norm
from kernlet.quantization.roles import INT8, INT16, prescribed_output, scalar_product

_STEPS = 255
_STRETCHES = np.geomspace(1 / 16, 2, 176)  # of the extremes; each is 2% above the last
_TAIL_VALUES = (3, 16)  # the fewest and the most
_HEADROOM = 2  # 16 bits have precision to spare, so one goes to values that the samples did not show
_LEAST_SPAN = 1e-12
_LEAST_LOG_SOFTMAX = -16.0  # that the int8 operator can give


class Form(NamedTuple):
    """How a tensor stores real values."""

    dtype: np.dtype[Any]
    quantization: Quantization | None = None


Forms = Mapping[np.dtype[Any], Form]  # for int8 and for int16


def form_covering(low: float, high: float, dtype: np.dtype[Any]) -> Form:
    low, high = min(low, 0.0), max(high, 0.0)
    if high - low < _LEAST_SPAN:  # any scale holds zeros
        low, high = -1.0, 1.0
    if dtype == INT16:
        return Form(dtype, Quantization.of(max(-low, high) / np.iinfo(INT16).max))
    # Zero is exact, so a whole number of steps lies on each side. Take the split that needs the smaller step.
    ideal = _STEPS * -low / (high - low)
    splits = np.clip([np.floor(ideal), np.ceil(ideal)], low < 0, _STEPS - (high > 0))
    scale, below = min((max(-low / max(at, 1), high / max(_STEPS - at, 1)), at) for at in splits)
    return Form(dtype, Quantization.of(scale, int(below) + np.iinfo(INT8).min))


def choose_forms(
    graph: Graph, groups: Mapping[Tensor, Group], histograms: Mapping[Tensor, Histogram], norms: Mapping[Node, Norm]
) -> dict[Group, Forms]:
    forms: dict[Group, Forms] = {}

    def natural(node: Node, dtype: np.dtype[Any]) -> Quantization | None:
        """That in which a node's results arrive anyway. Any other would round them a second time."""
        if node in norms and dtype == INT8:
            return norms[node].quantization
        if node.op == "LOG_SOFTMAX" and histograms[node.output].extremes()[0] < _LEAST_LOG_SOFTMAX:
            return None
        factor, source = (activation(node) == "NONE" and scalar_product(node)) or (0, None)
        if source and groups[source] in forms and (before := forms[groups[source]][dtype].quantization):
            return Quantization.of(before.scales * factor, before.zero_points)
        return prescribed_output(node.op, dtype)

    for group in dict.fromkeys(groups.values()):
        seen = [histograms[tensor] for tensor in group.tensors if tensor in histograms] or [Histogram()]
        low, high = extremes(seen)
        # An input is never clipped: its range is often exact, as that of pixels is.
        is_input = any(tensor in graph.inputs for tensor in group.tensors)
        ranges = {
            INT8: (low, high) if is_input else least_error_range(seen),
            INT16: (low * _HEADROOM, high * _HEADROOM),
        }
        chosen = forms[group] = {dtype: form_covering(*ends, dtype) for dtype, ends in ranges.items()}
        for dtype in () if is_input else ranges:
            found = {natural(node, dtype) for node in group.sources}
            if len(found) == 1 and None not in found:
                chosen[dtype] = Form(dtype, found.pop())
    return forms


def least_error_range(histograms: Sequence[Histogram]) -> tuple[float, float]:
    """The range with the least expected squared error on new data: that of rounding, plus that of clipping."""
    lows, highs = np.outer(extremes(histograms), _STRETCHES)
    errors = np.zeros((len(lows), len(highs)))
    for histogram in histograms:
        values, shares = histogram.shares()
        errors += np.square((highs - lows[:, None]) / _STEPS) / 12 * shares.sum()
        errors += _clipping_error(-values, shares, histogram.count, -lows)[:, None]
        errors += _clipping_error(values, shares, histogram.count, highs)
    at_low, at_high = np.unravel_index(errors.argmin(), errors.shape)
    return float(lows[at_low]), float(highs[at_high])


def extremes(histograms: Sequence[Histogram]) -> tuple[float, float]:
    lows, highs = zip(*(histogram.extremes() for histogram in histograms), strict=True)
    return min(lows), max(highs)


def rounding_noise(histogram: Histogram) -> float:
    """The mean squared error of 8 bits between its extremes."""
    low, high = histogram.extremes()
    return ((high - low) / _STEPS) ** 2 / 12


def _clipping_error(values: Array, shares: Array, count: int, limits: Array) -> Array:
    """For each limit above zero.

    About one new value in `count` will pass the greatest that was seen. It is taken to do so by an exponential amount,
    whose mean is that by which the greatest few values pass the least of them.
    """
    order = np.argsort(-values)[: np.count_nonzero(values > 0)]
    values, shares = values[order], shares[order]
    if not len(values):
        return np.zeros(len(limits))
    beyond = np.searchsorted(-values, -limits)  # how many values pass each limit
    mass, sums, squares = (np.append(0, np.cumsum(shares * values**power))[beyond] for power in range(3))
    errors: Array = squares - 2 * limits * sums + limits**2 * mass
    top = slice(np.searchsorted(shares.cumsum() * count, np.clip(count // 32, *_TAIL_VALUES)) + 1)
    if tail := np.average(values[top] - values[top][-1], weights=shares[top]):
        short = values[0] - limits
        past = np.square(short.clip(0) + tail) + tail**2
        errors += past * np.exp(short.clip(None, 0) / tail) / count
    return errors
