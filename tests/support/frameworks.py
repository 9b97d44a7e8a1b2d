"""What the tests of other people's build systems share."""

import shutil
import subprocess
import time
from contextlib import closing
from functools import cache
from types import SimpleNamespace

import numpy as np

import kernlet
from kernlet.device.boards import find_board
from kernlet.device.qemu_link import QemuLink
from kernlet.ops.base import custom
from support.checks import assert_verified, samples_for
from support.examples import ROOT
from support.models import ModelBuilder, to_tflite
from support.needs import need_program
from support.plugins import MEDIAN

STAND_INS = ROOT / "tests/frameworks/stand_ins"


@cache
def small_model(with_plugin=False):
    """It has few kernels, so that it builds fast, and needs the assembly for both integers and floats."""
    model = ModelBuilder()
    weights, bias = model.random((8, 16), "int8", scale=0.01), model.random((8,), "int32", 3000, scale=0.0005)
    model.add("FULLY_CONNECTED", [model.input((1, 16), "int8", 0.05, -3), weights, bias], scale=0.04, zero_point=5)
    model.add("FULLY_CONNECTED", [model.input((1, 16)), model.random((8, 16)), model.random((8,))])
    if with_plugin:
        model.add(custom("MovingMedian"), [model.input((4,), "int16")], shape=(4,), window=3)
    return to_tflite(model.finish())


def image_with_plugin():
    return kernlet.compile(small_model(with_plugin=True), plugins=[MEDIAN])


def run_tool(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def build_sketch(folder, board, sketch, core_source=""):
    """With the real arduino-builder, the stand-in core and the libraries in `folder`. Gives the ELF."""
    need_program("arduino-builder", "arduino-builder")
    need_program("arm-none-eabi-g++", "gcc-arm-none-eabi")
    core = folder / "hardware/test/mps2"
    shutil.copytree(STAND_INS / "arduino", core)
    shutil.copytree(STAND_INS / "mps2", core / "cores/mps2", dirs_exist_ok=True)
    if core_source:
        (core / "cores/mps2/more.c").write_text(core_source)
    (folder / "build").mkdir()
    printed = run_tool(
        *("arduino-builder", "-compile", "-fqbn", f"test:mps2:{board}", "-build-path", folder / "build"),
        *("-hardware", "/usr/share/arduino-builder", "-hardware", folder / "hardware", "-tools", "/usr/bin"),
        *("-libraries", folder / "libraries", sketch),
    )
    assert "warning" not in printed.lower()
    return folder / "build/firmware.elf"


def symbols_of(elf):
    """Each symbol's address."""
    lines = run_tool("arm-none-eabi-nm", "--defined-only", elf).splitlines()
    return {name: int(address, 16) for address, _, name in map(str.split, lines)}


def boot(elf, board="mps2_an386"):
    need_program("qemu-system-arm", "qemu-system-arm")
    return QemuLink(SimpleNamespace(board=find_board(board), code=SimpleNamespace(path=elf), slot_contents=b""))


def first_line(link):
    heard, deadline = b"", time.monotonic() + 60
    while b"\n" not in heard and time.monotonic() < deadline:
        heard += link.read()
    return heard.decode().partition("\n")[0].strip()


def assert_agent_verifies(elf, image, board="mps2_an386"):
    with kernlet.Device(image, port=boot(elf, board)) as device:
        assert_verified(image, samples_for(image)[:2], {"framework": device})


def assert_prints_output_for_zeros(elf, image):
    """For the samples that infer: they print the real values of the first output."""
    with closing(boot(elf)) as link:
        label, *printed = first_line(link).split()
    zeros = [np.full(info.shape, info.zero_point, info.dtype) for info in image.inputs]
    stored, info = kernlet.Simulator(image).run(*zeros)[0].ravel(), image.outputs[0]
    assert label == "output:"
    assert len(set(stored)) > 1
    np.testing.assert_allclose(
        np.float64(printed), (np.float64(stored) - info.zero_point) * (info.scale or 1), atol=1e-4
    )
