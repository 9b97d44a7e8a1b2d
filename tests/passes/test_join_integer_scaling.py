import numpy as np
import pytest

from support.checks import assert_correct, kernels_of
from support.models import ModelBuilder

FEATURES = [("MUL", 256), ("ADD", 333), ("DIV", 666), ("ADD", -128), ("MINIMUM", 127), ("MAXIMUM", -128)]


def chain(steps, source="int16", target="int8", size=40):
    """Gives the builder, and the result of each step. A list holds a constant that is the first operand."""
    model = ModelBuilder()
    values = [model.add("CAST", [model.input((size,), source)], dtype="int32")]
    for op, constant, *options in steps:
        operands = [constant[0], values[-1]] if isinstance(constant, list) else [values[-1], constant]
        values.append(model.add(op, operands, **dict(*options)))
    return model, [*values, model.add("CAST", [values[-1]], dtype=target)]


def scaling_steps(graph, **options):
    return kernels_of(assert_correct(graph, **options)).count("scale_integers")


@pytest.mark.parametrize(
    ("steps", "source", "target"),
    [
        (FEATURES, "int16", "int8"),
        (FEATURES[:3], "int32", "uint16"),
        ([("SUB", -(2**31)), ("MUL", [2**30 + 7]), ("DIV", 1), ("MUL", -3), ("DIV", 9), ("SUB", 5)], "uint8", "int32"),
        ([("MAXIMUM", 50), ("MINIMUM", [-20])], "int8", "uint32"),
    ],
)
def test_a_run_becomes_one_step(steps, source, target):
    model, _ = chain(steps, source, target)
    assert kernels_of(assert_correct(model.finish())) == ["scale_integers"]


@pytest.mark.parametrize(
    "obstacle",
    [
        ("DIV", -7),
        ("DIV", 0),
        ("DIV", [1000]),
        ("SUB", [3]),
        ("ADD", np.arange(40, dtype=np.int32)),
        ("ADD", 1, {"fused_activation_function": "RELU"}),
    ],
)
def test_a_step_of_another_form_parts_two_runs(obstacle):
    assert scaling_steps(chain([("MUL", 3), obstacle, ("ADD", 9)])[0].finish()) == 2


@pytest.mark.parametrize("steps", [[("DIV", 3), ("MUL", 5)], [("DIV", 3), ("DIV", 5)], [("MINIMUM", 3), ("ADD", 5)]])
def test_steps_in_another_order_start_a_new_run(steps):
    assert scaling_steps(chain(steps)[0].finish()) == 2


def test_a_value_that_is_needed_ends_a_run():
    model, values = chain(FEATURES)
    assert scaling_steps(model.finish(values[2], values[-1])) == 2


def test_few_elements_and_older_firmware_get_the_general_kernels():
    assert scaling_steps(chain(FEATURES, size=3)[0].finish()) == 0
    assert scaling_steps(chain(FEATURES)[0].finish(), kernels=["cast", "copy", "binary_integer"]) == 0
