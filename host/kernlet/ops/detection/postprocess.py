"""TFLite_Detection_PostProcess, in which the SSD and EfficientDet models of TensorFlow end."""

from dataclasses import dataclass

import numpy as np

from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import (
    QUANTIZED,
    Operator,
    Trait,
    Values,
    custom,
    defines,
    require,
    require_quantized,
    require_rank,
    require_type,
)
from kernlet.ops.common.fixed_point import cast, dequantize
from kernlet.ops.detection.boxes import BOX_VALUES, MOST_BOXES, overlaps, rounded_exp
from kernlet.ops.options import Ignored, Option

POSTPROCESS = custom("TFLite_Detection_PostProcess")

_FLOAT32 = np.dtype(np.float32)
_LARGEST_SCALE = float(np.finfo(np.float32).max) / (1 << 16)  # up to here, different stored scores stay different

_CLASSES = Option("num_classes", 0)
_MOST_DETECTIONS = Option("max_detections", 0)
_CLASSES_EACH = Option("max_classes_per_detection", 0)
_MOST_OF_A_CLASS = Option("detections_per_class", 100)
_IS_REGULAR = Option("use_regular_nms", False)
_LEAST_SCORE = Option("nms_score_threshold", 0.0)
_MOST_OVERLAP = Option("nms_iou_threshold", 0.0)
_DIVISORS = tuple(Option(f"{letter}_scale", 0.0) for letter in "yxhw")
_CONVERTER_NOTES = tuple(
    Ignored(name, "it told the converter how to type the outputs")
    for name in ("_output_quantized", "_output_shapes", "_output_types", "_support_output_type_float_in_quantized_op")
)


@dataclass(frozen=True)
class Detector:
    """A node's options, with the floats rounded to float32."""

    classes: int
    most_detections: int
    rows_each: int  # of the outputs, for one detection
    most_of_a_class: int | None  # None for the fast form, in which all classes compete
    least_score: Array
    most_overlap: Array
    divisors: Array

    @staticmethod
    def of(node: Node) -> "Detector":
        def rounded(*options: Option[float]) -> Array:
            return cast(np.array([option.of(node) for option in options], np.float64), _FLOAT32).squeeze()

        is_regular = _IS_REGULAR.of(node)
        return Detector(
            _CLASSES.of(node),
            _MOST_DETECTIONS.of(node),
            1 if is_regular else _CLASSES_EACH.of(node),
            _MOST_OF_A_CLASS.of(node) if is_regular else None,
            rounded(_LEAST_SCORE),
            rounded(_MOST_OVERLAP),
            rounded(*_DIVISORS),
        )


def real_values(stored: Array, tensor: Tensor) -> Array:
    return cast(dequantize(stored, tensor), _FLOAT32)


def is_readable(tensor: Tensor) -> bool:
    """Whether the operator can take this quantised tensor as it is."""
    has_one_scale = tensor.quantization is not None and not tensor.has_channel_scales
    return tensor.dtype.name in QUANTIZED and has_one_scale and 0 < tensor.scale <= _LARGEST_SCALE


@defines(POSTPROCESS)
class PostProcess(Operator):
    options = (
        *(_CLASSES, _MOST_DETECTIONS, _CLASSES_EACH, _MOST_OF_A_CLASS, _IS_REGULAR, _LEAST_SCORE, _MOST_OVERLAP),
        *_DIVISORS,
        *_CONVERTER_NOTES,
    )
    traits = Trait.MIXES_TYPES
    types = ("float32", *QUANTIZED)
    operands = (3, 3)
    outputs = 4
    note = "Fast and regular. See [detectors](detectors.md)."

    def shapes(self, node: Node) -> list[Shape]:
        _require_options(node)
        _require_operands(node)
        for output in node.outputs:
            require_type(output, ("float32",), "outputs")
        rows = _MOST_DETECTIONS.of(node) * _CLASSES_EACH.of(node)
        return [(1, rows, BOX_VALUES), (1, rows), (1, rows), (1,)]

    def evaluate(self, node: Node, values: Values) -> list[Array]:
        detector = Detector.of(node)
        encodings, scores, anchors = map(real_values, values, node.inputs)
        boxes, scores = _decode(encodings[0], anchors, detector), scores[0, :, -detector.classes :]
        detections = (_regular if detector.most_of_a_class else _fast)(boxes, scores, detector)
        found_boxes, found_classes, found_scores, count = (np.zeros(each.shape, _FLOAT32) for each in node.outputs)
        for index, (anchor, labels) in enumerate(detections):
            rows = index * detector.rows_each + np.arange(len(labels))
            found_boxes[0, rows], found_classes[0, rows] = boxes[anchor], labels
            found_scores[0, rows] = scores[anchor, labels]
        return [found_boxes, found_classes, found_scores, count + len(detections)]


