"""Load steps and entry points, which make a payload one of format 2."""

from dataclasses import replace

import numpy as np
import pytest

import kernlet
from kernlet.image.payload import seal
from kernlet.ir.program import Program
from kernlet.memory.copy_elision import elide_copies
from kernlet.memory.write_through import write_through
from kernlet.native import ffi, lib, sizeof
from support.checks import assert_survives_saving
from support.examples import DIGITS
from support.needs import need_gcc, need_module
from support.programs import LEARN, NOTE, RECALL, copy, image_of, learner, region


@pytest.fixture(params=["simulator", "device"])
def machine(request):
    if request.param == "simulator":
        yield kernlet.Simulator(image_of(learner()))
        return
    need_module("unicorn")
    need_gcc("cortex-m4")
    with kernlet.Device(image_of(learner()), emulator="unicorn") as device:
        yield device


def call(machine, entry, text):
    machine.write_inputs([np.frombuffer(text, np.uint8)])
    machine.call(entry)


def recalled(machine):
    return machine.run(np.zeros(4, np.uint8))[0].tobytes()


def test_each_entry_point_runs_its_own_steps_and_a_reset_spares_what_a_load_set_up(machine):
    assert recalled(machine) == recalled(machine) == b"loadrest"
    call(machine, LEARN, b"1111")
    assert (machine.read_outputs()[0].tobytes(), recalled(machine)) == (b"loadrest", b"1111rest")
    call(machine, NOTE, b"2222")
    call(machine, RECALL, b"3333")
    assert recalled(machine) == b"11112222"
    machine.reset()
    assert recalled(machine) == b"1111rest"
    machine.reload()
    assert recalled(machine) == b"loadrest"
    with pytest.raises(kernlet.UsageError, match="there is no entry point 3: the last is 2"):
        machine.call(3)


def test_a_new_connection_keeps_what_the_board_has_learned():
    need_module("unicorn")
    need_gcc("cortex-m4")
    image = image_of(learner())
    with kernlet.Device(image, emulator="unicorn") as first:
        call(first, LEARN, b"1111")
        with kernlet.Device(image, port=first.link) as second:
            assert recalled(second) == b"1111rest"


def test_the_runtime_refuses_an_entry_point_that_is_not_there():
    for image, count in ((image_of(learner()), 3), (kernlet.compile(DIGITS), 1)):
        simulator = kernlet.Simulator(image)
        statuses = [lib.kl_model_call(simulator._model, entry) for entry in (count - 1, count, 1 << 31)]
        assert statuses == [lib.KL_OK, lib.KL_ERROR_ENTRY, lib.KL_ERROR_ENTRY]


def test_format_2_is_written_only_when_it_is_needed():
    plain = replace(learner(), load_steps=0, entries=[])
    programs = (plain, replace(plain, entries=[(2, 6)]), replace(plain, load_steps=1), replace(plain, entries=[(2, 4)]))
    assert [image_of(program).header.version for program in programs] == [1, 1, 2, 2]
    assert_survives_saving(image_of(learner()))


@pytest.mark.parametrize(
    ("at", "word"),
    [
        (ffi.offsetof("kl_layout", "load_steps"), 3),
        (ffi.offsetof("kl_layout", "entry_count"), 0 | 1 << 16),
        (ffi.offsetof("kl_layout", "entry_count"), 999 | 1 << 16),
        (ffi.offsetof("kl_layout", "entry_count"), 3 | 0 << 16),
        (ffi.offsetof("kl_layout", "entry_count"), 3 | 9 << 16),
        (ffi.offsetof("kl_layout", "region_bytes"), 8),
        (sizeof("kl_layout"), 1),
        (sizeof("kl_layout"), 5),
        (sizeof("kl_layout") + 20, 7),
    ],
)
def test_the_loader_checks_the_layout(at, word):
    image = image_of(learner())
    at += sizeof("kl_header") + 2 * sizeof("kl_tensor") + 6 * sizeof("kl_step")
    forged = seal(image.payload[:at] + word.to_bytes(4, "little") + image.payload[at + 4 :])
    with pytest.raises(kernlet.ImageError, match="reaches outside"):
        kernlet.Simulator(replace(image, payload=forged))


def test_dropping_a_copy_renumbers_the_entry_points():
    x, middle, y, state = region(4), region(4), region(8), region(4, is_state=True)
    steps = [copy(state, middle), copy(middle, y.part(0, 4)), copy(x, state)]
    program = Program(steps, 0, 0, [(None, x)], [(None, y)], [], entries=[(0, 2), (2, 3)])
    assert elide_copies(program).entries == [(0, 1), (1, 2)]


def test_the_state_does_not_change_in_an_entry_point_that_stops_before_the_store():
    x, new, state = region(4), region(4), region(4, is_state=True)
    program = Program([copy(x, new), copy(new, state)], 0, 0, [(None, x)], [], [])
    assert len(write_through(program).steps) == 1
    assert len(write_through(replace(program, entries=[(0, 1), (0, 2)])).steps) == 2
