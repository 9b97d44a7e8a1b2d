"""Chooses the range of real values that each group of tensors can hold."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Quantization, Tensor
from kernlet.ops.common.fixed_point import activation
from kernlet.quantization.groups import Group
from kernlet.quantization.histogram import Histogram
from kernlet.quantization.roles import INT8, INT16, prescribed_output

_STEPS = 255
_SHRINKINGS = np.geomspace(1, 1 / 16, 141)  # each is 2% below the last
_HEADROOM = 2  # 16 bits have precision to spare, so one goes to values that the samples did not show
_LEAST_SPAN = 1e-12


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
    graph: Graph, groups: Mapping[Tensor, Group], histograms: Mapping[Tensor, Histogram]
) -> dict[Group, Forms]:
    forms: dict[Group, Forms] = {}
    for group in dict.fromkeys(groups.values()):
        seen = [histograms[tensor] for tensor in group.tensors if tensor in histograms] or [Histogram()]
        lows, highs = zip(*(histogram.extremes() for histogram in seen), strict=True)
        low, high = min(lows), max(highs)
        # An input is never clipped: its range is often exact, as that of pixels is.
        is_input = any(tensor in graph.inputs for tensor in group.tensors)
        least, greatest = (low, high) if is_input else least_error_range(seen, low, high)
        own = (form_covering(least, greatest, INT8), form_covering(low * _HEADROOM, high * _HEADROOM, INT16))
        forms[group] = {
            form.dtype: (None if is_input else _dictated(group, form.dtype, low, high, groups, forms)) or form
            for form in own
        }
    return forms


def least_error_range(histograms: Sequence[Histogram], low: float, high: float) -> tuple[float, float]:
    """The range within these extremes with the least squared error: that of clipping plus that of rounding."""
    values, shares = map(np.concatenate, zip(*(histogram.shares() for histogram in histograms), strict=True))
    lows, highs = low * _SHRINKINGS, high * _SHRINKINGS

    def clipping(excess: Array) -> Array:
        return np.asarray(np.square(excess.clip(0)) @ shares)

    rounding = np.square((highs - lows[:, None]) / _STEPS) / 12 * shares.sum()
    errors = rounding + clipping(lows[:, None] - values)[:, None] + clipping(values - highs[:, None])
    at_low, at_high = np.unravel_index(errors.argmin(), errors.shape)
    return float(lows[at_low]), float(highs[at_high])


def _dictated(
    group: Group,
    dtype: np.dtype[Any],
    low: float,
    high: float,
    groups: Mapping[Tensor, Group],
    forms: Mapping[Group, Forms],
) -> Form | None:
    """The form in which the group's values arrive, if it has one: any other would round them a second time."""
    found = {prescribed_output(node.op, dtype) or _scaled(node, dtype, groups, forms) for node in group.sources}
    if len(found) != 1 or not (quantization := found.pop()):
        return None
    return Form(dtype, quantization)


def _scaled(
    node: Node, dtype: np.dtype[Any], groups: Mapping[Tensor, Group], forms: Mapping[Group, Forms]
) -> Quantization | None:
    """A product with a positive number changes only the scale."""
    if node.op != "MUL" or activation(node) != "NONE":
        return None
    factor, source = sorted(node.inputs, key=lambda tensor: tensor.data is None)
    if factor.data is None or factor.size != 1 or groups.get(source) not in forms:
        return None
    before = forms[groups[source]][dtype].quantization
    assert before
    scale = float(before.scales[0]) * factor.data.item()
    return Quantization.of(scale, before.zero_points) if _LEAST_SPAN < scale < 1 / _LEAST_SPAN else None
