"""The library in firmware/, built offline by the real `pio run`, and booted in QEMU."""

import re
import shutil
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import kernlet
from support.checks import assert_verified, samples_for
from support.cores import EVERY_BUILD
from support.examples import DIGITS, EXAMPLES, ROOT
from support.frameworks import STAND_INS, assert_agent_verifies, boot, first_line, run_tool, symbols_of
from support.plugins import IN_C, TWICE_C, custom_model, write_plugin


@pytest.fixture
def project(tmp_path, platformio_home):
    folder = tmp_path / "examples/platformio"
    shutil.copytree(EXAMPLES / "platformio", folder, ignore=shutil.ignore_patterns(".pio"))
    shutil.copytree(ROOT / "firmware", tmp_path / "firmware")
    shutil.copy(DIGITS, folder.parent)

    def run(status=0):
        return run_tool(sys.executable, "-m", "platformio", "run", status=status, cwd=folder)

    def configure(old, new):
        (folder / "platformio.ini").write_text((folder / "platformio.ini").read_text().replace(old, new))

    return SimpleNamespace(folder=folder, run=run, configure=configure)


def test_the_example_builds_once_boots_and_gives_the_simulators_bytes(project):
    first = project.run()
    assert "kernlet: compiling digits.tflite" in first
    assert "for cortex-m4" in first
    assert "warning" not in first

    with closing(boot(project.folder / ".pio/build/mps2_an386/firmware.elf")) as link:
        assert first_line(link) == "digit: 7"
        image = kernlet.compile(DIGITS)
        assert_verified(image, samples_for(image)[:2], {"platformio": kernlet.Device(image, port=link)})

    Path(project.folder, "../digits.tflite").touch()
    again = project.run()
    assert "kernlet: compiling" not in again
    assert "Compiling" not in again

    Path(project.folder, "../digits.tflite").write_text("It has been replaced by some words.")
    assert "error: digits.tflite is not a TFLite" in project.run(status=1)


def test_each_of_several_models_must_be_a_file(project):
    project.configure("../digits.tflite", "\n  model=../digits.tflite\n  second=absent.tflite")
    assert "absent.tflite, which is not a file" in project.run(status=1)


@pytest.mark.skipif(not EVERY_BUILD, reason="it builds a project twice: set KERNLET_EVERY_BUILD")
def test_a_plugin_is_found_in_the_project_and_an_edit_of_its_c_is_built(project):
    (project.folder / "twice.tflite").write_bytes(custom_model())
    (project.folder / "src/main.c").write_text('#include "model.h"\nint main(void) { return model_init(); }\n')
    project.configure("../digits.tflite", "twice.tflite\ncustom_kernlet_flags = --plugin twice.py")
    for factor in (2, 3):
        write_plugin(project.folder, IN_C, c=TWICE_C.replace("2 *", f"{factor} *"))
        compiled = re.findall("Compiling .*", project.run())
    assert ["kl_plugin_twice" in line for line in compiled] == [True]


def test_a_backslash_in_the_flags_is_kept(project):
    project.configure(
        "lib_deps", "custom_kernlet_cpu = generic\ncustom_kernlet_flags = --optimize 'no such'\\goal\nlib_deps"
    )
    assert r"no such\\goal" in project.run(status=1)


@pytest.mark.parametrize(
    "settings",
    ["framework = zephyr", "framework = espidf\ncustom_windows = yes"],
    ids=["zephyr", "espidf on windows"],
)
def test_it_survives_the_habits_of_other_platforms(project, model_file, settings):
    project.configure("symlink://platform", f"symlink://{STAND_INS / 'platformio'}")
    project.configure("board = mps2_an386", f"board = m4\n{settings}")
    project.configure("../digits.tflite", str(model_file))
    assert "warning" not in project.run()

    build = project.folder / ".pio/build/mps2_an386"
    assert any(name.endswith("_dsp") for name in symbols_of(build / "firmware.elf"))
    (compiled,) = build.glob("kernlet/*/kl_model.c.o")
    assert re.findall(rb" -O\w", compiled.read_bytes())[-1] == b" -O2"
    assert_agent_verifies(build / "firmware.elf", kernlet.compile(model_file))
