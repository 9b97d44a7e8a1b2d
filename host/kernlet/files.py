"""Reading and writing users' files, so that a failure leaves what was there."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from kernlet import limits
from kernlet.errors import FileError, UsageError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    with suppress(TypeError, UnicodeError):
        if (name := os.fsencode(path)) and b"\0" not in name:
            return Path(path)
    raise UsageError(f"{path!r:.60} is not a path")


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None


def read_file(path: PathLike, limit: int = limits.FILE_BYTES) -> bytes:
    with reading(path), as_path(path).open("rb") as file:
        # A read reserves all that it asks for. Only a pipe has no size to go by.
        data = file.read(min(os.fstat(file.fileno()).st_size or limit, limit) + 1)
    if not data:
        raise FileError(f"{path} is empty")
    if len(data) > limit:
        raise FileError(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def is_same_file(first: PathLike, second: PathLike) -> bool:
    try:
        return Path(first).samefile(second)
    except OSError:
        return False


def spare_inputs(output: Path | None, inputs: Iterable[PathLike | None]) -> None:
    if output and any(path and is_same_file(output, path) for path in inputs):
        raise UsageError(f"{output} is also an input: give the output another name")


def write_files(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all have been written in full beside their places. A link stays a link."""
    drafts: dict[Path, Path] = {}
    new_folders = sorted({folder for path in contents for folder in path.parents if not os.path.lexists(folder)})
    try:
        for path, data in contents.items():
            _require_writable(path)
            if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
                path.write_bytes(data)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = _real(path).with_name(f".kernlet-{secrets.token_hex(8)}.part")
            drafts[path].write_bytes(data)
            with suppress(OSError):  # the file may be new, or its drive may keep no permissions
                shutil.copymode(path, drafts[path])
        for path, draft in drafts.items():
            draft.replace(_real(path))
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
    write_files({as_path(path): data})


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises RuntimeError on a loop of links


def _require_writable(path: Path) -> None:
    if path.is_dir():
        raise FileError(f"cannot write {path}: it is a folder")
    if path.exists() and not os.access(path, os.W_OK):  # a rename would replace it all the same
        raise FileError(f"cannot write {path}: it is read-only")
    if file := next(filter(Path.is_file, path.parents), None):
        raise FileError(f"cannot write {path}: {file} is not a folder")
