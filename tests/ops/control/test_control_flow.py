import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kernlet
from kernlet.frontends.tflite.advice import custom_operator_advice
from support.checks import assert_correct, assert_matches_oracle, kernels_of
from support.cores import assert_same_on_core
from support.models import ModelBuilder
from support.subgraphs import add_counted_loop, add_if, add_while, assign, call_once, handle, read

RUNNERS = pytest.mark.parametrize("runner", [kernlet.Reference, kernlet.Simulator])


def ints(*values):
    return [np.array(value, "int32") for value in values]


def results_of(graph, *samples, **options):
    """What consecutive calls give, as lists, once the reference and the runtime agree on them."""
    samples = [ints(*sample) for sample in samples]
    simulator = kernlet.Simulator(assert_correct(graph, samples, **options))
    return [[output.tolist() for output in simulator.run(*sample)] for sample in samples]


def refusals_of(graph):
    with pytest.raises(kernlet.UnsupportedModelError) as caught:
        kernlet.compile(graph)
    return [(obstacle.node, obstacle.operator, obstacle.reason) for obstacle in caught.value.obstacles]


def test_a_branch_may_give_a_result_an_argument_or_a_constant():
    model = ModelBuilder()
    flag, x = model.input((), "int32"), model.input((2,), "int32")
    condition = model.add("GREATER", [flag, 0], dtype="bool")
    add_if(model, condition, lambda m, x: [m.add("MUL", [x, x]), x], lambda m, x: [x, m.constant([7, 8])], x)
    assert results_of(model.finish(), (1, [2, 3]), (0, [2, 3])) == [[[4, 9], [2, 3]], [[2, 3], [7, 8]]]


def fibonacci():
    model = ModelBuilder()
    count, a, b = (model.input(shape, "int32") for shape in ((), (2,), (2,)))
    return model.finish(*add_counted_loop(model, count, lambda m, _, a, b: [b, m.add("ADD", [a, b])], a, b))


def test_a_loop_runs_as_often_as_the_data_says():
    samples = [(count, [0, 2], [1, 1]) for count in (0, 1, 10)]
    assert results_of(fibonacci(), *samples) == [[[0, 2], [1, 1]], [[1, 1], [1, 3]], [[55, 123], [89, 199]]]
    assert_matches_oracle(fibonacci(), [ints(*sample) for sample in samples])


@RUNNERS
def test_a_loop_may_reach_its_cap_but_not_pass_it(runner):
    loop = runner(kernlet.compile(fibonacci(), max_iterations=5))
    with pytest.raises(kernlet.ExecutionError, match=r"a loop passed its iteration cap.*WHILE"):
        loop.run(*ints(6, [0, 0], [1, 1]))
    assert loop.run(*ints(5, [0, 0], [1, 1]))[0].tolist() == [5, 5]


@RUNNERS
def test_each_nested_loop_has_the_whole_cap(runner):
    model = ModelBuilder()
    outer, inner = model.input((), "int32"), model.input((), "int32")

    def count_up(m, _, total, inner):
        return [*add_counted_loop(m, inner, lambda n, _, total: [n.add("ADD", [total, 1])], total), inner]

    loop = runner(
        kernlet.compile(model.finish(add_counted_loop(model, outer, count_up, 0, inner)[0]), max_iterations=4)
    )
    assert loop.run(*ints(4, 4))[0] == 16
    for counts in ((5, 1), (1, 5)):
        with pytest.raises(kernlet.ExecutionError, match="iteration cap"):
            loop.run(*ints(*counts))


@pytest.mark.parametrize("order", [(1, 0, 2), (1, 2, 0), (2, 2, 0), (1, 1, 1)])
def test_values_that_change_places(order):
    model = ModelBuilder()
    values = [model.input((1,), "int32") for _ in order]
    add_counted_loop(model, 5, lambda m, _, *values: [m.add("RESHAPE", [values[at], [1]]) for at in order], *values)
    expected = [[10], [20], [30]]
    for _ in range(5):
        expected = [expected[at] for at in order]
    assert results_of(model.finish(), ([10], [20], [30]))[0][2:] == expected


