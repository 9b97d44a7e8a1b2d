"""Plugins in C: in the simulator, on boards and in exports."""

import codecs
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import kernlet
from kernlet.device.update import update_model
from kernlet.image.payload import seal
from kernlet.native import aligned_bytes, ffi, lib
from kernlet.ops.base import custom
from support.checks import assert_correct, assert_verified, samples_for
from support.cores import assert_same_on_core
from support.links import Line
from support.models import ModelBuilder, to_tflite
from support.needs import need_module
from support.plugins import IN_C, MEDIAN, MEDIAN_MODEL, TWICE_C, custom_model, write_plugin
from support.sanitizer import STRICT, run_sanitized

X = np.array([[-1, 0, 2], [3, -4, 0.5]], "float32")


def median_image(window=3, **options):
    return kernlet.compile(custom_model("MovingMedian", (1,), "int16", window=window), plugins=[MEDIAN], **options)


def medians(runner, *readings):
    return [runner.run(np.int16([reading]))[0].item() for reading in readings]


@pytest.mark.parametrize("runner", [kernlet.Reference, kernlet.Simulator])
def test_state_lasts_until_a_reset(runner):
    median = runner(median_image())
    assert medians(median, 5, 900, 6, 7, -800) == [0, 5, 6, 7, 6]
    median.reset()
    assert medians(median, 4, 4) == [0, 4]


def test_each_node_has_a_state_of_its_own_and_forged_steps_are_harmless():
    model = ModelBuilder()
    x = model.input((2, 3), "int16", 0.1, 7)
    for window in (3, 5):
        x = model.add(custom("MovingMedian"), [x], shape=(), window=window)
    image = assert_correct(model.finish(), plugins=[MEDIAN], separate_state=True)
    run_sanitized(image, samples_for(image)[:1], forgeries=30_000)


@pytest.mark.parametrize("cpu", ["cortex-m0", "rv32imc"])
def test_on_a_core(cpu):
    assert_same_on_core(median_image(cpu=cpu), cpu)


def test_verify_names_c_that_differs_from_its_meaning(cli, tmp_path):
    Path("m.tflite").write_bytes(custom_model())
    finished = cli("verify", "m.tflite", "--plugin", write_plugin(tmp_path, IN_C, c=TWICE_C.replace("2 *", "3 *")))
    assert (finished.status, "first differ at layer 0 (Twice (custom)" in finished.out + finished.err) == (1, True)


def test_a_status_stops_the_model(tmp_path):
    plugin = write_plugin(tmp_path, IN_C, c=TWICE_C.replace("KL_OK", "input[0] < 0 ? KL_ERROR_PLUGIN : KL_OK"))
    simulator = kernlet.Simulator(kernlet.compile(custom_model(), plugins=[plugin]))
    np.testing.assert_array_equal(simulator.run(-X)[0], -2 * X)
    with pytest.raises(kernlet.ExecutionError, match=r"a plugin could not do its work, at step 0 \(plugin:Twice\)"):
        simulator.run(X)


def test_headers_beside_it_and_the_runtimes_own_come_along(tmp_path):
    """As Windows saves them. The plugin's name is no identifier, and is no end of a comment or a string either."""
    (tmp_path / "inc").mkdir()
    header = '#pragma once\r\n#include "factor.h"\r\n#include "kl_math.h"\r\nstatic const float factor = 2; // é\r\n'
    (tmp_path / "inc/factor.h").write_bytes(codecs.BOM_UTF8 + header.encode("cp1252"))
    c = '#include "inc/factor.h" /* twice */\n' * 2 + TWICE_C.replace("2 * input[at]", "factor * kl_floor(input[at])")
    name = 'My>"Op" */\\??/'
    plugin = write_plugin(tmp_path, IN_C, f"name = {name!r}", "def evaluate(self, x): return 2 * np.floor(x)", c=c)
    image = kernlet.compile(custom_model(name, dtype="int8", scale=0.3), plugins=[plugin])
    assert_verified(image, samples_for(image))
    assert "kl_math.c" in [path.name for path in kernlet.export(image, tmp_path / "out", "m")]


def test_plugins_may_share_a_file_and_a_name_stays_text_in_a_report(cli, tmp_path):
    name, c = '"><script>', TWICE_C + TWICE_C.replace("twice", "other")
    plugin = write_plugin(tmp_path, IN_C, c=c)
    plugin.write_text(f"{plugin.read_text()}\nclass Other(Twice):\n    name, c_function = {name!r}, 'other'\n")
    model = ModelBuilder()
    model.add(custom(name), [model.add(custom("Twice"), [model.input(X.shape)], shape=X.shape)], shape=X.shape)
    Path("m.tflite").write_bytes(to_tflite(model.finish()))
    image = kernlet.compile("m.tflite", plugins=[plugin])
    np.testing.assert_array_equal(kernlet.Simulator(image).run(X)[0], 4 * X)
    need_module("unicorn")
    assert cli("profile", "m.tflite", "--plugin", plugin, "--html", "p.html").status == 0
    assert name not in Path("p.html").read_text(encoding="utf-8")


