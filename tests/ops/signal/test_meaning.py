"""The reference against TFLM, bit for bit, floats included."""

import numpy as np
import pytest

import kernlet
from support import signal
from support.checks import assert_same, samples_for
from support.models import ModelBuilder, to_tflite
from support.oracle import run_oracle
from support.signal import graph_of, of_every_size

# Every radix first, last and repeated, with halves that are odd and even.
LENGTHS = (4, 6, 8, 10, 12, 16, 18, 30, 50, 64, 400, 480, 512)


def both_results(graph, samples=None):
    samples = samples or samples_for(graph) + of_every_size(graph)
    model = to_tflite(graph)
    reference = kernlet.Reference(model)
    return zip((reference.run(*each) for each in samples), run_oracle(model, samples, len(graph.outputs)), strict=True)


def assert_as_in_tflm(graph, samples=None):
    for ours, theirs in both_results(graph, samples):
        # The sign of a zero depends on how a sum is written.
        assert_same([each + 0 for each in ours], [each + 0 for each in theirs])


@pytest.mark.parametrize("transform", [signal.rfft, signal.irfft])
@pytest.mark.parametrize("dtype", signal.STORED_TYPES)
def test_transforms(transform, dtype):
    model = ModelBuilder()
    for length in LENGTHS:
        transform(model, dtype, length, rows=(2,))
    signal.rfft(model, dtype, 32, samples=21, rows=(2, 3))
    graph = model.finish()
    assert_as_in_tflm(graph, samples_for(graph)[:4] + of_every_size(graph, 2))


@pytest.mark.parametrize(
    "case",
    [
        *((signal.window, (3, 21), shift) for shift in (0, 12, 15, 31)),
        (signal.auto_scale, 37),
        (signal.energy, 33, 0, 33),
        (signal.bank, 40, 25),
        (signal.bank, 40, 25, -32768),
        (signal.square_root, 500),
        *((signal.pcan, 500, shift) for shift in (0, 6, 31)),
        *((signal.log, 2000, *options) for options in ((0, 1), (3, 64), (0, 1600), (31, 2900), (1, 1 << 20))),
        *((signal.delay, (2, 5), length) for length in (0, 3, 5, 13)),
        *((signal.overlap_add, dtype, (2, 3, 7), step) for dtype in ("int16", "float32") for step in (1, 3, 7)),
    ],
    ids=lambda case: case[0].__name__,
)
def test_operators(case):
    assert_as_in_tflm(graph_of(*case))


@pytest.mark.parametrize("options", [{}, {"clamping": True}, {"bits": 30, "smoothing_bits": 0}, {"bits": 0}])
def test_spectral_subtraction(options):
    assert_as_in_tflm(graph_of(signal.subtraction, 41, **options))


def test_the_peak_after_the_lowest_sample():
    values = np.array([-32768, -900, -40, -1, 0, 3, 500], np.int16)
    samples = np.random.default_rng(0).choice(values, (600, 1, 5))
    assert_as_in_tflm(graph_of(signal.auto_scale, 5), list(samples))


def test_the_microfrontend_leaves_the_lowest_sample_out_of_its_peak():
    reference = kernlet.Reference(graph_of(signal.auto_scale, 3, signal.spectrum.MICROFRONTEND_AUTO_SCALE))
    scaled, shift = reference.run(np.array([-5000, -32768, 9], np.int16))
    assert (scaled.tolist(), shift) == ([-20000, 0, 36], 2)


def test_roots_on_either_side_of_each_rounding():
    values = signal.values_near_ties()
    assert_as_in_tflm(graph_of(signal.square_root, len(values)), [[values, np.array(0, np.int32)]])


def test_energy_is_zero_where_tflm_writes_nothing():
    for (ours,), (theirs,) in both_results(graph_of(signal.energy, 20, 3, 17)):
        assert ours.tolist() == [0, 0, 0, *theirs[3:17].tolist(), 0, 0, 0]


@pytest.mark.parametrize(
    "case",
    [
        *((signal.framer, (2, 6), size, 3, prefill) for size in (3, 7, 9, 20) for prefill in (False, True)),
        (signal.framer, (4,), 3, 4, False),
        *((signal.stacker, 3, *options) for options in ((0, 0, 1), (2, 0, 1), (0, 2, 3), (2, 3, 2), (1, 1, 3))),
    ],
    ids=lambda case: case[0].__name__,
)
def test_frames_and_when_they_are_valid(case):
    results = list(both_results(graph_of(*case)))
    assert [ours[1] for ours, _ in results] == [theirs[1] for _, theirs in results]
    valid = [(ours[0], theirs[0]) for ours, theirs in results if theirs[1]]
    assert_same(*zip(*valid, strict=True))
