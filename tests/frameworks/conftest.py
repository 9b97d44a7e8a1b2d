import json
import os
import sysconfig
import time

import pytest

from support.frameworks import small_model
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
def model_file(tmp_path):
    (tmp_path / "small.tflite").write_bytes(small_model())
    return tmp_path / "small.tflite"


@pytest.fixture
def kernlet_on_path(monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]))


@pytest.fixture
def platformio_home(tmp_path, monkeypatch, kernlet_on_path):
    """An empty one, in which PlatformIO has no reason to go online."""
    need_module("platformio")
    need_program("arm-none-eabi-gcc", "gcc-arm-none-eabi")
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path / "core"))
    monkeypatch.setenv("PLATFORMIO_SETTING_ENABLE_TELEMETRY", "no")
    monkeypatch.setenv("PLATFORMIO_DISABLE_UPGRADE_CHECK", "true")
    offer_scons(tmp_path / "core")
    return tmp_path / "core"
