"""`kernlet flash`, with stand-ins for the probe, OpenOCD and the board's drive."""

import json
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest

import kernlet
from kernlet.device import flashers
from kernlet.device.boards import find_board
from kernlet.device.firmware import build_firmware
from support.links import Line, adder, terminal, transposer, usb_port
from support.models import to_tflite
from support.needs import need_module


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """No test may find a real drive."""
    monkeypatch.setattr(flashers, "MOUNT_FOLDERS", [tmp_path / "media"])
    graphs = {"old": adder(), "new": adder(1), "other": transposer(), "large": adder(size=40_000)}
    for name, graph in graphs.items():
        (tmp_path / f"{name}.tflite").write_bytes(to_tflite(graph))


@pytest.fixture(autouse=True)
def openocd(tmp_path, monkeypatch):
    """A program in its place, which keeps its arguments and the hex, and fails if there is a file named `failure`."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "openocd").write_text(
        f"#!{sys.executable} -IS\nimport json, pathlib, sys\nhere = pathlib.Path({str(folder)!r})\n"
        "(here / 'call').write_text(json.dumps([sys.argv[1:], open('firmware.hex').read()]))\n"
        "sys.exit((here / 'failure').read_text() if (here / 'failure').exists() else 0)\n"
    )
    (folder / "openocd").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")
    return folder


@pytest.fixture
def pyocd(monkeypatch):
    """Holds calls to pyOCD's own signatures. What is committed appears in `flash`."""
    need_module("pyocd")
    from pyocd.core import helpers, session, soc_target
    from pyocd.flash import loader

    found = SimpleNamespace(probes=["AAA"], flash={}, target=create_autospec(soc_target.SoCTarget, instance=True))
    found.target.read_memory_block8.side_effect = lambda address, size: list(found.flash[address][:size])
    found.session, writer_class = create_autospec(session.Session), create_autospec(loader.MemoryLoader)
    found.session.return_value.__enter__.return_value.target = found.target
    found.session.return_value.__exit__.return_value = False
    found.writer = writer = writer_class.return_value
    writer.commit.side_effect = lambda: found.flash.update(call.args for call in writer.add_data.call_args_list)

    def connected(blocking, unique_id):
        assert not blocking
        return [SimpleNamespace(unique_id=name) for name in found.probes if unique_id in (None, name)]

    search = create_autospec(helpers.ConnectHelper.get_all_connected_probes, side_effect=connected)
    monkeypatch.setattr(helpers.ConnectHelper, "get_all_connected_probes", search)
    monkeypatch.setattr(session, "Session", found.session)
    monkeypatch.setattr(loader, "MemoryLoader", writer_class)
    return found


def compiled(name, board="microbit"):
    return kernlet.compile(f"{name}.tflite", board=board)


def executable_for(board):
    return build_firmware(compiled("old", board), find_board(board)).with_model()


def assert_refused(done, message):
    assert done.status == 2
    assert message in done.err


def test_pyocd_programs_reads_back_and_resets(cli, pyocd):
    done = cli("flash", "old.tflite", "--board", "microbit_v2")
    assert (done.status, done.err) == (0, "")
    assert done.out.endswith("next, try `kernlet verify old.tflite --board microbit_v2 --port auto`\n")
    assert pyocd.session.call_args.kwargs == {"target_override": "nrf52833"}
    assert pyocd.flash == executable_for("microbit_v2").contents
    assert {call.args[0] for call in pyocd.target.read_memory_block8.call_args_list} == set(pyocd.flash)
    assert [pyocd.target.method_calls[at][0] for at in (0, -1)] == ["reset_and_halt", "reset"]


def test_pyocd_reports_a_wrong_byte_and_its_own_errors(cli, pyocd):
    from pyocd.core.exceptions import TransferError

    pyocd.target.read_memory_block8.side_effect = lambda address, size: [*pyocd.flash[address][:-1], 0x5A]
    assert_refused(cli("flash", "old.tflite", "--board", "microbit"), "the flash from 0x00000000 on reads back wrong")
    pyocd.writer.commit.side_effect = TransferError("No ACK")
    assert_refused(cli("flash", "old.tflite", "--board", "microbit"), "pyOCD could not program the microbit: No ACK")


