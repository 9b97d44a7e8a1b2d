"""The ONNX project's own tests of single operators, from the onnx package."""

import warnings

import numpy as np
import onnx
from onnx import numpy_helper

import kernlet
from kernlet.errors import UnsupportedModelError

PASSED, PASSED_WITH_CONSTANTS, REFUSED = "passed", "passed with constants", "refused"


def node_tests():
    """Without the twins that spell an operator out in others, which test ONNX's definitions."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        from onnx.backend.test.case.node import collect_testcases

        return [case for case in collect_testcases() if "_expanded" not in case.name]


def _array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def _with_constants(model, inputs, first):
    """The tests give shapes, scales and weights as inputs, where a real model stores them."""
    stored = onnx.ModelProto()
    stored.CopyFrom(model)
    for declared, value in zip(model.graph.input[first:], inputs[first:], strict=True):
        if isinstance(value, np.ndarray | np.generic):
            stored.graph.initializer.append(numpy_helper.from_array(np.asarray(value), declared.name))
    return stored.SerializeToString()


def _assert_right(case, runner, inputs, expected):
    for got, wanted in zip(runner.run(*inputs), expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), f"{case.name} gives {got.dtype}{got.shape}"
        if got.dtype.kind == "f":
            np.testing.assert_allclose(got, wanted, case.rtol, case.atol, err_msg=case.name)
        else:
            np.testing.assert_array_equal(got, wanted, err_msg=case.name)


def outcome_of(case, runner=kernlet.Reference):
    """How the test ends, and the message if it is refused. A wrong result is an AssertionError."""
    inputs, expected = ([_array(value) for value in values] for values in case.data_sets[0])
    for count in sorted({len(inputs), min(len(inputs), 1), 0}, reverse=True):
        try:
            _assert_right(case, runner(_with_constants(case.model, inputs, count)), inputs[:count], expected)
        except kernlet.KernletError as error:
            refusal = error
        else:
            return PASSED if count == len(inputs) else PASSED_WITH_CONSTANTS, ""
    if isinstance(refusal, UnsupportedModelError):
        return REFUSED, f"{refusal.obstacles[0].operator}: {refusal.obstacles[0].reason}"
    return REFUSED, str(refusal)
