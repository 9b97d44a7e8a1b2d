from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import numpy as np
import pytest

import kernlet
from kernlet.image.payload import seal
from kernlet.native import aligned_bytes, ffi, lib
from support.checks import assert_same
from support.examples import DIGITS, digit_images
from support.models import ModelBuilder
from support.networks import Network
from support.subgraphs import add_counted_loop

each_runner = pytest.mark.parametrize("runner", [kernlet.Reference, kernlet.Simulator])


def passing_through(*arguments):
    model = ModelBuilder()
    return model.finish(model.input(*arguments))


PIXELS = passing_through((3,), "int8", 1 / 255, -128)


@each_runner
def test_floats_are_quantised_and_clipping_is_reported(runner):
    with pytest.warns(kernlet.KernletWarning, match=r"1 of 3 values for input 'x0' were clipped to \[0, 1\]"):
        assert runner(PIXELS).run(np.array([0.0, 1.0, 2.0]))[0].tolist() == [-128, 127, 127]


@each_runner
@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (
            [np.zeros(3, np.uint8)],
            "input 'x0' is int8[3], but the data is uint8[3]: pass int8 values that are already quantised (scale"
            " 0.00392157, zero point -128), or floats on the scale that the model was trained with,"
            " such as pixels / 255",
        ),
        ([np.zeros((3, 1), np.int8)], "input 'x0' has the shape [3], but the data has [3, 1]"),
        ([[0.0, np.nan, 0.0]], "input 'x0' is quantised, and cannot hold NaN"),
        ([], "the model takes 'x0' int8[3], but got 0 by position"),
        ([np.zeros(3, np.int8)] * 2, "the model takes 'x0' int8[3], but got 2 by position"),
    ],
)
def test_wrong_inputs_are_refused(runner, arrays, message):
    with pytest.raises(kernlet.InputError) as caught:
        runner(PIXELS).run(*arrays)
    assert str(caught.value) == message


@pytest.mark.parametrize("data", [None, "abc", [[1], [2, 3]], [1j, 2, 3], np.array([None] * 3), np.zeros(3, "M8[s]")])
def test_what_is_not_numbers_never_reaches_c(data):
    with pytest.raises(kernlet.InputError):
        kernlet.Simulator(passing_through((3,))).run(data)


def test_floats_that_overflow_are_reported():
    with pytest.warns(kernlet.KernletWarning, match="1 of 3 values for input 'x0' are too large for float16"):
        kernlet.Simulator(passing_through((3,), "float16")).run([1.0, 1e5, np.inf])


def test_plain_integers_convert_only_without_loss():
    simulator = kernlet.Simulator(passing_through((2,), "int16"))
    assert simulator.run([1, -300])[0].tolist() == [1, -300]
    with pytest.raises(kernlet.InputError, match="cannot hold 40000"):
        simulator.run([1, 40000])


@each_runner
def test_any_layout_and_byte_order_is_taken_and_left_alone(runner):
    data = np.arange(24, dtype=">f4").reshape(4, 6)[::-2, ::2]
    (result,) = runner(passing_through((2, 3))).run(data)
    np.testing.assert_array_equal(result, data)
    assert not np.shares_memory(result, data)


def test_the_arena_cannot_be_left():
    simulator = kernlet.Simulator(PIXELS)
    for attempt in (lambda: simulator.write(1, b"abc"), lambda: simulator.read(-1, 1), lambda: simulator.read(0, 4)):
        with pytest.raises(kernlet.UsageError, match="leave the arena of 3 bytes"):
            attempt()


def test_simulators_work_from_separate_threads():
    image, images = kernlet.compile(DIGITS), digit_images(40)

    def run_all(simulator):
        return [simulator.run(sample)[0] for sample in images]

    shared = kernlet.Simulator(image)
    with ThreadPoolExecutor(4) as pool:
        for results in pool.map(run_all, [kernlet.Simulator(image), kernlet.Simulator(image), shared, shared]):
            assert_same(results, run_all(kernlet.Reference(DIGITS)))


def test_python_goes_on_while_the_simulator_runs():
    net = Network()
    net.conv(net.conv(net.conv(net.image(96, 96, 64), 64), 64), 64)
    simulator, started = kernlet.Simulator(net.finish()), Event()
    simulator.begin()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(lambda: (started.set(), simulator.run_until(3)))
        started.wait()
        steps_seen = set()
        while not running.done():
            steps_seen.add(simulator._model.next_step)
    assert steps_seen & {1, 2}


def load(payload, arena_bytes, payload_at=0, arena_at=0, kernels=lib.kl_all_kernels):
    flash, arena = aligned_bytes(len(payload) + payload_at), aligned_bytes(arena_bytes + arena_at)
    flash[payload_at:] = np.frombuffer(payload, np.uint8)
    model = ffi.new("kl_model *")
    places = (ffi.from_buffer(flash) + payload_at, len(payload), ffi.from_buffer(arena) + arena_at, arena_bytes)
    status = lib.kl_model_load(model, *places, kernels)
    assert lib.kl_model_invoke(model) == (lib.KL_ERROR_NOT_READY if status else lib.KL_OK)
    return status


def with_word(payload, offset, value):
    return payload[:offset] + value.to_bytes(4, "little") + payload[offset + 4 :]


def test_the_loader_gives_each_fault_its_status():
    image = kernlet.compile(DIGITS)
    payload, size = image.payload, image.arena_bytes
    assert load(payload, size) == lib.KL_OK
    assert load(payload + b"\xff" * 9, size + 1) == lib.KL_OK
    assert load(payload, size - 1) == lib.KL_ERROR_ARENA_SIZE
    assert load(payload, size, payload_at=4) == load(payload, size, arena_at=2) == lib.KL_ERROR_ALIGNMENT
    assert (
        load(payload[:-1], size)
        == load(payload[:8], size)
        == load(b"x" + payload[1:], size)
        == lib.KL_ERROR_NOT_A_PAYLOAD
    )
    assert load(with_word(payload, 4, lib.KL_FORMAT_WITH_LAYOUT + 1), size) == lib.KL_ERROR_VERSION
    assert load(payload[:-1] + bytes([payload[-1] ^ 1]), size) == lib.KL_ERROR_CHECKSUM
    assert load(payload, size, kernels=ffi.new("kl_kernel[1]")) == lib.KL_ERROR_MISSING_KERNEL
    for field in ("step_count", "reset_steps", "input_count"):
        assert load(seal(with_word(payload, ffi.offsetof("kl_header", field), 60_000)), size) == lib.KL_ERROR_MALFORMED
    assert (
        load(seal(with_word(payload, ffi.offsetof("kl_header", "arena_bytes"), size - 4)), size)
        == lib.KL_ERROR_MALFORMED
    )


def test_a_model_whose_reset_fails_is_not_loaded():
    model = ModelBuilder()
    add_counted_loop(model, 9, lambda inner, index, x: [inner.add("ADD", [x, index])], model.input((2,), "int32"))
    image = kernlet.compile(model.finish(), max_iterations=3)
    all_at_reset = with_word(image.payload, ffi.offsetof("kl_header", "reset_steps"), image.header.step_count)
    assert load(seal(all_at_reset), image.arena_bytes) == lib.KL_ERROR_LOOP_LIMIT


def test_the_simulator_says_why_it_refuses_a_payload():
    image = kernlet.compile(DIGITS)
    with pytest.raises(kernlet.ImageError, match=r"refuses digits\.tflite: the payload's checksum does not hold"):
        kernlet.Simulator(replace(image, payload=image.payload[:-4] + b"oops"))
