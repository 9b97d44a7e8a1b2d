import pytest

import kernlet
from kernlet.passes.fuse_activations import fuse_activations
from support.checks import assert_correct
from support.elementwise import Cases


def fused(graph):
    assert_correct(graph)
    fuse_activations(graph)
    return [(node.op, node.options.get("fused_activation_function")) for node in graph.nodes]


def add_producer(cases, op, dtype):
    scale = {"scale": 0.05} if dtype == "int8" else {}
    x, window = cases.input((1, 4, 4, 4), dtype, **scale), {"stride_h": 1, "stride_w": 1}
    if op.endswith("POOL_2D"):
        return cases.add(op, [x], filter_height=2, filter_width=2, **window)
    if op in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
        shape = {"CONV_2D": (4, 1, 1, 4), "DEPTHWISE_CONV_2D": (1, 2, 2, 4), "FULLY_CONNECTED": (4, 4)}[op]
        return cases.add(op, [x, cases.random(shape, dtype, **scale), None], **({} if len(shape) == 2 else window))
    if op == "TRANSPOSE_CONV":
        return cases.add(op, [[1, 4, 4, 4], cases.random((4, 2, 2, 4), dtype, **scale), x], like=x, **window)
    return cases.add(op, [x, cases.input((4,), dtype, **scale)])


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize(
    "op",
    [
        *("ADD", "SUB", "MUL", "DIV", "AVERAGE_POOL_2D", "MAX_POOL_2D"),
        *("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"),
    ],
)
def test_activations_join_their_producer(op, dtype):
    cases = Cases()
    cases.add("RELU6", [cases.add("RELU", [add_producer(cases, op, dtype)])])
    assert fused(cases.finish()) == [(op, "RELU6")]


def test_the_step_reports_both_layers():
    cases = Cases()
    cases.add("RELU_N1_TO_1", [add_producer(cases, "CONV_2D", "int8")])
    assert [step.layers for step in kernlet.compile(cases.finish()).step_map.steps] == [(0, 1)]


def test_an_activation_that_rescales_stays():
    cases = Cases()
    cases.add("RELU", [add_producer(cases, "ADD", "int8")], scale=0.02)
    assert fused(cases.finish()) == [("ADD", None), ("RELU", None)]


def test_a_range_that_no_activation_names_stays():
    cases = Cases()
    cases.add("RELU_N1_TO_1", [cases.add("RELU", [add_producer(cases, "ADD", "float32")])])
    assert fused(cases.finish()) == [("ADD", "RELU"), ("RELU_N1_TO_1", None)]


@pytest.mark.parametrize("is_output", [False, True])
def test_a_result_that_is_needed_unclamped_stays(is_output):
    cases = Cases()
    total = add_producer(cases, "ADD", "float32")
    clamped = cases.add("RELU", [total])
    assert fused(cases.finish(clamped, total if is_output else cases.add("NEG", [total])))[0] == ("ADD", None)
