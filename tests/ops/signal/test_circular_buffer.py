"""CIRCULAR_BUFFER, and the invocations that it ends early."""

from itertools import pairwise

import numpy as np
import pytest

import kernlet
from kernlet.errors import UnsupportedModelError, UsageError
from kernlet.ops.signal.framing import CIRCULAR_BUFFER
from support import signal
from support.audio import write_preprocessor
from support.checks import assert_correct, assert_matches_oracle
from support.models import ModelBuilder, to_tflite
from support.oracle import run_oracle
from support.subgraphs import add_if


def add_buffer(model, source, slots, **options):
    return model.add(CIRCULAR_BUFFER, [source], shape=(1, slots, *source.shape[2:]), **options)


def add_newest(model, buffer):
    return model.add("SLICE", [buffer, [0, buffer.shape[1] - 1, 0, 0], [1, 1, -1, -1]])


def counting(runner, calls):
    info = runner.inputs[0]
    return [[each.ravel().tolist() for each in runner.run(np.full(info.shape, at + 1, np.int8))] for at in range(calls)]


@pytest.mark.parametrize(("slots", "cycles"), [(1, 1), (4, 1), (5, 0), (13, 0)])
def test_a_buffer_without_a_stride_is_as_in_tflm(slots, cycles):
    model = ModelBuilder()
    buffer = add_buffer(model, model.input((1, 1, 2, 3), "int8", 0.5, 7), slots, cycles_max=cycles)
    buffer.is_variable = True  # as in TFLM's models, so that it starts at the zero point and is kept
    assert_matches_oracle(model.finish())


def test_two_strides_give_tflm_s_results_when_it_completes_an_invocation():
    model = ModelBuilder()
    first = add_buffer(model, model.input((1, 1, 1, 2), "int8", 0.5, -3), 2, cycles_max=2)
    second = add_buffer(model, model.add("SLICE", [first, [0] * 4, [1, 1, 1, 2]]), 4, cycles_max=3)
    first.is_variable = second.is_variable = True
    model.add("REVERSE_V2", [second, [1]])
    file = to_tflite(model.finish())
    samples, reference = signal.of_every_size(model.finish(), 18), kernlet.Reference(file)
    ours, theirs = [reference.run(*sample) for sample in samples], run_oracle(file, samples, 1)
    np.testing.assert_array_equal(ours[5::6], theirs[5::6])


def test_the_second_output_says_when_it_is_ready():
    results = counting(kernlet.Simulator(assert_correct(signal.graph_of(signal.circular_buffer, 2, 3, (1, 1)))), 6)
    assert results[:3] == [[[7, 1], [False]], [[1, 2], [False]], [[2, 3], [True]]]
    assert [ready for _, [ready] in results[3:]] == [False, False, True]


def test_later_layers_wait_for_each_buffer_and_outputs_keep_their_values():
    model = ModelBuilder()
    first = add_buffer(model, model.input((1, 1, 1, 1), "int8", 0.5, -3), 2, cycles_max=2)
    second = add_buffer(model, add_newest(model, first), 3)  # a period of 2, by its slots
    image = assert_correct(model.finish(first, second, add_newest(model, second)))
    expected = [
        [[-3, 1], [-3, -3, -3], [-3]],
        [[1, 2], [-3, -3, 2], [-3]],
        [[2, 3], [-3, -3, 2], [-3]],
        [[3, 4], [-3, 2, 4], [4]],
        [[4, 5], [-3, 2, 4], [4]],
    ]
    for runner in (kernlet.Simulator(image), kernlet.Reference(image)):
        assert counting(runner, 5) == expected
        runner.reset()
        assert counting(runner, 5) == expected


@pytest.mark.parametrize(("depth", "period"), [(96, 16), (95, 32)])
def test_the_fifth_buffer_of_an_old_file(depth, period):
    model = ModelBuilder()
    value = model.input((1, 1, 2, depth), "int8", 1.0)
    for _ in range(5):
        value = add_newest(model, add_buffer(model, value, 3))
    outputs = [values[0] for [values] in counting(kernlet.Reference(model.finish()), 64)]
    assert sorted(set(outputs)) == list(range(0, 65, period))


def strided_model(slots=2):
    model = ModelBuilder()
    add_newest(model, add_buffer(model, model.input((1, 1, 1, 40), "int8", 0.1, -128), slots, cycles_max=2))
    return model.finish()


def test_behind_a_front_end():
    simulator = kernlet.Simulator(assert_correct(strided_model(), frontend="microwakeword"))
    strides = np.random.default_rng(0).integers(-9000, 9000, (7, 160), np.int16)
    outputs = [simulator.run(stride)[0].tobytes() for stride in strides]
    assert [new != old for old, new in pairwise(outputs)] == [0, 0, 1, 0, 1, 0]


def test_a_preprocessor_cannot_pause(tmp_path):
    with pytest.raises(UsageError, match="must give a frame in every invocation"):
        kernlet.compile(strided_model(), frontend=write_preprocessor(tmp_path, strided_model(), 1))


def test_a_subgraph_cannot_pause():
    def branch(inner, source):
        return [add_buffer(inner, source, 2, cycles_max=2)]

    model = ModelBuilder()
    add_if(model, model.input((), "bool"), branch, branch, model.input((1, 1, 1, 4), "int8", 0.5))
    with pytest.raises(UnsupportedModelError, match="in a subgraph needs a second output"):
        kernlet.compile(model.finish())
