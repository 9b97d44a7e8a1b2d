"""The agent and the flash slots, and the kernels' checks that those need."""

from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import Part
from kernlet.native import c_files


def part(image: Image, options: ExportOptions) -> Part:
    if not options.agent:
        return Part()
    checked = f"#ifndef {options.name}_CHECKED\n#define {options.name}_CHECKED\n#endif\n"
    return Part(prologue=checked, sources=[c_files.source_file("kl_agent.h")])
