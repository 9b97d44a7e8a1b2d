"""A sketch written for TFLM's Arduino library, built by the real arduino-builder and run on a Cortex-M4 in QEMU."""

import shutil
from contextlib import closing

import numpy as np

import kernlet
from support.frameworks import STAND_INS, boot, first_line, run_tool, small_model
from support.needs import need_program

SKETCH = """
#include <TensorFlowLite.h>
#include <tensorflow/lite/micro/all_ops_resolver.h>
#include <tensorflow/lite/micro/micro_error_reporter.h>
#include <tensorflow/lite/micro/micro_interpreter.h>
#include <tensorflow/lite/schema/schema_generated.h>
#include <tensorflow/lite/version.h>

#include "data.h"

tflite::MicroErrorReporter reporter;
tflite::AllOpsResolver resolver;
uint8_t arena[1024];

void setup() {
    static tflite::MicroInterpreter interpreter(tflite::GetModel(data), resolver, arena, sizeof arena, &reporter);
    interpreter.AllocateTensors();
    for (int at = 0; at < 16; at++) interpreter.input(0)->data.int8[at] = at, interpreter.input(1)->data.f[at] = at;
    interpreter.Invoke();
    TF_LITE_REPORT_ERROR(&reporter, "%d %ld", interpreter.output(0)->data.int8[7], interpreter.output(1)->data.i32[7]);
}

void loop() {}
"""
# A real core has these, which newlib's vsnprintf refers to.
SYSTEM_CALLS = "_sbrk _write _read _close _lseek _fstat _isatty _kill _getpid _exit __dso_handle _fini"


def test_it_builds_unchanged_and_prints_the_simulators_outputs(tmp_path):
    need_program("arduino-builder", "arduino-builder")
    need_program("arm-none-eabi-g++", "gcc-arm-none-eabi")
    core, sketch = tmp_path / "hardware/test/mps2", tmp_path / "sketch/sketch.ino"
    shutil.copytree(STAND_INS / "arduino", core)
    shutil.copytree(STAND_INS / "mps2", core / "cores/mps2", dirs_exist_ok=True)
    stubs = (f'__asm__(".weak {name}\\n{name} = 0");\n' for name in SYSTEM_CALLS.split())
    (core / "cores/mps2/system_calls.c").write_text("".join(stubs))
    image = kernlet.compile(small_model())
    kernlet.export(image, tmp_path / "libraries/small", "small", format="arduino", tflm_api=True)
    for folder in (sketch.parent, tmp_path / "build"):
        folder.mkdir()
    sketch.write_text(SKETCH)
    sketch.with_name("data.h").write_text(f"const unsigned char data[] = {{{', '.join(map(str, small_model()))}}};\n")
    run_tool(
        *("arduino-builder", "-compile", "-fqbn", "test:mps2:teensy36", "-build-path", tmp_path / "build"),
        *("-hardware", "/usr/share/arduino-builder", "-hardware", tmp_path / "hardware", "-tools", "/usr/bin"),
        *("-libraries", tmp_path / "libraries", sketch),
    )
    integers, floats = kernlet.Simulator(image).run(*(np.arange(16, dtype=info.dtype)[None] for info in image.inputs))
    with closing(boot(tmp_path / "build/firmware.elf")) as link:
        assert first_line(link) == f"{integers[0, 7]} {floats.view(np.int32)[0, 7]}"
