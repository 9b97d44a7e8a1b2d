"""What earlier exports have left in a folder, and what a new export must do about it.

Every symbol of the runtime is weak. So a stale source causes no link error: its code may silently be the one that runs.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path

from kernlet import limits
from kernlet.errors import FileError
from kernlet.files import reading
from kernlet.image.parts import format_2, tflm_api
from kernlet.native import c_files

_KERNEL_DECLARATION = re.compile(rb"^[ \t]*KL_DECLARE_KERNEL\((\w+)\)", re.MULTILINE)
_OUR_PREFIXES = ("kl_", "kernlet.")
_BOARD_HEADER = "kl_board.h"  # no export has it, so a file of that name is the user's


def sources_in_use(folder: Path, replaced: str) -> list[Path]:
    """Today's versions of the folder's runtime files, and all that they and its models need, apart from `replaced`."""
    present, exportable = _files_in(folder), _exportable()
    models = [path for path in present if path.suffix == ".c" and path.name not in {replaced, *exportable}]
    # A retired source declares its own kernel, which is no sign that a model uses it.
    declared = {kernel for path in models if path.name not in released_digests() for kernel in _declared_kernels(path)}
    roots = [exportable[path.name] for path in present if path.name in exportable]
    roots += map(c_files.kernel_file, sorted(declared.intersection(c_files.kernel_names())))
    return c_files.with_implementations(roots, c_files.tuned_isas())


def shared_headers(folder: Path, replaced: Path, by: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """The generated headers that depend on all of the folder's models, once the files `by` are written."""
    others = (
        path for path in _files_in(folder) if path.suffix == ".c" and path.name not in {replaced.name, *_exportable()}
    )
    models = [by[replaced], *(_start_of(path).replace(b"\r\n", b"\n") for path in others)]
    headers = {}
    if any(format_2.GUARD.encode() in model for model in models):
        headers[folder / format_2.HEADER] = format_2.header()
    if (model_list := folder / tflm_api.MODEL_LIST) in by or model_list.is_file():
        headers[model_list] = tflm_api.model_list(models)
    return headers


def models_in(folder: Path) -> set[str]:
    """The names that they were exported with."""
    headers = (path for path in _files_in(folder) if path.suffix == ".h")
    return {path.stem for path in headers if f"#define {path.stem}_KERNLET_MODEL_H".encode() in _start_of(path)}


def retired_files(folder: Path) -> list[Path]:
    """The files that a release exported under names that are no longer used. Refuses if any has been edited."""
    digests = released_digests()
    retired = [path for path in _files_in(folder) if path.name in digests and path.name not in _exportable()]
    if edited := [path.name for path in retired if _digest(path) not in digests[path.name]]:
        raise FileError(
            f"{folder} has edited files of an older kernlet runtime, which could silently replace the new code: "
            f"{', '.join(edited)}. Move them out of the folder, or export into another one"
        )
    return retired


def remove_files(paths: Iterable[Path]) -> None:
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise FileError(f"cannot remove {path}, a file of an older kernlet runtime: {error.strerror}") from None


@cache
def released_digests() -> dict[str, set[str]]:
    digests: dict[str, set[str]] = {}
    for line in files("kernlet.image").joinpath("released_files.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            digest, name = line.split()
            digests.setdefault(name, set()).add(digest)
    return digests


@cache
def _exportable() -> dict[str, Path]:
    paths = (path for folder in c_files.include_folders() for path in folder.glob("*.[chS]"))
    return {path.name: path for path in paths if path.name.startswith(_OUR_PREFIXES) and path.name != _BOARD_HEADER}


def _files_in(folder: Path) -> list[Path]:
    with reading(folder):
        paths = sorted(folder.iterdir()) if folder.is_dir() else []
        return [path for path in paths if path.suffix in {".c", ".h", ".S"} and path.is_file()]


def _start_of(path: Path) -> bytes:
    """No runtime file is longer than this, and a model declares its kernels before its payload."""
    with reading(path), path.open("rb") as file:
        return file.read(limits.MEBIBYTE)


def _declared_kernels(path: Path) -> list[str]:
    return [name.decode() for name in _KERNEL_DECLARATION.findall(_start_of(path))]


def _digest(path: Path) -> str:
    """Git on Windows changes line endings, which is no edit."""
    return hashlib.sha256(_start_of(path).replace(b"\r\n", b"\n")).hexdigest()
