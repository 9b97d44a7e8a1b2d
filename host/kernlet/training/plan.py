"""What a model learns, and where the host and an export find that in the arena."""

import hashlib
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernlet.errors import InputError, UsageError
from kernlet.ir.graph import Array, Graph
from kernlet.native import ffi, lib, pack, sizeof, unpack
from kernlet.options import Training
from kernlet.training.constants import real_value
from kernlet.training.losses import Loss
from kernlet.training.parameters import Parameter, find_parameters

# The learned state is a run of floats: these two, the target, the parameters, and what the optimiser remembers.
RATE, LOSS, TARGET = range(3)
INFERENCE, TRAINING_STEP = range(2)  # the entry points

_HEADER = "kl_parameters_header"
_CHECKED_FROM = int(ffi.offsetof(_HEADER, "model"))


@dataclass(frozen=True)
class TrainingPlan:
    graph: Graph  # the model as it was read
    parameters: list[Parameter]
    loss: Loss

    @staticmethod
    def of(graph: Graph, training: Training) -> "TrainingPlan":
        if graph.stream:
            raise UsageError(
                "a model cannot learn behind --frontend: train it on features, and add the front end after"
            )
        loss = Loss.of(graph, training.loss)
        return TrainingPlan(graph, find_parameters(graph, training.layers), loss)

    @cached_property
    def initial_values(self) -> list[Array]:
        return [real_value(self.graph, each.node, each.position) for each in self.parameters]

    @property
    def first_parameter(self) -> int:
        """Its place among the floats of the learned state."""
        return TARGET + self.loss.scores.size

    @property
    def parameter_count(self) -> int:
        return sum(each.tensor.size for each in self.parameters)

    @property
    def block_bytes(self) -> int:
        return sizeof(_HEADER) + 4 * self.parameter_count

    @cached_property
    def digest(self) -> bytes:
        """It covers the layers and all the weights, but not the core or the optimiser: those can share parameters."""
        digest = hashlib.sha256(" ".join(each.name for each in self.parameters).encode())
        for node in (node for part in self.graph.walk() for node in part.nodes):
            digest.update(f"{node.op} {' '.join(map(str, node.outputs))}".encode())
            for tensor in node.inputs:
                digest.update(b"" if tensor.data is None else tensor.data.tobytes())
                digest.update(tensor.quantization.scales.tobytes() if tensor.quantization else b"")
        return digest.digest()[:8]

    def split(self, floats: bytes) -> list[Array]:
        """An array for each parameter."""
        stops = np.cumsum([each.tensor.size for each in self.parameters])
        parts = np.split(np.frombuffer(floats, "<f4").astype(np.float32), stops[:-1])
        return [part.reshape(each.tensor.shape) for part, each in zip(parts, self.parameters, strict=True)]

    def pack_block(self, floats: bytes) -> bytes:
        header = {"magic": lib.KL_PARAMETERS_MAGIC, "checksum": zlib.crc32(self.digest + floats), "model": self.digest}
        return pack(_HEADER, header) + floats

    def unpack_block(self, block: bytes) -> bytes:
        """The floats. More may follow the block, as when it is read back from a page of flash."""
        if len(block) < sizeof(_HEADER) or (header := unpack(_HEADER, block)).magic != lib.KL_PARAMETERS_MAGIC:
            raise InputError(f"it is not a block of learned parameters: it starts with {block[:4]!r}")
        if bytes(header.model) != self.digest:
            raise InputError(f"the parameters are not those of {self.graph.name} with these layers learning")
        if len(block) < self.block_bytes:
            raise InputError(
                f"the block of parameters is cut short: it has {len(block):,} of {self.block_bytes:,} bytes"
            )
        if zlib.crc32(block[_CHECKED_FROM : self.block_bytes]) != header.checksum:
            raise InputError("the block of parameters is damaged: its checksum does not hold")
        return block[sizeof(_HEADER) : self.block_bytes]