def test_an_export_checks_its_flags_for_floats_only_if_the_c_has_some(tmp_path):
    with_floats = kernlet.compile(custom_model(dtype="int32"), plugins=[write_plugin(tmp_path, IN_C)])
    for image, is_checked in ((median_image(), False), (with_floats, True)):
        kernlet.export(image, tmp_path / "out", "m")
        assert ("kl_float_check.h" in (tmp_path / "out/m.c").read_text()) == is_checked


APPLICATION = """
#include "a.h"
#include "b.h"

#define MEDIAN(m, x) (*(int16_t *)m##_input(0) = (x), m##_invoke() ? -1 : *(const int16_t *)m##_output(0))

int main(void) {
    if (a_init() != KL_OK || b_init() != KL_OK) return 1;
    if (MEDIAN(a, 9) != 0 || MEDIAN(b, 5) != 0 || MEDIAN(a, 8) != 8 || MEDIAN(b, 6) != 0 || MEDIAN(b, 7) != 5) return 2;
    return a_reset() != KL_OK || MEDIAN(a, 9) != 0;
}
"""


def test_two_exports_with_one_plugin_link_together(tmp_path):
    """One is checked, and the other is of payload format 2."""
    kernlet.export(median_image(3), tmp_path / "a", "a")
    for _ in range(2):
        kernlet.export(median_image(5, separate_state=True), tmp_path / "b", "b")
    (tmp_path / "main.c").write_text(APPLICATION)
    flags = [*STRICT, "-Wmissing-prototypes", "-Da_CHECKED", "-Ia", "-Ib"]
    subprocess.run(["cc", *flags, "main.c", *tmp_path.glob("*/*.c"), "-o", "main"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "main"], check=False).returncode == 0


def test_an_image_opens_without_its_plugin_but_does_not_run(cli):
    assert cli("compile", MEDIAN_MODEL, "--plugin", MEDIAN, "-o", "m.kimg").status == 0
    assert "plugin:MovingMedian" in cli("inspect", "m.kimg").out
    np.save("x.npy", np.zeros((1, 6), "int16"))
    for command in (["run", "--inputs", "x.npy"], ["export", "-o", "out"], ["build", "--board", "mps2_an386"]):
        refused = cli(*command, "m.kimg")
        assert (refused.status, refused.err.rstrip().endswith("add --plugin moving_median.py")) == (2, True)
    assert cli("run", "m.kimg", "--inputs", "x.npy", "--plugin", MEDIAN).status == 0


def test_a_runtime_without_the_plugin_refuses_the_payload():
    image = median_image()
    payload = aligned_bytes(len(image.payload))
    payload[:] = np.frombuffer(image.payload, np.uint8)
    status = lib.kl_payload_check(ffi.from_buffer(payload), len(payload), 1 << 16, lib.kl_all_kernels, ffi.NULL)
    assert (b"MovingMedian" in image.payload, status) == (True, lib.KL_ERROR_MISSING_KERNEL)


def test_the_loader_compares_the_name_and_asks_the_plugins_check():
    image = median_image(77)
    for old, new in ((b"MovingMedian", b"MovingMedium"), (np.uint32(77).tobytes(), np.uint32(79).tobytes())):
        assert image.payload.count(old) == 1
        with pytest.raises(kernlet.ImageError, match=r"the runtime refuses .* \(plugin:MovingMedian\)"):
            kernlet.Simulator(replace(image, payload=seal(image.payload.replace(old, new))))


def test_a_board_takes_new_models_only_for_the_plugins_that_it_has(tmp_path):
    (tmp_path / "moving_median.c").write_bytes(MEDIAN.with_suffix(".c").read_bytes())
    (tmp_path / "newer.py").write_text(f"{MEDIAN.read_text()}\n    version = 2\n")
    wider, link = median_image(5), Line(median_image(3), "mps2_an386")
    with pytest.raises(kernlet.DeviceError, match=r"(?s)plugin:MovingMedian@2, for layer 0.*flash new firmware"):
        update_model(link, kernlet.compile(wider, plugins=[tmp_path / "newer.py"]))
    assert update_model(link, wider)
    with kernlet.Device(wider, "mps2_an386", link) as device:
        assert medians(device, 5, 6, 7) == [0, 0, 5]


def test_compiling_for_a_firmware_needs_its_plugins():
    assert median_image(kernels=median_image().kernels).payload == median_image().payload
    with pytest.raises(kernlet.UnsupportedModelError, match="needs the kernel plugin:MovingMedian, which the firmware"):
        median_image(kernels=["fill"])
