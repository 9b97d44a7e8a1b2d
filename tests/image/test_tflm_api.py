"""An application written for TFLM builds unchanged with an export."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import kernlet
from kernlet.device.toolchains import find_toolchain
from kernlet.native import TYPE_IDS, c_files
from support.applications import STRICT_CPP, build_application, run_application
from support.checks import samples_for
from support.examples import DIGITS
from support.links import accumulator, adder
from support.models import to_tflite
from support.needs import need_gcc
from support.sanitizer import STRICT

APPLICATION = Path(__file__).parents[1] / "support/c/tflm_application.cc"
NOT_EXPORTED = (
    "The array given to GetModel is not a model that was exported with --tflm-api into this folder. "
    "If the model has changed, export it again."
)


def array(name, data):
    return f"const unsigned char g_{name}[] = {{{', '.join(map(str, data))}}};\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder, digits = tmp_path_factory.mktemp("tflm"), DIGITS.read_bytes()
    files = {"digits": digits, "whole": to_tflite(accumulator(4)), "split": to_tflite(accumulator(6))}
    for name, data in files.items():
        kernlet.export(kernlet.compile(data, separate_state=name == "split"), folder / "models", name, tflm_api=True)
    retrained = bytearray(digits)
    retrained[len(digits) // 2] ^= 1
    arrays = files | {"digits_retrained": retrained, "small": to_tflite(adder(size=1))}
    stub = '#include "digits.h"\nconst unsigned char g_digits_stub[] = digits_TFLITE_STUB;\n'
    (folder / "arrays.h").write_text("".join(array(*item) for item in arrays.items()) + stub)
    shutil.copy(APPLICATION, folder / "main.cc")
    return folder, files


def test_an_application_gives_the_simulators_bytes_and_clear_messages(project):
    folder, files = project
    simulators = {name: kernlet.Simulator(data) for name, data in files.items()}
    given = expected = b""
    for turn, name in enumerate(["digits", "digits", *["whole", "split", "digits"] * 3]):
        if turn >= 8:
            simulators[name].reset()
        (sample,) = samples_for(files[name])[turn % 2]
        given, expected = given + sample.tobytes(), expected + simulators[name].run(sample)[0].tobytes()
    done = run_application(build_application(folder / "main.cc", [folder / "models"]), given)
    arena_bytes = simulators["digits"].image.arena_bytes
    assert done.stdout == expected
    assert done.stderr.decode().split("\r\n") == [
        "Tensor 1 is out of range: there are 1.",
        "INT8, rank 4, 8x8; 1/256, -128",
        '"Tag","Ticks"',
        "Invoke,7",
        f"{arena_bytes} bytes",
        f"The arena is too small. The model needs 0 bytes that last and {arena_bytes} of scratch, aligned to 8.",
        *[NOT_EXPORTED] * 6,
        "",
    ]


def test_the_headers_build_for_a_cortex_m_without_a_heap_for_their_classes(project):
    folder, _ = project
    prefix, flags = need_gcc("cortex-m4"), [*find_toolchain("cortex-m4", "gcc").flags, "-Imodels"]
    headers = sorted(path.relative_to(folder / "models") for path in (folder / "models/tensorflow").rglob("*.h"))
    (folder / "every.c").write_text("".join(f'#include "{path}"\n' for path in headers) + "TfLiteTensor tensor;\n")
    subprocess.run([f"{prefix}gcc", *flags, *STRICT, "-fsyntax-only", "every.c"], cwd=folder, check=True)
    options = [
        "-std=c++17",
        *STRICT_CPP,
        "-DTF_LITE_STRIP_ERROR_STRINGS",
        "-Wno-unused",
        "-Os",
        "-c",
        "main.cc",
        "-o",
        "m4.o",
    ]
    subprocess.run([f"{prefix}g++", *flags, *options], cwd=folder, check=True)
    needed = subprocess.run([f"{prefix}nm", "-uC", "m4.o"], cwd=folder, check=True, capture_output=True, text=True)
    assert "operator delete" not in needed.stdout
    assert b"GetModel is not" not in (folder / "m4.o").read_bytes()


def test_the_folder_lists_the_models_that_have_the_interface(tmp_path, cli):
    def listed(name, *flags):
        assert cli("export", DIGITS, "--name", name, "-o", "out", *flags).status == 0
        path = tmp_path / "out/kl_tflm_models.h"
        return re.findall(r"&(\w+)_tflm_model", path.read_text()) if path.exists() else None

    assert listed("plain") is None
    assert not list((tmp_path / "out").glob("*tflm*"))
    assert [listed("b", "--tflm-api"), listed("a", "--tflm-api"), listed("b"), listed("a")] == [
        ["b"],
        ["a", "b"],
        ["a"],
        [],
    ]


def test_a_model_cannot_take_the_name_of_the_arduino_header(cli):
    done = cli("export", DIGITS, "--tflm-api", "--name", "TensorFlowLite", "-o", "out")
    assert (done.status, "has a TensorFlowLite.h of its own" in done.err) == (2, True)


def test_every_type_of_a_payload_has_its_own_in_tflm():
    table = re.search(r"types\[\] = \{(.*?)\}", c_files.source_file("kl_tflm_tensor.h").read_text(), re.DOTALL)[1]
    names = [name.lower() for name in re.findall(r"kTfLite(\w+)", table)]
    assert names == [dtype.name for dtype in sorted(TYPE_IDS, key=TYPE_IDS.get)]
