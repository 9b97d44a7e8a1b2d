"""Each kind of non-maximum suppression is one step, whose scratch is a heap with an entry for each box."""

from typing import Any

import numpy as np

from kernlet.ir.graph import Array, Node, Tensor
from kernlet.ir.program import Access, Work
from kernlet.lowering.builder import Builder
from kernlet.lowering.rules import lowers
from kernlet.native import TYPE_IDS, sizeof
from kernlet.ops.detection.postprocess import POSTPROCESS, Detector, real_values
from kernlet.ops.detection.suppression import BOXES, OVERLAP_THRESHOLD, SCORE_THRESHOLD, SCORES, SIGMA


def _heap(builder: Builder, boxes: int) -> Access:
    return builder.scratch(boxes * sizeof("kl_candidate"))


def _anchor_rows(builder: Builder, tensor: Tensor) -> dict[str, Any]:
    return {
        "values": builder.read(tensor),
        "columns": tensor.shape[-1],
        "type": TYPE_IDS[tensor.dtype],
        "zero_point": tensor.zero_point,
        "scale": tensor.scale,
    }


def _least_key(scores: Tensor, threshold: Array) -> int:
    """The kernel compares scores as they are stored."""
    if scores.dtype.kind == "f":
        magnitude = int(np.abs(threshold).view(np.int32))
        return -magnitude if threshold < 0 else magnitude
    bounds = np.iinfo(scores.dtype)
    return int(bounds.min + np.searchsorted(real_values(np.arange(bounds.min, bounds.max + 1), scores), threshold))


@lowers(POSTPROCESS, kernels=("detect",))
def lower_postprocess(builder: Builder, node: Node) -> None:
    detector, (encodings, scores, anchors) = Detector.of(node), node.inputs
    found_boxes, found_classes, found_scores, found_count = map(builder.write, node.outputs)
    fields = {
        "encodings": _anchor_rows(builder, encodings),
        "scores": _anchor_rows(builder, scores),
        "anchors": _anchor_rows(builder, anchors),
        "found_boxes": found_boxes,
        "found_classes": found_classes,
        "found_scores": found_scores,
        "found_count": found_count,
        "scratch": _heap(builder, anchors.shape[0]),
        "anchor_count": anchors.shape[0],
        "classes": detector.classes,
        "rows": node.output.shape[1],
        "most_detections": detector.most_detections,
        "rows_each": detector.rows_each,
        "most_of_a_class": min(detector.most_of_a_class or 0, detector.most_detections),
        "least_key": _least_key(scores, detector.least_score),
        "most_overlap": float(detector.most_overlap),
        "divisors": detector.divisors.tolist(),
    }
    builder.emit("detect", fields, work=Work("detect", {"score": scores.size}))


@lowers("NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5", kernels=("suppress_f32",))
def lower_suppression(builder: Builder, node: Node) -> None:
    (indices, *found_scores, count), sigma, boxes = node.outputs, node.optional(SIGMA), node.input(SCORES).size
    fields = {
        "boxes": builder.read(node.input(BOXES)),
        "scores": builder.read(node.input(SCORES)),
        "overlap_threshold": builder.read(node.input(OVERLAP_THRESHOLD)),
        "score_threshold": builder.read(node.input(SCORE_THRESHOLD)),
        "sigma": builder.read(sigma) if sigma else builder.constant(np.zeros((), np.float32)),
        "found_indices": builder.write(indices),
        "found_scores": builder.write(found_scores[0]) if found_scores else builder.scratch(indices.nbytes),
        "found_count": builder.write(count),
        "scratch": _heap(builder, boxes),
        "count": boxes,
        "most": indices.size,
    }
    builder.emit("suppress_f32", fields, work=Work("suppress_f32", {"score": boxes}))
