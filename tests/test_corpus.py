import re

import pytest

import kernlet
from support.checks import assert_correct, assert_same
from support.corpus import ENTRIES, FOLDER, assert_meets_golden, goldens

pytestmark = pytest.mark.skipif(not FOLDER, reason="needs KERNLET_CORPUS, a folder of models with golden outputs")
each_model = pytest.mark.parametrize("entry", [e for e in ENTRIES if "refuse" not in e], ids=lambda e: e["model"])


def assert_meets_goldens(entry, runner):
    results = []
    for sample, expected in zip(*goldens(entry), strict=True):
        results.append(runner.run(*sample))
        assert_meets_golden(entry, results[-1], expected)
    return results


@each_model
def test_reference(entry):
    assert_meets_goldens(entry, kernlet.Reference(FOLDER / entry["model"]))


@each_model
def test_simulator(entry):
    image = assert_correct(FOLDER / entry["model"], goldens(entry)[0])
    assert_meets_goldens(entry, kernlet.Simulator(image))


@each_model
def test_device(entry):
    image = kernlet.compile(FOLDER / entry["model"])
    simulator = kernlet.Simulator(image)
    with kernlet.Device(image, board="mps2_an386") as device:
        results = assert_meets_goldens(entry, device)
    for sample, outputs in zip(goldens(entry)[0], results, strict=True):
        assert_same(outputs, simulator.run(*sample))


@pytest.mark.parametrize("entry", [e for e in ENTRIES if "refuse" in e], ids=lambda e: e["model"])
def test_refusal(entry, cli):
    """The index words each cause its own way, so the message must name the same operators and the same fault."""
    finished = cli("compile", FOLDER / entry["model"], "-o", "model.kimg")
    custom = [op.removeprefix("CUSTOM:") for op in entry["ops"] if op.startswith("CUSTOM:")]
    faults = re.findall(r"custom|NPU|rank|permutation", entry["refuse"])
    assert finished.status == 2
    assert faults
    assert [word for word in (*(custom or entry["ops"]), *faults) if word not in finished.err] == []
