"""The graph of an inference that goes on to a training step."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from kernlet.ir.graph import Graph, Node, Shape, Tensor
from kernlet.ops.backward import backpropagate, living_nodes
from kernlet.ops.flow import Flow
from kernlet.ops.learning.step import ADAM, END_OF_INFERENCE, LEARNED_STATE, RECORD_LOSS, REQUIRE_FINITE, SGD
from kernlet.options import Training
from kernlet.training.floating import FloatTail
from kernlet.training.plan import TrainingPlan

_ONE = Tensor.constant("one", np.ones(1, np.float32))


def add_training_step(graph: Graph, training: Training) -> Graph:
    """The result has the model's own inputs and outputs. The target, the rate and the loss are in the learned state."""
    plan = TrainingPlan.of(graph, training)
    first_target = (
        plan.loss.target_of(np.array(0)) if plan.loss.classes else np.zeros(plan.loss.target_shape, np.float32)
    )
    initial = {
        "learning rate": np.array(training.learning_rate, np.float32),
        "loss": np.zeros((), np.float32),
        "target": first_target,
    }
    initial |= {each.name: values for each, values in zip(plan.parameters, plan.initial_values, strict=True)}
    state = [_floats(name, values.shape) for name, values in initial.items()]
    rate, recorded_loss, target, *parameters = state

    learned = {(each.node, each.position): tensor for each, tensor in zip(plan.parameters, parameters, strict=True)}
    tail = FloatTail(graph, learned, plan.loss.scores, plan.loss.copies)
    scores = tail.real(plan.loss.scores)
    backward: list[Node] = []
    loss, slope = plan.loss.compose(Flow(backward.append, [scores]), target)
    gradients = backpropagate(tail.nodes, [(scores, slope)], parameters, backward.append)

    producers = {node.output: node for node in backward}
    updates = [
        _update(training, parameter, _as_outer_product(gradient, producers), rate)
        for parameter, gradient in zip(parameters, gradients, strict=True)
    ]
    state += [tensor for node in updates for tensor in node.operands[4:] if tensor]
    checked: list[list[Tensor | None]] = [[loss, rate], *(node.operands[1:3] for node in updates)]
    nodes = [
        Node(LEARNED_STATE, [Tensor.constant(name, values) for name, values in initial.items()], state),
        *tail.nodes,
        Node(END_OF_INFERENCE, list(graph.outputs), []),
        *backward,
        Node(RECORD_LOSS, [loss, recorded_loss], []),
        # All is checked before anything changes.
        *(Node(REQUIRE_FINITE, factors, []) for factors in checked),
        *updates,
    ]
    return replace(graph, nodes=living_nodes(nodes))  # the rest would show as layers that do nothing


def _floats(name: str, shape: Shape) -> Tensor:
    return Tensor(name, np.dtype(np.float32), shape)


def _as_outer_product(gradient: Tensor, producers: Mapping[Tensor, Node]) -> list[Tensor]:
    """A dense layer's gradient is left as its two factors, so that it takes no RAM."""
    node = producers.get(gradient)
    is_outer = node and node.op == "MUL" and gradient.rank == 2
    if node and is_outer and [each.shape for each in node.inputs] == [(gradient.shape[0], 1), (1, gradient.shape[1])]:
        return node.inputs
    return [_ONE, gradient]


def _update(training: Training, parameter: Tensor, gradient: list[Tensor], rate: Tensor) -> Node:
    name, size = parameter.name, parameter.size
    batch = _floats(f"{name} batch", (1 + size,)) if training.batch_size > 1 else None
    memory: Tensor | None
    if training.optimizer == "adam":
        op, memory, (first, second) = ADAM, _floats(f"{name} moments", (1 + size, 2)), training.betas
        options = {"first_gain": 1 - first, "second_gain": 1 - second, "epsilon": training.epsilon}
    else:
        op, memory = SGD, _floats(f"{name} velocity", (size,)) if training.momentum else None
        options = {"momentum": training.momentum}
    return Node(op, [parameter, *gradient, rate, batch, memory], [], {**options, "batch_size": training.batch_size})
