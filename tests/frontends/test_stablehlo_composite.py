import numpy as np
import pytest

import kernlet
from kernlet.ir.graph import Quantization
from support.checks import assert_correct, kernels_of
from support.models import ModelBuilder
from support.stored_forms import add_composite, with_composites
from support.subgraphs import add_counted_loop

X = np.array([[-2, 0.5, 3]], "float32")


def swish(model, x):
    return [model.add("MUL", [x, model.add("LOGISTIC", [x])])]


def one_call(function):
    model = ModelBuilder()
    add_composite(model, function, model.input(X.shape))
    return model.finish()


def run(file, *sample):
    return kernlet.Simulator(assert_correct(file)).run(*sample)


def test_a_composite_computes_its_body_whose_nodes_are_layers():
    file = with_composites(one_call(swish))
    np.testing.assert_allclose(run(file, X)[0], X / (1 + np.exp(-X)), rtol=1e-6)
    layers = [(layer.operator, layer.name) for layer in kernlet.compile(file).step_map.layers]
    assert layers == [("LOGISTIC", "call_once0:0/logistic0:0"), ("MUL", "call_once0:0")]


def test_composites_nest_and_stand_in_loops():
    def twice(model, x):
        return add_composite(model, swish, *add_composite(model, swish, x))

    model, expected = ModelBuilder(), X
    add_counted_loop(model, 2, lambda inner, _, x: add_composite(inner, twice, x), model.input(X.shape))
    for _ in range(4):
        expected = expected / (1 + np.exp(-expected))
    np.testing.assert_allclose(run(with_composites(model.finish()), X)[-1], expected, rtol=1e-5)


def test_a_result_may_be_an_argument_a_constant_or_another_result():
    def body(model, x):
        return [x, model.constant([7.0]), negated := model.add("NEG", [x]), negated]

    results = run(with_composites(one_call(body)), X)
    assert [result.tolist() for result in results] == [X.tolist(), [7], (-X).tolist(), (-X).tolist()]


def test_weights_that_are_passed_in_are_packed_and_an_activation_outside_is_fused():
    model = ModelBuilder()
    arguments = model.input((1, 8)), model.random((4, 8))
    model.add("RELU", add_composite(model, lambda inner, *both: [inner.add("FULLY_CONNECTED", both)], *arguments))
    assert kernels_of(assert_correct(with_composites(model.finish()))) == ["dense_f32"]


def test_stored_values_pass_between_different_scales_unchanged():
    model = ModelBuilder()
    x = model.input((3,), "int8", 0.5)
    add_composite(model, lambda inner, x: [inner.add("DEQUANTIZE", [x], dtype="float32", shape=(3,))], x)
    x.quantization = Quantization.of(8.0, 1)
    assert run(with_composites(model.finish()), np.int8([-2, 0, 6]))[0].tolist() == [-1, 0, 3]


def test_an_unknown_operator_in_the_body_is_named():
    file = with_composites(one_call(lambda model, x: [model.add("MULTINOMIAL", [x], shape=X.shape)]))
    with pytest.raises(kernlet.UnsupportedModelError, match=r"MULTINOMIAL .* does not have this operator"):
        kernlet.compile(file)


def body_index(index):
    return lambda operator: setattr(operator.builtinOptions2, "decompositionSubgraphIndex", index)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (body_index(0), "its subgraphs nest deeper than the limit of 8"),
        (body_index(-1), "it has no subgraph -1"),
        (lambda operator: vars(operator).update(builtinOptions2=None), "it names no subgraph as its body"),
        (
            lambda operator: setattr(operator, "inputs", [0, 0]),
            r"its body takes float32\[1,3\], not float32\[1,3\], fl",
        ),
        (lambda operator: setattr(operator, "inputs", [-1]), r"its body takes float32\[1,3\], not none"),
    ],
)
def test_refusals(edit, message):
    with pytest.raises(kernlet.ModelError, match=message):
        kernlet.compile(with_composites(one_call(swish), edit))
