"""The self-test, the sections that are chosen at export, and the optimisation level under CMake."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import kernlet
from kernlet import InputError, UsageError
from support.examples import DIGITS
from support.links import accumulator, adder
from support.models import ModelBuilder, to_tflite
from support.needs import need_gcc, need_program
from support.sanitizer import SANITIZE, STRICT

KL_ERROR_NOT_READY, KL_ERROR_CHECKSUM = 1, 5

# Prints the statuses of a self-test before an init and after one, and the first output of zeros after that.
MAIN = """
#include <stdio.h>
#include <string.h>
#include "m.h"
int main(void) {
    const int early = m_self_test(), loaded = m_init(), first = m_self_test(), again = m_self_test();
    memset(m_input(0), 0, m_INPUT0_BYTES);
    m_invoke();
    printf("%d %d %d %d %g", early, loaded, first, again, (double)*(const m_OUTPUT0_CTYPE *)m_output(0));
    return 0;
}
"""


def statuses_of(folder):
    (folder / "main.c").write_text(MAIN)
    subprocess.run(["cc", *STRICT, *SANITIZE, *folder.glob("*.c"), "-o", folder / "main"], check=True)
    return subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout.split()


def test_a_self_test_with_state_and_regions_passes_twice_and_leaves_the_state_clear(tmp_path):
    image = kernlet.compile(accumulator(300), regions={"fast": 1200, "slow": 4096})
    test = kernlet.record_self_test(image)
    assert (test.warm_ups, len(test.patterns[0])) == (3, 251 * 4)
    kernlet.export(image, tmp_path, "m", self_test=test)
    assert statuses_of(tmp_path) == [str(KL_ERROR_NOT_READY), "0", "0", "0", "0"]


def test_a_self_test_notices_a_wrong_layer_that_the_output_hides(cli):
    model = ModelBuilder()
    sums = model.add("ADD", [model.input([8]), np.full(8, 1234.5, np.float32)])
    model.add("GREATER", [sums, np.zeros(8, np.float32)], dtype="bool")
    Path("m.tflite").write_bytes(to_tflite(model.finish()))
    assert cli("export", "m.tflite", "--name", "m", "-o", "out", "--self-test").status == 0
    source, constant = Path("out/m.c"), r",\s*".join(map(str, np.float32(1234.5).tobytes()))
    damaged, count = re.subn(constant, ",".join(map(str, np.float32(1235).tobytes())), source.read_text(), count=1)
    source.write_text(damaged)
    assert (count, statuses_of(Path("out"))[2:]) == (1, [str(KL_ERROR_CHECKSUM)] * 2 + ["1"])


def test_a_given_input_is_stored_whole_and_results_with_a_nan_are_left_out():
    model = ModelBuilder()
    x = model.input([300])
    image = kernlet.compile(model.finish(model.add("ABS", [x]), model.add("SQRT", [x])))
    values = np.linspace(1, 2, 300, dtype=np.float32)
    positive, negative = (kernlet.record_self_test(image, sign * values) for sign in (1, -1))
    assert positive.patterns == (values.tobytes(),)
    assert len(positive.probes) == 2 * len(negative.probes)
    with pytest.raises(InputError, match="holds a NaN"):
        kernlet.record_self_test(image, values * np.nan)


def test_a_self_test_belongs_to_its_image(tmp_path):
    image, other = kernlet.compile(adder(1)), kernlet.compile(adder(2))
    with pytest.raises(UsageError, match="recorded for another image"):
        kernlet.export(image, tmp_path, "m", self_test=kernlet.record_self_test(other))
    with pytest.raises(UsageError, match="record_self_test"):
        kernlet.export(image, tmp_path, "m", self_test=True)
    assert not list(tmp_path.iterdir())


def sections_of(*flags):
    subprocess.run([f"{need_gcc('cortex-m4')}gcc", *flags, "-c", "out/model.c"], check=True)
    with Path("model.o").open("rb") as file:
        return {section.name: (section["sh_size"], section["sh_type"]) for section in ELFFile(file).iter_sections()}


def test_sections_are_chosen_at_export_and_a_definition_overrides_them(cli):
    image, command = kernlet.compile(DIGITS), ("export", DIGITS, "-o", "out")
    assert cli(*command, "--arena-section", ".ccmram", "--payload-section", ".qspi").status == 0
    sections = sections_of()
    assert (sections[".ccmram"], sections[".qspi"][0]) == ((image.arena_bytes, "SHT_PROGBITS"), len(image.payload))
    assert sections_of('-Dmodel_ARENA_SECTION=".bss.arena"')[".bss.arena"] == (image.arena_bytes, "SHT_NOBITS")
    regions = ("--region", "fast=1K", "--region", "slow=8K")
    assert cli(*command, *regions, "--region-section", "fast=.dtcm", "--arena-section", ".sram2").status == 0
    assert {".dtcm", ".sram2"} <= set(sections_of())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--arena-section", '.a"); int x'], "cannot name a linker section"),
        (["--payload-section", ""], "cannot name a linker section"),
        (["--arena-section", ".a", "--payload-section", ".a"], "cannot share .a"),
        (["--region-section", "fast=.a"], "has no region 'fast' to put in a section: it was compiled without --region"),
        (["--region-section", ".a"], "takes a region and a section"),
        (["--region-section", "fast=.a", "--region-section", "fast=.b"], "puts fast in both .a and .b"),
    ],
)
def test_a_bad_section_is_refused(cli, options, message):
    done = cli("export", DIGITS, "-o", "out", *options)
    assert (done.status, message in " ".join(done.err.split()), Path("out").exists()) == (2, True, False)


# Each puts its own level after a target's options, as the real one does.
FRAMEWORKS = {
    "zephyr": "add_library(zephyr_interface INTERFACE)\ntarget_compile_options(zephyr_interface INTERFACE -Os)",
    "esp-idf": """macro(idf_component_register)
        cmake_parse_arguments(given "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
        add_library(component STATIC ${given_SRCS})
        target_compile_options(component PRIVATE -Og)
    endmacro()""",
}


@pytest.mark.parametrize(
    ("framework", "setting", "level"),
    [("zephyr", [], "-O2"), ("esp-idf", [], "-O2"), ("zephyr", ["-DKERNLET_OPTIMIZATION=-O3"], "-O3")],
)
def test_our_optimisation_level_comes_after_the_frameworks(framework, setting, level, tmp_path):
    need_program("cmake", "cmake")
    kernlet.export(kernlet.compile(adder()), tmp_path / "model", "model")
    lines = ["cmake_minimum_required(VERSION 3.20)", "project(app C)", FRAMEWORKS[framework], "add_subdirectory(model)"]
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    command = ["cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *setting]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    entries = json.loads((tmp_path / "build/compile_commands.json").read_text())
    levels = [re.findall(r" (-O\w)", entry["command"]) for entry in entries if entry["file"].endswith(".c")]
    assert {(len(each), each[-1]) for each in levels} == {(2, level)}
