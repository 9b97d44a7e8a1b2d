"""Joins a front end and a model into one graph, which takes a stride of sound at each invocation.

keep the last window of samples, and count the strides
SKIP_UNLESS the first window is full
    compute one frame, and keep the last frames
    SKIP_UNLESS the model is due
        run the model, and keep its outputs
RESUME
give the outputs that were kept, and whether they are new
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kernlet.audio.features import TRUTH, Features, Nodes
from kernlet.audio.mel import Mel
from kernlet.audio.preprocessor import Preprocessor
from kernlet.audio.presets import Preset
from kernlet.audio.settings import MelSettings, PresetSettings, read_settings
from kernlet.errors import UsageError
from kernlet.ir.graph import Graph, Tensor, describe_interface
from kernlet.ir.stream import HAS_RESULT, Stream
from kernlet.ops.base import OPERATORS, Refusal, require
from kernlet.ops.control.skipping import COUNT_STRIDES, RESUME, SKIP_UNLESS
from kernlet.ops.signal.framing import buffer_period
from kernlet.ops.state_rules import nested_nodes
from kernlet.options import Frontend

PCM = "pcm"  # the name of the joined graph's input
FEATURES = "features"  # what --keep-output calls the model's own input
_MOST_FRAMES, _MOST_RUNS = 1 << 20, 1 << 10  # their product must fit the count of strides

ReadModel = Callable[[str, bytes], Graph]


def has_state(graph: Graph) -> bool:
    """Whether an invocation can depend on those before it. The graph need not have been checked."""
    nodes = (node for outer in graph.nodes if outer.op != "CALL_ONCE" for node in nested_nodes(outer))
    known = (node for node in nodes if node.op in OPERATORS and node.op != "READ_VARIABLE" and not node.subgraphs)
    return any(not OPERATORS[node.op].is_pure or any(t.is_variable for t in node.inputs) for node in known)


def join(frontend: Frontend, model: Graph, is_streaming: bool, every: int | None, read_model: ReadModel) -> Graph:
    """A model that `is_streaming` remembers the earlier frames itself. Its nodes become the joined graph's."""
    features = _open(frontend, read_model)
    if len(model.inputs) != 1:
        raise features.misfit(f"it feeds one input, and {model.name} has {len(model.inputs)}")
    frames, is_transposed = _frames_of(model.inputs[0], features)
    features.check_model(frames, is_streaming)
    if is_streaming and every not in (None, frames):
        raise UsageError(f"{model.name} has state, so it must see each frame once: it runs every {frames}, not {every}")
    every = frames if is_streaming else every or 1
    if frames > _MOST_FRAMES:
        raise features.misfit(f"the model takes {frames:,} frames, past the limit of {_MOST_FRAMES:,}")
    stream = Stream(features.sample_rate, features.window, features.stride, frames, every, features.padding)
    try:
        return _joined(features, model, stream, is_transposed)
    except Refusal as refusal:
        raise UsageError(f"the front end {features.name} cannot be built: {refusal}") from None


def _open(frontend: Frontend, read_model: ReadModel) -> Features:
    name = frontend.name
    settings = read_settings(frontend.settings, name) if frontend.settings else None
    if isinstance(settings, MelSettings):
        return Mel.of(name, settings)
    if isinstance(settings, PresetSettings):
        return Preset.of(name, settings)
    graph = read_model(settings.preprocessor if settings else name, frontend.preprocessor)
    return Preprocessor.of(name, graph, settings)


