"""A model as the user gave it, and the checked graph that it describes."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from kernlet.audio.joining import FEATURES, has_state, join
from kernlet.errors import KernletWarning, ModelError, UnsupportedModelError, UsageError
from kernlet.files import PathLike, as_path
from kernlet.frontends.c_array import read_model_file
from kernlet.frontends.cutting import Results, cut, last_sound_tensors
from kernlet.frontends.graphdef.reader import is_graphdef, read_graphdef
from kernlet.frontends.input_shapes import set_input_shapes
from kernlet.frontends.onnx.file import is_onnx, with_side_files
from kernlet.frontends.onnx.reader import read_onnx
from kernlet.frontends.other_files import advice_for
from kernlet.frontends.pausing import pause_at_buffers
from kernlet.frontends.plugins.binding import bind_plugins
from kernlet.frontends.plugins.loading import Definition
from kernlet.frontends.signatures import Signature, list_keys
from kernlet.frontends.tflite.reader import is_flatbuffer, read_signatures, read_tflite
from kernlet.frontends.tflite.writer import write_flatbuffer
from kernlet.ir.graph import Graph
from kernlet.ops.base import OPERATORS
from kernlet.ops.common.weighted import SCALE_PRODUCT
from kernlet.ops.control.skipping import SKIP_UNLESS
from kernlet.ops.inference import infer
from kernlet.options import Options
from kernlet.training.plan import TrainingPlan
from kernlet.training.step import add_training_step


@dataclass(frozen=True)
class Reader:
    """A file format. Each function takes the file's bytes and its name.

    `read` gives the graph with its stored shapes, unchecked, and with its converters' faults repaired. An input axis
    of unknown size is -1, except that an unknown batch is 1. The options may name one of the `signatures`.
    """

    recognizes: Callable[[bytes, str], bool]
    read: Callable[[bytes, str, Options], Graph]
    signatures: Callable[[bytes, str], list[Signature]] = lambda file, name: []


# The first reader that recognises a file gets it, so formats with a magic number come first.
READERS = (
    Reader(is_flatbuffer, lambda file, name, options: read_tflite(file, name, options.signature), read_signatures),
    Reader(is_onnx, read_onnx),
    Reader(is_graphdef, lambda file, name, options: read_graphdef(file, name, options.signature)),
)


@dataclass(frozen=True)
class Source:
    name: str  # a file name, without its folders
    data: bytes = field(repr=False)
    plugins: tuple[Definition, ...] = field(default=(), repr=False, compare=False)  # given beside it, and never saved

    def with_plugins(self, plugins: Sequence[Definition]) -> "Source":
        """They replace those that have the same names."""
        return replace(self, plugins=tuple({each.name: each for each in (*self.plugins, *plugins)}.values()))


Model = PathLike | bytes | bytearray | memoryview | Graph | Source


def open_source(model: Model) -> Source:
    if isinstance(model, Source):
        return model
    if isinstance(model, Graph):
        return Source(f"{model.name}.circle", write_flatbuffer(model))
    if isinstance(model, bytes | bytearray | memoryview):  # TensorFlow's tools return all three
        return Source("model", bytes(model))
    if isinstance(model, str | os.PathLike):
        path, data = as_path(model), read_model_file(model)
        name = path.name.encode(errors="replace").decode()
        return Source(name, with_side_files(data, path) if is_onnx(data, name) else data)
    raise UsageError(f"a model is a path, the bytes of a model file or a traced graph, not {type(model).__name__}")


def read_graph(source: Source, options: Options) -> Graph:
    graph = _read_model(source, options)
    return add_training_step(graph, options.training) if options.training else graph


def read_training_plan(source: Source, options: Options) -> TrainingPlan:
    assert options.training
    return TrainingPlan.of(_read_model(source, options), options.training)


def _read_model(source: Source, options: Options) -> Graph:
    if options.signature is not None:
        _require_signature(source, options.signature)
    graph = _reader_of(source).read(source.data, source.name, options)
    bind_plugins(graph, source.plugins)
    results = Results(graph)
    is_streaming = options.frontend is not None and has_state(graph)  # a cut must not change when the model runs
    if options.outputs:
        features = {FEATURES: graph.inputs[:1]} if options.frontend else {}
        cut(graph, [tensor for key in options.outputs for tensor in features.get(key) or results.find(key)])
    set_input_shapes(graph, options.input_shapes)
    _set_scale_product(graph, options.scale_product)
    try:
        infer(graph)
    except UnsupportedModelError as error:
        error.cut = tuple(map(results.key_of, last_sound_tensors(graph, {each.node for each in error.obstacles})))
        raise
    pause_at_buffers(graph, holds_outputs=not options.frontend)  # a front end holds them itself
    if options.frontend:
        return join(
            options.frontend, graph, is_streaming, options.run_every, partial(_read_preprocessor, source, options)
        )
    return graph


def _read_preprocessor(model: Source, options: Options, name: str, data: bytes) -> Graph:
    own = replace(options, frontend=None, run_every=None, signature=None, outputs=(), input_shapes={})
    try:
        graph = _read_model(Source(name, data, model.plugins), own)
    except UnsupportedModelError as error:
        error.cut = ()  # --keep-output cuts the model, and not this
        raise
    if any(node.op == SKIP_UNLESS for node in graph.nodes):
        raise UsageError(f"{name} must give a frame in every invocation, but a CIRCULAR_BUFFER ends some of them early")
    return graph


def signatures_of(source: Source) -> list[Signature]:
    return _reader_of(source).signatures(source.data, source.name)


def warn_of_unused_signatures(source: Source, options: Options) -> None:
    """For a model that the user has just given. An image was warned of when it was compiled."""
    signatures = signatures_of(source) if options.signature is None else []
    if unused := [signature for signature in signatures if not signature.is_default]:
        default = [signature for signature in signatures if signature.is_default]
        used = f"the signature {list_keys(default)}" if default else "the first subgraph"
        text = f"only {used} of {source.name} is used, and not {list_keys(unused)}: choose one with --signature"
        warnings.warn(text, KernletWarning, stacklevel=3)


def _require_signature(source: Source, key: str) -> None:
    signatures = signatures_of(source)
    if key not in [signature.key for signature in signatures]:
        raise UsageError(f"{source.name} has no signature {key!r}; it has {list_keys(signatures) or 'none'}")


def _reader_of(source: Source) -> Reader:
    for reader in READERS:
        if reader.recognizes(source.data, source.name):
            return reader
    advice = advice_for(source.data, source.name)
    raise ModelError(f"{source.name} is not a TFLite or Circle model, nor an ONNX one: {advice}")


def _set_scale_product(graph: Graph, dtype: str) -> None:
    """The default is left out, so that the graph can still be written as a file."""
    if dtype != SCALE_PRODUCT.default:
        for node in (node for part in graph.walk() for node in part.nodes):
            if node.op in OPERATORS and SCALE_PRODUCT in OPERATORS[node.op].options:
                node.options[SCALE_PRODUCT.name] = dtype
