"""What every front end gives to the joining, and the list of nodes that they both add to."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernlet.errors import ModelError
from kernlet.ir.graph import RESOURCE, Node, Tensor
from kernlet.ops.composing import Composer
from kernlet.ops.inference import infer_node

CONTAINER = "kernlet front end"  # keeps its variables apart from the model's

FLOAT, INT16, INT32, TRUTH = (Tensor("like", np.dtype(name), ()) for name in ("float32", "int16", "int32", "bool"))


class Nodes(Composer):
    """The joined graph's nodes, in order."""

    def __init__(self) -> None:
        self.all: list[Node] = []
        super().__init__(self._append)

    def typed(self, op: str, operands: Sequence[Tensor], likes: Sequence[Tensor] = (), **options: Any) -> list[Tensor]:
        """Adds a node with an output like each of `likes`, which may differ in type, or be none."""
        infer_node(node := Node(op, list(operands), [like.derive(name=op.lower()) for like in likes], options))
        self._append(node)
        return node.outputs

    def variable(self, name: str) -> Tensor:
        handle = Tensor(name, RESOURCE, ())
        return self("VAR_HANDLE", like=handle, container=CONTAINER, shared_name=name)

    def reshaped(self, tensor: Tensor, shape: tuple[int, ...]) -> Tensor:
        return tensor if tensor.shape == shape else self("RESHAPE", tensor, shape)

    def part(self, tensor: Tensor, start: int, stop: int) -> Tensor:
        """Of a vector."""
        return tensor if stop - start == tensor.size else self("SLICE", tensor, [start], [stop - start])

    def feed(self, values: Tensor, target: Tensor) -> None:
        """Makes another graph's input hold these values. A reshape keeps the bytes, whatever their scales are."""
        shape = Tensor.constant("shape", np.array(target.shape, np.int32))
        self.all.append(Node("RESHAPE", [values, shape], [target]))

    def _append(self, node: Node) -> None:
        for tensor in node.outputs:
            tensor.name = f"frontend/{tensor.name.removesuffix(' (custom)')}"
        self.all.append(node)


def floats(values: Any) -> Any:
    return np.asarray(values, np.float32)


@dataclass(kw_only=True)
class Features(ABC):
    name: str
    sample_rate: int
    window: int  # the samples that a frame is computed from
    stride: int
    count: int  # of features in a frame
    layout: str | None = None  # of the model's input; None if either is usual, so that its shape must show which
    padding: str = "none"

    @abstractmethod
    def frame(self, nodes: Nodes, samples: Tensor, wanted: Tensor) -> Tensor:
        """The `count` values that are kept of one window of int16 samples. `wanted` is the model's input."""

    def finish(self, nodes: Nodes, frames: Tensor, wanted: Tensor) -> Tensor:
        """The work that needs all the model's frames at once. They come, and go, one after another."""
        return frames

    def check_model(self, frames: int, has_state: bool) -> None:  # noqa: B027
        """Raises ModelError if the features cannot be right for such a model."""

    def misfit(self, reason: str) -> ModelError:
        return ModelError(f"the front end {self.name} does not fit the model: {reason}")

    def converted(self, nodes: Nodes, values: Tensor, wanted: Tensor) -> Tensor:
        """The same real values, in the type and quantisation of the model's input."""
        is_unscaled = values.quantization is None and values.dtype.kind != "f"
        if values.dtype == wanted.dtype and (is_unscaled or values.quantization == wanted.quantization):
            return values
        if not is_unscaled and wanted.dtype == np.float32:
            return values if values.dtype == np.float32 else nodes("DEQUANTIZE", values, like=FLOAT)
        if not is_unscaled and wanted.quantization and wanted.dtype.kind in "iu":
            return nodes("QUANTIZE", values, like=wanted)
        unscaled = values if is_unscaled else wanted
        lack = "" if unscaled.dtype.kind == "f" else f", and the {unscaled.dtype.name} has no scale to convert it by"
        raise self.misfit(f"it gives {values.dtype.name}, the model takes {wanted.dtype.name}{lack}")
