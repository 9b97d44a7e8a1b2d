"""The two ways to get an image."""

import warnings
from collections.abc import Collection

import numpy as np

from kernlet import limits
from kernlet.compiler import compile_source
from kernlet.cpus import DEFAULT_CPU
from kernlet.device.boards import Board, choose_cpu
from kernlet.errors import ImageError, KernletWarning
from kernlet.files import PathLike, read_file
from kernlet.frontends.source import Model, Source, open_source
from kernlet.image.container import unpack_container
from kernlet.image.image import Image
from kernlet.native import KERNEL_IDS, aligned_bytes, describe_status, ffi, lib
from kernlet.options import DEFAULT_MAX_ITERATIONS, InputShapes, make_options


def compile(
    model: Model,
    *,
    cpu: str | None = None,
    board: PathLike | Board | None = None,
    optimize: str = "speed",
    input_shapes: InputShapes | None = None,
    max_iterations: int = DEFAULT_MAX_ITERATIONS,
    kernels: Collection[str] | None = None,
) -> Image:
    """Compiles a model file, its bytes or a traced graph. The same model and options give the same payload."""
    options = make_options(
        cpu=choose_cpu(cpu, board) or DEFAULT_CPU,
        optimize=optimize,
        input_shapes=input_shapes,
        max_iterations=max_iterations,
        kernels=None if kernels is None else tuple(sorted(kernels)),
    )
    return compile_source(open_source(model), options)


def load(path: PathLike) -> Image:
    """Opens a .kimg. One whose payload is of another format is compiled again from its source, with a warning."""
    contents = unpack_container(read_file(path, limits.UNPACKED_IMAGE_BYTES), str(path))
    manifest = contents.manifest
    source = Source(manifest.source_name, contents.source)
    if contents.step_map is None:
        formats = f"payload format {manifest.payload_version}, not {lib.KL_FORMAT_VERSION}"
        warnings.warn(f"{path} has {formats}, so it was compiled again from its source", KernletWarning, stacklevel=2)
        return compile_source(source, manifest.options)
    image = Image(
        contents.payload, source, manifest.options, contents.step_map, manifest.input_names, manifest.output_names
    )
    _check(image, str(path))
    return image


def _check(image: Image, name: str) -> None:
    payload = aligned_bytes(len(image.payload))
    payload[:] = np.frombuffer(image.payload, np.uint8)
    status = lib.kl_payload_check(
        ffi.from_buffer(payload), len(payload), limits.ARENA_BYTES, lib.kl_all_kernels, ffi.NULL
    )
    if status:
        raise ImageError(f"{name} is damaged: {describe_status(status)}")
    header = image.header
    counts = (len(image.input_names), len(image.output_names), len(image.step_map.steps))
    layers = {layer for step in image.step_map.steps for layer in step.layers}
    is_known = layers <= set(range(len(image.step_map.layers))) and set(image.kernels) <= KERNEL_IDS.keys()
    if counts != (header.input_count, header.output_count, header.step_count) or not is_known:
        raise ImageError(f"{name} is damaged: its step map does not describe its payload")
