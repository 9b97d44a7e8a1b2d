import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernlet
from kernlet.ir.graph import Tensor
from support.checks import assert_correct, samples_for
from support.detection import nms_model, nms_samples

# The second overlaps the first by a half, and has its corners swapped. The third lies apart, and the last is a line.
BOXES = np.array([[0, 0, 2, 2], [2, 1, 0, 0], [4, 4, 6, 6], [1, 0, 1, 2]], "float32")
SCORES = np.array([0.875, 0.75, 0.5, 0.25], "float32")


def suppress(scores=SCORES, **settings):
    sample = [BOXES, np.array(scores, "float32")]
    return kernlet.Simulator(assert_correct(nms_model(4, **settings), [sample])).run(*sample)


@pytest.mark.parametrize(
    ("settings", "chosen"),
    [
        ({"overlap": 0.6}, [0, 1, 2, 3]),
        ({"overlap": 0.5}, [0, 2, 3]),
        ({"overlap": 0.0}, [0]),
        ({"overlap": 0.6, "least": 0.5}, [0, 1]),
        ({"least": 1.0}, []),
        ({"least": np.nan}, []),
        ({"scores": [0.5] * 4}, [0, 2, 3]),
        ({"scores": [np.nan, -1, -np.inf, np.inf], "least": -np.inf}, [3, 1]),
    ],
)
def test_known_choices(settings, chosen):
    indices, count = suppress(**settings)
    assert (indices.tolist(), count) == (chosen + [0] * (5 - len(chosen)), len(chosen))


def test_soft_suppression_lowers_a_score_by_a_gaussian_of_the_overlap():
    indices, scores, count = suppress(overlap=1.0, sigma=0.25)
    assert (indices.tolist(), count) == ([0, 2, 1, 3, 0], 4)
    np.testing.assert_allclose(scores, [0.875, 0.5, 0.75 * np.exp(-(0.5**2) / (2 * 0.25)), 0.25, 0], rtol=1e-6)


def test_as_litert_chooses():
    indices, scores, count = kernlet.Reference(nms_model(12, 10, 0.5, 0.3, sigma=0.1)).run(*nms_samples(12)[0])
    assert (indices.tolist(), count) == ([5, 7, 10, 2, 9, 11, 1, 4, 8, 6], 10)
    expected = [0.99721, 0.980835, 0.944329, 0.764029, 0.667623, 0.649426, 0.59966, 0.428256, 0.375003, 0.374118]
    np.testing.assert_allclose(scores, expected, atol=1e-6)


@given(
    st.sampled_from([1, 2, 7, 50]),
    st.sampled_from([1, 4, 60]),
    st.sampled_from([0.0, 0.2, 1.0]),
    st.sampled_from([-np.inf, 0.0, 0.4]),
    st.sampled_from([None, 0.0, 1e-40, 0.3]),
)
def test_any_layer(count, most, overlap, least, sigma):
    graph = nms_model(count, most, overlap, least, sigma)
    assert_correct(graph, nms_samples(count) + samples_for(graph)[:6])


def test_the_settings_may_be_inputs():
    graph = nms_model(9, 4, "input", "input", "input")
    settings = [np.array(value, "float32") for value in (0.5, 0.2, 0.4)]
    assert_correct(graph, [[*sample, *settings] for sample in nms_samples(9)] + samples_for(graph))


def varying_size(graph):
    graph.nodes[0].operands[2] = Tensor("most", np.dtype("int32"), ())
    graph.inputs.append(graph.nodes[0].input(2))


@pytest.mark.parametrize(
    ("settings", "change", "reason"),
    [
        ({"most": 0}, None, "the output size must be positive, not 0"),
        ({"count": 1 << 16}, None, "it takes from 1 to 65,535 boxes, not 65,536"),
        ({"overlap": 1.5}, None, "the IoU threshold must be from 0 to 1, not 1.5"),
        ({"least": [0.1, 0.2]}, None, "the score threshold must be one float32, not float32[2]"),
        ({"sigma": -1.0}, None, "sigma must be 0 or more, not -1"),
        ({}, varying_size, "the output size depends on the data, but must be known at compile time"),
        ({}, lambda g: setattr(g.inputs[1], "shape", (3,)), "float32[20,4] is not a box for each of 3 scores"),
    ],
)
def test_refusals(settings, change, reason):
    graph = nms_model(**settings)
    if change:
        change(graph)
    with pytest.raises(kernlet.UnsupportedModelError) as caught:
        kernlet.compile(graph)
    assert [obstacle.reason for obstacle in caught.value.obstacles] == [reason]
