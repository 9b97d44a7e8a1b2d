"""NON_MAX_SUPPRESSION_V4 and V5, which choose among the boxes of one class. V5 may lower scores instead (soft NMS)."""

import heapq
from collections.abc import Iterator
from itertools import islice

import numpy as np

from kernlet.ir.graph import Array, Node, Shape
from kernlet.ops.base import Operator, Values, defines, require, require_rank, require_type, single_integer
from kernlet.ops.detection.boxes import BOX_VALUES, MOST_BOXES, overlaps, rounded_exp

BOXES, SCORES, MOST, OVERLAP_THRESHOLD, SCORE_THRESHOLD, SIGMA = range(6)

_SETTINGS = {OVERLAP_THRESHOLD: "IoU threshold", SCORE_THRESHOLD: "score threshold", SIGMA: "sigma"}


@defines("NON_MAX_SUPPRESSION_V4")
class HardSuppression(Operator):
    types = ("float32",)
    operands = (5, 5)
    outputs = 2
    note = "The output size is a constant. See [detectors](detectors.md)."

    def shapes(self, node: Node) -> list[Shape]:
        boxes, scores, most = node.input(BOXES), node.input(SCORES), single_integer(node, MOST, "output size")
        require_rank(scores, 1, "scores")
        require_type(scores, self.types, "scores")
        require(0 < scores.size <= MOST_BOXES, f"it takes from 1 to {MOST_BOXES:,} boxes, not {scores.size:,}")
        require(boxes.shape == (scores.size, BOX_VALUES), f"{boxes} is not a box for each of {scores.size} scores")
        require(most > 0, f"the output size must be positive, not {most}")
        _require_settings(node)
        indices, *found_scores, count = node.outputs
        require_type(indices, ("int32",), "indices")
        require_type(count, ("int32",), "count")
        for output in found_scores:
            require_type(output, self.types, "selected scores")
        return [*[(most,)] * (len(node.outputs) - 1), ()]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        most, settings = node.output.size, (value.ravel()[0] for value in values[OVERLAP_THRESHOLD:])
        chosen = list(islice(_choices(values[BOXES], values[SCORES], *settings), most))
        indices, scores = np.zeros(most, np.int32), np.zeros(most, np.float32)
        for place, (index, score) in enumerate(chosen):
            indices[place], scores[place] = index, score
        return [*(indices, scores)[: len(node.outputs) - 1], np.array(len(chosen), np.int32)]


@defines("NON_MAX_SUPPRESSION_V5")
class SoftSuppression(HardSuppression):
    operands = (6, 6)
    outputs = 3


def _require_settings(node: Node) -> None:
    for position, role in _SETTINGS.items():
        if setting := node.optional(position):
            require(setting.size == 1 and setting.dtype == np.float32, f"the {role} must be one float32, not {setting}")
    if (overlap := node.input(OVERLAP_THRESHOLD).data) is not None:
        require(0 <= overlap.item() <= 1, f"the IoU threshold must be from 0 to 1, not {overlap.item():g}")
    if (sigma := node.optional(SIGMA)) and sigma.data is not None:
        require(sigma.data.item() >= 0, f"sigma must be 0 or more, not {sigma.data.item():g}")


def _choices(
    corners: Array, scores: Array, overlap_threshold: float, score_threshold: float, sigma: float = 0
) -> Iterator[tuple[int, float]]:
    """A box's score is lowered only when its turn comes, by the newest choice first. Then it waits for another turn."""
    boxes = np.hstack([np.minimum(corners[:, :2], corners[:, 2:]), np.maximum(corners[:, :2], corners[:, 2:])])
    waiting = [(-scores[index], index, 0) for index in np.flatnonzero(scores > score_threshold).tolist()]
    heapq.heapify(waiting)
    chosen: list[int] = []
    while waiting:
        negated, index, compared = heapq.heappop(waiting)
        shares, score = overlaps(boxes[chosen[compared:][::-1]], boxes[index]), -negated
        if (shares >= overlap_threshold).any():
            continue
        if sigma > 0:
            shares = shares[shares > 0]
            for factor in rounded_exp(-0.5 / sigma * shares * shares):
                score *= factor
        if score == -negated:
            chosen.append(index)
            yield index, score
        elif score > score_threshold:
            heapq.heappush(waiting, (-score, index, len(chosen)))
