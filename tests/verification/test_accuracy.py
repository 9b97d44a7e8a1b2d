"""`verify --labels --min-accuracy`."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from support.models import ModelBuilder, to_tflite
from support.subgraphs import assign, handle, read

DATA = ("total.tflite", "--inputs", "samples.npy", "--labels", "labels.npy")


@pytest.fixture(autouse=True)
def running_total(cli):
    """Each sample alone gives the classes 0, 1, 1, 1, and their running total gives 0, 0, 0, 1."""
    model = ModelBuilder()
    x, total = model.input((1, 2)), handle(model, "total")
    assign(model, total, result := model.add("ADD", [read(model, total, x), x]))
    Path("total.tflite").write_bytes(to_tflite(model.finish(result)))
    np.save("samples.npy", np.array([[5, 0], [0, 2], [0, 2], [0, 2]], "float32"))
    np.save("labels.npy", [0, 1, 1, 1])


@pytest.mark.parametrize(("least", "status"), [("0.5", 0), ("50%", 0), ("0.51", 1), ("100 %", 1)])
def test_the_accuracy_is_a_gate_and_goes_into_the_report(cli, least, status):
    done = cli("verify", *DATA, "--min-accuracy", least, "--junit", "report.xml")
    assert done.status == status
    assert "The accuracy is 50.00% (2 of 4)." in done.out
    case = ElementTree.parse("report.xml").find(".//testcase")
    properties = {each.get("name"): each.get("value") for each in case.iter("property")}
    assert properties == {"accuracy": "0.5", "correct": "2", "total": "4"}
    assert ["below the least allowed" in failure.text for failure in case.iter("failure")] == [True] * status


def test_reset_scores_each_sample_alone(cli):
    facts = json.loads(cli("verify", *DATA, "--reset", "--min-accuracy", 1, "--json").out)
    assert (facts["passed"], facts["results"][0]["accuracy"]) == (True, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*DATA, "--min-accuracy", "90"), "such as 0.9 or 90%"),
        ((*DATA, "--min-accuracy", "nan"), "such as 0.9 or 90%"),
        ((*DATA, "--min-accuracy", ""), "such as 0.9 or 90%"),
        ((*DATA[:3], "--min-accuracy", "0.9"), "--min-accuracy needs --labels"),
        (("total.tflite", "--labels", "labels.npy"), "labels need --inputs"),
        ((*DATA, "--junit", "labels.npy"), "labels.npy"),
        ((*DATA[:4], "samples.npy", "--min-accuracy", "0"), "neither whole numbers"),
    ],
)
def test_a_gate_that_cannot_be_checked_is_an_error(cli, arguments, message):
    done = cli("verify", *arguments)
    assert (done.status, message in done.err) == (2, True), done.err
