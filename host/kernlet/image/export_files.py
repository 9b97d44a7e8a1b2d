"""The C files of an export. They are the same in every format."""

from collections.abc import Callable, Sequence

from kernlet.image.c_text import comment, initializer, render
from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import (
    Part,
    agent,
    build_checks,
    format_2,
    plugins,
    regions,
    sections,
    self_test,
    sound,
    teensy,
    tflm_api,
    trainable,
)
from kernlet.image.plugin_code import built_in, kernel_table
from kernlet.ir.graph import TensorInfo
from kernlet.native import c_files, lib

PARTS: tuple[Callable[[Image, ExportOptions], Part], ...] = (
    agent.part,  # their C follows this order
    format_2.part,
    sound.part,
    regions.part,
    tflm_api.part,
    trainable.part,
    build_checks.part,
    sections.part,
    self_test.part,
    teensy.part,
    plugins.part,
)

_SLOTS = ("macros", "declarations", "prologue", "definitions")
_C_TYPES = {"bool": "bool", "float16": "uint16_t", "float32": "float", "float64": "double", "complex64": "kl_complex64"}


def export_files(image: Image, options: ExportOptions) -> dict[str, bytes]:
    """By their paths in one folder. Every instruction set is included, so that they build for any core."""
    parts = [part(image, options) for part in PARTS]
    isas = c_files.tuned_isas()
    sources = c_files.runtime_files(built_in(image.kernels), isas)
    sources += c_files.with_implementations((path for part in parts for path in part.sources), isas)
    contents = {path.name: path.read_bytes() for path in sources}
    values = _template_values(image, options, parts)
    contents |= {f"{options.name}.{suffix}": render(f"model.{suffix}", values).encode() for suffix in ("h", "c")}
    return contents | {path: data for part in parts for path, data in part.files.items()}


def _template_values(image: Image, options: ExportOptions, parts: Sequence[Part]) -> dict[str, object]:
    name = options.name
    runtime = c_files.runtime_files(built_in(image.kernels), c_files.tuned_isas())
    has_assembly = any(path.suffix == ".S" for path in runtime)
    table_end = "KL_END_OF_TUNED_KERNELS" if has_assembly else "KL_END_OF_KERNELS"
    sides = [("INPUT", image.inputs), ("OUTPUT", image.outputs)]
    return {
        "name": name,
        "source": comment(image.source.name),
        "cpu": image.options.cpu,
        "arena_bytes": image.arena_bytes,
        "static_init_body": regions.static_init_body(image, name),
        "alignment": lib.KL_ALIGNMENT,
        "payload_bytes": len(image.payload),
        "input_count": len(image.inputs),
        "output_count": len(image.outputs),
        "tensors": "".join(
            _tensor_macros(f"{name}_{role}{index}", info) for role, infos in sides for index, info in enumerate(infos)
        ),
        "kernel_table": kernel_table(f"{name}_kernels", image.kernels, f"{name}_KERNEL", table_end),
        "payload": initializer(image.payload),
        **{slot: "".join(f"{text}\n" for part in parts if (text := getattr(part, slot))) for slot in _SLOTS},
    }


def _tensor_macros(prefix: str, info: TensorInfo) -> str:
    macros = {
        "TYPE": f"KL_TYPE_{info.dtype.name.upper()}",
        "CTYPE": _C_TYPES.get(info.dtype.name, f"{info.dtype.name}_t"),
        "RANK": len(info.shape),
        "SHAPE": f"{{{', '.join(map(str, info.shape or (1,)))}}}",
        **{f"DIM{axis}": size for axis, size in enumerate(info.shape)},
        "ELEMENTS": info.nbytes // info.dtype.itemsize,
        "BYTES": info.nbytes,
        "SCALE": f"{info.scale or 0:.8e}f",
        "ZERO_POINT": f"({info.zero_point})",
    }
    lines = (f"#define {prefix}_{key} {value}\n" for key, value in macros.items())
    return f"\n/* {comment(info.name)} */\n{''.join(lines)}"
