import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernlet
from kernlet.ir.graph import Quantization
from kernlet.ops.detection.boxes import rounded_exp
from support.checks import assert_correct, assert_same, assert_verified, kernels_of, samples_for
from support.cores import assert_same_on_core
from support.detection import add_postprocess, nms_model, nms_samples, ssd_model, ssd_samples
from support.models import ModelBuilder, to_tflite
from support.oracle import run_oracle

TYPES = ["float32", "uint8", "int8", "int16"]


def detect(scores, anchors, **options):
    """The rows of boxes that are their anchors, as (anchor, class, score), and the count."""
    model, scores, anchors = ModelBuilder(), np.array([scores], "float32"), np.array(anchors, "float32")
    encodings = np.zeros((1, len(anchors), 4), "float32")
    operands = [model.input(encodings.shape), model.input(scores.shape), anchors]
    add_postprocess(model, operands, **{"num_classes": scores.shape[2]} | options)
    image = assert_correct(model.finish(), [[encodings, scores]])
    (boxes,), (classes,), (found,), (count,) = kernlet.Simulator(image).run(encodings, scores)
    corners = np.hstack([anchors[:, :2] - anchors[:, 2:] / 2, anchors[:, :2] + anchors[:, 2:] / 2]).tolist()
    rows = zip(boxes.tolist(), classes.tolist(), found.tolist(), strict=True)
    return [(corners.index(box), *rest) if any([*box, *rest]) else None for box, *rest in rows], count


# The second overlaps the first by a half. The third lies apart.
ANCHORS = [[1, 1, 2, 2], [1, 0.5, 2, 1], [5, 5, 2, 2]]
SCORES = [[0.875, 0.5], [0.75, 0.625], [0.25, 0.375]]


@pytest.mark.parametrize(
    ("options", "rows", "count"),
    [
        ({}, [(0, 0, 0.875), (2, 1, 0.375), None], 2),
        ({"nms_iou_threshold": 0.5}, [(0, 0, 0.875), (1, 0, 0.75), (2, 1, 0.375)], 3),
        ({"nms_score_threshold": 0.375}, [(0, 0, 0.875), (2, 1, 0.375), None], 2),
        ({"nms_score_threshold": 0.9}, [None] * 3, 0),
        ({"num_classes": 1}, [(1, 0, 0.625), (2, 0, 0.375), None], 2),
        ({"max_classes_per_detection": 3, "max_detections": 1}, [(0, 0, 0.875), (0, 1, 0.5), None], 1),
        ({"use_regular_nms": True}, [(0, 0, 0.875), (1, 1, 0.625), (2, 1, 0.375)], 3),
        ({"use_regular_nms": True, "detections_per_class": 1}, [(0, 0, 0.875), (1, 1, 0.625), None], 2),
    ],
)
def test_known_choices(options, rows, count):
    assert detect(SCORES, ANCHORS, **{"max_detections": 3} | options) == (rows, count)


def test_nan_is_never_chosen_and_a_box_without_area_overlaps_nothing():
    scores = [[np.nan, np.nan], [np.nan, 0.5], [np.inf, -0.0], [0.75, 0]]
    anchors = [[1, 1, 2, 2], [1, 1, 2, 1], [1, 1, 2, 0], [1, 1, -2, -1]]
    assert detect(scores, anchors, max_detections=4) == ([(2, 0, np.inf), (3, 0, 0.75), (1, 1, 0.5), None], 3)


@pytest.mark.parametrize("is_regular", [False, True])
@pytest.mark.parametrize("background", [0, 1])
def test_against_tflm(is_regular, background):
    """TFLM leaves the rows after the last detection as they were."""
    graph = ssd_model(60, 4, background=background, use_regular_nms=is_regular, detections_per_class=2)
    model, samples = to_tflite(graph), ssd_samples(graph, 6)
    for sample, expected in zip(samples, run_oracle(model, samples, 4), strict=True):
        *rows, count = kernlet.Reference(model).run(*sample)
        assert count == expected[3]
        for ours, theirs in zip(rows, expected, strict=False):
            np.testing.assert_allclose(ours[0, : int(count[0])], theirs[0, : int(count[0])], atol=1e-6)


def test_several_classes_for_each_box_as_litert_gives_them():
    graph = ssd_model(12, 3, "uint8", max_detections=2, max_classes_per_detection=2)
    sample = ssd_samples(graph)[0][0], (np.arange(48) * 37 % 251).astype("uint8").reshape(1, 12, 4)
    boxes, classes, scores, count = kernlet.Reference(graph).run(*sample)
    expected = [[0.377011, 0.261178, 0.807365, 0.656699], [0.282988, 0.324829, 0.644551, 0.957459]]
    np.testing.assert_allclose(boxes[0], np.repeat(expected, 2, axis=0), atol=1e-6)
    assert (classes.tolist(), (scores * 256).tolist(), count) == ([[2, 1, 2, 1]], [[246, 209, 233, 196]], 2)


