"""The module's samples, built by CMake and Kconfiglib against a stand-in for Zephyr, and run in QEMU."""

import json
import os
import re
import sys

import pytest

import kernlet
from support.frameworks import (
    STAND_INS,
    assert_agent_verifies,
    assert_prints_output_for_zeros,
    image_with_plugin,
    run_tool,
    small_model,
    symbols_of,
)
from support.needs import need_module, need_program


@pytest.fixture
def image():
    return kernlet.compile(small_model())


def configure(sample, build):
    """Gives the command for each source."""
    need_program("cmake", "cmake")
    need_program("arm-none-eabi-gcc", "gcc-arm-none-eabi")
    need_module("kconfiglib")
    environment = os.environ | {"ZEPHYR_BASE": str(STAND_INS / "zephyr")}
    run_tool("cmake", "-S", sample, "-B", build, f"-DPYTHON={sys.executable}", env=environment)
    entries = json.loads((build / "compile_commands.json").read_text())
    return {entry["file"].rpartition("/")[2]: entry["command"] for entry in entries}


def test_the_sample_infers_with_the_modules_options(image, tmp_path):
    kernlet.export(image, tmp_path / "module", "small", format="zephyr", self_test=kernlet.record_self_test(image))
    sample, build = tmp_path / "module/samples/infer", tmp_path / "build"
    assert list(sample.parent.iterdir()) == [sample]
    with (sample / "prj.conf").open("a") as settings:
        settings.write('CONFIG_KERNLET_SMALL_ARENA_SECTION=".fast"\nCONFIG_KERNLET_SMALL_CHECKED=y\n')
    commands = configure(sample, build)
    assert re.findall(r" -O\w", commands["kl_model.c"]) == [" -Os", " -O2"]
    assert "-mfloat-abi=hard" in commands["kl_model.c"]

    run_tool("cmake", "--build", build)
    assert_prints_output_for_zeros(build / "zephyr.elf", image)
    assert re.search(rf"\.fast +{image.arena_bytes} ", run_tool("arm-none-eabi-size", "-A", build / "zephyr.elf"))
    assert {"kl_model_load", "small_self_test"} <= symbols_of(build / "zephyr.elf").keys()


def test_the_agent_gives_the_simulators_bytes_without_the_fpu(tmp_path):
    image = image_with_plugin()
    kernlet.export(image, tmp_path / "module", "small", format="zephyr", agent=True)
    sample, build = tmp_path / "module/samples/agent", tmp_path / "build"
    with (sample / "prj.conf").open("a") as settings:
        settings.write("CONFIG_FPU=n\n")
    assert "-mfloat-abi=hard" not in configure(sample, build)["kl_model.c"]
    run_tool("cmake", "--build", build)
    assert_agent_verifies(build / "zephyr.elf", image)


def test_a_module_that_is_turned_off_builds_nothing(image, tmp_path):
    kernlet.export(image, tmp_path / "module", "small", format="zephyr")
    (tmp_path / "module/samples/infer/prj.conf").write_text("")
    assert set(configure(tmp_path / "module/samples/infer", tmp_path / "build")) == {"main.c", "start.c", "printk.c"}