def test_pyocd_takes_the_only_probe_or_the_chosen_one(cli, pyocd):
    command = ["flash", "old.tflite", "--board", "microbit"]
    pyocd.probes = []
    assert_refused(
        cli(*command), "no debug probe: plug the board in, and on Linux add pyOCD's udev rules, or try --tool"
    )
    pyocd.probes = ["AAA", "BBB"]
    assert_refused(cli(*command), "several probes are connected: choose AAA or BBB with --probe")
    assert_refused(cli(*command, "--probe", "CCC"), "pyOCD found no probe CCC")
    assert not pyocd.session.called
    assert cli(*command, "--probe", "BBB").status == 0
    assert pyocd.session.call_args.args[0].unique_id == "BBB"


def test_openocd_gets_the_hex_and_verifies_it(cli, openocd):
    assert cli("flash", "old.tflite", "--board", "nucleo_f411re").status == 0
    arguments, text = json.loads((openocd / "call").read_text())
    assert {"board/st_nucleo_f4.cfg", "program firmware.hex verify reset exit"} <= set(arguments)
    assert text.encode() == executable_for("nucleo_f411re").intel_hex()
    (openocd / "failure").write_text("** Verify Failed **")
    assert_refused(cli("flash", "old.tflite", "--board", "nucleo_f411re"), "** Verify Failed **")


def test_a_j_link_without_seggers_library_is_not_blamed_on_the_cable(cli, pyocd, monkeypatch):
    pyocd.probes, command = [], ("flash", "old.tflite", "--board", "nrf52840_dk")
    monkeypatch.setattr("pylink.Library", lambda: SimpleNamespace(dll=lambda: None))
    assert_refused(cli(*command), "without SEGGER's library: install SEGGER's J-Link software, or try --tool openocd")
    monkeypatch.setattr("pylink.Library", lambda: SimpleNamespace(dll=object))
    assert_refused(cli(*command), "no debug probe: plug the board in")


def test_openocd_is_not_left_to_choose_among_probes(cli, openocd, usb_ports, tmp_path):
    usb_ports += [usb_port(tmp_path / serial, 0x0483, serial) for serial in ("AAA", "BBB")]
    command = ["flash", "old.tflite", "--board", "nucleo_f411re"]
    assert_refused(cli(*command), "several probes are connected: choose AAA or BBB with --probe")
    assert not (openocd / "call").exists()
    assert cli(*command, "--probe", "BBB").status == 0
    assert "adapter serial BBB" in (openocd / "call").read_text()


@contextmanager
def drive(folder, failure=None):
    """Takes a whole hex and goes back to its own files, as an interface chip does. Gives the list of what it took."""
    folder.mkdir(parents=True)
    (folder / "DETAILS.TXT").touch()
    file, taken, is_over = folder / "firmware.hex", [], threading.Event()

    def watch():
        while not is_over.wait(0.02):
            if file.exists() and (text := file.read_bytes()).rstrip().endswith(b":00000001FF"):
                taken.append(text)
                if failure:
                    (folder / "FAIL.TXT").write_text(failure)
                file.unlink()

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield taken
    finally:
        is_over.set()
        thread.join()


def test_without_pyocd_the_drive_and_the_port_are_found_and_the_board_checks_the_copy(
    cli, tmp_path, usb_ports, monkeypatch
):
    monkeypatch.setattr(flashers, "find_spec", lambda _: None)
    with drive(tmp_path / "media/me/MICROBIT") as taken, terminal(Line(compiled("old"), "microbit")) as port:
        usb_ports.append(usb_port(port, 0x0D28))
        assert cli("flash", "old.tflite", "--board", "microbit").status == 0
        assert taken == [executable_for("microbit").intel_hex()]
        assert_refused(cli("flash", "new.tflite", "--board", "microbit"), "does not hold the model after the copy")


def test_what_goes_wrong_with_a_drive(cli, tmp_path, monkeypatch):
    command = ["flash", "old.tflite", "--board", "microbit", "--tool", "drive"]
    assert_refused(cli(*command), "found no drive MICROBIT: mount it, or give its folder with --drive")
    with drive(tmp_path / "media/MICROBIT", "error: The transfer timed out.") as taken, terminal() as port:
        assert_refused(cli(*command), "found no serial port")
        assert not taken
        assert_refused(cli(*command, "--port", port), "did not take the firmware: error: The transfer timed out.")
        (folder := tmp_path / "media/MICROBIT1").mkdir()
        assert_refused(cli(*command, "--port", port), "several drives may be the board's")
        monkeypatch.setattr(flashers, "DRIVE_SECONDS", 0.2)
        assert_refused(cli(*command, "--port", port, "--drive", folder), "MICROBIT1 was not mounted anew within")


