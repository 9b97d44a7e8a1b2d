import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernlet.passes.fold_transposed_reductions import fold_transposed_reductions
from kernlet.passes.remove_dead_nodes import remove_dead_nodes
from support.checks import assert_correct, kernels_of
from support.models import ModelBuilder
from support.reductions import ARITHMETIC, pick, random_axes, random_shape


def transposed(model, permutation, shape=(2, 3, 4, 5), *source):
    return model.add("TRANSPOSE", [model.input(shape, *source), list(permutation)])


def folded(graph):
    assert_correct(graph)
    graph = graph.copy()
    fold_transposed_reductions(graph)
    remove_dead_nodes(graph)
    return [f"{node.op} {node.output}" for node in graph.nodes]


@pytest.mark.parametrize(
    ("permutation", "axes", "keep_dims", "expected"),
    [
        ((0, 3, 1, 2), [2, 3], False, ["SUM float32[2,5]"]),
        ((0, 3, 1, 2), [-1, -2], True, ["SUM float32[2,1,1,5]", "RESHAPE float32[2,5,1,1]"]),
        ((3, 2, 1, 0), [1], False, ["SUM float32[2,3,5]", "TRANSPOSE float32[5,3,2]"]),
        ((3, 2, 1, 0), [1], True, ["SUM float32[2,3,1,5]", "TRANSPOSE float32[5,1,3,2]"]),
        ((3, 2, 1, 0), [0, 1, 2, 3], False, ["SUM float32[]"]),
    ],
)
def test_only_the_result_is_ever_transposed(permutation, axes, keep_dims, expected):
    model = ModelBuilder()
    model.add("SUM", [transposed(model, permutation), axes], keep_dims=keep_dims)
    assert folded(model.finish()) == expected


def test_every_permutation_leaves_no_copy_of_the_input():
    for permutation in itertools.permutations(range(3)):
        model = ModelBuilder()
        model.add("MEAN", [transposed(model, permutation, (20, 21, 22), "int8", 0.1), [1]])
        assert assert_correct(model.finish()).arena_bytes < 20 * 21 * 22 + 1000


def test_several_reductions_share_one_transpose():
    model = ModelBuilder()
    x = transposed(model, (1, 0), (3, 4))
    model.add("REDUCE_MAX", [x, [0]])
    model.add("ARG_MAX", [x, 0], dtype="int32")
    assert kernels_of(assert_correct(model.finish())) in (
        ["extreme_f32", "arg_extreme"],
        ["arg_extreme", "extreme_f32"],
    )


def test_a_transposed_result_folds_into_the_next_reduction():
    model = ModelBuilder()
    model.add("REDUCE_MAX", [model.add("SUM", [transposed(model, (2, 1, 0), (2, 3, 4)), [1]]), [0]])
    assert folded(model.finish()) == ["SUM float32[2,4]", "REDUCE_MAX float32[2]"]


def test_a_transpose_that_is_needed_anyway_stays_the_input():
    model = ModelBuilder()
    x = transposed(model, (1, 0), (3, 4))
    assert folded(model.finish(x, model.add("SUM", [x, [0]]))) == ["TRANSPOSE float32[4,3]", "SUM float32[3]"]


@pytest.mark.parametrize(("axes", "first"), [([0], "REDUCE_PROD int8[3]"), ([0, 1], "TRANSPOSE int8[4,3]")])
def test_a_quantised_product_keeps_the_order_of_its_terms(axes, first):
    model = ModelBuilder()
    model.add("REDUCE_PROD", [transposed(model, (1, 0), (3, 4), "int8", 0.02), axes])
    assert folded(model.finish())[0] == first


@given(st.integers(0, 2**32))
def test_results_stay_the_same(seed):
    model = ModelBuilder(seed)
    rng = model.rng
    for op in (*ARITHMETIC, "ARG_MIN") * 2:
        rank = int(rng.integers(9))
        source = pick(rng, [("int32",), ("int8", 0.02, 5)])
        x = model.input(random_shape(rng, rank), *source)
        x, axes = model.add("TRANSPOSE", [x, rng.permutation(rank).astype("int32")]), random_axes(rng, rank)
        if op == "ARG_MIN":
            model.add(op, [x, axes[0]], dtype="int64")
        else:
            written = model.constant(axes if rng.integers(8) else [], "int32")
            model.add(op, [x, written], keep_dims=bool(rng.integers(2)))
    assert_correct(model.finish())
