"""A compiled model."""

import shlex
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kernlet.errors import PluginError, UsageError
from kernlet.files import PathLike, as_path, write_file
from kernlet.frontends.source import Source
from kernlet.image.container import Manifest, pack_container
from kernlet.image.hexfile import to_intel_hex
from kernlet.image.step_map import StepMap
from kernlet.ir.graph import TensorInfo
from kernlet.ir.stream import Stream
from kernlet.native import TYPE_IDS, lib, sizeof, unpack
from kernlet.options import STATE_REGION, Options
from kernlet.training.plan import INFERENCE, TRAINING_STEP

_DTYPES = {number: dtype for dtype, number in TYPE_IDS.items()}


@dataclass(frozen=True)
class Image:
    """The payload that goes into flash, and what the host needs to check it and to compile it again."""

    payload: bytes = field(repr=False)
    source: Source
    options: Options
    step_map: StepMap = field(repr=False)
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    stream: Stream | None = None  # if it has an audio front end

    @property
    def header(self) -> Any:
        """A kl_header. It is not kept, because an image that held C data could not be pickled."""
        return unpack("kl_header", self.payload)

    @cached_property
    def arena_bytes(self) -> int:
        return int(self.header.arena_bytes)

    @property
    def has_layout(self) -> bool:
        """Whether the payload is of format 2, which has regions and entry points."""
        return bool(self.header.version == lib.KL_FORMAT_WITH_LAYOUT)

    @cached_property
    def region_bytes(self) -> tuple[int, ...]:
        """The sizes of the parts of the arena that may lie apart. Their offsets follow one another."""
        if not self.has_layout:
            return (self.arena_bytes,)
        layout = self._layout()
        return tuple(layout.region_bytes)[: layout.region_count]

    @property
    def regions(self) -> dict[str, int]:
        """The bytes that it takes in each region that the options asked for. Empty if they asked for none."""
        names = [name for name, _ in self.options.regions]
        if self.options.separate_state:
            names = [*(names or ["scratch"]), STATE_REGION]
        return dict(zip(names, (*self.region_bytes, 0), strict=False))  # a model without state needs no region for it

    @cached_property
    def load_steps(self) -> int:
        """How many of the reset steps set up what a reset keeps."""
        return int(self._layout().load_steps) if self.has_layout else 0

    @property
    def has_state(self) -> bool:
        """Whether an invocation depends on those before it. What a model learns does not count."""
        return bool(self.header.reset_steps > self.load_steps)

    @cached_property
    def entries(self) -> tuple[range, ...]:
        """The steps of each entry point. The first is the invocation."""
        if not self.has_layout:
            return (range(self.header.reset_steps, self.header.step_count),)
        start, size = self._layout_offset() + sizeof("kl_layout"), sizeof("kl_entry")
        entries = (unpack("kl_entry", self.payload, start + at * size) for at in range(self._layout().entry_count))
        return tuple(range(entry.first, entry.stop) for entry in entries)

    @property
    def kernels(self) -> list[str]:
        return sorted({step.kernel for step in self.step_map.steps})

    @cached_property
    def inputs(self) -> tuple[TensorInfo, ...]:
        return tuple(self._info(index, name) for index, name in enumerate(self.input_names))

    @cached_property
    def outputs(self) -> tuple[TensorInfo, ...]:
        return tuple(self._info(index, name) for index, name in enumerate(self.output_names, len(self.input_names)))

    @cached_property
    def input_offsets(self) -> list[int]:
        return [self._descriptor(index).offset for index in range(len(self.inputs))]

    @cached_property
    def output_offsets(self) -> list[int]:
        return [self._descriptor(len(self.inputs) + index).offset for index in range(len(self.outputs))]

    def require_plugins(self, only_c: bool = False) -> None:
        """That it was given those that it was compiled with. The payload itself needs only those in C."""
        require_plugins(self.source, self.step_map, only_c)

    @property
    def whole_entry(self) -> int:
        """The entry point that runs every layer: the training step if there is one, and else the inference."""
        return TRAINING_STEP if self.options.training else INFERENCE

    @property
    def learned_state_offset(self) -> int:
        """The first step of a model that learns writes the start of that state."""
        return self.step_map.steps[0].ranges[0][0]

    def save(self, path: PathLike, address: int = 0) -> None:
        """As a .kimg, which every later release opens, or as the bare payload: a .bin, or a .hex for `address`."""
        suffix = as_path(path).suffix.lower()
        if suffix == ".kimg":
            names, version = (self.input_names, self.output_names), self.header.version
            manifest = Manifest(self.source.name, self.options, *names, payload_version=version, stream=self.stream)
            write_file(path, pack_container(manifest, self.source.data, self.payload, self.step_map))
        elif suffix == ".bin":
            write_file(path, self.payload)
        elif suffix == ".hex":
            write_file(path, to_intel_hex({address: self.payload}))
        else:
            raise UsageError(f"cannot tell what to write as {path}: end its name with .kimg, .bin or .hex")

    def _layout_offset(self) -> int:
        header = self.header
        tensors = header.input_count + header.output_count
        return int(sizeof("kl_header") + tensors * sizeof("kl_tensor") + header.step_count * sizeof("kl_step"))

    def _layout(self) -> Any:
        return unpack("kl_layout", self.payload, self._layout_offset())

    def _descriptor(self, index: int) -> Any:
        return unpack("kl_tensor", self.payload, sizeof("kl_header") + index * sizeof("kl_tensor"))

    def _info(self, index: int, name: str) -> TensorInfo:
        tensor = self._descriptor(index)
        shape = tuple(tensor.shape)[: tensor.rank]
        return TensorInfo(name, _DTYPES[tensor.type], shape, tensor.scale or None, tensor.zero_point)


def require_plugins(source: Source, step_map: StepMap, only_c: bool = False) -> None:
    given = {definition.name for definition in source.plugins}
    if missing := [each for each in step_map.plugins if each.name not in given and (each.kernel or not only_c)]:
        files = dict.fromkeys(each.file for each in missing)
        raise PluginError(
            f"{source.name} was compiled with a plugin for {', '.join(each.name for each in missing)}, and an image "
            f"holds no code: add {shlex.join(word for file in files for word in ('--plugin', file))}"
        )
