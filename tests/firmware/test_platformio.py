"""The example project, built offline by the real `pio run`, and booted in QEMU."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import kernlet
from kernlet.device.boards import find_board
from kernlet.device.qemu_link import QemuLink
from support.checks import assert_verified, samples_for
from support.examples import DIGITS, DIGITS_CIRCLE, EXAMPLES, ROOT
from support.needs import need_module, need_program


def offer_scons(core):
    """pip's SCons, as the package that PlatformIO would otherwise download."""
    from platformio.dependencies import get_core_dependencies

    version, folder = get_core_dependencies()["tool-scons"].lstrip("~^"), core / "packages/tool-scons"
    folder.mkdir(parents=True)
    (folder / "scons.py").write_text("import SCons.Script\nSCons.Script.main()\n")
    package = {"name": "tool-scons", "version": version}
    (folder / "package.json").write_text(json.dumps(package))
    spec = {"owner": "platformio", "id": 0, "name": "tool-scons", "requirements": None, "uri": None}
    (folder / ".piopm").write_text(json.dumps({**package, "type": "tool", "spec": spec}))
    # Recent checks keep it from looking for upgrades.
    now = int(time.time())
    state = {"last_check": {"platformio_upgrade": now, "prune_system": now}, "settings": {"enable_telemetry": False}}
    (core / "appstate.json").write_text(json.dumps(state))


@pytest.fixture
def project(tmp_path):
    need_module("platformio")
    need_program("arm-none-eabi-gcc", "gcc-arm-none-eabi")
    folder = tmp_path / "examples/platformio"
    shutil.copytree(EXAMPLES / "platformio", folder, ignore=shutil.ignore_patterns(".pio"))
    shutil.copytree(ROOT / "firmware", tmp_path / "firmware")
    shutil.copy(DIGITS, folder.parent)
    offer_scons(tmp_path / "core")
    environment = os.environ | {
        "PLATFORMIO_CORE_DIR": str(tmp_path / "core"),
        "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
        "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
    }

    def run(status=0):
        command = [sys.executable, "-m", "platformio", "run"]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def configure(old, new):
        (folder / "platformio.ini").write_text((folder / "platformio.ini").read_text().replace(old, new))

    return SimpleNamespace(folder=folder, run=run, configure=configure)


def boot(elf):
    need_program("qemu-system-arm", "qemu-system-arm")
    return QemuLink(SimpleNamespace(board=find_board("mps2_an386"), code=SimpleNamespace(path=elf), slot_contents=b""))


def test_the_example_builds_once_boots_and_gives_the_simulators_bytes(project):
    first = project.run()
    assert "kernlet: compiling digits.tflite" in first
    assert "for cortex-m4" in first
    assert "warning" not in first

    link, heard, deadline = boot(project.folder / ".pio/build/mps2_an386/firmware.elf"), b"", time.monotonic() + 60
    try:
        while b"\n" not in heard and time.monotonic() < deadline:
            heard += link.read()
        assert heard == b"digit: 7\r\n"
        image = kernlet.compile(DIGITS)
        assert_verified(image, samples_for(image), {"platformio": kernlet.Device(image, port=link)})
    finally:
        link.close()

    Path(project.folder, "../digits.tflite").touch()
    again = project.run()
    assert "kernlet: compiling" not in again
    assert "Compiling" not in again

    shutil.copy(DIGITS_CIRCLE, project.folder / "../digits.tflite")
    assert "kernlet: compiling digits.tflite" in project.run()


def test_mistakes_are_named(project):
    project.configure("../digits.tflite", "absent.tflite")
    assert "absent.tflite, which is not a file" in project.run(status=1)
    project.configure("absent.tflite", "\n  model=../digits.tflite\n  second=README.md")
    assert "error: README.md is not a TFLite" in project.run(status=1)
