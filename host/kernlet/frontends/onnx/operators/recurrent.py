"""RNN, GRU and LSTM. Each direction is one WHILE around the nodes of a cell.

TFLite's own LSTM keeps its state from one inference to the next, which ONNX's must not.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, translates
from kernlet.frontends.onnx.file import shown
from kernlet.frontends.onnx.operators.activations import affine, clamp, hard_sigmoid_of
from kernlet.frontends.onnx.operators.movement import joined, sliced
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.base import Refusal, integers, require
from kernlet.ops.composite import TRUTH
from kernlet.ops.inference import infer_node

_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
_DEFAULT_ACTIVATIONS = {"RNN": ["Tanh"], "GRU": ["Sigmoid", "Tanh"], "LSTM": ["Sigmoid", "Tanh", "Tanh"]}
_PLAIN_ACTIVATIONS = {"Sigmoid": "LOGISTIC", "Tanh": "TANH", "Relu": "RELU"}
_WEIGHTS, _RECURRENT_WEIGHTS, _BIAS, _LENGTHS, _HIDDEN, _CELL, _PEEPHOLES = range(1, 8)

Activation = Callable[[Builder, Value], Value]


@dataclass(frozen=True)
class _Cell:
    """The work on one frame, in one direction."""

    call: Call
    weights: Array
    recurrent_weights: Array
    bias: Array
    recurrent_bias: Array
    peepholes: Array | None
    activations: Sequence[Activation]

    def advance(self, build: Builder, frame: Tensor, states: Sequence[Tensor]) -> list[Tensor]:
        if self.call.op == "RNN":
            return [self._activate(build, 0, self._sums(build, frame, states[0]))]
        return (self._gru_step if self.call.op == "GRU" else self._lstm_step)(build, frame, *states)

    def _activate(self, build: Builder, which: int, sums: Tensor, clips: bool = True) -> Tensor:
        value = Value.of(sums)
        if clips and "clip" in self.call.attributes:
            value = clamp(build, value, -self.call.real("clip"), self.call.real("clip"))
        return self.activations[which](build, value).tensor

    def _sums(self, build: Builder, frame: Tensor, hidden: Tensor, rows: slice = slice(None)) -> Tensor:
        direct = build("FULLY_CONNECTED", frame, self.weights[rows], (self.bias + self.recurrent_bias)[rows])
        return build("ADD", direct, build("FULLY_CONNECTED", hidden, self.recurrent_weights[rows], None))

    def _gru_step(self, build: Builder, frame: Tensor, hidden: Tensor) -> list[Tensor]:
        first, last = slice(2 * hidden.shape[1]), slice(2 * hidden.shape[1], None)
        gates = self._activate(build, 0, self._sums(build, frame, hidden, first))
        update, reset = build.several(2, "SPLIT", 1, gates, like=gates, num_splits=2)
        if self.call.integer("linear_before_reset"):
            direct = build("FULLY_CONNECTED", frame, self.weights[last], self.bias[last])
            recurrent = build("FULLY_CONNECTED", hidden, self.recurrent_weights[last], self.recurrent_bias[last])
            sums = build("ADD", direct, build("MUL", reset, recurrent))
        else:
            sums = self._sums(build, frame, build("MUL", reset, hidden), last)
        candidate = self._activate(build, 1, sums)
        return [build("ADD", candidate, build("MUL", update, build("SUB", hidden, candidate)))]

    def _lstm_step(self, build: Builder, frame: Tensor, hidden: Tensor, cell: Tensor) -> list[Tensor]:
        sums = self._sums(build, frame, hidden)
        parts = build.several(4, "SPLIT", 1, sums, like=sums, num_splits=4)  # input, output, forget, candidate

        def gate(index: int, seen: Tensor) -> Tensor:
            if self.peepholes is None:
                return self._activate(build, 0, parts[index])
            return self._activate(build, 0, build("ADD", parts[index], build("MUL", seen, self.peepholes[index])))

        admit = gate(0, cell)
        keep = build("SUB", np.float32(1), admit) if self.call.integer("input_forget") else gate(2, cell)
        cell = build("ADD", build("MUL", keep, cell), build("MUL", admit, self._activate(build, 1, parts[3])))
        return [build("MUL", gate(1, cell), self._activate(build, 2, cell, clips=False)), cell]


@translates(*_GATES)
def recurrent(build: Builder, call: Call) -> list[Value]:
    direction, is_batch_first = (
        call.choice("direction", "forward", "reverse", "bidirectional"),
        call.integer("layout", 0),
    )
    sequence, backwards = call.input(), {"forward": [False], "reverse": [True]}.get(direction, [False, True])
    require(sequence.rank == 3 and sequence.size, f"the input must be a batch of sequences, not {sequence}")
    require(sequence.dtype == np.float32, f"it takes float32, not {sequence}")
    sequence = sequence.transposed((1, 0, 2)) if is_batch_first else sequence
    frames, batches, _ = sequence.shape
    if call.optional(_LENGTHS):
        require((call.constant(_LENGTHS, "list of lengths") == frames).all(), "its sequences differ in length")
    cells = _cells(call, len(backwards), sequence.shape[2])
    shape = (len(cells), batches, cells[0].recurrent_weights.shape[1])
    initial = [_initial_state(build, call, at, shape) for at in (_HIDDEN, _CELL)[: 1 + (call.op == "LSTM")]]
    results = []
    for at, (cell, is_backwards) in enumerate(zip(cells, backwards, strict=True)):
        states = [build.arrange(sliced(build, each, {0: range(at, at + 1)}), shape=shape[1:]) for each in initial]
        history, *states = _run(build, cell, sequence, states, is_backwards)
        # The directions lie side by side in memory, as the next layer will want them.
        history_value = Value(history, (frames, 1, *shape[1:]), (0, 2, 1, 3))
        results.append([history_value, *(Value(state, (1, *shape[1:]), (0, 1, 2)) for state in states)])
    histories, *finals = zip(*results, strict=True)
    outputs = [joined(build, histories, 1), *(joined(build, states, 0) for states in finals)]
    if is_batch_first:
        return [outputs[0].transposed((2, 0, 1, 3)), *(state.transposed((1, 0, 2)) for state in outputs[1:])]
    return outputs


def _cells(call: Call, directions: int, depth: int) -> list[_Cell]:
    stored = call.input(_RECURRENT_WEIGHTS)
    require(stored.rank == 3 and stored.size, f"the recurrent weights cannot be {stored}")
    units = call.integer("hidden_size", stored.shape[2])
    rows = _GATES[call.op] * units

    def parameter(position: int, role: str, *shape: int) -> Array:
        data = call.constant(position, role)
        fits = data.shape == (directions, *shape) and data.dtype == np.float32
        require(fits, f"the {role} must be float32{[directions, *shape]}, not {call.input(position)}")
        return data

    weights = parameter(_WEIGHTS, "matrix of weights", rows, depth)
    recurrent_weights = parameter(_RECURRENT_WEIGHTS, "matrix of recurrent weights", rows, units)
    biases = (
        parameter(_BIAS, "bias", 2 * rows) if call.optional(_BIAS) else np.zeros((directions, 2 * rows), np.float32)
    )
    peepholes = parameter(_PEEPHOLES, "list of peepholes", 3 * units) if call.optional(_PEEPHOLES) else None
    count = len(_DEFAULT_ACTIVATIONS[call.op])
    activations = _activations(call, count * directions)
    return [
        _Cell(
            call,
            weights[at],
            recurrent_weights[at],
            biases[at, :rows],
            biases[at, rows:],
            None if peepholes is None or not np.count_nonzero(peepholes) else peepholes[at].reshape(3, units),
            activations[at * count :],
        )
        for at in range(directions)
    ]


def _activations(call: Call, count: int) -> list[Activation]:
    """The lists of parameters have an entry only for each activation that takes one."""
    names = _DEFAULT_ACTIVATIONS[call.op] * 2
    if "activations" in call.attributes:
        names = [shown(name) for name in call.attribute("activations", "STRINGS").strings]
    require(len(names) >= count, f"it has {len(names)} activations, not {count}")
    alphas, betas = iter(call.reals("activation_alpha")), iter(call.reals("activation_beta"))

    def one_node(build: Builder, value: Value, op: str, **options: float) -> Value:
        return value.holding(build(op, value.tensor, like=None, **options))

    def activation(name: str) -> Activation:
        if name in _PLAIN_ACTIVATIONS:
            return partial(one_node, op=_PLAIN_ACTIVATIONS[name])
        if name == "LeakyRelu":
            return partial(one_node, op="LEAKY_RELU", alpha=next(alphas, 0.01))
        if name == "HardSigmoid":
            return partial(hard_sigmoid_of, alpha=next(alphas, 0.2), beta=next(betas, 0.5))
        if name == "Affine":
            return partial(affine, scale=next(alphas, 1), offset=next(betas, 0))
        raise Refusal(f"kernlet has no recurrent layer with the activation {name}")

    return [activation(name) for name in names[:count]]


def _initial_state(build: Builder, call: Call, position: int, shape: tuple[int, ...]) -> Value:
    if (state := call.optional(position)) is None:
        return Value.of(build("BROADCAST_TO", np.float32(0), shape))
    state = state.transposed((1, 0, 2)) if call.integer("layout", 0) and state.rank == 3 else state
    require(state.shape == shape and state.dtype == np.float32, f"its state must be {list(shape)}, not {state}")
    return state


def _run(build: Builder, cell: _Cell, sequence: Value, states: list[Tensor], is_backwards: bool) -> list[Tensor]:
    """The hidden state after each frame, and then the final states."""
    frames, order = sequence.shape[0], sequence.order_ending(2)
    if frames == 1:
        states = cell.advance(build, build.arrange(sequence, order, sequence.shape[1:]), states)
        return [states[0], *states]
    # The history comes last, where `pruning.py` looks for it.
    history = build("FILL", (frames, *states[0].shape), np.float32(0), like=states[0])
    operands = [integers("time", [frames - 1 if is_backwards else 0]), build.arrange(sequence, order), *states, history]

    def variables() -> list[Tensor]:
        names = ("time", "input", *("hidden", "cell")[: len(states)], "history")
        return [Tensor(f"{build.name}/{name}", x.dtype, x.shape) for name, x in zip(names, operands, strict=True)]

    test, tested = Builder(build.ledger, build.name), variables()
    comparison, bound = ("GREATER", -1) if is_backwards else ("LESS", frames)
    goes_on = test(comparison, tested[0], [bound], like=TRUTH)

    body, carried = Builder(build.ledger, build.name), variables()
    time, frames_in, *before, history = carried
    after = cell.advance(body, body("GATHER", frames_in, time, axis=order.index(0)), before)
    row, position = body.reshape(after[0], (1, *after[0].shape)), body("MUL", time, [1, 0, 0])
    history = body("DYNAMIC_UPDATE_SLICE", history, row, position)
    results = [body("ADD", time, [-1 if is_backwards else 1]), frames_in, *after, history]

    graphs = {
        "cond_subgraph": Graph(f"{build.name}/cond", test.nodes, tested, [goes_on]),
        "body_subgraph": Graph(f"{build.name}/body", body.nodes, carried, results),
    }
    node = Node("WHILE", list(operands), variables(), graphs)
    infer_node(node)
    build.add(node)
    _, _, *states, history = node.outputs
    if not is_backwards:
        build.last_frames[history] = states[0]
    return [history, *states]
