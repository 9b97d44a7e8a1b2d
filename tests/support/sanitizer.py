"""Runs an image through the runtime built with ASan and UBSan. c/sanitized_runner.c says what is checked."""

import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from kernlet.device.build_cache import compile_objects, generated_file, link
from kernlet.device.plugin_builds import compile_plugins, plugin_runtime
from kernlet.image.plugin_code import built_in, kernel_table, plugin_files
from kernlet.native import c_files, lib
from support.corpus import ENTRIES

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wvla", "-Wdouble-promotion", "-Werror"]
SANITIZE = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
_BUILD = ["-O1", "-g", "-DKL_FORMAT_2=1", *STRICT, *SANITIZE]


def all_kernels_table():
    return generated_file("kernels.c", c_files.kernel_table("kl_all_kernels", c_files.kernel_names()).encode())


def all_kernel_sources():
    return [*c_files.translation_units(c_files.kernel_names(), ()), all_kernels_table()]


@cache
def _runner():
    files = [Path(__file__).parent / "c/sanitized_runner.c", *all_kernel_sources()]
    return link(["cc"], SANITIZE, compile_objects(["cc"], _BUILD, files), "sanitized")


def _runner_for(image):
    if not plugin_files(image):
        return _runner()
    table = generated_file("kernels.c", kernel_table("kl_all_kernels", image.kernels).encode())
    runtime = dict.fromkeys([*c_files.translation_units(built_in(image.kernels), ()), *plugin_runtime(image, ())])
    objects = compile_objects(["cc"], _BUILD, [Path(__file__).parent / "c/sanitized_runner.c", *runtime, table])
    return link(["cc"], SANITIZE, [*objects, *compile_plugins(image, ["cc"], _BUILD)], "sanitized")


def _offer_as_seed(image, samples):
    """The fuzzers and the fixtures of a new format start from the small images that the tests have made."""
    is_ours = not any(Path(entry["model"]).name == image.source.name for entry in ENTRIES)
    if (
        (folder := os.environ.get("KERNLET_SEEDS"))
        and is_ours
        and not image.step_map.plugins
        and len(image.region_bytes) < lib.KL_MAX_REGIONS  # one that a test has scattered would not load again
        and max(len(image.payload), image.arena_bytes) <= 1 << 14
    ):
        path = Path(folder, f"{image.header.checksum:08x}")
        image.save(path.with_suffix(".kimg"))
        np.savez(path, **{f"in{index}": array[None] for index, array in enumerate(samples[0])})


def run_sanitized(image, samples, forgeries=300):
    """The outputs for each sample."""

    def words(*values):
        return np.array(values, "<u4").tobytes()

    job = [words(len(image.payload)), image.payload]
    job += [words(len(step.ranges), *np.ravel(step.ranges)) for step in image.step_map.steps]
    job += [words(len(samples)), *(array.tobytes() for sample in samples for array in sample), words(forgeries)]
    _offer_as_seed(image, samples)
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    done = subprocess.run(
        [_runner_for(image)], input=b"".join(job), capture_output=True, env=environment, timeout=120, check=False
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


def fuzz_target(name):
    """The libFuzzer program made from tools/fuzzers/fuzz_NAME.c."""
    files = [c_files.ROOT / f"tools/fuzzers/fuzz_{name}.c", *all_kernel_sources()]
    files += [c_files.source_file(f"kl_{part}.c") for part in ("agent", "banks", "frame", "slots")]
    # The checksum takes most of the time if it is traced, and steers nothing.
    checksum = c_files.source_file("kl_crc.c")
    objects = compile_objects(["clang"], [*_BUILD, "-fsanitize=fuzzer-no-link"], [f for f in files if f != checksum])
    return link(
        ["clang"], [*SANITIZE, "-fsanitize=fuzzer"], [*objects, *compile_objects(["clang"], _BUILD, [checksum])], name
    )
