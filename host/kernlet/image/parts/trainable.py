"""The functions of a model that learns."""

from kernlet.errors import UsageError
from kernlet.frontends.source import read_training_plan
from kernlet.image.c_text import render
from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import Part
from kernlet.native import c_files
from kernlet.training.plan import TRAINING_STEP


def part(image: Image, options: ExportOptions) -> Part:
    if not image.options.training:
        return Part()
    if options.tflm_api:  # each interpreter loads the model anew, with the source's parameters
        raise UsageError(f"TFLM's interface cannot learn: leave out --tflm-api, and infer with {options.name}_invoke")
    plan = read_training_plan(image.source, image.options)
    values = {
        "name": options.name,
        "entry": TRAINING_STEP,
        "offset": image.learned_state_offset,
        "targets": plan.loss.scores.size,
        "classes": plan.loss.classes,
        "parameters": plan.parameter_count,
        "digest": ", ".join(map(str, plan.digest)),
    }
    macros = {"TARGET_ELEMENTS": plan.loss.scores.size, "PARAMETERS_BYTES": plan.block_bytes}
    return Part(
        macros="".join(f"#define {options.name}_{key} {value}\n" for key, value in macros.items()),
        declarations=render("trainable.h", values),
        prologue='#include "kl_learner.h"\n',
        definitions=render("trainable.c", values),
        sources=[c_files.source_file("kl_learner.h")],
    )