@given(
    st.sampled_from([1, 2, 9, 40]),
    st.integers(1, 5),
    st.sampled_from(TYPES),
    st.integers(0, 1),
    st.sampled_from([4, 6]),
    st.fixed_dictionaries(
        {
            "use_regular_nms": st.booleans(),
            "max_detections": st.sampled_from([1, 5, 50]),
            "max_classes_per_detection": st.integers(1, 3),
            "detections_per_class": st.sampled_from([1, 3, 1 << 40]),
            "nms_score_threshold": st.sampled_from([-1.0, 0.0, 0.25, 0.6, 2.0]),
            "nms_iou_threshold": st.sampled_from([0.05, 0.5, 1.0]),
        }
    ),
)
def test_any_layer(count, classes, dtype, background, columns, options):
    graph = ssd_model(count, classes, dtype, background, columns, **options)
    assert_correct(graph, ssd_samples(graph) + samples_for(graph)[1:6])


def test_the_reference_rounds_its_exponential_as_the_runtime_does(rng):
    values = np.concatenate([rng.normal(0, 2, 20_000), rng.uniform(-110, 110, 20_000), [np.inf, -np.inf, np.nan, 0]])
    model, values = ModelBuilder(), values.astype("float32")
    model.add("EXP", [model.input(values.shape)])
    with np.errstate(all="ignore"):
        assert_same([rounded_exp(values)], kernlet.Simulator(kernlet.compile(model.finish())).run(values))


def test_quantised_scores_never_become_floats():
    graph = ssd_model(200, 20, "int8", dequantized=True)
    image = kernlet.compile(graph)
    assert kernels_of(image) == ["detect"]
    assert image.arena_bytes <= 200 * (21 + 4 + 8) + 6 * 24 + 4
    assert_verified(image, ssd_samples(graph))


def test_scores_that_are_also_an_output_are_still_dequantised():
    graph = ssd_model(dtype="int8", dequantized=True)
    graph.outputs.append(graph.nodes[1].output)
    assert sorted(kernels_of(assert_correct(graph, ssd_samples(graph)))) == ["dequantize", "detect"]


@pytest.mark.parametrize("cpu", ["cortex-m0", "cortex-m55", "rv32imc"])
def test_both_kernels_on_a_core(cpu):
    graphs = [ssd_model(dtype="int8"), ssd_model(use_regular_nms=True), nms_model(20, overlap=0.6, sigma=0.3)]
    model, samples = ModelBuilder(), zip(*map(ssd_samples, graphs[:2]), nms_samples(20), strict=True)
    model.nodes, model.inputs = [graph.nodes[0] for graph in graphs], [x for graph in graphs for x in graph.inputs]
    assert_same_on_core(model.finish(), cpu, [[array for part in parts for array in part] for parts in samples])


def test_the_notes_that_converters_leave_in_the_options_are_harmless():
    notes = {"_output_quantized": True, "_support_output_type_float_in_quantized_op": True, "_output_types": (1, 1)}
    assert kernlet.compile(ssd_model(**notes)).payload == kernlet.compile(ssd_model()).payload


def options(**changes):
    return lambda node: node.options.update(changes)


def operand(position, **changes):
    return lambda node: vars(node.operands[position]).update(changes)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (options(max_detections=0), "its max_detections must be from 1 to 65,535, not 0"),
        (options(num_classes=1 << 20), "its num_classes must be from 1 to 65,535, not 1,048,576"),
        (options(use_regular_nms=True, detections_per_class=0), "its detections_per_class must be positive, not 0"),
        (options(nms_iou_threshold=0.0), "its nms_iou_threshold must be above 0 and at most 1, not 0"),
        (options(nms_score_threshold=np.nan), "its nms_score_threshold is not a number"),
        (options(w_scale=np.inf), "its w_scale must be positive and finite, not inf"),
        (options(num_classes=2), "the scores must have the shape [1, 30, 2 or 3], but are uint8[1,30,4]"),
        (
            operand(0, shape=(2, 30, 4)),
            "the box encodings must have the shape [1, 30, 4 or more], but are uint8[2,30,4]",
        ),
        (operand(1, shape=(30, 4)), "the scores must be of rank 3, not uint8[30,4]"),
        (operand(1, quantization=None), '"x1" is uint8 but has no scale'),
        (operand(1, quantization=Quantization.of(1e38)), "the scale 1e+38 of the scores is too large"),
        (
            operand(2, shape=(1 << 16, 4), data=np.zeros((1 << 16, 4), "u1")),
            "it takes from 1 to 65,535 anchors, not 65,536",
        ),
        (operand(2, shape=(24, 5)), "an anchor has 4 values, unlike those of uint8[24,5]"),
    ],
)
def test_refusals(change, reason):
    graph = ssd_model(dtype="uint8")
    change(graph.nodes[0])
    with pytest.raises(kernlet.UnsupportedModelError) as caught:
        kernlet.compile(graph)
    assert [obstacle.reason for obstacle in caught.value.obstacles] == [reason]
