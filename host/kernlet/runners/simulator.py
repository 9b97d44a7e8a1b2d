"""Runs the very payload that a board gets, through the C runtime built into this package."""

import zlib

import numpy as np

from kernlet.device.plugin_builds import STRAY_WRITES, simulator_kernels
from kernlet.errors import ImageError, PluginError
from kernlet.frontends.source import Model
from kernlet.image.image import Image
from kernlet.native import aligned_bytes, describe_status, ffi, lib
from kernlet.opening import as_image
from kernlet.runners.base import Machine


class Simulator(Machine):
    """Simulators share nothing, and release the GIL while they run."""

    def __init__(self, image: Image | Model) -> None:
        super().__init__(as_image(image))
        payload = self.image.payload
        self._payload, self._arena = aligned_bytes(len(payload)), aligned_bytes(self.image.arena_bytes)
        self._payload[:] = np.frombuffer(payload, np.uint8)
        self._model, self._kernels = ffi.new("kl_model *"), simulator_kernels(self.image)
        status = lib.kl_model_load(
            self._model,
            ffi.from_buffer(self._payload),
            len(self._payload),
            ffi.from_buffer(self._arena),
            len(self._arena),
            self._kernels,
        )
        if self._model.header == ffi.NULL:
            step = self.image.step_map.describe_step(self._model.next_step)
            where = f", at {step}" if status == lib.KL_ERROR_MALFORMED else ""
            raise ImageError(f"the runtime refuses {self.image.source.name}: {describe_status(status)}{where}")
        self._check_status(status, self._model.next_step)

    def reset(self) -> None:
        with self._lock:
            self._check_status(lib.kl_model_reset(self._model), self._model.next_step)

    def reload(self) -> None:
        with self._lock:
            self._check_status(lib.kl_model_reload(self._model), self._model.next_step)

    def write(self, offset: int, data: bytes) -> None:
        self._check_range(offset, len(data))
        self._arena[offset : offset + len(data)] = np.frombuffer(data, np.uint8)

    def read(self, offset: int, size: int) -> bytes:
        self._check_range(offset, size)
        return self._arena[offset : offset + size].tobytes()

    def checksum(self, offset: int, size: int) -> int:
        return zlib.crc32(self.read(offset, size))

    def begin(self, entry: int = 0) -> None:
        self._check_entry(entry)
        self._check_status(lib.kl_model_begin_entry(self._model, entry), 0)

    def run_until(self, stop: int) -> None:
        self._check_status(lib.kl_model_run_until(self._model, stop), self._model.next_step)

    def _check_status(self, status: int, step: int) -> None:
        if where := STRAY_WRITES.get(status):
            raise PluginError(f"the C of a plugin wrote {where}, at {self.image.step_map.describe_step(step)}")
        super()._check_status(status, step)