def _frames_of(wanted: Tensor, features: Features) -> tuple[int, bool]:
    """How many frames the model's input holds, and whether it has each feature's frames together."""
    count, sizes = features.count, [size for size in wanted.shape if size != 1]
    frames = wanted.size // count
    splits = [math.prod(sizes[:axis]) for axis in range(len(sizes) + 1)]
    fitting = {
        "frames_first": len(sizes) < 2 or frames in splits,
        "features_first": len(sizes) < 2 or count in splits,
    }
    layouts = [layout for layout, fits in fitting.items() if fits and features.layout in (None, layout)]
    is_whole = 0 < frames * count == wanted.size
    if not is_whole or not layouts:
        order = {"frames_first": ", one frame after another", "features_first": ", with time as the last axis"}
        gives = f"it gives frames of {count} features{order.get(features.layout or '', '')}"
        could_fit = is_whole and any(fitting.values()) and not isinstance(features, Preset)
        advice = "; if it has the other order, set `layout`" if could_fit else ""
        raise features.misfit(f"{gives}, and the model's input is {wanted}{advice}")
    if frames == 1 or count == 1:
        return frames, False
    if len(layouts) > 1:
        advice = 'set `layout` to "frames_first" or "features_first"'
        raise features.misfit(f"{wanted} does not show the order of its {frames} frames of {count}, so {advice}")
    return frames, layouts == ["features_first"]


def _joined(features: Features, model: Graph, stream: Stream, is_transposed: bool) -> Graph:
    nodes, wanted = Nodes(), model.inputs[0]
    pcm = Tensor(PCM, np.dtype("int16"), (stream.stride,))
    has_frame, is_due = _count_strides(nodes, stream)
    runs = _runs_per_result(model)
    results = replace(stream, frames=stream.frames * runs, every=stream.every * runs)
    has_result = is_due if runs == 1 else _count_strides(nodes, results)[1]
    samples = _keep_last(nodes, "samples", pcm, stream.first_frame)
    nodes.typed(SKIP_UNLESS, [has_frame])
    frame = features.frame(nodes, nodes.part(samples, 0, stream.window), wanted)
    frames = _keep_last(nodes, "frames", nodes.reshaped(frame, (frame.size,)), stream.frames)
    nodes.typed(SKIP_UNLESS, [is_due])
    frames = features.finish(nodes, frames, wanted)
    if is_transposed:
        frames = nodes("TRANSPOSE", nodes.reshaped(frames, (stream.frames, features.count)), [1, 0])
    nodes.feed(frames, wanted)
    nodes.all += model.nodes
    names = [info.name for info in describe_interface(model.outputs, model.output_names)]
    outputs = _keep_outputs(nodes, model.outputs)
    return Graph(model.name, nodes.all, [pcm], [*outputs, has_result], (PCM,), (*names, HAS_RESULT), results)


def _count_strides(nodes: Nodes, stream: Stream) -> list[Tensor]:
    """Whether there is a frame, and whether the model is due."""
    counts = {"first_frame": stream.first_frame, "first_result": stream.strides_for(1), "every": stream.every}
    return nodes.typed(COUNT_STRIDES, [], [TRUTH, TRUTH], **counts)


def _runs_per_result(model: Graph) -> int:
    """A CIRCULAR_BUFFER that is not ready ends a run early. Each counts only the runs that reach it."""
    producers = model.producers()
    runs = math.prod(buffer_period(producers[node.input()]) for node in model.nodes if node.op == SKIP_UNLESS)
    require(runs <= _MOST_RUNS, f"the model's buffers let only one run in {runs:,} reach its outputs")
    return runs


def _keep_last(nodes: Nodes, name: str, newest: Tensor, count: int) -> Tensor:
    """The last `count` values of a vector, the oldest first."""
    if count == 1:
        return newest
    variable = nodes.variable(name)
    [earlier] = nodes.typed("READ_VARIABLE", [variable], [newest.derive(shape=((count - 1) * newest.size,), data=None)])
    together = nodes("CONCATENATION", earlier, newest)
    nodes.typed("ASSIGN_VARIABLE", [variable, nodes.part(together, newest.size, together.size)])
    return together


def _keep_outputs(nodes: Nodes, outputs: list[Tensor]) -> list[Tensor]:
    variables = [nodes.variable(f"output {index}") for index in range(len(outputs))]
    for variable, output in zip(variables, outputs, strict=True):
        nodes.typed("ASSIGN_VARIABLE", [variable, output])
    nodes.typed(RESUME, [])
    pairs = zip(variables, outputs, strict=True)
    return [nodes.typed("READ_VARIABLE", [variable], [output.derive(data=None)])[0] for variable, output in pairs]
