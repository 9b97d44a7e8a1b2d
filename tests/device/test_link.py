"""The protocol, on lines that misbehave."""

import errno
import re
from collections import Counter

import numpy as np
import pytest
import serial

import kernlet
from kernlet import DeviceError, KernletWarning, UsageError
from kernlet.device.protocol import Session, decode_frame, encode_frame
from kernlet.native import lib
from kernlet.runners import device as device_module
from support.links import Line, accumulator, adder, assert_runs, command_of, terminal, usb_port

ONES = np.ones(64, np.float32)


@pytest.fixture(scope="module")
def counter():
    return kernlet.compile(accumulator())


@pytest.fixture(scope="module")
def image():
    return kernlet.compile(adder())


def assert_counts(device, first, last):
    for count in range(first, last + 1):
        np.testing.assert_array_equal(device.run(ONES)[0], count * ONES)


@pytest.mark.parametrize(("rate", "runs"), [(0.01, 150), (0.1, 10)])
def test_frames_that_are_dropped_corrupted_cut_or_doubled_change_nothing(counter, quick_retries, rate, runs):
    line, seen = Line(counter), Counter()

    def noisy(seed):
        rng = np.random.default_rng(seed)

        def mangle(frame):
            at = int(rng.integers(len(frame)))
            fates = {
                "dropped": b"",
                "corrupted": frame[:at] + bytes([frame[at] ^ 1 << at % 8]) + frame[at + 1 :],
                "cut": frame[:at] + frame[at + 1 :],
                "doubled": frame * 2,
                "whole": frame,
            }
            fate = rng.choice(list(fates), p=[rate] * 4 + [1 - 4 * rate])
            seen[fate] += 1
            return fates[fate]

        return mangle

    line.to_board, line.to_host = noisy(1), noisy(2)
    with kernlet.Device(counter, port=line) as device:
        assert_counts(device, 1, runs)
    assert len(seen) == 5


def test_a_run_whose_reply_is_lost_advances_the_state_once(counter, quick_retries):
    line, sent = Line(counter), Counter()

    def lose_first_reply(frame):
        sent[frame] += 1
        is_lost = sent[frame] == 1 and command_of(frame) == lib.KL_COMMAND_RUN | lib.KL_REPLY_FLAG
        return b"" if is_lost else frame

    line.to_host = lose_first_reply
    with kernlet.Device(counter, port=line) as device:
        assert_counts(device, 1, 3)


def test_late_copies_of_requests_are_ignored(counter):
    line, history = Line(counter), []
    with kernlet.Device(counter, port=line) as device:
        line.to_board = lambda frame: history.append(frame) or b"".join(history)
        assert_counts(device, 1, 3)


def test_boot_messages_and_echoes_are_skipped(image):
    line, sent = Line(image), []
    line.to_board = lambda frame: sent.append(frame) or b"AT+GMR\r\n" * 40 + frame
    line.to_host = lambda frame: b"*** Booting ***\r\n\0\xff" * 30 + sent[-1] + frame + b"ready\r\n"
    with kernlet.Device(image, port=line) as device:
        assert_runs(device)


def test_sequence_numbers_wrap(counter):
    with kernlet.Device(counter, port=Line(counter)) as device:
        for _ in range(2):
            device._session._sequence += 32760
            device.begin()
        assert_counts(device, 1, 4)
        assert device._session._sequence < 100


def test_the_state_can_be_reset(counter):
    with kernlet.Device(counter, port=Line(counter)) as device:
        assert_counts(device, 1, 3)
        device.reset()
        assert_counts(device, 1, 2)


def reset_before(line, requests):
    """Resets the board before each of these requests, counted from now."""
    numbers = iter(range(10**6))

    def to_board(frame):
        if next(numbers) in requests:
            line.reset()
        return frame

    line.to_board = to_board


@pytest.mark.parametrize("request_number", range(6))
def test_a_reset_in_mid_run_loses_no_state(counter, request_number):
    line = Line(counter)
    with kernlet.Device(counter, port=line) as device:
        assert_counts(device, 1, 2)
        reset_before(line, {request_number})
        with pytest.warns(KernletWarning, match="the board on the line was reset, and the work that it lost was done"):
            assert_counts(device, 3, 4)


def test_a_model_without_state_survives_a_reset_however_long_it_has_run(image, monkeypatch):
    monkeypatch.setattr(device_module, "_JOURNAL_REQUESTS", 6)
    line = Line(image)
    with kernlet.Device(image, port=line) as device:
        for seed in range(5):
            assert_runs(device, seed)
        reset_before(line, {4})
        with pytest.warns(KernletWarning):
            assert_runs(device)


def test_state_that_is_too_old_to_rebuild_is_reported_lost(counter, monkeypatch):
    monkeypatch.setattr(device_module, "_JOURNAL_REQUESTS", 6)
    line = Line(counter)
    with kernlet.Device(counter, port=line) as device:
        assert_counts(device, 1, 3)
        line.reset()
        for _ in range(2):
            with pytest.raises(DeviceError, match=r"was reset and lost the model's state: start from reset\(\)"):
                device.run(ONES)
        with pytest.warns(KernletWarning):
            device.reset()
        assert_counts(device, 1, 2)


