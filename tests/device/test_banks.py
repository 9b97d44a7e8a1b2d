"""Models with regions on boards: in the main RAM, in banks of their own, and as updates."""

import json
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

import kernlet
from kernlet.device.boards import Memory, find_board
from kernlet.device.firmware import BuildOptions, build_firmware
from kernlet.device.manifest import Manifest
from kernlet.device.update import update_model
from kernlet.native import lib
from support.checks import assert_verified, samples_for
from support.cores import assert_same_on_core, need_emulator
from support.corpus import entry_named
from support.examples import DIGITS
from support.links import adder, assert_runs
from support.recurrent import svdf_model

BOARD = find_board("mps2_an386")


def link_to(image, options=None):
    need_emulator(BOARD, "unicorn")
    from kernlet.device.unicorn_link import UnicornLink

    return UnicornLink(build_firmware(image, BOARD, options))


def test_resnet8_verifies_on_a_board_in_regions_of_16_and_64_kb(cli):
    need_emulator(BOARD, "unicorn")
    path, regions = entry_named("resnet8")["path"], ["--region", "fast=16K", "--region", "slow=64K"]
    done = cli("verify", path, "--board", BOARD.name, *regions)
    assert (done.status, "mps2_an386" in done.out) == (0, True), done
    used = json.loads(cli("inspect", path, *regions, "--json").out)["regions"]
    assert 0 < used["fast"] <= 16 << 10 < used["slow"] <= 64 << 10


def test_a_region_goes_into_the_bank_of_its_name():
    image = kernlet.compile(DIGITS, regions={"sram": 512, "PSRAM": 1 << 20})
    link = link_to(image)
    with kernlet.Device(image, BOARD, link) as device:
        assert_verified(image, samples_for(image)[:2], {"board": device})
        device.write(image.regions["sram"], b"in the bank")
        assert link.core.mem_read(BOARD.banks["psram"].start, 11) == b"in the bank"
        across = device._session.request(lib.KL_COMMAND_READ, image.regions["sram"] - 4, 8)
        assert (across.status, across.data) == (lib.KL_ERROR_REQUEST, b"")


def test_the_tuned_time_filter_finds_its_state_in_another_bank():
    graph = svdf_model("int8", 1, 6, 5, 2, 4)
    image = assert_same_on_core(graph, "cortex-m4", regions={"psram": 4096}, separate_state=True)
    assert "svdf_s8" in image.kernels


def test_a_bank_adds_to_the_room_and_is_bounded_itself():
    image = kernlet.compile(adder(size=2048), regions={"fast": 1 << 20})

    def board(bank_bytes):
        banks = {"fast": Memory(0x1000_0000, bank_bytes)}
        return msgspec.structs.replace(BOARD, ram=Memory(BOARD.ram.start, 4096), banks=banks)

    assert board(8192).fits(image)
    assert not board(8192).fits(kernlet.compile(adder(size=2048)))
    with pytest.raises(kernlet.DeviceError, match="its region fast needs 8,192 bytes and the bank for that has 8,184"):
        board(8184).require_fit(image)


def test_an_update_brings_either_format_to_firmware_that_reads_both(monkeypatch):
    plain, divided = kernlet.compile(adder()), kernlet.compile(adder(1), regions={"a": 8, "b": 4096})
    with closing(link_to(plain, BuildOptions(every_format=True))) as link, monkeypatch.context() as patch:
        patch.setattr(link, "close", lambda: None)
        for image in (divided, plain):
            assert update_model(link, image)
            with kernlet.Device(image, BOARD, link) as device:
                assert_runs(device)


def test_firmware_for_format_1_is_not_given_regions(cli, monkeypatch):
    plain, divided = kernlet.compile(adder()), kernlet.compile(adder(1), regions={"a": 4096})
    with closing(link_to(plain)) as link:
        with pytest.raises(kernlet.DeviceError, match=r"reads only payload format 1, and .* needs format 2"):
            update_model(link, divided)
        monkeypatch.setattr("kernlet.device.update.require_layouts", lambda *_: None)
        with pytest.raises(kernlet.DeviceError, match="compiled for another version of the runtime"):
            update_model(link, divided)
    divided.save("divided.kimg")
    for image, status in ((plain, 2), (divided, 0)):
        Path("firmware.json").write_bytes(Manifest.of(build_firmware(image, BOARD)).encode())
        assert cli("compile", "divided.kimg", "--for", "firmware.json", "-o", "a.bin").status == status
