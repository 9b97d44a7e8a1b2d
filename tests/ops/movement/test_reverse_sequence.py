import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernlet
from kernlet.ops.base import Refusal
from support.checks import assert_correct, kernels_of
from support.models import ModelBuilder

ROWS = np.arange(12, dtype="int32").reshape(3, 4)
RUNNERS = [kernlet.Reference, kernlet.Simulator]


def reversing(shape, lengths, dtype="int32", batch=0, time=1):
    """`lengths` are constants, or the type of an input."""
    model = ModelBuilder()
    operands = [
        model.input(shape, dtype),
        model.input([shape[batch]], lengths) if isinstance(lengths, str) else lengths,
    ]
    model.add("REVERSE_SEQUENCE", operands, batch_dim=batch, seq_dim=time)
    return model.finish()


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_sequence_is_reversed_up_to_its_length(runner):
    by_rows, by_columns = (kernlet.compile(reversing((3, 4), "int32", batch=b, time=1 - b)) for b in (0, 1))
    assert runner(by_rows).run(ROWS, np.int32([3, -2, 4]))[0].tolist() == [[2, 1, 0, 3], [4, 5, 6, 7], [11, 10, 9, 8]]
    (result,) = runner(by_columns).run(ROWS, np.int32([0, 1, 2, 3]))
    assert result.tolist() == [[0, 1, 6, 11], [4, 5, 2, 7], [8, 9, 10, 3]]


@given(st.data(), st.lists(st.integers(0, 4), min_size=2, max_size=4), st.sampled_from(["int8", "float32", "int64"]))
def test_any_axes(data, shape, dtype):
    batch, time = data.draw(st.permutations(range(len(shape))))[:2]
    constants = st.lists(st.integers(0, shape[time]), min_size=shape[batch], max_size=shape[batch]).map(np.int32)
    assert_correct(reversing(shape, data.draw(constants | st.sampled_from(["int32", "int64"])), dtype, batch, time))


def test_constant_lengths_take_one_step():
    assert kernels_of(assert_correct(reversing((3, 4), [1, 4, 2]))) == ["indexed_copy"]
    assert kernels_of(assert_correct(reversing((3, 4), [4, 4, 4]))) == ["strided_copy"]


@pytest.mark.parametrize("runner", RUNNERS)
@pytest.mark.parametrize("length", [5, (1 << 32) + 1])
def test_a_length_past_the_end_stops_the_model(runner, length):
    with pytest.raises(kernlet.ExecutionError, match="out of range"):
        runner(kernlet.compile(reversing((3, 4), "int64"))).run(ROWS, np.int64([1, length, 1]))


@pytest.mark.parametrize(
    ("lengths", "time", "reason"),
    [
        ([1, 5, 1], 1, "the length 5 is out of range for an axis of 4"),
        ([1, 1], 1, r"int32\[2\] is not a length for each of 3 sequences"),
        ([1, 1, 1], 0, "axis 0 cannot be both the batch and the sequence"),
        ([1, 1, 1], 2, "axis 2 is out of range for rank 2"),
        ("float32", 1, "the lengths must be int32 or int64, not float32"),
    ],
)
def test_refusals(lengths, time, reason):
    with pytest.raises(Refusal, match=reason):
        reversing((3, 4), lengths, time=time)
