"""Operators that remember a stream: they cut it into overlapping frames, or put it together from them."""

from typing import NamedTuple

import numpy as np

from kernlet.ir.graph import Array, Node, Shape
from kernlet.ops.base import Operator, Scope, Values, custom, defines, require, require_rank, require_same_type
from kernlet.ops.common.fixed_point import saturate
from kernlet.ops.options import Option
from kernlet.ops.signal.base import ELEMENT_TYPE, last_axis, option_within, require_output_types, vector_length
from kernlet.ops.signal.filter_bank import NUM_CHANNELS

FRAMER, STACKER, DELAY = custom("SignalFramer"), custom("SignalStacker"), custom("SignalDelay")
OVERLAP_ADD, CIRCULAR_BUFFER = custom("SignalOverlapAdd"), custom("CIRCULAR_BUFFER")

FRAME_SIZE, FRAME_STEP, PREFILL = Option("frame_size", 0), Option("frame_step", 0), Option("prefill", False)
LEFT_CONTEXT, RIGHT_CONTEXT = Option("stacker_left_context", 0), Option("stacker_right_context", 0)
STACKER_STEP = Option("stacker_step", 1)
DELAY_LENGTH = Option("delay_length", 0)
CYCLES_MAX = Option("cycles_max", 0)

_MOST_HISTORY = 1 << 24  # elements, of all rows together
_SLOTS_WITHOUT_STRIDE = (5, 13, 25)


class Framing(NamedTuple):
    """Each row of the input is a stream. For each `step` new elements, a frame is cut from the history and those."""

    rows: int
    step: int
    size: int  # of a frame, which starts at the oldest element
    history: int  # elements that are kept from before the step
    wait: int = 0  # invocations before the first one whose frames are valid
    period: int = 1  # from one valid invocation to the next
    repeats_first: bool = False  # the history starts as copies of the first step, and not as zeros


class FramingOperator(Operator):
    """The second output, if there is one, says whether the first is valid."""

    types = ("int16",)
    is_pure = False

    def framing(self, node: Node) -> Framing:
        """Raises Refusal."""
        raise NotImplementedError

    def frames_shape(self, node: Node, framing: Framing) -> Shape:
        raise NotImplementedError

    def shapes(self, node: Node) -> list[Shape]:
        require(len(node.outputs) in (1, 2), f"it cannot have {len(node.outputs)} outputs")
        require_output_types(node, node.input().dtype.name, "bool")
        framing = self.framing(node)
        kept = framing.rows * framing.history
        require(kept <= _MOST_HISTORY, f"it keeps {kept:,} values, past the limit of {_MOST_HISTORY:,}")
        flags = [flag.shape if flag.size == 1 else () for flag in node.outputs[1:]]
        return [self.frames_shape(node, framing), *flags]

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        framing = self.framing(node)
        new, calls = values[0].reshape(framing.rows, -1), int(scope.state.get((node, "calls"), 0))
        if not calls:
            scope.state[node] = np.resize(
                new if framing.repeats_first else node.output.zero, (len(new), framing.history)
            )
        stream = np.hstack([scope.state[node], new])
        scope.state[node], scope.state[node, "calls"] = stream[:, new.shape[1] :], np.array(calls + 1)
        frames = stream[:, np.arange(0, new.shape[1], framing.step)[:, None] + np.arange(framing.size)]
        is_valid = calls >= framing.wait and (calls - framing.wait) % framing.period == 0
        return [frames.reshape(node.output.shape), *(np.full(flag.shape, is_valid) for flag in node.outputs[1:])]


