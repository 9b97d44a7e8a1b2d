"""The ONNX project's node tests. The manual's counts are these."""

import re
from collections import Counter
from pathlib import Path

import onnx

from support.onnx_node_tests import PASSED, PASSED_WITH_CONSTANTS, REFUSED, node_tests, outcome_of

PAGE = Path(__file__).resolve().parents[3] / "docs/onnx.md"


def test_each_passes_or_is_refused_by_name():
    counts = Counter()
    for case in node_tests():
        outcome, message = outcome_of(case)
        counts[outcome] += 1
        if outcome == REFUSED:
            graph = case.model.graph
            names = [*(f"{node.op_type}:" for node in graph.node), *(f'"{each.name}"' for each in graph.input)]
            assert any(name in message for name in names), f"{case.name}: {message}"
    page = PAGE.read_text(encoding="utf-8")
    if f"onnx {onnx.__version__}" in page:  # another version has other tests
        stated = [
            int(count.replace(",", "")) for count in re.findall(r"^\| (?:Pass|Refused).*\| ([\d,]+) \|$", page, re.M)
        ]
        assert stated == [counts[PASSED], counts[PASSED_WITH_CONSTANTS], counts[REFUSED]]
    assert counts[PASSED] > counts[REFUSED]
