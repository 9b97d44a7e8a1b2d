"""NAME_self_test, with its stored input and its checksum."""

from kernlet.errors import UsageError
from kernlet.image.c_text import initializer, render
from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import Part
from kernlet.native import c_files

_DECLARATION = """\
/* After an init, runs a stored input and compares every layer with the simulator: KL_ERROR_CHECKSUM if one differs.
 * It overwrites the inputs and the outputs, and clears the state. */
kl_status {name}_self_test(void);
"""


def part(image: Image, options: ExportOptions) -> Part:
    test, name = options.self_test, options.name
    if test is None:
        return Part()
    if test.payload_checksum != image.header.checksum:
        raise UsageError(f"the self-test was recorded for another image than this one of {image.source.name}")
    patterns = [pattern or b"\0" for pattern in test.patterns]  # C has no empty arrays
    values = {
        "name": name,
        "arrays": "".join(
            f"static const uint8_t {name}_pattern{index}[] = {{\n{initializer(pattern)}\n}};\n\n"
            for index, pattern in enumerate(patterns)
        ),
        "patterns": _rows(
            [(f"{name}_pattern{at}", len(patterns[at]), info.nbytes) for at, info in enumerate(image.inputs)]
        ),
        "probes": _rows(list(test.probes)),
        "fields": f"{len(patterns)}, {len(test.probes)}, {test.warm_ups}, {test.checksum:#010x}",
    }
    return Part(
        macros=f"#define {name}_HAS_SELF_TEST 1\n",
        declarations=_DECLARATION.format(name=name),
        prologue='#include "kl_self_test.h"\n',
        definitions=render("self_test.c", values),
        sources=[c_files.source_file("kl_self_test.h")],
    )


def _rows(rows: list[tuple[object, ...]]) -> str:
    return "\n".join(f"    {{{', '.join(map(str, row))}}}," for row in rows or [(0, 0, 0)])
