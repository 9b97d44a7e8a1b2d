"""One flat folder, which CMake and ESP-IDF take as a library."""

from kernlet.image.c_text import render
from kernlet.image.export_options import ExportOptions
from kernlet.image.formats.base import Format
from kernlet.image.image import Image


def _own_files(image: Image, options: ExportOptions) -> dict[str, bytes]:
    return {"CMakeLists.txt": render("CMakeLists.txt", {"name": options.name}).encode()}


FORMAT = Format(source_folder=".", own_files=_own_files)
