import numpy as np
import pytest

import kernlet
from support.checks import assert_correct, assert_same
from support.cores import assert_same_on_core

X = np.arange(24, dtype="int16").reshape(2, 3, 4)


def features(x, y):
    total = kernlet.sum(kernlet.permute(x, (2, 0, 1)), x.ndim - 1, dtype="int32")
    return total, kernlet.amax(total, 0, keepdim=True), kernlet.mean(y), total


def test_the_graph_is_what_the_function_did():
    assert str(kernlet.trace(features, X, np.ones(5))).splitlines() == [
        "%0: int16[2,3,4] = input",
        "%1: float64[5] = input",
        "%2: int16[4,2,3] = TRANSPOSE(%0, int32[3])",
        "%3: int32[4,2] = SUM(%2, int32[1])",
        "%4: int32[1,2] = REDUCE_MAX(%3, int32[1])",
        "%5: float64[] = MEAN(%1, int32[1])",
        "return %3, %4, %5, %3",
    ]


def test_a_traced_model_is_compiled_saved_and_run_like_any_other(tmp_path):
    graph, y = kernlet.trace(features, np.zeros_like(X), np.ones(5)), np.arange(5.0)
    assert_correct(graph).save(tmp_path / "features.kimg")
    image = kernlet.load(tmp_path / "features.kimg")
    assert image.source.name == "features.circle"
    for runner in (kernlet.Simulator(image), kernlet.Reference(image)):
        assert_same(runner.run(X, y), features(X, y))
    assert_same_on_core(graph, "cortex-m4")


@pytest.mark.parametrize("function", [lambda x: x, lambda x: kernlet.sum(x, ()), lambda x: kernlet.transpose(x, 1, 1)])
def test_a_function_that_changes_nothing(function):
    (result,) = kernlet.Simulator(assert_correct(kernlet.trace(function, X))).run(X)
    np.testing.assert_array_equal(result, X, strict=True)


NO_VALUE = "it has no value until the model runs, so choose with kernlet.where"
USUAL = "use the operators and kernlet's array functions"


@pytest.mark.parametrize(
    ("function", "use", "advice"),
    [
        (lambda x: x if x == 0 else x, "the operation __bool__", NO_VALUE),  # noqa: RUF034
        (lambda x: x << 1, "the operation __lshift__", USUAL),
        (lambda x: x.sort(), ".sort", USUAL),
        (np.arctan, "numpy.arctan", USUAL),
        (np.add.reduce, "numpy.add", USUAL),
        (np.sum, "numpy.sum", USUAL),
        (np.asarray, "conversion to a NumPy array", USUAL),
        (lambda x: kernlet.sum([x, x]), "conversion to a NumPy array", USUAL),
        (lambda x: x[x > 0], "indexing by an array or a mask", "use integers and slices, or kernlet.where"),
    ],
)
def test_any_other_use_of_a_traced_value_is_named(function, use, advice):
    with pytest.raises(kernlet.UsageError) as caught:
        kernlet.trace(function, X)
    assert str(caught.value) == f"{use} cannot be traced: {advice}"


@pytest.mark.parametrize("result", [None, (), 3, X])
def test_a_result_must_come_from_the_arguments(result):
    with pytest.raises(kernlet.UsageError, match="must return what it computed from its arguments"):
        kernlet.trace(lambda x: result, X)


def test_a_traced_value_does_not_outlive_its_trace():
    kept = []
    kernlet.trace(lambda x: kept.append(x) or x, X)
    with pytest.raises(kernlet.UsageError, match="cannot be used after its function has returned"):
        kernlet.sum(kept[0])
    with pytest.raises(kernlet.UsageError, match=r"from its arguments, not Traced\(int16\[2,3,4\]\)"):
        kernlet.trace(lambda x: kept[0], X)


def test_each_argument_needs_an_example():
    with pytest.raises(kernlet.UsageError, match="cannot be called with 3 arrays: too many positional arguments"):
        kernlet.trace(features, X, X, X)
