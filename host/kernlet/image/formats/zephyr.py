"""A Zephyr module, with a sample that infers and, with the agent, one that serves it."""

from kernlet.image.c_text import render
from kernlet.image.export_options import ExportOptions
from kernlet.image.formats.base import Format
from kernlet.image.formats.samples import sample_values
from kernlet.image.image import Image


def _own_files(image: Image, options: ExportOptions) -> dict[str, bytes]:
    values = sample_values(image, options) | {"symbol": f"KERNLET_{options.name.upper()}"}
    texts = {f"zephyr/{file}": render(f"zephyr/{file}", values) for file in ("module.yml", "Kconfig", "CMakeLists.txt")}
    for sample in ("infer", "agent") if options.agent else ("infer",):
        templates = {"CMakeLists.txt": "sample.cmake", "prj.conf": f"{sample}.conf", "src/main.c": f"{sample}.c"}
        for path, template in templates.items():
            texts[f"samples/{sample}/{path}"] = render(f"zephyr/{template}", values | {"sample": sample})
    return {path: text.encode() for path, text in texts.items()}


FORMAT = Format("src", _own_files, holds_one_model=True)
