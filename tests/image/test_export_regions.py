"""Exports whose arena is divided, as an application uses them."""

import re
import subprocess

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import kernlet
from kernlet.image.parts import format_2
from kernlet.native import c_files
from support.applications import build_application, run_application
from support.checks import samples_for
from support.corpus import assert_meets_golden, entry_named, goldens
from support.links import accumulator, adder
from support.recurrent import svdf_model

PREAMBLE = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "a.h"
#include "b.h"

#define EXPECT(condition) if (!(condition)) return fprintf(stderr, "line %d: %s\\n", __LINE__, #condition), 1
#define TURN(name) (fread(name##_input(0), name##_INPUT0_BYTES, 1, stdin) == 1 && name##_invoke() == KL_OK && \\
                    fwrite(name##_output(0), name##_OUTPUT0_BYTES, 1, stdout) == 1)
"""
SHARED_SCRATCH = """
enum { SCRATCH_BYTES = a_SCRATCH_BYTES > b_SCRATCH_BYTES ? a_SCRATCH_BYTES : b_SCRATCH_BYTES };

int main(void) {
    static uint8_t scratch[SCRATCH_BYTES] __attribute__((aligned(a_ARENA_ALIGNMENT)));
    uint8_t *a_state = malloc(a_STATE_BYTES), *b_state = malloc(b_STATE_BYTES);
    EXPECT(a_init_split(a_state, a_STATE_BYTES - 1, scratch, sizeof scratch) == KL_ERROR_ARENA_SIZE);
    EXPECT(a_init_split(a_state, a_STATE_BYTES, scratch, a_SCRATCH_BYTES - 1) == KL_ERROR_ARENA_SIZE);
    EXPECT(b_init_split(b_state, b_STATE_BYTES, scratch, b_SCRATCH_BYTES - 1) == KL_ERROR_ARENA_SIZE);
    EXPECT(a_init_split(a_state + 4, a_STATE_BYTES, scratch, sizeof scratch) == KL_ERROR_ALIGNMENT);
    EXPECT(b_init_split(b_state, b_STATE_BYTES, NULL, sizeof scratch) == KL_ERROR_ALIGNMENT);
    EXPECT(a_init_split(scratch, a_STATE_BYTES, scratch, sizeof scratch) == KL_ERROR_REGIONS);
    EXPECT(a_invoke() == KL_ERROR_NOT_READY && b_invoke() == KL_ERROR_NOT_READY);
    EXPECT(a_init_split(a_state, a_STATE_BYTES, scratch, sizeof scratch) == KL_OK);
    EXPECT(b_init_split(b_state, b_STATE_BYTES, scratch, sizeof scratch) == KL_OK);
    while (TURN(a) && TURN(b)) continue;
    return 0;
}
"""
BANKS = """
int main(void) {
    const kl_region regions[b_REGION_COUNT] = {
        {malloc(b_REGION_FAST_BYTES), b_REGION_FAST_BYTES},
        {malloc(b_REGION_SLOW_BYTES), b_REGION_SLOW_BYTES},
        {NULL, 0},
    };
    EXPECT(a_STATE_BYTES == 0 && a_init_split(NULL, 0, malloc(a_SCRATCH_BYTES), a_SCRATCH_BYTES) == KL_OK);
    EXPECT(b_init_regions(NULL) == KL_ERROR_REGIONS);
    EXPECT(b_init_regions(regions) == KL_OK && TURN(a) && TURN(b));
    EXPECT(b_init() == KL_OK && TURN(a) && TURN(b));
    EXPECT(b_init_in(malloc(b_ARENA_BYTES), b_ARENA_BYTES) == KL_OK && TURN(a) && TURN(b));
    return 0;
}
"""


def take_turns(tmp_path, text, images, samples, folders="aa", flags=()):
    """The outputs of each of the two models, for each of its samples."""
    for name, image, folder in zip("ab", images, folders, strict=True):
        kernlet.export(image, tmp_path / folder, name)
    (tmp_path / "main.c").write_text(PREAMBLE + text)
    program = build_application(tmp_path / "main.c", [tmp_path / folder for folder in dict.fromkeys(folders)], flags)
    given = b"".join(sample[0].tobytes() for pair in zip(*samples, strict=True) for sample in pair)
    row = np.dtype(
        [(name, image.outputs[0].dtype, image.outputs[0].shape) for name, image in zip("ab", images, strict=True)]
    )
    rows = np.frombuffer(run_application(program, given).stdout, row)
    return rows["a"], rows["b"]


def test_two_wake_word_models_share_a_scratch_and_give_their_goldens(tmp_path):
    entries = [entry_named(name) for name in ("okay_nabu", "alexa_v1")]
    images = [kernlet.compile(entry["path"], separate_state=True) for entry in entries]
    turns = min(len(goldens(entry)[0]) for entry in entries)
    outputs = take_turns(tmp_path, SHARED_SCRATCH, images, [goldens(entry)[0][:turns] for entry in entries])
    for entry, got in zip(entries, outputs, strict=True):
        assert_meets_golden(entry, list(got), [expected[0] for expected in goldens(entry)[1][:turns]])


def test_models_from_two_folders_share_a_scratch(tmp_path):
    graphs = [accumulator(), svdf_model("int8", 1, 6, 5, 2, 4)]
    images = [kernlet.compile(graphs[0], separate_state=True)]
    images.append(kernlet.compile(graphs[1], separate_state=True, regions={"fast": 8, "slow": 999}))
    samples = [samples_for(graph)[:4] for graph in graphs]
    outputs = take_turns(tmp_path, SHARED_SCRATCH, images, samples, "ab", ["-Da_CHECKED"])
    for simulator, own, got in zip(map(kernlet.Simulator, graphs), samples, outputs, strict=True):
        np.testing.assert_array_equal(got, [simulator.run(*sample)[0] for sample in own])


def test_regions_run_beside_an_export_for_format_1_that_the_linker_sees_first(tmp_path):
    plain = kernlet.compile(adder(), separate_state=True)
    divided = kernlet.compile(accumulator(), regions={"fast": 256, "slow": 999, "unused": 999})
    assert (plain.has_layout, divided.kernels[0] in plain.kernels) == (False, True)
    samples = [samples_for(image)[:3] for image in (plain, divided)]
    outputs = take_turns(tmp_path, BANKS, [plain, divided], samples, "ab")
    for image, own, got in zip((plain, divided), samples, outputs, strict=True):
        np.testing.assert_array_equal(got, [kernlet.Simulator(image).run(*sample)[0] for sample in own])


def test_a_folder_reads_format_2_for_as_long_as_one_of_its_models_needs_it(tmp_path):
    plain, divided = kernlet.compile(adder()), kernlet.compile(adder(), regions={"fast": 999})
    for image, name, is_on in ((plain, "a", False), (divided, "b", True), (plain, "a", True), (plain, "b", False)):
        kernlet.export(image, tmp_path, name)
        assert ("#define KL_FORMAT_2 1" in (tmp_path / "kl_format.h").read_text()) == is_on


@pytest.mark.parametrize("fallback", [None, ".ram"])
def test_each_region_has_a_section(tmp_path, fallback):
    image = kernlet.compile(accumulator(), regions={"fast": 256, "slow": 999})
    kernlet.export(image, tmp_path, "a")
    flags = ['-Da_REGION_FAST_SECTION=".dtcm"', *([f'-Da_ARENA_SECTION="{fallback}"'] if fallback else [])]
    subprocess.run(["cc", *flags, "-c", "a.c"], cwd=tmp_path, check=True)
    with (tmp_path / "a.o").open("rb") as file:
        sizes = {section.name: section["sh_size"] for section in ELFFile(file).iter_sections()}
    assert (sizes[".dtcm"], sizes.get(".ram")) == (image.regions["fast"], fallback and image.regions["slow"])


def test_a_model_reaches_a_function_only_as_a_parameter():
    """That is how an export finds the functions to rename for format 2."""
    paths = (path for folder in c_files.include_folders() for path in folder.glob("*.[ch]"))
    assert [path.name for path in paths if re.search(r"\bkl_model \*(const )?\w+;", path.read_text())] == []
    renamed = re.findall(r"#define (kl_\w+) \1_format_2", format_2.header().decode())
    assert {"kl_copy_run", "kl_in_arena", "kl_payload_check", "kl_agent_poll", "kl_run_self_test"} <= set(renamed)
    assert "kl_crc32" not in renamed
