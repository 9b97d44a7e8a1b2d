"""The manual's code blocks run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.needs import need_module

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/**/README.md"))]


def blocks(page, language):
    pattern = rf"^(<!-- not run.*\n)?```{language}\n((?s:.*?))^```"
    found = re.findall(pattern, (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE)
    return [code for marker, code in found if not marker]


@pytest.mark.parametrize(
    ("page", "language"),
    [
        ("README.md", "sh"),
        ("docs/tutorial.md", "sh"),
        ("docs/python.md", "python"),
        ("docs/audio.md", "sh"),
        ("docs/audio.md", "python"),
        ("docs/arrays.md", "python"),
        ("docs/plugins.md", "sh"),
        ("docs/training.md", "sh"),
        ("docs/training.md", "python"),
    ],
)
def test_the_code_blocks_run(page, language, tmp_path):
    need_module("unicorn")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script = "\n".join(blocks(page, language))
    assert "kernlet" in script
    command = ["sh", "-ec", script] if language == "sh" else [sys.executable, "-c", script]
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
