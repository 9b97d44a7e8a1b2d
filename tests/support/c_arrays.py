"""Writes bytes as C, in each way that a tool or an example does."""

import numpy as np


def rows(words, between=", "):
    return ",\n".join("  " + between.join(words[at : at + 12]) for at in range(0, len(words), 12))


def hex_rows(data):
    return rows([f"0x{byte:02x}" for byte in data])


def xxd(data, name="g_model"):
    return f"unsigned char {name}[] = {{\n{hex_rows(data)}\n}};\nunsigned int {name}_len = {len(data)};\n"


def _arduino(data):
    return f"""/* Copyright {{yyyy}}, see https://example.org/a//b. It isn't "closed */
#include "model.h"
#ifdef __has_attribute
#define DATA_ALIGN_ATTRIBUTE __attribute__((aligned(4)))
#endif
// const unsigned char g_old[] = {{{hex_rows(data[:12])}}};
const char *labels[] = {{"yes /* or */ no", "{{", "http://"}};
const char quote = '"';
const float means[] = {{0.5f, 1.5f, 2.5f, 3.5f, 4.5f, 5.5f}};
namespace app {{
alignas(8) const unsigned char g_model[] DATA_ALIGN_ATTRIBUTE = {{ // {len(data)} bytes
{hex_rows(data).replace(chr(10), " /* a row */" + chr(10))},
}};
const int g_model_len = {len(data)};
}}
"""


def _strings(data):
    lines = ('  "' + "".join(f"\\x{byte:x}" for byte in data[at : at + 16]) + '"' for at in range(0, len(data), 16))
    return "const char g_model[] =\n" + "\n".join(lines) + ";\n"


def _escaped(data):
    text = "".join(chr(byte) if chr(byte) in "TFL{}/*" else f"\\{byte:03o}" for byte in data)
    return f'const char *g_model = "{text}";\n'


def _words(data, width):
    words = np.frombuffer(data + bytes(-len(data) % width), f"<u{width}")
    return f"const uint{8 * width}_t g_model[] = {{\n{rows([f'{word:#X}UL' for word in words.tolist()])}\n}};\n"


FORMS = {
    "xxd": xxd,
    "bare": hex_rows,
    "arduino": _arduino,
    "decimal": lambda data: f"static const uint8_t m[{len(data)}] PROGMEM={{{','.join(map(str, data))}}};",
    "signed": lambda data: f"signed char m[] = {{\n{rows([str(byte) for byte in np.frombuffer(data, 'i1')])}}};",
    "octal": lambda data: f"[[gnu::aligned(16)]] char m[] {{\n{rows([f'(char)0{byte:o}' for byte in data])}}};",
    "std::array": lambda data: f"constexpr std::array<uint8_t, {len(data)}> m = {{{{\n{hex_rows(data)}\n}}}};",
    "macro": lambda data: f"#define MODEL {{\n{hex_rows(data)}}}".replace("\n", " \\\n"),
    "strings": _strings,
    "escaped": _escaped,
    "words": lambda data: _words(data, 4),
    "long words": lambda data: _words(data, 8),
}
