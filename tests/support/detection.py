"""Detectors' last layers, and inputs for them in which many boxes overlap."""

import numpy as np

from kernlet.ops.common.fixed_point import quantize
from kernlet.ops.detection.postprocess import POSTPROCESS
from support.models import ModelBuilder

SSD_OPTIONS = {
    "max_detections": 6,
    "max_classes_per_detection": 1,
    "nms_score_threshold": 0.3,
    "nms_iou_threshold": 0.4,
    **{"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0},
}


def _scaling(dtype, low, high):
    if dtype == "float32":
        return {}
    bounds = np.iinfo(dtype)
    scale = (high - low) / (bounds.max - bounds.min + 1)
    return {"scale": scale, "zero_point": round(bounds.min - low / scale)}


def stored(real, tensor):
    return quantize(real, tensor) if tensor.quantization else np.asarray(real, tensor.dtype)


def add_postprocess(model, operands, **options):
    return model.add(POSTPROCESS, operands, dtype="float32", count=4, **SSD_OPTIONS | options)


def ssd_model(count=30, classes=3, dtype="float32", background=1, columns=4, dequantized=False, seed=0, **options):
    model = ModelBuilder(seed)
    encodings = model.input((1, count, columns), dtype, **_scaling(dtype, -4, 4))
    scores = model.input((1, count, classes + background), dtype, **_scaling(dtype, 0, 1))
    anchors = model.constant(np.zeros((count, 4)), dtype, **_scaling(dtype, 0, 1))
    anchors.data = stored(model.rng.uniform([0.3, 0.3, 0.2, 0.2], [0.7, 0.7, 0.5, 0.5], (count, 4)), anchors)
    operands = [encodings, scores, anchors]
    if dequantized:
        operands = [model.add("DEQUANTIZE", [operand], dtype="float32") for operand in operands]
    add_postprocess(model, operands, num_classes=classes, **options)
    return model.finish()


def ssd_samples(graph, count=3, seed=0):
    """The scores have few levels, so that many are equal. Each sample has fewer good ones than the one before."""
    (encodings, scores), rng = graph.inputs, np.random.default_rng(seed)
    return [
        [
            stored(rng.normal(0, 1, encodings.shape), encodings),
            stored(np.floor(rng.random(scores.shape) ** (1 + 20 * index**2) * 16) / 16, scores),
        ]
        for index in range(count)
    ]


def nms_model(count=20, most=5, overlap=0.4, least=0.1, sigma=None):
    """V5 if it has a sigma. A setting of "input" is one of the model's."""
    model = ModelBuilder()
    operands = [model.input((count, 4)), model.input((count,)), most]
    operands += [model.input(()) if each == "input" else each for each in (overlap, least, sigma) if each is not None]
    outputs = model.add(f"NON_MAX_SUPPRESSION_V{len(operands) - 1}", operands, count=len(operands) - 3, shape=())
    outputs[0].dtype = outputs[-1].dtype = np.dtype("int32")
    return model.finish()


def nms_samples(count, seed=0):
    """The corners come in any order."""
    rng = np.random.default_rng(seed)
    return [[rng.random((count, 4), "float32"), rng.random(count, "float32") ** power] for power in (1, 2, 30)]
