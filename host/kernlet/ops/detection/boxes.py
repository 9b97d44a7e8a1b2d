"""Arithmetic on boxes, each of which is top, left, bottom and right.

The last bit of an overlap can decide whether a box is kept, and a grid of anchors often gives overlaps right at the
threshold. So this is float32, in the runtime's order of operations, where other references use float64.
"""

import numpy as np

from kernlet.ir.graph import Array

BOX_VALUES = 4
MOST_BOXES = 0xFFFF  # and classes, and detections

_LOG2_E, _LN2_HEAD, _LN2_TAIL = np.array([1.44269504, 0.693359375, -2.12194440e-4], np.float32)
_TAYLOR = np.float32(1) / np.array([2, 6, 24, 120, 720, 5040], np.float32)
_EXP_RANGE = 105  # past it, the result is 0 or infinite


def overlaps(boxes: Array, box: Array) -> Array:
    """The intersection over the union of each of the boxes with one box. It is 0 if either has no area."""
    sides = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])
    shared, areas, area = sides[:, 0] * sides[:, 1], _area(boxes), _area(box)
    return np.where((sides > 0).all(axis=1) & (areas > 0) & (area > 0), shared / (areas + area - shared), np.float32(0))


def _area(boxes: Array) -> Array:
    return np.asarray((boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1]))


def rounded_exp(values: Array) -> Array:
    """The exponential of float32 values, with the very bits that kl_exp gives."""
    values = np.clip(values, -_EXP_RANGE, _EXP_RANGE)
    power = np.rint(values * _LOG2_E)
    rest = (values - power * _LN2_HEAD) - power * _LN2_TAIL
    low, middle, high = (even + rest * odd for even, odd in _TAYLOR.reshape(3, 2))
    square = rest * rest
    excess = rest + square * (low + square * (middle + square * high))
    return np.asarray(np.ldexp(1 + excess, np.nan_to_num(power).astype(np.int32)))