def test_only_an_unchanging_constant_is_known_inside_a_loop():
    model = ModelBuilder()

    def body(m, _, total, step, shape):
        m.add("RESHAPE", [total, shape], shape=(1, 2))
        return [m.add("ADD", [total, step]), m.add("ADD", [step, step]), shape]

    total, _, shape = add_counted_loop(model, 3, body, model.input((2,), "int32"), 1, [1, 2])
    reshaped = model.add("RESHAPE", [total, shape], shape=(1, 2))
    assert results_of(model.finish(reshaped), ([0, 100],)) == [[[[7, 107]]]]


def set_item(model, items, index, item):
    """As TensorFlow's converter writes it."""

    def vector(scalar, filler):
        first = model.add("RESHAPE", [scalar, [1]])
        return model.add("CONCATENATION", [first, [filler] * (items.rank - 1)]) if items.rank > 1 else first

    head = model.add("SLICE", [items, [0] * items.rank, vector(index, -1)], shape=(1,) * items.rank)
    tail = model.add("SLICE", [items, vector(model.add("ADD", [index, 1]), 0), [-1] * items.rank], shape=head.shape)
    row = model.add("RESHAPE", [item, [1, *item.shape]])
    return model.add("CONCATENATION", [head, row, tail], shape=items.shape)


@pytest.mark.parametrize("shape", [(), (2, 8)])
def test_a_list_is_filled_in_place(shape):
    model = ModelBuilder()

    def body(m, index, items, x):
        return [set_item(m, items, index, m.add("ADD", [x, index])), x]

    items, _ = add_counted_loop(model, 100, body, np.zeros((100, *shape), "int32"), model.input(shape, "int32"))
    graph, x = model.finish(items), np.full(shape, 5)
    assert results_of(graph, (x,)) == [[[(x + index).tolist() for index in range(100)]]]
    image = kernlet.compile(graph)
    assert image.arena_bytes < 1.25 * items.nbytes
    assert len(image.payload) < 1500


def test_every_obstacle_in_every_subgraph_is_listed():
    model = ModelBuilder()
    x, flag = model.input((4,)), model.input((), "bool")

    def foreign(op):
        return lambda m, x: [m.add(op, [x], shape=x.shape)]

    def body(m, _, x, flag):
        return [*add_if(m, flag, foreign("UNIQUE"), foreign("Erf (custom)"), x), flag]

    model.add("UNIQUE", [add_counted_loop(model, 2, body, x, flag)[0]], shape=(4,))
    in_loop = "subgraph of IF, at node 1 in the body subgraph of WHILE"
    assert refusals_of(model.finish()) == [
        (0, "UNIQUE", f"kernlet does not have this operator, at node 0 in the then {in_loop}"),
        (0, "Erf (custom)", f"{custom_operator_advice('Erf')}, at node 0 in the else {in_loop}"),
        (1, "UNIQUE", "kernlet does not have this operator"),
    ]


def doubled(model, x):
    return [model.add("CONCATENATION", [x, x])]


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (
            lambda m, x, flag: add_counted_loop(m, 2, lambda n, _, x: doubled(n, x), x),
            "a shape depends on the data: the body turns float32[2] into float32[4]",
        ),
        (
            lambda m, x, flag: add_if(m, flag, doubled, lambda n, x: [x], x),
            "a shape depends on the data: the branches give float32[4] and float32[2]",
        ),
        (
            lambda m, x, flag: add_if(m, flag, lambda n, x: [x], lambda n, x: [], x),
            "the else subgraph gives nothing, not float32[2]",
        ),
        (
            lambda m, x, flag: add_while(m, lambda n, x: x, lambda n, x: [x], x),
            "the condition must be one bool, not float32[2]",
        ),
    ],
)
def test_refusals(build, reason):
    model = ModelBuilder()
    build(model, model.input((2,)), model.input((), "bool"))
    assert [why for _, _, why in refusals_of(model.finish())] == [reason]


def accumulator():
    model = ModelBuilder()
    x = model.input((2,), "int32")
    call_once(model, lambda m: assign(m, handle(m, "total"), m.constant([100, 200])))
    total = handle(model, "total")
    before = model.add("RESHAPE", [read(model, total, x), [2, 1]])
    assign(model, total, model.add("ADD", [read(model, total, x), x]))
    return model.finish(before, read(model, total, x))


def test_a_value_that_was_read_outlives_the_next_assignment():
    expected = [[[[100], [200]], [101, 202]], [[[101], [202]], [111, 222]]]
    assert results_of(accumulator(), ([1, 2],), ([10, 20],)) == expected


