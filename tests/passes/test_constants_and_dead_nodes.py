from kernlet.passes.fold_constants import fold_constants
from kernlet.passes.remove_dead_nodes import remove_dead_nodes
from support.checks import assert_correct
from support.models import ModelBuilder


def folded(graph):
    assert_correct(graph)
    fold_constants(graph)
    remove_dead_nodes(graph)
    return str(graph).splitlines()


def test_a_chain_of_constants_becomes_one():
    model = ModelBuilder()
    weights = model.add("SUM", [model.add("TRANSPOSE", [model.random((20, 30)), [1, 0]]), [1]])
    model.add("ADD", [model.input((30,)), weights])
    assert folded(model.finish()) == ["%0: float32[30] = input", "%1: float32[30] = ADD(%0, float32[30])", "return %1"]


def test_a_constant_that_would_swell_stays_a_step():
    model = ModelBuilder()
    model.add("ADD", [model.input((40, 30)), model.add("TILE", [model.random((1, 30)), [40, 1]])])
    assert folded(model.finish())[1] == "%1: float32[40,30] = TILE(float32[1,30], int32[2])"


def test_a_constant_can_be_an_output():
    model = ModelBuilder()
    x = model.input((3,))
    assert folded(model.finish(x, model.add("TRANSPOSE", [model.random((20, 30)), [1, 0]])))[1:] == [
        "return %0, float32[30,20]"
    ]


def test_what_no_output_needs_is_dropped():
    model = ModelBuilder()
    x = model.input((2, 3))
    model.add("SUM", [model.add("TRANSPOSE", [x, [1, 0]]), [0]])
    assert folded(model.finish(model.add("MEAN", [x, [1]])))[1:] == ["%1: float32[2] = MEAN(%0, int32[1])", "return %1"]
