"""What the HTML pages share."""

import html
from collections.abc import Mapping
from importlib.resources import files
from string import Template

from kernlet.reports.text import printable


def escaped(text: str) -> str:
    return html.escape(printable(text))


def fill_page(name: str, values: Mapping[str, str]) -> str:
    """The values are markup, so text in them must be escaped already."""
    page, style = (
        files("kernlet.reports").joinpath("templates", file).read_text("utf-8")
        for file in (f"{name}.html.in", "page.css.in")
    )
    return Template(page).substitute(values, style=style.rstrip())