@RUNNERS
def test_a_reset_runs_the_initialiser_again(runner):
    model = runner(accumulator())
    assert [model.run([1, 1])[1][0] for _ in range(2)] == [101, 102]
    model.reset()
    assert model.run([1, 1])[1][0] == 101


def test_a_variable_starts_at_the_stored_form_of_zero():
    model = ModelBuilder()
    x, last = model.input((3,), "int8", 0.5, -7), handle(model, "last")
    previous = read(model, last, x)
    assign(model, last, x)
    graph, samples = model.finish(previous), [[np.full(3, value, "int8")] for value in (1, 2)]
    simulator = kernlet.Simulator(assert_correct(graph, samples))
    assert [simulator.run(*sample)[0][0] for sample in samples] == [-7, 1]


def test_initial_zeros_take_no_flash():
    model = ModelBuilder()
    call_once(model, lambda m: assign(m, handle(m, "v"), m.constant(np.zeros(4000, "float32"))))
    read(model, handle(model, "v"), model.input((4000,)))
    assert len(kernlet.compile(model.finish()).payload) < 400


def test_rules_that_tie_the_uses_of_a_variable_together():
    model = ModelBuilder()
    variable = handle(model, "v")
    assign(model, variable, model.input((2,)))
    read(model, variable, model.input((3,)))
    call_once(model, lambda m: None)
    assert refusals_of(model.finish()) == [
        (2, "READ_VARIABLE", 'the variable "v" is both float32[2] and float32[3]'),
        (3, "CALL_ONCE", "CALL_ONCE must be in the main graph, before variables"),
    ]


def random_block(model, rng, values, depth):
    """Adds statements of every kind, and returns as many values as it got. All are int32[6]."""
    pool = list(values)

    def pick(count):
        return [pool[index] for index in rng.integers(len(pool), size=count)]

    def block(inner, *arguments):
        return random_block(inner, rng, arguments, depth + 1)

    for kind in rng.integers(9 if depth < 2 else 7, size=rng.integers(1, 7)):
        if kind < 2:
            pool.append(model.add(("ADD", "SUB")[kind], pick(2)))
        elif kind == 2:
            pool.append(
                model.add("CONCATENATION", [model.add("SLICE", [x, [rng.integers(4).item()], [3]]) for x in pick(2)])
            )
        elif kind == 3:
            pool.append(model.add("RESHAPE", [*pick(1), [6]]))
        elif kind == 4:
            pool.append(model.add("DYNAMIC_UPDATE_SLICE", [*pick(1), [3, 4], model.add("SLICE", [*pick(1), [0], [1]])]))
        elif kind == 5:
            pool.append(read(model, handle(model, str(rng.integers(2))), pool[0]))
        elif kind == 6:
            assign(model, handle(model, str(rng.integers(2))), *pick(1))
        elif kind == 7:
            condition = model.add("LESS", [model.add("SLICE", [*pick(1), [0], [1]]), 0], dtype="bool")
            pool += add_if(model, condition, block, block, *pick(2))
        else:
            initial = [*pick(2), model.random(6, "int32", 9)]
            pool += add_counted_loop(model, rng.integers(4).item(), lambda m, _, *rest: block(m, *rest), *initial)
    return [pool[-1], *pick(len(values) - 1)][:: rng.choice([-1, 1])]


def random_program(seed):
    model = ModelBuilder(seed)
    call_once(model, lambda m: assign(m, handle(m, "0"), *random_block(m, model.rng, [m.random(6, "int32", 9)], 1)))
    graph = model.finish(*random_block(model, model.rng, [model.input((6,), "int32") for _ in range(3)], 0))
    return graph, [[model.rng.integers(-9, 9, 6, "int32") for _ in range(3)] for _ in range(4)]


@settings(max_examples=60)
@given(st.integers(0, 1 << 30))
def test_random_programs(seed):
    assert_correct(*random_program(seed))


def test_on_a_core():
    graph, samples = next(
        (graph, samples)
        for graph, samples in map(random_program, range(100))
        if {"IF", "WHILE", "READ_VARIABLE"} <= {node.op for node in graph.nodes}
    )
    assert {"jump_unless", "repeat"} <= set(kernels_of(assert_same_on_core(graph, "cortex-m0plus", samples)))
