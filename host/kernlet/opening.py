"""An image from whatever a user has: a model, a .kimg or an image."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from kernlet import limits
from kernlet.compiler import RegionsTooSmallError, compile_source
from kernlet.errors import ImageError, KernletWarning
from kernlet.files import PathLike
from kernlet.frontends.plugins.loading import Definition, load_plugins
from kernlet.frontends.source import Model, Source, open_source, warn_of_unused_signatures
from kernlet.image.container import PAYLOAD_FORMATS, container_path, read_container
from kernlet.image.image import Image
from kernlet.native import KERNEL_IDS, aligned_bytes, describe_status, ffi, lib
from kernlet.native.plugin_kernels import is_plugin, table_for_checking
from kernlet.ops.base import custom
from kernlet.options import Options, make_options
from kernlet.targets.cores import DEFAULT_CPU
from kernlet.targets.flash import FlashTiming

Fits = Callable[[Image], bool]  # whether the place where an image is to run has room for it


def as_image(
    model: Image | Model,
    default_cpu: str = DEFAULT_CPU,
    default_flash: FlashTiming | None = None,
    fits: Fits | None = None,
    plugins: Sequence[Definition] = (),
    **chosen: Any,
) -> Image:
    """An image keeps its own options, and is compiled again only if a chosen one differs."""
    if path := container_path(model):
        model = _load(path, plugins)
    if not isinstance(model, Image):
        source = open_source(model).with_plugins(plugins)
        options = make_options(Options(default_cpu, flash=default_flash), **chosen)
        warn_of_unused_signatures(source, options)
        return _compile_to_fit(source, options, fits)
    if plugins:
        model = replace(model, source=model.source.with_plugins(plugins))
    options = make_options(model.options, **chosen)
    if options.cpu != model.options.cpu:  # the image's own flash timing was another chip's
        options = replace(options, flash=chosen.get("flash") or default_flash)
    # An image that was compiled for a core alone serves every board with that core.
    if model.options in (options, replace(options, flash=None)) and not _has_other_plugins(model):
        return model
    model.require_plugins()
    return _compile_to_fit(model.source, replace(options, spends_memory=True), fits)


def _has_other_plugins(image: Image) -> bool:
    """Whether one that it has been given was edited since it was compiled, or replaces one of kernlet's operators."""
    digests = {info.name: info.digest for info in image.step_map.plugins}
    operators = {layer.operator for layer in image.step_map.layers}
    return any(
        digests[each.name] != each.digest if each.name in digests else custom(each.name) in operators
        for each in image.source.plugins
    )


def _compile_to_fit(source: Source, options: Options, fits: Fits | None) -> Image:
    """If the image does not fit, it is compiled again without spending RAM or flash on speed."""
    with suppress(RegionsTooSmallError):
        image = compile_source(source, options)
        if fits is None or fits(image):
            return image
    return compile_source(source, replace(options, spends_memory=False))


def load(path: PathLike, *, plugins: Iterable[PathLike] | None = None) -> Image:
    """Opens a .kimg. One whose payload is of another format is compiled again from its source, with a warning.

    So is one that was compiled with another text of the `plugins`, without a warning.
    """
    definitions = load_plugins(plugins)
    return as_image(_load(path, definitions))


def _load(path: PathLike, plugins: Sequence[Definition]) -> Image:
    contents = read_container(path)
    manifest, source = contents.manifest, contents.source.with_plugins(plugins)
    if contents.step_map is None:
        formats = f"payload format {manifest.payload_version}, not {' or '.join(map(str, PAYLOAD_FORMATS))}"
        warnings.warn(f"{path} has {formats}, so it was compiled again from its source", KernletWarning, stacklevel=2)
        return compile_source(source, manifest.options)
    image = Image(
        contents.payload,
        source,
        manifest.options,
        contents.step_map,
        manifest.input_names,
        manifest.output_names,
        manifest.stream,
    )
    _check(image, str(path))
    return image


def _check(image: Image, name: str) -> None:
    payload = aligned_bytes(len(image.payload))
    payload[:] = np.frombuffer(image.payload, np.uint8)
    plugins = {info.kernel for info in image.step_map.plugins if info.kernel and is_plugin(info.kernel)}
    table = table_for_checking(plugins)
    status = lib.kl_payload_check(ffi.from_buffer(payload), len(payload), limits.ARENA_BYTES, table, ffi.NULL)
    if status:
        raise ImageError(f"{name} is damaged: {describe_status(status)}")
    header = image.header
    counts = (len(image.input_names), len(image.output_names), len(image.step_map.steps))
    is_known = image.step_map.stays_within(image.arena_bytes) and set(image.kernels) <= KERNEL_IDS.keys() | plugins
    if counts != (header.input_count, header.output_count, header.step_count) or not is_known:
        raise ImageError(f"{name} is damaged: its step map does not describe its payload")
    if not len(image.options.regions) <= len(image.region_bytes) <= max(len(image.regions), 1):
        raise ImageError(f"{name} is damaged: its options do not describe its payload's regions")
    if image.stream and list(map(str, image.inputs)) != [f"int16[{image.stream.stride}]"]:
        raise ImageError(f"{name} is damaged: its front end does not describe its payload")
