"""The headers that an application of TensorFlow Lite Micro includes, so that it builds unchanged."""

import re
import textwrap
import zlib
from collections.abc import Iterable
from itertools import accumulate

from kernlet.errors import UsageError
from kernlet.image.c_text import initializer, render
from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import Part
from kernlet.native import c_files
from kernlet.options import STATE_REGION

MODEL_LIST = "kl_tflm_models.h"

_ARDUINO_HEADER = "TensorFlowLite.h"
_HEAD_BYTES = 64  # KL_TFLM_HEAD_BYTES
_DESCRIPTION = re.compile(
    rb"^const kl_tflm_model (\w+)_tflm_model = .*?\.input_count = (\d+),\s*\.output_count = (\d+),",
    re.MULTILINE | re.DOTALL,
)
_HEADERS = {
    "": "version portable_type_to_tflitetype",
    "c": "common c_api_types",
    "core/api": "error_reporter",
    "core/c": "common c_api_types",
    "kernels": "kernel_util op_macros",
    "kernels/internal": "compatibility tensor_ctypes",
    "micro": "all_ops_resolver compatibility debug_log micro_allocator micro_common micro_error_reporter "
    "micro_interpreter micro_log micro_mutable_op_resolver micro_op_resolver micro_profiler micro_profiler_interface "
    "micro_resource_variable micro_time micro_utils recording_micro_allocator recording_micro_interpreter system_setup",
    "micro/cortex_m_generic": "debug_log_callback",
    "micro/kernels": "add conv depthwise_conv fully_connected micro_ops mul pooling softmax svdf transpose_conv "
    "unidirectional_sequence_lstm",
    "micro/tflite_bridge": "micro_error_reporter",
    "schema": "schema_generated",
}


def part(image: Image, options: ExportOptions) -> Part:
    if not options.tflm_api:
        return Part()
    name, file = options.name, image.source.data
    if f"{name}.h".lower() == _ARDUINO_HEADER.lower():
        raise UsageError(f"TFLM's interface has a {_ARDUINO_HEADER} of its own: use another name")
    stub = b"kernlet\0" + zlib.crc32(file).to_bytes(4, "little") + len(file).to_bytes(4, "little")
    persistent_bytes = _persistent_bytes(image)
    values = {
        "name": name,
        "load": _load_body(image, name),
        "head": textwrap.indent(initializer(file[:_HEAD_BYTES]), "    "),
        "file_bytes": len(file),
        "file_checksum": f"{zlib.crc32(file):#010x}",
        "input_count": len(image.inputs),
        "output_count": len(image.outputs),
        "persistent_bytes": persistent_bytes,
        "scratch_bytes": image.arena_bytes - persistent_bytes,
    }
    definitions = render("tflm/model.c", values)
    return Part(
        macros=render("tflm/model.h", {"name": name, "stub": ", ".join(map(str, stub))}),
        prologue='#include "kl_tflm_model.h"\n',
        definitions=definitions,
        sources=[c_files.source_file("kl_tflm.h")],
        files={
            MODEL_LIST: model_list([definitions.encode()]),
            _ARDUINO_HEADER: render(f"tflm/{_ARDUINO_HEADER}", {}).encode(),
            **_forwarding_headers(),
        },
    )


def model_list(sources: Iterable[bytes]) -> bytes:
    """The header that lists the models whose C, among `sources`, has this part."""
    descriptions = filter(None, map(_DESCRIPTION.search, sources))
    tensor_counts = {found[1].decode(): int(found[2]) + int(found[3]) for found in descriptions}
    names = sorted(tensor_counts)
    values = {
        "declarations": "".join(f'extern "C" const kl_tflm_model {name}_tflm_model;\n' for name in names),
        "addresses": "".join(f" &{name}_tflm_model," for name in names),
        "most_tensors": max([1, *tensor_counts.values()]),
    }
    return render("tflm/models.h", values).encode()


def _persistent_bytes(image: Image) -> int:
    """A model whose state is not separate keeps its whole arena to itself."""
    if image.options.separate_state:
        return image.regions[STATE_REGION]
    return image.arena_bytes if image.header.reset_steps else 0


def _load_body(image: Image, name: str) -> str:
    payload = f"model, {name}_payload, {name}_PAYLOAD_BYTES"
    if not (image.options.separate_state and image.regions[STATE_REGION]):
        arena, unused = ("persistent", "scratch") if _persistent_bytes(image) else ("scratch", "persistent")
        return f"    (void){unused};\n    return {name}_LOAD({payload}, {arena}, {name}_ARENA_BYTES, {name}_kernels);\n"
    *banks, state = image.region_bytes
    starts = accumulate(banks[:-1], initial=0)
    regions = "".join(f"{{scratch + {start}, {size}}}, " for start, size in zip(starts, banks, strict=True))
    return (
        f"    const kl_region regions[] = {{{regions}{{persistent, {state}}}}};\n"
        f"    return {name}_LOAD_REGIONS({payload}, regions, {len(banks) + 1}, {name}_kernels);\n"
    )


def _forwarding_headers() -> dict[str, bytes]:
    stems = (("tensorflow/lite", folder, stem) for folder, stems in _HEADERS.items() for stem in stems.split())
    paths = ("/".join(filter(None, parts)) + ".h" for parts in stems)
    return {
        path: f'/* Written by kernlet. */\n#include "{"../" * path.count("/")}kl_tflm.h"\n'.encode() for path in paths
    }