@pytest.mark.parametrize(
    ("options", "plan"),
    [
        (["--board", "nrf52840_dk"], "would program it through pyOCD as the target nrf52840, read it back"),
        (["--board", "nucleo_f411re"], "-c 'program firmware.hex verify reset exit'"),
        (["--board", "microbit", "--tool", "drive"], "would copy it to the drive MICROBIT"),
        (["--board", "microbit", "--model-only", "--port", "absent"], "over absent into the spare slot"),
    ],
)
def test_a_dry_run_touches_nothing(cli, pyocd, openocd, options, plan):
    done = cli("flash", "old.tflite", *options, "--dry-run")
    assert (done.status, done.err) == (0, "")
    assert plan in done.out
    assert not pyocd.session.called
    assert not (openocd / "call").exists()


def test_a_missing_tool_stops_all_but_a_dry_run(cli, monkeypatch):
    for kind in (flashers.PyocdFlasher, flashers.OpenocdFlasher):
        monkeypatch.setattr(kind, "is_installed", lambda _: False)
    advice = "pyOCD is not installed: run `pip install 'kernlet[boards]'`, or try --tool openocd"
    assert_refused(cli("flash", "old.tflite", "--board", "nrf52840_dk"), advice)
    done = cli("flash", "old.tflite", "--board", "nucleo_f411re", "--dry-run")
    assert (done.status, "would program it" in done.out) == (0, True)
    assert done.err == "warning: openocd is not on the PATH: install OpenOCD (on Debian, `apt install openocd`)\n"


def test_a_model_that_does_not_fit_is_refused_before_anything_is_written(cli, openocd):
    done = cli("flash", "large.tflite", "--board", "nucleo_f411re")
    assert_refused(done, "RAM: it needs 160,000 bytes and 129,024 are available; the peak is at layer 0 (ADD")
    assert not (openocd / "call").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--board", "mps2_an386"], "mps2_an386 cannot be flashed: its file has no [flashing]"),
        (["--board", "nucleo_f411re", "--tool", "pyocd"], "nucleo_f411re is flashed with openocd, not 'pyocd'"),
        (["--board", "nucleo_f411re", "--probe", "1; exit"], "--probe takes a probe's serial number"),
        (["--board", "netduinoplus2", "--model-only", "--dry-run"], "has no spare slot that old.tflite fits"),
        (["--board", "microbit", "--model-only", "--all-kernels"], "--model-only keeps the firmware"),
        (["--board", "microbit", "--model-only", "--port", "absent"], "cannot open absent: there is no such port"),
    ],
)
def test_wrong_options(cli, options, message):
    assert_refused(cli("flash", "old.tflite", *options), message)


def test_model_only_swaps_the_model_that_verify_then_finds(cli):
    with terminal(Line(compiled("old"), "microbit")) as port:
        board = ["--board", "microbit", "--port", port]
        assert_refused(cli("verify", "new.tflite", *board), "holds another model")
        assert cli("flash", "new.tflite", *board, "--model-only").out == f"the board on {port} now holds new.tflite\n"
        assert "already holds" in cli("flash", "new.tflite", *board, "--model-only").out
        assert_refused(cli("flash", "other.tflite", *board, "--model-only"), "needs\n  transpose, for layer 0")
        assert cli("verify", "new.tflite", *board).status == 0


def test_a_port_needs_no_board_file(cli):
    with terminal(Line(compiled("old"), "microbit")) as port:
        assert_refused(cli("verify", "new.tflite", "--port", port), "give the model, the --cpu or --board and the")
        report = json.loads(cli("verify", "old.tflite", "--cpu", "cortex-m0", "--port", port, "--json").out)
        assert (report["passed"], report["results"][0]["board"]) == (True, port)
        report = json.loads(cli("profile", "old.tflite", "--cpu", "cortex-m0", "--port", port, "--json").out)
        assert (report["board"], report["unit"]) == (port, "cycles")
