"""A sketch written for TFLM's Arduino library, built by the real arduino-builder and run on a Cortex-M4 in QEMU."""

from contextlib import closing

import numpy as np

import kernlet
from support.frameworks import boot, build_sketch, first_line, small_model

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
    image, sketch = kernlet.compile(small_model()), tmp_path / "sketch/sketch.ino"
    kernlet.export(image, tmp_path / "libraries/small", "small", format="arduino", tflm_api=True)
    sketch.parent.mkdir()
    sketch.write_text(SKETCH)
    sketch.with_name("data.h").write_text(f"const unsigned char data[] = {{{', '.join(map(str, small_model()))}}};\n")
    stubs = "".join(f'__asm__(".weak {name}\\n{name} = 0");\n' for name in SYSTEM_CALLS.split())
    elf = build_sketch(tmp_path, "teensy36", sketch, stubs)
    integers, floats = kernlet.Simulator(image).run(*(np.arange(16, dtype=info.dtype)[None] for info in image.inputs))
    with closing(boot(elf)) as link:
        assert first_line(link) == f"{integers[0, 7]} {floats.view(np.int32)[0, 7]}"
