"""Cross-checks as JUnit XML and as JSON."""

import json
import math
from collections.abc import Sequence
from xml.etree import ElementTree

from kernlet.reports.text import printable
from kernlet.runners.latency import Latency
from kernlet.verification.gates import Outcome
from kernlet.verification.tolerance import Difference


def as_junit(outcomes: Sequence[Outcome]) -> bytes:
    counts = {
        "tests": str(len(outcomes)),
        "failures": str(sum(bool(outcome.failures) for outcome in outcomes)),
        "errors": str(sum(outcome.error is not None for outcome in outcomes)),
        "time": f"{sum(outcome.seconds for outcome in outcomes):.3f}",
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="kernlet verify")
    for outcome in outcomes:
        names = {"classname": printable(outcome.board or "simulator"), "name": printable(outcome.model)}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{outcome.seconds:.3f}")
        if measured := _measured(outcome):
            properties = ElementTree.SubElement(case, "properties")
            for name, value in measured.items():
                ElementTree.SubElement(properties, "property", name=name, value=json.dumps(value))
        if text := printable(outcome.error or "\n".join(outcome.failures)):
            ElementTree.SubElement(
                case, "error" if outcome.error else "failure", message=text.split("\n")[0]
            ).text = text
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def as_json(outcomes: Sequence[Outcome]) -> dict[str, object]:
    results = [_result(outcome) for outcome in outcomes]
    return {"passed": all(result["passed"] for result in results), "results": results}


def _result(outcome: Outcome) -> dict[str, object]:
    result: dict[str, object] = {
        "model": outcome.model,
        "board": outcome.board,
        "passed": not outcome.failures and outcome.error is None,
        "failures": outcome.failures,
        "error": outcome.error,
    }
    result |= _measured(outcome)
    if verdict := outcome.verdict:
        result |= {
            "cpu": verdict.image.options.cpu,
            "payload_bytes": len(verdict.image.payload),
            "arena_bytes": verdict.image.arena_bytes,
            "samples": verdict.samples,
            "layers": [
                {
                    "layers": row.layers,
                    "title": row.title,
                    "differences": {party: _difference(worst) for party, worst in row.differences.items()},
                }
                for row in verdict.rows
            ],
        }
    return result


def _measured(outcome: Outcome) -> dict[str, object]:
    figures = _latency(outcome.latency) if outcome.latency else {}
    if score := outcome.score:
        figures |= {"accuracy": score.accuracy, "correct": score.correct, "total": score.total}
    if outcome.firmware_bytes is not None:
        figures["firmware_bytes"] = outcome.firmware_bytes
    return figures


def _latency(latency: Latency) -> dict[str, object]:
    checked = latency.clock.is_checked_on_hardware
    return {"cycles": latency.cycles, "milliseconds": latency.milliseconds, "checked_on_hardware": checked}


def _difference(difference: Difference) -> dict[str, object]:
    return {"wrong": difference.wrong, "largest": difference.largest if math.isfinite(difference.largest) else "inf"}
