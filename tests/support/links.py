"""Small models, and lines to a board that misbehave or look like hardware."""

import os
import select
import threading
from contextlib import contextmanager

import numpy as np
from serial.tools.list_ports_common import ListPortInfo

import kernlet
from kernlet.device.boards import find_board
from kernlet.device.firmware import BuildOptions, build_firmware
from kernlet.device.link import Link
from kernlet.device.protocol import decode_frame
from kernlet.native import unpack
from support.models import ModelBuilder
from support.needs import need_module
from support.subgraphs import assign, handle, read


def adder(seed=0, size=64):
    """Adds a constant that the seed decides, so two seeds give two models with the same kernels."""
    model = ModelBuilder(seed)
    model.add("ADD", [model.input([size]), model.random([size])])
    return model.finish()


def transposer():
    model = ModelBuilder()
    model.add("TRANSPOSE", [model.input([5, 7], "int16"), [1, 0]])
    return model.finish()


def accumulator(size=64):
    """Gives the sum of all its inputs so far."""
    model = ModelBuilder()
    x, total = model.input([size]), handle(model, "total")
    result = model.add("ADD", [read(model, total, x), x])
    assign(model, total, result)
    return model.finish(result)


def assert_runs(device, seed=0):
    x = np.random.default_rng(seed).uniform(-1, 1, device.inputs[0].shape).astype(np.float32)
    np.testing.assert_array_equal(device.run(x)[0], kernlet.Simulator(device.image).run(x)[0])


def command_of(frame):
    return unpack("kl_request", decode_frame(frame[1:-1])).command


def usb_port(device, vendor, serial_number=None):
    port = ListPortInfo(str(device), skip_link_detection=True)
    port.vid, port.serial_number = vendor, serial_number
    return port


class Line(Link):
    """To a board in Unicorn. `to_board` and `to_host` map each frame to the bytes that arrive."""

    name = "the line"

    def __init__(self, image, board="mps2_an386", **build):
        need_module("unicorn")
        self.firmware = build_firmware(image, find_board(board), BuildOptions(**build))
        self.to_board = self.to_host = lambda frame: frame
        self._emulator = self._boot()

    def _boot(self):
        from kernlet.device.unicorn_link import UnicornLink

        return UnicornLink(self.firmware)

    def reset(self):
        """Keeps the slots, and loses the RAM."""
        old, self._emulator = self._emulator, self._boot()
        old.close()
        first, end = self.firmware.slots.first, self.firmware.board.flash.end
        self._emulator.core.mem_write(first, bytes(old.core.mem_read(first, end - first)))

    def write(self, data):
        if arriving := self.to_board(data):
            self._emulator.write(arriving)

    def read(self):
        frame = self._emulator.read()
        return frame and self.to_host(frame)

    def close(self):
        self._emulator.close()


@contextmanager
def terminal(line=None):
    """The path of a pseudo-terminal, with the line or nothing at its far end."""
    far, near = os.openpty()
    is_over = threading.Event()

    def relay():
        while line and not is_over.is_set():
            if select.select([far], [], [], 0.02)[0]:
                line.write(os.read(far, 4096))
            os.write(far, line.read())

    if line:
        line.write(b"\0")  # boots it
    thread = threading.Thread(target=relay)
    thread.start()
    try:
        yield os.ttyname(near)
    finally:
        is_over.set()
        thread.join()
        os.close(far)
        os.close(near)
        if line:
            line.close()
