"""Finds a detector's boxes among a model's outputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kernlet.errors import UsageError
from kernlet.ir.graph import Array, Graph
from kernlet.ops.detection.postprocess import POSTPROCESS, Detector

_PARTS = ("boxes", "classes", "scores", "count")
_KEEPS_VALUES = ("QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE")


@dataclass(frozen=True)
class Detection:
    box: tuple[float, ...]  # top, left, bottom and right, as shares of the image's size
    scores: dict[int, float]  # of its classes, the best first

    @property
    def label(self) -> int:
        return next(iter(self.scores))


@dataclass(frozen=True)
class DetectorOutputs:
    positions: tuple[int, ...]  # of the boxes, the classes, the scores and the count
    detector: Detector

    @staticmethod
    def of(graph: Graph) -> "DetectorOutputs":
        """Converters shuffle the outputs and lose their names, so they are traced back to the operator."""
        layers = [node for node in graph.nodes if node.op == POSTPROCESS]
        if len(layers) != 1:
            raise UsageError(
                f"--draw needs a model that ends in one TFLite_Detection_PostProcess, but {graph.name} has "
                f"{len(layers) or 'none'}"
            )
        producers, positions = graph.producers(), {}
        for position, tensor in enumerate(graph.outputs):
            source = tensor
            while source in producers and producers[source].op in _KEEPS_VALUES:
                source = producers[source].input()
            positions[source] = position
        parts = layers[0].outputs
        if missing := [name for name, tensor in zip(_PARTS, parts, strict=True) if tensor not in positions]:
            raise UsageError(f"--draw needs the detections' {' and '.join(missing)} among the outputs of {graph.name}")
        return DetectorOutputs(tuple(positions[tensor] for tensor in parts), Detector.of(layers[0]))

    def read(self, outputs: Sequence[Array]) -> list[Detection]:
        """From the real values of all the model's outputs."""
        boxes, classes, scores, count = (outputs[position].ravel() for position in self.positions)
        each, labels = self.detector.rows_each, np.rint(classes).astype(int).tolist()
        detections = []
        for row in range(0, each * min(round(float(count[0])), self.detector.most_detections), each):
            rows = slice(row, row + min(each, self.detector.classes))
            scored = dict(zip(labels[rows], scores[rows].tolist(), strict=True))
            detections.append(Detection(tuple(boxes.reshape(-1, 4)[row].tolist()), scored))
        return detections
