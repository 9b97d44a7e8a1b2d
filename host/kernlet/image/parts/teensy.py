"""Keeps the payload in flash on a Teensy 4, whose start-up code copies all other constants into RAM."""

from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import Part


def part(image: Image, options: ExportOptions) -> Part:
    section = f"{options.name}_PAYLOAD_SECTION"
    return Part(
        prologue=(
            "/* A Teensy 4 copies constants into RAM, unless they are in this section. */\n"
            f"#if defined(TEENSYDUINO) && defined(__IMXRT1062__) && !defined({section})\n"
            f'#define {section} ".progmem"\n'
            "#endif\n"
        )
    )
