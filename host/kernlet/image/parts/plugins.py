"""The C of the user's own operators."""

from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import Part
from kernlet.image.plugin_code import plugin_files, runtime_headers


def part(image: Image, _: ExportOptions) -> Part:
    files = plugin_files(image)
    return Part(sources=runtime_headers(files.values()), files=files)
