"""Builds an application for the desktop with exported folders, under ASan and UBSan."""

import os
import subprocess

from support.sanitizer import SANITIZE, STRICT

STRICT_CPP = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-fno-exceptions", "-fno-rtti"]


def build_application(main, folders, flags=()):
    """The linker sees the folders in their order. `main` is C or C++, by its suffix."""
    includes, is_cpp = [f"-I{folder}" for folder in folders], main.suffix != ".c"
    sources = [path for folder in folders for path in sorted(folder.glob("*.c"))]
    compiler, strict = ("c++", ["-std=c++11", *STRICT_CPP]) if is_cpp else ("cc", STRICT)
    for command in (
        [compiler, *strict, *includes, "-c", main, "-o", main.with_suffix(".o")],
        ["cc", *STRICT, main.with_suffix(".o"), *sources, *["-lstdc++"] * is_cpp, "-lm", "-o", main.with_suffix("")],
    ):
        done = subprocess.run([*command, *SANITIZE, *flags], capture_output=True, text=True, check=False)
        assert (done.returncode, done.stderr) == (0, "")
    return main.with_suffix("")


def run_application(program, given=b""):
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    done = subprocess.run([program], input=given, capture_output=True, env=environment, timeout=120, check=False)
    assert done.returncode == 0, f"status {done.returncode}: {done.stderr.decode()[:3000]}"
    return done
