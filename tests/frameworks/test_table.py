"""The manual's table of what has been tested stays complete."""

import re

from kernlet.device.boards import all_boards
from support.examples import ROOT


def test_it_has_every_board_at_its_true_level():
    page = (ROOT / "docs/frameworks.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (.*?) \| (Run|Only built|Stand-in|From its manual) \|", page, re.MULTILINE)
    levels = {name: level for names, level in rows for name in re.findall(r"`(\w+)`", names)}
    expected = {board.name: "Run" if board.emulation else "Only built" for board in all_boards()}
    assert {name: levels.get(name) for name in expected} == expected
