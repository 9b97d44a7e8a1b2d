"""The build of the runtime that reads payload format 2, for a model that has regions or entry points."""

import re
from functools import cache

from kernlet.image.c_text import render
from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import Part
from kernlet.native import c_files

HEADER = "kl_format.h"
GUARD = f'#if !KL_FORMAT_2\n#error "this model needs the {HEADER} that was exported with it"\n#endif\n'

_DEFINITION = re.compile(r"^KL_SHARED [^(]*\b(kl_\w+)\(([^{]*)\{", re.MULTILINE)
_DEPENDS_ON_FORMAT = re.compile(r"\b(kl_model|kl_agent|kl_slots|payload)\b")


def part(image: Image, _: ExportOptions) -> Part:
    return Part(prologue=GUARD, files={HEADER: header()}) if image.has_layout else Part()


@cache
def header() -> bytes:
    """Turns format 2 on for a whole folder, which needs no compiler flag."""
    renames = "".join(f"#define {name} {name}_format_2\n" for name in _functions_that_differ())
    return render(HEADER, {"renames": renames}).encode()


def _functions_that_differ() -> list[str]:
    """Those that are given a payload or a loaded model."""
    texts = (path.read_text(encoding="utf-8") for folder in c_files.include_folders() for path in folder.glob("*.c"))
    definitions = (found for text in texts for found in _DEFINITION.findall(text))
    names = {name for name, parameters in definitions if _DEPENDS_ON_FORMAT.search(parameters)}
    return sorted(names.union(f"kl_{kernel}_{role}" for kernel in c_files.kernel_names() for role in ("run", "check")))
