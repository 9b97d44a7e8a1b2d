"""The loss of a model's output, and its gradient."""

from dataclasses import dataclass

import numpy as np

from kernlet.errors import UsageError
from kernlet.ir.graph import Array, Graph, Node, Shape, Tensor
from kernlet.ops.base import Trait, has_trait
from kernlet.ops.elementwise.base import is_quantized
from kernlet.ops.flow import Flow
from kernlet.ops.normalize.softmax import beta_of
from kernlet.training.floating import CONVERSIONS

_SQUASHING = ("SOFTMAX", "LOG_SOFTMAX", "LOGISTIC")


@dataclass(frozen=True)
class Loss:
    """Each loss is a mean: over the rows for a choice among classes, and otherwise over the elements."""

    scores: Tensor  # what it is taken of
    copies: tuple[Tensor, ...]  # the tensors that the scores are only a conversion or a reshape of, and they themselves
    classes: int  # in each row of the target; 0 for the squared error
    is_binary: bool = False  # each score is the logit of a question of its own
    sharpness: float = 1.0

    @staticmethod
    def of(graph: Graph, name: str) -> "Loss":
        if len(graph.outputs) != 1:
            raise UsageError(
                f"{graph.name} has {len(graph.outputs)} outputs: choose the one to learn with --keep-output"
            )
        output, producers = graph.outputs[0], graph.producers()
        if not output.size or not (output.dtype == np.float32 or is_quantized(output)):
            raise UsageError(f"a loss needs float32 or quantised scores, not {output}: choose them with --keep-output")
        copies = _copies(output, producers)
        if name == "mse":
            return Loss(output, copies, 0)
        last = producers.get(copies[-1])
        if last is None or last.op not in _SQUASHING:
            _refuse_moved_probabilities(last, producers)
            classes = next((size for size in reversed(output.shape) if size > 1), 1)
            return Loss(output, copies, classes, is_binary=classes == 1)
        logits = last.input()
        if last.op == "LOGISTIC":
            return Loss(logits, _copies(logits, producers), logits.size, is_binary=True)
        return Loss(logits, _copies(logits, producers), logits.shape[-1], sharpness=beta_of(last))

    @property
    def target_shape(self) -> Shape:
        return (self.scores.size // self.classes, self.classes) if self.classes else self.scores.shape

    def target_of(self, classes: Array) -> Array:
        """For a class number, or for one in each row. A single score is the probability of class 1."""
        numbers = np.arange(self.classes) + (self.classes == 1)
        return np.broadcast_to(classes.reshape(-1, 1) == numbers, self.target_shape).astype(np.float32)

    def compose(self, flow: Flow, target: Tensor) -> tuple[Tensor, Tensor]:
        """The loss of the scores, which the flow holds as floats, and its gradient."""
        scores = flow.reshape(flow.upstream, self.target_shape)
        if not self.classes:
            error = flow.subtract(scores, target)
            terms, slope, weight = flow.multiply(error, error), flow.multiply(error, 2 / scores.size), 1 / scores.size
        elif self.is_binary:  # log(1 + e^x) - x t, in a form that cannot overflow
            excess = flow("LOG", flow.add(flow("EXP", flow("NEG", flow("ABS", scores))), 1))
            terms, weight = (
                flow.subtract(flow.add(flow("RELU", scores), excess), flow.multiply(scores, target)),
                1 / scores.size,
            )
            slope = flow.multiply(flow.subtract(flow("LOGISTIC", scores), target), weight)
        else:
            logarithms, weight = flow("LOG_SOFTMAX", flow.multiply(scores, self.sharpness)), -1 / scores.shape[0]
            terms = flow.multiply(logarithms, target)
            slope = flow.multiply(flow.subtract(flow("EXP", logarithms), target), -weight * self.sharpness)
        total = flow.reshape(flow.sum(terms, range(terms.rank)), ())
        return flow.multiply(total, weight), flow.reshape(slope, self.scores.shape)


def _refuse_moved_probabilities(last: Node | None, producers: dict[Tensor, Node]) -> None:
    """They would pass for logits, and the model would learn the wrong loss."""
    node = last
    while node and (node.op in CONVERSIONS or has_trait(node, Trait.MOVES_DATA) or has_trait(node, Trait.RESHAPE)):
        node = producers.get(node.input())
    if last and node and node.op in _SQUASHING:
        raise UsageError(
            f"cross-entropy needs the logits, but a {last.op} follows the last {node.op}: "
            f'choose its result "{node.output.name}" with --keep-output'
        )


def _copies(tensor: Tensor, producers: dict[Tensor, Node]) -> tuple[Tensor, ...]:
    node = producers.get(tensor)
    is_copy = node and (node.op in CONVERSIONS or has_trait(node, Trait.RESHAPE))
    return (tensor, *_copies(node.input(), producers)) if node and is_copy else (tensor,)
