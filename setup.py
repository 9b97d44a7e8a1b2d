"""Builds the C runtime and the tracer, and ships the C sources that exports and firmware are made from."""

import runpy
import shutil
import sys
from pathlib import Path

from cffi import FFI
from setuptools import setup
from setuptools.command.build_py import build_py

# By path, because importing the package needs the extension that is being built.
tree = runpy.run_path("host/kernlet/native/c_files.py")
OPTIMIZED = [] if sys.platform == "win32" else ["-O3", "-g0", "-fvisibility=hidden"]
UNFUSED = [] if sys.platform == "win32" else ["-ffp-contract=off", "-DKL_NO_CONTRACTION"]  # see kl_float_rules.h


def runtime_binding() -> FFI:
    kernels = tree["kernel_names"]()
    includes = "".join(f'#include "{path.name}"\n' for path in tree["bound_headers"]())
    plugin_check = "bool kl_plugin_is_sound(const kl_model *model, const void *record);"
    files = tree["with_implementations"]([*tree["runtime_files"](kernels, ()), tree["source_file"]("kl_plugin.h")], ())
    builder = FFI()
    builder.cdef(tree["declarations"]() + plugin_check + "extern const kl_kernel kl_all_kernels[];")
    builder.set_source(
        "kernlet.native._runtime",
        includes + '#include "kl_plugin.h"\n' + tree["kernel_table"]("kl_all_kernels", kernels),
        sources=[path.relative_to(tree["ROOT"]).as_posix() for path in files if path.suffix != ".h"],
        depends=[path.relative_to(tree["ROOT"]).as_posix() for path in files],
        include_dirs=[str(path) for path in tree["include_folders"]()],
        define_macros=[("KL_FORMAT_2", "1")],
        extra_compile_args=[*OPTIMIZED, *UNFUSED],
    )
    return builder


def tracer_binding() -> FFI:
    source, header = (Path("host/kernlet/native", name) for name in ("tracer.c", "tracer.h"))
    builder = FFI()
    builder.cdef(header.read_text(encoding="utf-8") + 'extern "Python" void describe_block(void *, uint32_t, block *);')
    builder.set_source(
        "kernlet.native._tracer",
        source.read_text(encoding="utf-8"),
        depends=[header.as_posix()],
        include_dirs=[str(header.parent)],
        extra_compile_args=OPTIMIZED,
    )
    return builder


class BuildWithSources(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            for folder in tree["SHIPPED_FOLDERS"]:
                target = Path(self.build_lib, "kernlet", tree["PACKAGED_ROOT"], folder)
                shutil.rmtree(target, ignore_errors=True)
                shutil.copytree(folder, target, ignore=shutil.ignore_patterns("__pycache__"))


if __name__ == "__main__":
    setup(cffi_modules=["setup.py:runtime_binding", "setup.py:tracer_binding"], cmdclass={"build_py": BuildWithSources})
