"""A line that loses every frame of more than 64 bytes, as an nRF52840-DK's does until its drive is disabled."""

import pytest

import kernlet
from kernlet import KernletWarning
from kernlet.device.update import update_model
from kernlet.native import lib
from support.links import Line, adder, assert_runs, command_of

pytestmark = pytest.mark.usefixtures("quick_retries")


def lose_long(frame):
    return frame if len(frame) <= 64 else b""


@pytest.mark.parametrize("direction", ["to_board", "to_host"])
def test_a_run_goes_on_in_short_frames_after_one_warning(direction):
    image = kernlet.compile(adder(size=100))
    line = Line(image)
    setattr(line, direction, lose_long)
    with pytest.warns(KernletWarning, match="MSDDisable") as warned, kernlet.Device(image, port=line) as device:  # noqa: PT031
        assert_runs(device, 1)
        assert_runs(device, 2)
    assert len(warned) == 1


def test_an_update_goes_on_in_short_frames():
    line, new = Line(kernlet.compile(adder(1))), kernlet.compile(adder(2))
    line.to_board = lose_long
    with pytest.warns(KernletWarning, match="loses long frames"):
        assert update_model(line, new)
    line.to_board = lambda frame: frame
    with kernlet.Device(new, port=line) as device:
        assert_runs(device)


@pytest.mark.filterwarnings("error")
def test_a_piece_of_an_update_that_arrived_is_not_sent_again_however_late_its_reply():
    line, new, replies = Line(kernlet.compile(adder(1))), kernlet.compile(adder(2)), []

    def lose_first_replies(frame):
        if command_of(frame) != lib.KL_COMMAND_UPDATE_DATA | lib.KL_REPLY_FLAG:
            return frame
        replies.append(frame)
        return frame if len(replies) > 5 else b""

    line.to_host = lose_first_replies
    assert update_model(line, new)
    with kernlet.Device(new, port=line) as device:
        assert_runs(device)
