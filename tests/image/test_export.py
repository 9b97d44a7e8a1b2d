import subprocess

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import kernlet
from kernlet.device.toolchains import find_toolchain
from kernlet.native import c_files
from support.examples import DIGITS, DIGITS_CIRCLE, digit_images
from support.needs import need_program
from support.sanitizer import STRICT

# Runs both models on the images of standard input, each in between the other's calls. It is both C and C++.
APPLICATION = """
#include <stdio.h>
#include <string.h>

#include "quantized.h"
#include "real.h"

#define EXPECT(condition) if (!(condition)) return __LINE__

static uint8_t arena[real_ARENA_BYTES + 2] __attribute__((aligned(real_ARENA_ALIGNMENT)));

int main(void) {
    static const int shape[] = quantized_INPUT0_SHAPE;
    EXPECT(quantized_INPUT0_RANK == 4 && shape[1] == 8 && quantized_INPUT0_DIM3 == 1 && real_OUTPUT_COUNT == 1);
    EXPECT(quantized_INPUT0_TYPE == KL_TYPE_INT8 && real_INPUT0_TYPE == KL_TYPE_FLOAT32);
    EXPECT(quantized_OUTPUT0_SCALE == 1.0f / 256 && 1 - quantized_OUTPUT0_ZERO_POINT == 129);
    EXPECT(real_invoke() == KL_ERROR_NOT_READY && real_reset() == KL_ERROR_NOT_READY && !real_input(0));
    EXPECT(real_init_in(arena, real_ARENA_BYTES - 1) == KL_ERROR_ARENA_SIZE);
    EXPECT(real_init_in(arena + 2, real_ARENA_BYTES) == KL_ERROR_ALIGNMENT && real_invoke() == KL_ERROR_NOT_READY);
    EXPECT(quantized_init() == KL_OK && real_init_in(arena, real_ARENA_BYTES) == KL_OK && real_reset() == KL_OK);
    EXPECT(!quantized_input(1) && !quantized_output(1));
    while (fread(real_input(0), real_INPUT0_BYTES, 1, stdin) == 1) {
        EXPECT(fread(quantized_input(0), sizeof(quantized_INPUT0_CTYPE), quantized_INPUT0_ELEMENTS, stdin) == 64);
        EXPECT(quantized_invoke() == KL_OK && real_invoke() == KL_OK);
        fwrite(real_output(0), real_OUTPUT0_BYTES, 1, stdout);
        fwrite(quantized_output(0), quantized_OUTPUT0_BYTES, 1, stdout);
    }
    return 0;
}
"""


@pytest.fixture
def two_exports(tmp_path):
    kernlet.export(kernlet.compile(DIGITS), tmp_path / "quantized", "quantized")
    kernlet.export(kernlet.compile(DIGITS_CIRCLE), tmp_path / "real", "real", agent=True)
    (tmp_path / "main.c").write_text(APPLICATION)
    return tmp_path


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


def sources_in(*folders):
    return [path for folder in folders for path in sorted(folder.glob("*.[cS]"))]


def assert_gives_the_simulators_bytes(program):
    given = expected = b""
    for image in digit_images():
        for simulator in (kernlet.Simulator(DIGITS_CIRCLE), kernlet.Simulator(DIGITS)):
            (array,) = simulator.prepare(np.reshape(image, simulator.inputs[0].shape))
            given, expected = given + array.tobytes(), expected + simulator.run(array)[0].tobytes()
    done = subprocess.run([program], input=given, capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (0, expected)


@pytest.mark.parametrize(
    "compiler",
    [["cc", "-Ofast", "-march=native"], ["clang", "-O1", "-ffast-math", "-march=native"]],
    ids=lambda words: words[0],
)
def test_two_exports_run_side_by_side_on_the_desktop(two_exports, compiler):
    need_program(compiler[0], "clang")
    files = sources_in(two_exports / "quantized", two_exports / "real")
    # GNU C, where GCC would fuse multiplies and adds if the source let it.
    run(*compiler, *STRICT, "-std=gnu11", "-Iquantized", "-Ireal", "main.c", *files, "-o", "both", cwd=two_exports)
    assert_gives_the_simulators_bytes(two_exports / "both")


def test_cmake_builds_them_for_a_cpp_application(two_exports):
    need_program("cmake", "cmake")
    kernlet.export(kernlet.compile(DIGITS), two_exports / "real", "later")  # must leave real_model a target
    (two_exports / "main.c").rename(two_exports / "main.cpp")
    (two_exports / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(both C CXX)\n"
        "add_subdirectory(quantized)\nadd_subdirectory(real)\n"
        "add_executable(both main.cpp)\ntarget_link_libraries(both PRIVATE quantized_model real_model)\n"
    )
    run("cmake", "-B", "build", cwd=two_exports)
    run("cmake", "--build", "build", cwd=two_exports)
    assert_gives_the_simulators_bytes(two_exports / "build/both")


def link_for_m4(folder, names, *flags):
    need_program("arm-none-eabi-gcc", "gcc-arm-none-eabi")
    calls = " + ".join(f"{name}_init() + {name}_invoke()" for name in names)
    (folder / "start.c").write_text(
        "".join(f'#include "{name}/{name}.h"\n' for name in names) + f"int _start(void) {{ return {calls}; }}"
    )
    toolchain = find_toolchain("cortex-m4", "gcc")
    small = ["-O2", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-nostartfiles"]
    files = sources_in(*(folder / name for name in names))
    run(*toolchain.command, *toolchain.flags, *small, *flags, "start.c", *files, "-o", "firmware.elf", cwd=folder)
    with (folder / "firmware.elf").open("rb") as file:
        elf = ELFFile(file)
        symbols = {symbol.name for symbol in elf.get_section_by_name(".symtab").iter_symbols()}
        return {section.name: section["sh_size"] for section in elf.iter_sections()}, symbols


def test_exports_share_one_copy_of_the_runtime(tmp_path):
    image = kernlet.compile(DIGITS)
    for name in ("a", "b"):
        kernlet.export(image, tmp_path / name, name)
    (one, symbols), (two, _) = link_for_m4(tmp_path, "a"), link_for_m4(tmp_path, "ab")
    assert two[".text"] - one[".text"] < 100
    assert [kernel for kernel in c_files.kernel_names() if f"kl_{kernel}_run" in symbols] == image.kernels
    assert not any(name.endswith("_check") for name in symbols)


def test_macros_choose_sections_and_checks(tmp_path):
    image = kernlet.compile(DIGITS)
    kernlet.export(image, tmp_path / "a", "a")
    sizes, symbols = link_for_m4(
        tmp_path, "a", '-Da_ARENA_SECTION=".ccm"', '-Da_PAYLOAD_SECTION=".qspi"', "-Da_CHECKED"
    )
    assert (sizes[".ccm"], sizes[".qspi"]) == (image.arena_bytes, len(image.payload))
    assert {f"kl_{kernel}_check" for kernel in image.kernels} <= symbols