def test_a_board_that_keeps_resetting_is_given_up_on(image):
    line = Line(image)
    with kernlet.Device(image, port=line) as device:
        reset_before(line, range(0, 100, 2))
        with pytest.raises(DeviceError, match="the board on the line was reset 4 times in a row: check its power"):
            assert_runs(device)


def test_a_board_that_falls_silent_is_given_up_on(image, request):
    line = Line(image)
    with kernlet.Device(image, port=line) as device:
        request.getfixturevalue("impatient")
        line.to_host = lambda frame: b""
        with pytest.raises(
            DeviceError, match=r"no answer from the line after \d+ tries in \d+ s; it sent nothing: check"
        ):
            assert_runs(device)


def test_other_firmware_is_quoted(image, monkeypatch, impatient):
    line = Line(image)
    monkeypatch.setattr(line, "read", lambda: b"MicroPython\r\n>>> ")
    with pytest.raises(
        DeviceError, match=r"it sent only b'.*MicroPython.*put the agent on the board with `kernlet flash`"
    ):
        kernlet.Device(image, port=line)


def test_another_protocol_version_is_named(image):
    line = Line(image)
    line.to_host = lambda frame: encode_frame(decode_frame(frame[1:-1])[:20] + b"\x07\x00")
    with pytest.raises(DeviceError, match="the firmware on the line speaks protocol 7, and this kernlet speaks 1"):
        kernlet.Device(image, port=line)


def test_a_serial_port_gives_cycles(image):
    with terminal(Line(image)) as port, kernlet.Device(image, "nucleo_f411re", port) as device:
        assert_runs(device)
        assert device.last_cost.unit == "cycles"
    with pytest.raises(UsageError, match="the device is closed"):
        assert_runs(device)


def test_a_board_with_another_model_says_what_to_do(image):
    with terminal(Line(image)) as port, pytest.raises(DeviceError) as refusal:
        kernlet.Device(adder(seed=1), "nucleo_f411re", port)
    assert re.fullmatch(
        rf"the board on {port} holds another model, not \S+ as compiled for cortex-m4 and speed: "
        "run `kernlet flash` with the same model and options, and --model-only to keep the firmware",
        str(refusal.value),
    )


def test_a_board_on_a_port_refuses_a_model_that_could_never_fit(image):
    with pytest.raises(DeviceError, match=r"does not fit the board on the line\n  RAM: .* 14,336 are available"):
        kernlet.Device(adder(size=5000), port=Line(image, "microbit"))


def test_the_only_port_of_the_boards_vendor_is_found(image, usb_ports, tmp_path):
    with terminal(Line(image)) as port:
        usb_ports += [usb_port(str(tmp_path / "modem"), 0x1234), usb_port(port, 0x0483)]
        with kernlet.Device(image, "nucleo_f411re") as device:
            assert device.link.name == port


def test_no_port_and_several_ports(image, usb_ports, tmp_path):
    with pytest.raises(DeviceError, match="found no serial port of the board: plug it in, or give --port"):
        kernlet.Device(image, "nucleo_f411re")
    usb_ports += [usb_port(str(tmp_path / name), 0x0D28) for name in "ab"]
    with pytest.raises(DeviceError, match=r"several ports may be the board's: choose \S+a or \S+b with --port"):
        kernlet.Device(image, "microbit", "auto")


def test_an_absent_port(image, tmp_path):
    with pytest.raises(DeviceError, match=r"cannot open \S+: there is no such port; plug the board in"):
        kernlet.Device(image, port=str(tmp_path / "ttyACM0"))


def test_a_busy_port(image):
    with terminal() as port, serial.Serial(port, exclusive=True):  # noqa: SIM117
        with pytest.raises(DeviceError, match="it is busy; close the serial monitor"):
            kernlet.Device(image, port=port)


@pytest.mark.parametrize(
    ("cause", "message"),
    [
        ((errno.EACCES, "Permission denied"), "permission denied; on Linux, join the group that owns the port"),
        ((f"could not open port 'COM3': {PermissionError(13, 'Access is denied.')!r}",), "it is busy"),
        ((f"could not open port 'COM3': {FileNotFoundError(2, 'Not found.')!r}",), "there is no such port"),
    ],
    ids=["permission", "busy on Windows", "absent on Windows"],
)
def test_a_port_that_the_system_refuses(image, monkeypatch, tmp_path, cause, message):
    def refuse(*_, **__):
        raise serial.SerialException(*cause)

    monkeypatch.setattr(serial, "serial_for_url", refuse)
    with pytest.raises(DeviceError, match=message):
        kernlet.Device(image, port=str(tmp_path / "ttyACM0"))


def test_an_unplugged_board(image):
    with terminal(Line(image)) as port:
        device = kernlet.Device(image, port=port)
    with device, pytest.raises(DeviceError, match=f"lost {port} .*: check the cable"):
        assert_runs(device)


def test_the_agent_lists_its_kernels(image):
    line = Line(image)
    session = Session(line)
    session.open()
    assert session.kernels() == set(image.kernels)
    line.close()
