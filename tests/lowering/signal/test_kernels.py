"""The signal kernels against the reference, and on cores against the simulator."""

import numpy as np
import pytest

import kernlet
from kernlet.ops.signal import noise, spectrum
from support import signal
from support.checks import assert_correct, assert_same, samples_for
from support.cores import assert_same_on_core
from support.loop_cases.signal import front_end_layers
from support.models import ModelBuilder
from support.signal import graph_of, of_every_size


def assert_right(graph, **options):
    return assert_correct(graph, samples_for(graph) + of_every_size(graph, 6), **options)


@pytest.mark.parametrize("dtype", signal.STORED_TYPES)
@pytest.mark.parametrize("transform", [signal.rfft, signal.irfft])
def test_transforms_give_the_very_values_of_the_reference(transform, dtype):
    model = ModelBuilder()
    for length in (2, 4, 6, 16, 18, 50, 120):
        transform(model, dtype, length, rows=(2,))
    signal.rfft(model, dtype, 32, samples=21, rows=(2,))
    graph = model.finish()
    simulator, reference = kernlet.Simulator(assert_right(graph)), kernlet.Reference(graph)
    for sample in of_every_size(graph, 2):
        assert_same(*([each + 0 for each in runner.run(*sample)] for runner in (simulator, reference)))


@pytest.mark.parametrize("kernel", ["rfft_s16", "rfft_s16_packed"])
def test_either_int16_transform_takes_a_power_of_two(kernel):
    assert assert_right(graph_of(signal.rfft, "int16", 256, 200), kernels=[kernel]).kernels == [kernel]


def test_the_layers_with_tuned_loops():
    assert {"rfft_s16_packed", "taper_s16_packed"} < set(assert_right(front_end_layers()).kernels)


@pytest.mark.parametrize(
    "case",
    [
        (signal.window, (3, 21), 3),
        (signal.window, (2, 6), 12, 4095),
        (signal.window, (6,), 31),
        (signal.auto_scale, 21),
        (signal.energy, 9, 2, 7),
        (signal.bank, 20, 6),
        (signal.square_root, 200),
        (signal.subtraction, 7),
        (signal.pcan, 200, 6),
        (signal.pcan, 50, 0),
        (signal.log, 300, 3, 64),
        (signal.log, 300, 0, 1 << 20),
        *((signal.delay, (2, 5), length) for length in (0, 3, 13)),
        (signal.framer, (2, 6), 7, 3, True),
        (signal.framer, (2, 6), 20, 3, False),
        (signal.framer, (4,), 3, 4, False),
        (signal.stacker, 3, 0, 0, 1),
        (signal.stacker, 3, 2, 3, 2),
        (signal.circular_buffer, 4, 3),
        *((signal.overlap_add, dtype, (2, 3, 7), step) for dtype in ("int16", "float32") for step in (2, 7)),
    ],
    ids=lambda case: case[0].__name__,
)
def test_operators(case):
    assert_right(graph_of(*case))


@pytest.mark.parametrize("options", [{"clamping": True}, {"bits": 0}, {"bits": 30, "smoothing_bits": 31}])
def test_spectral_subtraction(options):
    assert_right(graph_of(signal.subtraction, 7, **options))


@pytest.mark.parametrize(("lowest", "kernel"), [(-4095, "taper_s16_packed"), (-4096, "taper_s16")])
def test_a_window_that_could_saturate_takes_the_general_kernel(lowest, kernel):
    model = ModelBuilder()
    model.add(spectrum.WINDOW, [model.input((64,), "int16"), model.constant([lowest, 4096] * 32, "int16")], shift=12)
    assert assert_right(model.finish()).kernels == [kernel]


def test_windows_and_gains_may_be_inputs():
    model = ModelBuilder()
    model.add(spectrum.WINDOW, [model.input((2, 6), "int16"), model.input((6,), "int16")], shift=9)
    model.add(noise.PCAN, [*(model.input((9,), "uint32") for _ in range(2)), model.input((125,), "int16")], snr_shift=4)
    assert_right(model.finish())


@pytest.mark.parametrize("op", [spectrum.AUTO_SCALE, spectrum.MICROFRONTEND_AUTO_SCALE])
def test_the_peak_around_the_lowest_sample(op):
    values = np.array([-32768, -900, -40, -1, 0, 0, 3, 500], np.int16)
    assert_correct(graph_of(signal.auto_scale, 3, op), list(np.random.default_rng(0).choice(values, (200, 1, 3))))


def test_roots_on_either_side_of_each_rounding():
    """A core with an FPU starts from a float's root, and the simulator from an integer estimate."""
    ties, rng = signal.values_near_ties(), np.random.default_rng(0)
    roots = rng.integers(1, 1 << 22, len(ties), np.uint64)
    samples = [[values, np.array(0, np.int32)] for values in (ties, roots * (roots + 1), roots * (roots + 1) + 1)]
    graph = graph_of(signal.square_root, len(ties))
    assert_correct(graph, samples)
    assert_same_on_core(graph, "cortex-m4", samples)


@pytest.mark.parametrize(
    ("shape", "lengths"),
    [((3, 1, 50), (1, 64)), ((1, 9), (1, 2)), ((2, 5, 7), (8, 4)), ((9, 5), (6, 10)), ((1, 4), (4, 4))],
)
def test_rfft2d_and_the_parts_of_its_result(shape, lengths):
    model = ModelBuilder()
    bins = model.add("RFFT2D", [model.input(shape), lengths], dtype="complex64")
    moved = model.add("REVERSE_V2", [model.add("RESHAPE", [bins, [-1]]), [0]])
    parts = [model.add(op, [moved], dtype="float32") for op in ("REAL", "IMAG", "COMPLEX_ABS")]
    assert_correct(model.finish(bins, *parts))


def test_magnitudes_whose_squares_leave_the_range_of_a_float():
    model = ModelBuilder()
    model.add("COMPLEX_ABS", [model.input((7,), "complex64")], dtype="float32")
    numbers = [3 - 4j, 3e37 + 4e37j, 3e-40 + 4e-40j, 0, complex(np.nan, -np.inf), complex(1, np.nan), 3e38 + 3e38j]
    (got,) = kernlet.Simulator(assert_correct(model.finish())).run(numbers)
    np.testing.assert_allclose(got, [5, 5e37, 5e-40, 0, np.inf, np.nan, np.inf], rtol=1e-5)
