"""The optional parts of an export. Each module has a function `part`, which `export_files.PARTS` lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Part:
    """What one ability adds to an export. Each piece of C is whole lines, and fills the template slot of its name."""

    macros: str = ""  # in NAME.h, after the tensors' macros
    declarations: str = ""  # in NAME.h, after the functions
    prologue: str = ""  # in NAME.c, straight after it includes NAME.h
    definitions: str = ""  # in NAME.c, after the functions and before the payload
    sources: Sequence[Path] = ()  # files of the runtime; their headers and the code behind those come too
    # By their paths in the folder. A first line with " by kernlet" lets the next export replace the file.
    files: Mapping[str, bytes] = field(default_factory=dict)
