"""Runs an image through the runtime built with ASan and UBSan. sanitized_runner.c says what is checked."""

import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from kernlet import sources
from kernlet.device.build_cache import compile_objects, generated_file, link

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wvla", "-Wdouble-promotion", "-Werror"]
SANITIZE = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


def all_kernel_sources():
    table = sources.kernel_table("kl_all_kernels", sources.kernel_names())
    return [*sources.translation_units(sources.kernel_names(), ()), generated_file("kernels.c", table.encode())]


@cache
def _runner():
    files = [Path(__file__).with_name("sanitized_runner.c"), *all_kernel_sources()]
    return link(["cc"], SANITIZE, compile_objects(["cc"], ["-O1", "-g", *STRICT, *SANITIZE], files), "sanitized")


def run_sanitized(image, samples, forgeries=300):
    """The outputs for each sample."""

    def words(*values):
        return np.array(values, "<u4").tobytes()

    job = [words(len(image.payload)), image.payload]
    job += [words(len(step.ranges), *np.ravel(step.ranges)) for step in image.step_map.steps]
    job += [words(len(samples)), *(array.tobytes() for sample in samples for array in sample), words(forgeries)]
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    done = subprocess.run(
        [_runner()], input=b"".join(job), capture_output=True, env=environment, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr.decode()[:3000]
    offset, results = 0, []
    for _ in samples:
        results.append([])
        for info in image.outputs:
            results[-1].append(
                np.frombuffer(done.stdout[offset : offset + info.nbytes], info.dtype).reshape(info.shape)
            )
            offset += info.nbytes
    return results
