"""The entry of metadata in which `quantize` notes its channels' gains, for `compare`. No runtime needs it.

Each record has three 32-bit numbers, for the subgraph, the tensor and a count, and then that many float16 gains.
"""

import struct
from collections.abc import Callable, Mapping

import numpy as np

from kernlet.ir.graph import Array

METADATA_NAME = b"kernlet_channel_gains"
STORED = np.dtype("<f2")
_HEAD = struct.Struct("<3I")

Place = tuple[int, int]  # the index of a subgraph, and that of a tensor in it


def write_gains(gains: Mapping[Place, Array]) -> bytes:
    return b"".join(_HEAD.pack(*place, len(row)) + row.astype(STORED).tobytes() for place, row in gains.items())


def read_gains(metadata: bytes, spend: Callable[[int], object]) -> dict[Place, Array]:
    """A record that makes no sense is left out, since the model runs without it."""
    found, start = {}, 0
    while start + _HEAD.size <= len(metadata):
        spend(1)
        subgraph, tensor, count = _HEAD.unpack_from(metadata, start)
        first = start + _HEAD.size
        start = first + count * STORED.itemsize
        if count and start <= len(metadata):
            row = np.frombuffer(metadata, STORED, count, first)
            if np.isfinite(row).all() and (row > 0).all():
                found[subgraph, tensor] = row.astype(np.float32)
    return found
