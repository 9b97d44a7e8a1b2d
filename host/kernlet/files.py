"""Reading and writing users' files, so that a failure leaves what was there."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from kernlet import limits
from kernlet.errors import FileError

PathLike = str | os.PathLike[str]


def read_file(path: PathLike, limit: int = limits.FILE_BYTES) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None
    if not data:
        raise FileError(f"{path} is empty")
    if len(data) > limit:
        raise FileError(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def write_files(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all have been written in full beside their places."""
    drafts = {path: path.parent / f".{path.name}.{os.getpid()}.part" for path in contents}
    new_folders = sorted({folder for path in contents for folder in path.parents if not os.path.lexists(folder)})
    try:
        for path, data in contents.items():
            if path.is_dir():
                raise FileError(f"cannot write {path}: it is a folder")
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path].write_bytes(data)
        for path, draft in drafts.items():
            draft.replace(path)
        new_folders = []
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        for folder in reversed(new_folders):
            with suppress(OSError):
                folder.rmdir()


def write_file(path: PathLike, data: bytes) -> None:
    write_files({Path(path): data})
