"""The whole comparison of two models."""

import math
from dataclasses import dataclass

from kernlet.comparison.costs import Costs, OpenDevice, costs_of
from kernlet.comparison.layers import LayerErrors, compare_layers
from kernlet.errors import UsageError
from kernlet.image.image import Image
from kernlet.ir.graph import Array
from kernlet.quantization.fidelity import Fidelity, Trial, measure_fidelity


@dataclass(frozen=True)
class Comparison:
    """The first model is the reference."""

    images: tuple[Image, Image]
    fidelity: Fidelity
    costs: tuple[Costs, Costs]
    layers: LayerErrors


def require_comparable(first: Image, second: Image) -> None:
    for side, ours, theirs in (("inputs", first.inputs, second.inputs), ("outputs", first.outputs, second.outputs)):
        if [math.prod(info.shape) for info in ours] != [math.prod(info.shape) for info in theirs]:
            listed = (", ".join(map(str, infos)) or "none" for infos in (ours, theirs))
            names = f"{first.source.name} and {second.source.name}"
            raise UsageError(f"{names} cannot be compared, because their {side} differ: {' against '.join(listed)}")


def compare_models(first: Trial, second: Trial, labels: Array | None, open_device: OpenDevice) -> Comparison:
    costs = (costs_of(first, open_device), costs_of(second, open_device))
    return Comparison(
        (first.image, second.image), measure_fidelity(first, second, labels), costs, compare_layers(first, second)
    )
