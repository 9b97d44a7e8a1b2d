"""Compiles the C of plugins: for a board's firmware, and as a library that the simulator loads."""

import ctypes
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kernlet.device.build_cache import compile_objects, generated_file, link
from kernlet.device.toolchains import find_host_compiler
from kernlet.errors import PluginError, ToolError
from kernlet.image.image import Image
from kernlet.image.plugin_code import kernel_table, plugin_files, runtime_headers
from kernlet.native import c_files, ffi, lib
from kernlet.native.plugin_kernels import extended_table, is_plugin

# Older compilers only warn of these, and the call would then go wrong.
_STRICT = ("-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types", "-Werror=return-type")
_HOST_FLAGS = ("-std=c99", "-O2", "-fPIC", "-fno-sanitize=undefined", "-DKL_FORMAT_2=1")
_TABLE = "kl_plugin_kernels"

_STRAY_WRITE = 0x6B6C00  # the first status of kl_plugin_guard.c, which no plugin would choose
_GUARDING = ("-Dkl_plugin_run=kl_plugin_run_guarded", f"-DKL_STRAY_WRITE={_STRAY_WRITE}")
STRAY_WRITES = dict(
    enumerate(
        (
            "to an input",
            "outside an output, whose size `shapes` gives",
            "outside its scratch, whose size `scratch_bytes` gives",
            "outside its state, whose size `initial_state` gives",
        ),
        _STRAY_WRITE,
    )
)


def plugin_runtime(image: Image, isas: Collection[str]) -> list[Path]:
    """The sources of the runtime that the image's plugins need."""
    files = c_files.with_implementations(runtime_headers(plugin_files(image).values()), isas)
    return [path for path in files if path.suffix != ".h"]


def compile_plugins(image: Image, compiler: Sequence[str], flags: Sequence[str]) -> list[Path]:
    files = [generated_file(name, text) for name, text in plugin_files(image).items()]
    try:
        return compile_objects(compiler, [*flags, *_STRICT], files)
    except ToolError as error:
        raise PluginError(f"the C of a plugin does not compile: {error}") from None


@contextmanager
def blaming_plugins(image: Image) -> Iterator[None]:
    """Around the link of a firmware, which has less to offer than the simulator's."""
    try:
        yield
    except ToolError as error:
        if not any(Path(name).stem in str(error) for name in plugin_files(image)):
            raise
        advice = "kernlet's firmware has no C library, but kl_math.h has kl_exp, kl_log and others"
        raise PluginError(f"the C of a plugin does not link ({advice}): {error}") from None


def simulator_kernels(image: Image) -> Any:
    """A kernel table with all that the image needs. It must be kept for as long as a model uses it."""
    if not (kernels := list(filter(is_plugin, image.kernels))):
        return lib.kl_all_kernels
    image.require_plugins(only_c=True)
    compiler, table = find_host_compiler(), generated_file("kernels.c", kernel_table(_TABLE, kernels).encode())
    objects = compile_plugins(image, compiler, _HOST_FLAGS)
    objects += compile_objects(compiler, _HOST_FLAGS, plugin_runtime(image, ()))
    objects += compile_objects(compiler, [*_HOST_FLAGS, *_GUARDING], [table, c_files.source_file("kl_plugin_guard.c")])
    try:
        library = ctypes.CDLL(str(link(compiler, ["-shared", "-lm"], objects, "plugins.so")))  # it is never unloaded
    except (ToolError, OSError) as error:
        raise PluginError(f"the C of a plugin does not link: {error}") from None
    entries = ffi.cast("kl_kernel *", ctypes.addressof(ctypes.c_char.in_dll(library, _TABLE)))
    return extended_table(entries[0 : len(kernels)])
