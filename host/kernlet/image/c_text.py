"""Writes values as C, and fills the templates of an export."""

import re
import textwrap
from collections.abc import Mapping
from importlib.resources import files
from string import Template


def render(template: str, values: Mapping[str, object]) -> str:
    """Fills `templates/TEMPLATE.in`."""
    text = files("kernlet.image").joinpath("templates", f"{template}.in").read_text(encoding="utf-8")
    return Template(text).substitute(values)


def comment(text: str) -> str:
    """Without anything that could end a comment, splice a line or form a trigraph."""
    return re.sub(r"[^\w .,:;/()\[\]+=-]", "_", text, flags=re.ASCII)


def initializer(data: bytes) -> str:
    rows = (",".join(map(str, data[start : start + 28])) + "," for start in range(0, len(data), 28))
    return textwrap.indent("\n".join(rows), "    ")
