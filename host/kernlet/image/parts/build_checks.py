"""What NAME.c does about its build: flags and FPU modes that would change its floats, and another core."""

import re

from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import Part
from kernlet.native import c_files
from kernlet.targets.cores import GENERIC_CPU, TARGETS

# A kernel's name says if it has floats inside. One for any type, such as `cast`, has them only if a tensor does.
_FLOAT_KERNEL = re.compile(r"(^|_)(f16|f32|real|hybrid|quantize|dequantize)(_|$)")
_FLOAT_C = re.compile(r"\b(float|double|kl_math)\b")  # a plugin may have floats between integer tensors
# These integer kernels round an estimate in the FPU. No flag changes that, but a mode may.
_ESTIMATE_IN_FLOATS = frozenset({"square_root_u64"})


def part(image: Image, options: ExportOptions) -> Part:
    has_floats = computes_with_floats(image)
    is_needed = {
        "kl_select.h": True,
        "kl_float_check.h": has_floats,
        "kl_float_mode.h": has_floats or not _ESTIMATE_IN_FLOATS.isdisjoint(image.kernels),
    }
    includes = "".join(f'#include "{header}"\n' for header in is_needed if is_needed[header])
    prologue = f"{includes}\n{_core_note(image, options.name)}"
    return Part(prologue=prologue, sources=list(map(c_files.source_file, is_needed)))


def computes_with_floats(image: Image) -> bool:
    return (
        any(map(_FLOAT_KERNEL.search, image.kernels))
        or any(_FLOAT_C.search(each.c_source or "") for each in image.source.plugins if each.kernel in image.kernels)
        or any(info.dtype.kind in "fc" for info in image.inputs)
        or any(layer.output.startswith(("float", "complex")) for layer in image.step_map.layers)
    )


def _core_note(image: Image, name: str) -> str:
    """Cores that share a price list get the same kernels."""
    exported = TARGETS[image.options.cpu]
    lines = [f"#if defined({name}_ANY_CORE)", "#elif defined(KL_PORTABLE)"]

    def note(advice: str) -> str:
        """This is the one kind of message that -Werror lets pass."""
        problem = f"{name} was exported for {exported.name}, and is slower than it could be in this build"
        return f'#pragma message("kernlet: {problem}: {advice}, or define {name}_ANY_CORE")'

    if exported.prices != TARGETS[GENERIC_CPU].prices:
        lines.append(note(f"export it with --cpu {GENERIC_CPU} for KL_PORTABLE"))
    if "dsp" in exported.isas:
        lines.append("#elif KL_HAS_ARMV6M && defined(__ARM_FEATURE_DSP)")
        lines.append(note("add -munaligned-access if its memory allows that, or export it with --cpu cortex-m3"))
    for target in TARGETS.values():
        if target.build_condition:
            lines.append(f"#elif {target.build_condition}")
            if target.prices != exported.prices:
                lines.append(note(f"export it with --cpu {target.name}"))
    return "\n".join([*lines, "#endif\n"])
