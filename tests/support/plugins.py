"""The example plugins, and small ones that tests write."""

import textwrap

from kernlet.ops.base import custom
from support.examples import EXAMPLES
from support.models import ModelBuilder, to_tflite

MEDIAN_MODEL, MEDIAN, SOFTPLUS_MODEL, SOFTPLUS = (
    EXAMPLES / f"plugins/{name}.{suffix}" for name in ("moving_median", "softplus") for suffix in ("tflite", "py")
)

# It doubles a float tensor. A test adds lines to the class, which replace these.
_CLASS = """\
import numpy as np
import kernlet

class Twice(kernlet.Plugin):
    name = "Twice"
    def shapes(self): return [self.inputs[0].shape]
    def evaluate(self, x): return 2 * x
"""
BODY = "def body(self, x): return x + x"
IN_C = 'c_file, c_function = "twice.c", "twice"'
TWICE_C = """\
static kl_status twice(const kl_plugin_call *call) {
    const float *input = call->inputs[0];
    float *output = call->outputs[0];
    for (uint32_t at = 0; at < call->input_tensors[0].bytes / 4; at++) output[at] = 2 * input[at];
    return KL_OK;
}
"""


def write_plugin(folder, *lines, c=TWICE_C, file="twice.py"):
    """The first of the lines is line 8 of the file."""
    (folder / "twice.c").write_text(c, encoding="utf-8")
    (folder / file).write_text(_CLASS + textwrap.indent("\n".join(lines), "    ") + "\n", encoding="utf-8")
    return folder / file


def custom_model(name="Twice", shape=(2, 3), dtype="float32", scale=None, count=None, **options):
    model = ModelBuilder()
    model.add(custom(name), [model.input(shape, dtype, scale)], shape=(), count=count, **options)
    return to_tflite(model.finish())
