"""Writes an image as a self-contained folder of C, for the user's own firmware."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from kernlet import limits
from kernlet.errors import FileError, UsageError
from kernlet.files import PathLike, as_path, read_file, reading, write_files
from kernlet.image.export_files import export_files
from kernlet.image.export_folder import models_in, remove_files, retired_files, shared_headers, sources_in_use
from kernlet.image.export_options import ExportOptions
from kernlet.image.export_zip import export_zip
from kernlet.image.formats import find_format
from kernlet.image.formats.base import Format
from kernlet.image.image import Image
from kernlet.image.self_test import SelfTest


def export(
    image: Image,
    folder: PathLike,
    name: str,
    *,
    agent: bool = False,
    tflm_api: bool = False,
    format: str = "cmake",
    self_test: SelfTest | None = None,
    arena_section: str | None = None,
    payload_section: str | None = None,
    region_sections: Mapping[str, str] | None = None,
) -> list[Path]:
    """Several models may be exported into one folder, where they share the runtime's files.

    With `agent`, the folder also has the agent and the flash slots, and the kernels have the checks that those need.
    `self_test` comes from `record_self_test`. The sections are the linker's, for what the export allocates.
    With `tflm_api`, it has the headers that an application of TensorFlow Lite Micro includes.
    If the folder has an older runtime, that is replaced for all of its models.

    The `format` "arduino" or "zephyr" makes the folder a library or a module of one model. An Arduino library always
    has the agent, and is written as a zip if `folder` ends in .zip. Returns the files written.
    """
    if not isinstance(image, Image):
        raise UsageError(f"export takes an image from kernlet.compile or kernlet.load, not {type(image).__name__}")
    layout, folder = find_format(format), as_path(folder)
    options = ExportOptions(
        name=name,
        tflm_api=tflm_api,
        agent=agent or layout.needs_agent,
        self_test=self_test,
        arena_section=arena_section,
        payload_section=payload_section,
        region_sections=region_sections or {},
    )
    if layout.installs_from_zip and folder.suffix.lower() == ".zip":
        write_files({folder: export_zip(image, options, layout)})
        return [folder]
    return _write_folder(image, options, layout, folder)


def _write_folder(image: Image, options: ExportOptions, layout: Format, folder: Path) -> list[Path]:
    sources = folder / layout.source_folder
    if layout.holds_one_model and (others := sorted(models_in(sources) - {options.name})):
        raise FileError(f"{folder} already holds the model {others[0]}: export each model into a folder of its own")
    retired = retired_files(sources)
    in_use = sources_in_use(sources, replaced=f"{options.name}.c")
    contents = {sources / path.name: path.read_bytes() for path in in_use}
    contents |= {sources / path: data for path, data in export_files(image, options).items()}
    contents |= {folder / path: data for path, data in layout.own_files(image, options).items()}
    contents |= shared_headers(sources, replaced=sources / f"{options.name}.c", by=contents)
    _spare_users_files(contents)
    write_files(contents)
    remove_files(retired)
    return list(contents)


def _spare_users_files(paths: Iterable[Path]) -> None:
    """A project's own CMakeLists.txt or model.c is not ours to replace."""
    for path in paths:
        with reading(path):
            may_be_theirs = not path.name.startswith(("kl_", "kernlet.")) and path.is_file() and path.stat().st_size
        if may_be_theirs and b" by kernlet" not in read_file(path, limits.DATA_BYTES).partition(b"\n")[0]:
            raise FileError(f"{path} was not written by kernlet: export into a folder of its own, or use --name")