def _require_options(node: Node) -> None:
    for option in (_CLASSES, _MOST_DETECTIONS, _CLASSES_EACH):
        count = option.of(node)
        require(0 < count <= MOST_BOXES, f"its {option.name} must be from 1 to {MOST_BOXES:,}, not {count:,}")
    detector = Detector.of(node)
    each, overlap = detector.most_of_a_class, detector.most_overlap
    require(each is None or each > 0, f"its {_MOST_OF_A_CLASS.name} must be positive, not {each}")
    require(0 < overlap <= 1, f"its {_MOST_OVERLAP.name} must be above 0 and at most 1, not {overlap:g}")
    require(not np.isnan(detector.least_score), f"its {_LEAST_SCORE.name} is not a number")
    for divisor, value in zip(_DIVISORS, detector.divisors, strict=True):
        require(0 < value < np.inf, f"its {divisor.name} must be positive and finite, not {value:g}")


def _require_operands(node: Node) -> None:
    encodings, scores, anchors = node.inputs
    for tensor, rank, role in ((encodings, 3, "box encodings"), (scores, 3, "scores"), (anchors, 2, "anchors")):
        require_rank(tensor, rank, role)
        require_type(tensor, PostProcess.types, role)
        if tensor.dtype != _FLOAT32:
            require_quantized(tensor)
            require(is_readable(tensor), f"the scale {tensor.scale:g} of the {role} is too large")
    count, classes = anchors.shape[0], _CLASSES.of(node)
    require(0 < count <= MOST_BOXES, f"it takes from 1 to {MOST_BOXES:,} anchors, not {count:,}")
    require(anchors.shape[1] == BOX_VALUES, f"an anchor has {BOX_VALUES} values, unlike those of {anchors}")
    fits = encodings.shape[:2] == (1, count) and encodings.shape[2] >= BOX_VALUES
    require(fits, f"the box encodings must have the shape [1, {count}, {BOX_VALUES} or more], but are {encodings}")
    fits = scores.shape in ((1, count, classes), (1, count, classes + 1))
    require(fits, f"the scores must have the shape [1, {count}, {classes} or {classes + 1}], but are {scores}")


def _decode(encodings: Array, anchors: Array, detector: Detector) -> Array:
    shifts, stretches = np.split(encodings[:, :BOX_VALUES] / detector.divisors, 2, axis=1)
    centers, halves = shifts * anchors[:, 2:] + anchors[:, :2], 0.5 * rounded_exp(stretches) * anchors[:, 2:]
    return np.hstack([centers - halves, centers + halves])


def _ranking(scores: Array, least: Array | float = -np.inf) -> Array:
    """The positions of the scores that reach `least`, which NaN never does. The first of equal ones comes first."""
    order = np.argsort(-scores, kind="stable")
    return np.asarray(order[scores[order] >= least])


def _suppress(boxes: Array, scores: Array, most: int, detector: Detector) -> list[int]:
    waiting, chosen = _ranking(scores, detector.least_score), list[int]()
    while len(waiting) and len(chosen) < most:
        chosen.append(int(waiting[0]))
        waiting = waiting[1:][~(overlaps(boxes[waiting[1:]], boxes[chosen[-1]]) > detector.most_overlap)]
    return chosen


def _fast(boxes: Array, scores: Array, detector: Detector) -> list[tuple[int, Array]]:
    """Each detection is an anchor and its classes."""
    chosen = _suppress(boxes, np.fmax.reduce(scores, axis=1), detector.most_detections, detector)
    return [(anchor, _ranking(scores[anchor])[: detector.rows_each]) for anchor in chosen]


def _regular(boxes: Array, scores: Array, detector: Detector) -> list[tuple[int, Array]]:
    assert detector.most_of_a_class
    most = min(detector.most_of_a_class, detector.most_detections)
    pairs = [(at, label) for label, column in enumerate(scores.T) for at in _suppress(boxes, column, most, detector)]
    pairs.sort(key=lambda pair: -scores[pair])
    return [(anchor, np.array([label])) for anchor, label in pairs[: detector.most_detections]]
