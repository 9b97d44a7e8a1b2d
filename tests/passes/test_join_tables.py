from support.checks import assert_correct
from support.elementwise import Cases


def steps_of(cases, *outputs):
    image = assert_correct(cases.finish(*outputs), [cases.sample])
    return [(step.kernel, step.layers) for step in image.step_map.steps]


def logistic(cases, x):
    return cases.add("LOGISTIC", [x], scale=2**-8, zero_point=-128)


def test_a_chain_is_one_table():
    cases = Cases()
    x = cases.add("QUANTIZE", [cases.sweep("uint8")], dtype="int8", scale=0.05)
    x = cases.add("MUL", [cases.add("LEAKY_RELU", [x], alpha=0.2), cases.constant(90, "int8", scale=0.01)])
    logistic(cases, x)
    assert steps_of(cases) == [("lookup", (0, 1, 2, 3))]


def test_swish_is_one_table():
    cases = Cases()
    x = cases.sweep("int8")
    cases.add("MUL", [x, logistic(cases, x)])
    assert steps_of(cases) == [("lookup", (0, 1))]


def test_a_float_function_between_two_conversions_is_one_table():
    cases = Cases()
    real = cases.add("DEQUANTIZE", [cases.sweep("int8")], dtype="float32")
    cases.add("QUANTIZE", [cases.add("SIN", [real])], dtype="int8", scale=0.01)
    assert steps_of(cases) == [("lookup", (0, 1, 2))]


def test_a_table_starts_anew_at_a_tensor_that_others_need():
    cases = Cases()
    middle = cases.add("ABS", [cases.sweep("int8")])
    last = logistic(cases, cases.add("NEG", [middle]))
    assert steps_of(cases, middle, last) == [("lookup", (0,)), ("lookup", (1, 2))]


def test_functions_of_two_tensors_are_not_joined():
    cases = Cases()
    cases.add("MUL", [logistic(cases, cases.sweep("int8")), logistic(cases, cases.sweep("int8"))])
    assert [kernel for kernel, _ in steps_of(cases)] == ["lookup", "lookup", "mul_s8"]


def test_a_constant_that_varies_is_not_joined():
    cases = Cases()
    cases.add("MUL", [logistic(cases, cases.sweep("int8")), cases.random((257,), "int8", scale=0.01)])
    assert [kernel for kernel, _ in steps_of(cases)] == ["lookup", "mul_s8"]