@defines(FRAMER)
class Framer(FramingOperator):
    options = (FRAME_SIZE, FRAME_STEP, PREFILL)
    outputs = 2
    note = "a frame that is not yet valid, which TFLM leaves unwritten, has zeros before the first sample"

    def framing(self, node: Node) -> Framing:
        samples, step = last_axis(node.input(), "input"), option_within(node, FRAME_STEP, 1)
        require(samples % step == 0, f"rows of {samples} samples are not a whole number of steps of {step}")
        rows, size = node.input().size // samples, option_within(node, FRAME_SIZE, step if PREFILL.of(node) else 1)
        if PREFILL.of(node):
            return Framing(rows, step, size, size - step)
        history = (size - 1) // step * step
        return Framing(rows, step, size, history, wait=-(-history // samples))

    def frames_shape(self, node: Node, framing: Framing) -> Shape:
        *outer, samples = node.input().shape
        return (*outer, samples // framing.step, framing.size)


@defines(STACKER)
class Stacker(FramingOperator):
    options = (NUM_CHANNELS, LEFT_CONTEXT, RIGHT_CONTEXT, STACKER_STEP)
    outputs = 2
    note = "an output that is not valid, which TFLM leaves unwritten, has the latest frames"

    def framing(self, node: Node) -> Framing:
        channels, stated = vector_length(node.input(), "int16", "input"), NUM_CHANNELS.of(node)
        require(channels == stated, f"its num_channels is {stated}, but the input has {channels}")
        ahead = option_within(node, RIGHT_CONTEXT, 0)
        frames = option_within(node, LEFT_CONTEXT, 0) + 1 + ahead
        period = option_within(node, STACKER_STEP, 1, frames)
        return Framing(1, channels, frames * channels, (frames - 1) * channels, ahead, period, repeats_first=True)

    def frames_shape(self, node: Node, framing: Framing) -> Shape:
        return (framing.size,)


@defines(DELAY)
class Delay(FramingOperator):
    options = (DELAY_LENGTH,)

    def framing(self, node: Node) -> Framing:
        samples = last_axis(node.input(), "input")
        return Framing(node.input().size // samples, samples, samples, option_within(node, DELAY_LENGTH, 0))

    def frames_shape(self, node: Node, framing: Framing) -> Shape:
        return node.input().shape


def buffer_period(node: Node) -> int:
    """Old files have no cycles_max, and TFLM then goes by the number of slots."""
    stated, slots = CYCLES_MAX.of(node), node.output.shape[1]
    return stated if stated > 0 else 1 if slots in _SLOTS_WITHOUT_STRIDE else 2


@defines(CIRCULAR_BUFFER)
class CircularBuffer(FramingOperator):
    """Keeps the latest inputs along axis 1. Only the output's stored shape says how many."""

    options = (CYCLES_MAX,)
    types = ("int8",)
    outputs = None
    note = "with one output, the layers after it run only in every `cycles_max`-th invocation"

    def framing(self, node: Node) -> Framing:
        source = node.input()
        require_rank(source, 4, "input")
        require_rank(node.output, 4, "output")
        require(source.size and source.shape[:2] == (1, 1), f"the input must be one batch of one slot, not {source}")
        slots, period = node.output.shape[1], buffer_period(node)
        require(slots > 0, f"the output must have a slot, unlike {node.output}")
        option_within(node, CYCLES_MAX, -(2**31))
        return Framing(1, source.size, slots * source.size, (slots - 1) * source.size, period - 1, period)

    def frames_shape(self, node: Node, framing: Framing) -> Shape:
        return (1, node.output.shape[1], *node.input().shape[2:])


@defines(OVERLAP_ADD)
class OverlapAdd(Operator):
    options = (ELEMENT_TYPE, FRAME_STEP)
    types = ("int16", "float32")
    is_pure = False

    def shapes(self, node: Node) -> list[Shape]:
        source = node.input()
        require(source.rank >= 2, f"the input must have an axis of frames and one of samples, unlike {source}")
        step = option_within(node, FRAME_STEP, 1, last_axis(source, "input"))
        require_same_type(node, source)
        return [(*source.shape[:-2], source.shape[-2] * step)]

    def execute(self, node: Node, values: Values, scope: Scope) -> list[Array]:
        frames, step = values[0].reshape(-1, *values[0].shape[-2:]), FRAME_STEP.of(node)
        pending, finished = scope.state.get(node, np.zeros_like(frames[:, 0])), []
        for frame in frames.swapaxes(0, 1):
            sums = pending + frame if frame.dtype.kind == "f" else saturate(pending + frame.astype(int), frame.dtype)
            finished.append(sums[:, :step])
            pending = np.pad(sums[:, step:], ((0, 0), (0, step)))
        scope.state[node] = pending
        return [np.hstack(finished).reshape(node.output.shape)]
