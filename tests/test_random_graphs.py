"""A quick pass of the graphs that tools/fuzz_graphs.py runs by the thousand."""

import pytest

from kernlet.targets.cores import TARGETS
from support.layers import SCHEMES
from support.models import to_tflite
from support.random_graphs import check_case, random_case

SEEDS = range(120)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_simulator_agrees_with_the_reference(seed):
    check_case(random_case(seed))


def test_a_seed_always_gives_the_same_graph():
    assert to_tflite(random_case(7).graph) == to_tflite(random_case(7).graph)


def test_the_quick_pass_has_every_kind_of_graph():
    cases = list(map(random_case, SEEDS))
    ops = {node.op for case in cases for part in case.graph.walk() for node in part.nodes}
    assert {"CONCATENATION", "STRIDED_SLICE", "ASSIGN_VARIABLE", "CALL_ONCE", "SVDF", "IF", "WHILE"} <= ops
    assert {case.scheme for case in cases} == set(SCHEMES)
    assert {case.options["cpu"] for case in cases} == set(TARGETS)
    assert {case.options["optimize"] for case in cases} == {"speed", "ram"}
    assert {case.options.get("separate_state") for case in cases} == {None, False, True}
    assert any(len(set(case.graph.outputs)) < len(case.graph.outputs) for case in cases)
