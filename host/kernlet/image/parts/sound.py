"""Tells the caller of a model with an audio front end what sound it takes, and when it has a result."""

from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import Part


def part(image: Image, options: ExportOptions) -> Part:
    if not (stream := image.stream):
        return Part()
    name = options.name
    return Part(
        macros=(
            "/* Input 0 is the next stride of sound: int16 samples of one channel, with no gap or overlap. */\n"
            f"#define {name}_SAMPLE_RATE {stream.sample_rate}\n"
            f"#define {name}_STRIDE_SAMPLES {stream.stride}\n"
            f"#define {name}_STRIDES_TO_FIRST_RESULT {stream.strides_for(1)}\n"
            f"#define {name}_STRIDES_PER_RESULT {stream.every}\n"
        ),
        declarations=(
            "/* Whether the invocation that has just ended ran the model. If not, the outputs are its last result. */\n"
            f"bool {name}_has_result(void);\n"
        ),
        definitions=(
            f"bool {name}_has_result(void) {{\n"
            f"    const uint8_t *flag = (const uint8_t *){name}_output({len(image.outputs) - 1});\n"
            "    return flag && *flag;\n"
            "}\n"
        ),
    )
