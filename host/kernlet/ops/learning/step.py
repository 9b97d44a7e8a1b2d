"""The operators that make a training step of a graph. No file has them: training/ adds them."""

from typing import ClassVar, NamedTuple

import numpy as np

from kernlet.errors import ExecutionError
from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import MANY, Operator, Scope, Values, defines
from kernlet.ops.options import Option

LEARNED_STATE, END_OF_INFERENCE = "kernlet.LEARNED_STATE", "kernlet.END_OF_INFERENCE"
REQUIRE_FINITE, RECORD_LOSS, SGD, ADAM = "kernlet.REQUIRE_FINITE", "kernlet.RECORD_LOSS", "kernlet.SGD", "kernlet.ADAM"

BATCH_SIZE = Option("batch_size", 1)
MOMENTUM = Option("momentum", 0.0)
FIRST_GAIN, SECOND_GAIN, EPSILON = Option("first_gain", 0.1), Option("second_gain", 0.001), Option("epsilon", 1e-8)


class _Part(Operator):
    types: ClassVar[tuple[str, ...]] = ("float32",)
    outputs: ClassVar[int | None] = 0
    is_pure = False
    is_internal = True

    def shapes(self, node: Node) -> list[Shape]:
        return [tensor.shape for tensor in node.outputs]

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        return []


@defines(LEARNED_STATE)
class LearnedState(_Part):
    """The first node. Its outputs last until a load, and lie end to end. Those without an operand start as zeros."""

    operands = (1, MANY)
    outputs = None

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        initial = [*values, *(np.zeros(tensor.shape, np.float32) for tensor in node.outputs[len(values) :])]
        return list(map(scope.learned.setdefault, node.outputs, initial))


@defines(END_OF_INFERENCE)
class EndOfInference(_Part):
    """It takes the model's outputs. An inference stops here, and a training step goes on."""

    types = ()
    operands = (1, MANY)


@defines(RECORD_LOSS)
class RecordLoss(_Part):
    """Copies operand 0 to operand 1, which is learned state."""

    operands = (2, 2)

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        scope.learned[node.input(1)] = values[0]
        return []


@defines(REQUIRE_FINITE)
class RequireFinite(_Part):
    """Ends the step unless the square of each product of an element of one operand and of the other is finite."""

    operands = (2, 2)

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        if not np.isfinite(np.square(np.abs(values[0]).max() * np.abs(values[1]).max())):
            raise ExecutionError("the loss or a gradient is not finite, so nothing was learned")
        return []


class Update(NamedTuple):
    """The operands of an optimiser. The gradient is the outer product of `left` and `right`."""

    parameters: Tensor
    left: Tensor
    right: Tensor
    rate: Tensor
    batch: Tensor | None  # the count of samples so far and then their gradients' sum, if a batch has several
    memory: Tensor | None  # the optimiser's own

    @staticmethod
    def of(node: Node) -> "Update":
        return Update(node.input(0), node.input(1), node.input(2), node.input(3), node.optional(4), node.optional(5))


class _Optimizer(_Part):
    operands = (6, 6)
    optional_operands = (4, 5)

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        update, (parameters, left, right, rate, batch, memory) = Update.of(node), values
        gradient = np.outer(left, right).ravel()
        if update.batch:
            batch = batch + np.append(np.float32(1), gradient)
            is_whole, gradient = batch[0] >= BATCH_SIZE.of(node), batch[1:]
            scope.learned[update.batch] = np.zeros_like(batch) if is_whole else batch
            if not is_whole:
                return []
        direction, memory = self.direction(node, gradient, memory)
        scope.learned[update.parameters] = parameters - rate * direction.reshape(parameters.shape)
        if update.memory:
            scope.learned[update.memory] = memory
        return []

    def direction(self, node: Node, gradient: Array, memory: Array) -> tuple[Array, Array]:
        """The change of the parameters at a rate of -1, and the new memory."""
        raise NotImplementedError


@defines(SGD)
class GradientDescent(_Optimizer):
    options = (BATCH_SIZE, MOMENTUM)

    def direction(self, node: Node, gradient: Array, memory: Array) -> tuple[Array, Array]:
        velocity = MOMENTUM.of(node) * memory + gradient if MOMENTUM.of(node) else gradient
        return velocity, velocity


@defines(ADAM)
class Adam(_Optimizer):
    """Its memory is the pairs of moments: first those of a gradient of 1, which correct the others' bias."""

    options = (BATCH_SIZE, FIRST_GAIN, SECOND_GAIN, EPSILON)

    def direction(self, node: Node, gradient: Array, memory: Array) -> tuple[Array, Array]:
        values, gains = (
            np.append(np.float32(1), gradient),
            np.array([FIRST_GAIN.of(node), SECOND_GAIN.of(node)], np.float32),
        )
        moments = memory + gains * (np.stack([values, values * values], axis=1) - memory)
        first, second = (moments[1:] / moments[0]).T
        return first / (np.sqrt(second) + EPSILON.of(node)), moments
