"""A front end that is a model file: it takes one window of samples, and gives one frame of features."""

from dataclasses import dataclass

import numpy as np

from kernlet.audio import presets
from kernlet.audio.features import CONTAINER, FLOAT, Features, Nodes, floats
from kernlet.audio.settings import PRESET_STRIDES, PreprocessorSettings
from kernlet.errors import ModelError, UsageError
from kernlet.ir.graph import Graph, Tensor
from kernlet.ops.inference import infer

_MICRO_SPEECH_FRAMES = 49


@dataclass(kw_only=True)
class Preprocessor(Features):
    graph: Graph
    settings: PreprocessorSettings | None  # None for a bare file, which must be laid out as micro_speech's is

    @classmethod
    def of(cls, name: str, graph: Graph, settings: PreprocessorSettings | None) -> "Preprocessor":
        if len(graph.inputs) != 1 or len(graph.outputs) != 1 or not (graph.inputs[0].size and graph.outputs[0].size):
            sides = (", ".join(map(str, side)) or "nothing" for side in (graph.inputs, graph.outputs))
            rule = "a preprocessor takes one window of samples and gives one frame of features"
            raise ModelError(f"{rule}, but {graph.name} takes {next(sides)} and gives {next(sides)}")
        samples = graph.inputs[0]
        if samples.dtype.name not in ("int16", "float32"):
            raise ModelError(f"a preprocessor takes int16 or float32 samples, but {graph.name} takes {samples}")
        if (samples.dtype == np.float32) != bool(settings and settings.pcm_scale):
            advice = "`pcm_scale` in a .toml file must say what one step of int16 PCM is to it"
            advice = advice if samples.dtype == np.float32 else "`pcm_scale` would have no effect"
            raise UsageError(f"{graph.name} takes {samples}, so {advice}")
        return cls(
            name=name,
            graph=graph,
            settings=settings,
            sample_rate=settings.sample_rate if settings else presets.SAMPLE_RATE,
            window=samples.size,
            stride=settings.stride if settings else PRESET_STRIDES["micro_speech"],
            count=graph.outputs[0].size,
            layout=(settings and settings.layout) or "frames_first",
        )

    def check_model(self, frames: int, has_state: bool) -> None:
        is_micro_speech = (self.window, self.count, frames) == (
            presets.FRAME_SAMPLES,
            presets.BANDS,
            _MICRO_SPEECH_FRAMES,
        )
        if not self.settings and not is_micro_speech:
            keys = f'preprocessor = "{self.name}", sample_rate and stride'
            raise self.misfit(f"only micro_speech has a known stride, so give --frontend a .toml file with {keys}")

    def frame(self, nodes: Nodes, samples: Tensor, wanted: Tensor) -> Tensor:
        if self.settings and self.settings.pcm_scale:
            samples = nodes("MUL", nodes("CAST", samples, like=FLOAT), floats(self.settings.pcm_scale))
        nodes.feed(samples, self.graph.inputs[0])
        for node in (node for part in self.graph.walk() for node in part.nodes if node.op == "VAR_HANDLE"):
            node.options["container"] = f"{CONTAINER}: {node.options.get('container', '')}"
        nodes.all += self.graph.nodes
        infer(self.graph)  # gives the handles their new names
        return self.converted(nodes, nodes.reshaped(self.graph.outputs[0], (self.count,)), wanted)
