"""Reads a plugin's C as one text, so that it can be built, cached and exported without the files around it."""

import re
from pathlib import Path

from kernlet import limits
from kernlet.errors import PluginError
from kernlet.files import read_file

_MOST_BYTES, _MOST_DEPTH = 16 * limits.MEBIBYTE, 32
_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"\0]{1,200})"')
_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)


def read_c_source(path: Path) -> str:
    """Each quoted #include of a file that exists is replaced by that file. Messages still name the right lines."""
    pieces: list[str] = []
    seen_once: set[Path] = set()
    size = 0

    def add(file: Path, open_files: tuple[Path, ...]) -> None:
        nonlocal size
        text = read_file(file, _MOST_BYTES).decode("utf-8-sig", errors="replace")
        if (size := size + len(text)) > _MOST_BYTES or len(open_files) > _MOST_DEPTH:
            raise PluginError(f"{path} includes more than {_MOST_BYTES:,} bytes, or more than {_MOST_DEPTH} files deep")
        if _ONCE.search(text):
            seen_once.add(file.resolve())
        open_files, name = (*open_files, file.resolve()), re.sub(r"[^\w .+-]", "_", file.name, flags=re.ASCII)
        pieces.append(f'#line 1 "{name}"')
        for number, line in enumerate(re.split("\r\n?|\n", _ONCE.sub("", text)), 1):
            match = _INCLUDE.match(line)
            if not match or not (header := file.parent / match[1]).is_file():
                pieces.append(line)
                continue
            if header.resolve() not in (*open_files, *seen_once):
                add(header, open_files)
            pieces.extend((f'#line {number} "{name}"', line[match.end() :]))

    add(path, ())
    return "\n".join(pieces) + "\n"
