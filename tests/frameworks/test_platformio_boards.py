"""`--board platformio:ID`, through the real PlatformIO on a stand-in platform, whose board is QEMU."""

import json
import select
import socket
import threading
from contextlib import closing, suppress
from types import SimpleNamespace

import numpy as np
import pytest

import kernlet
from kernlet.cli import flash
from kernlet.device import link, platformio_project, protocol
from kernlet.device.platformio_boards import board_facts
from support.examples import DIGITS
from support.frameworks import STAND_INS, boot


@pytest.fixture(autouse=True)
def platform(platformio_home, tmp_path, monkeypatch):
    """The stand-in is the only platform, and the registry lists just one more board."""
    from platformio.package.manager.platform import PlatformPackageManager
    from platformio.project.config import ProjectConfig

    monkeypatch.setattr(ProjectConfig, "_instances", {})
    PlatformPackageManager().install(f"symlink://{STAND_INS / 'platformio'}", skip_dependencies=True)
    uno = {"id": "uno", "name": "Arduino Uno", "platform": "atmelavr"}
    monkeypatch.setattr(PlatformPackageManager, "get_registered_boards", lambda _: [uno])
    monkeypatch.setenv("KERNLET_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("STAND_IN_BOARD", str(tmp_path))
    board_facts.cache_clear()


@pytest.fixture
def port(tmp_path):
    """The serial port of a board that starts what was uploaded to it whenever the port is opened."""

    def serve():
        with suppress(OSError):
            while True:
                with server.accept()[0] as host, closing(boot(tmp_path / "flash.elf")) as board, suppress(OSError):
                    while True:
                        if select.select([host], [], [], 0)[0]:
                            if not (request := host.recv(4096)):
                                break
                            board.write(request)
                        host.sendall(board.read())

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield f"socket://127.0.0.1:{server.getsockname()[1]}"
        server.shutdown(socket.SHUT_RDWR)
        thread.join(60)


def test_flash_then_verify_run_and_profile(cli, model_file, port, tmp_path, monkeypatch):
    board = ("--board", "platformio:m0plus", "--port", port)
    flashed = cli("flash", model_file, *board)
    assert flashed.status == 0, flashed.out + flashed.err
    assert "flashed and checked platformio:m0plus" in flashed.out
    assert "for cortex-m0plus" in flashed.out
    assert (tmp_path / "port").read_text() == port

    verified = cli("verify", model_file, *board, "--samples", 2, "--max-latency", "10s")
    assert verified.status == 0, verified.out + verified.err
    assert "The clock runs at 25 MHz" in verified.out

    np.savez("inputs.npz", x0=np.arange(16, dtype="int8")[None, None], x1=np.ones((1, 1, 16), "float32"))
    run = ("run", model_file, "--inputs", "inputs.npz", "--json")
    assert json.loads(cli(*run, *board).out) == json.loads(cli(*run).out)

    profile = json.loads(cli("profile", model_file, *board, "--json").out)
    assert (profile["board"], profile["unit"]) == ("platformio:m0plus", "cycles")
    assert profile["total"] > 0
    assert profile["total"] % 25 == 0
    assert profile["milliseconds"] == pytest.approx(profile["total"] / 25_000)

    other = cli("verify", DIGITS, *board)
    assert other.status == 2
    assert "holds another model" in other.err

    (tmp_path / "flash.elf").unlink()
    planned = cli("flash", model_file, *board, "--dry-run").out
    assert ("would upload" in planned, "Compiling" in planned) == (True, False)
    assert not (tmp_path / "flash.elf").exists()

    monkeypatch.setenv("STAND_IN_BOARD", str(tmp_path / "unplugged"))
    failed = cli("flash", model_file, *board)
    assert failed.status == 2
    assert "PlatformIO could not build or upload the project" in failed.err


@pytest.mark.parametrize(
    ("port", "usb_ports", "status", "message"),
    [
        ((), [], 0, "warning: the firmware was uploaded, but not checked"),
        (("--port", "auto"), [], 2, "could not be checked: found no serial port"),
        (("--port", "absent"), [], 2, "could not be checked: cannot open absent"),
        ((), ["loop://"], 2, "could not be checked: no answer from loop://"),
    ],
)
def test_a_board_that_does_not_answer_fails_unless_it_has_no_port(cli, monkeypatch, port, usb_ports, status, message):
    monkeypatch.setattr(flash, "upload_project", lambda *_: None)
    monkeypatch.setattr(link, "comports", lambda: [SimpleNamespace(device=name, vid=1) for name in usb_ports])
    monkeypatch.setattr(platformio_project, "PORT_SECONDS", 0)
    monkeypatch.setattr(protocol, "PATIENCE_SECONDS", 0)
    finished = cli("flash", DIGITS, "--board", "platformio:m4", *port)
    assert finished.status == status
    assert message in finished.err


def test_the_board_gives_the_cpu(model_file):
    assert kernlet.compile(model_file, board="platformio:bare").options.cpu == "cortex-m33"


def test_a_registry_that_is_out_of_reach_is_named(cli, monkeypatch):
    from platformio.http import InternetConnectionError
    from platformio.package.manager.platform import PlatformPackageManager

    def fail(_):
        raise InternetConnectionError

    monkeypatch.setattr(PlatformPackageManager, "get_registered_boards", fail)
    finished = cli("flash", DIGITS, "--board", "platformio:nano33ble")
    assert finished.status == 2
    assert "could not look up 'nano33ble' beyond its installed platforms: You are not connected" in finished.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("flash --board platformio:", "platformio: takes an ID from `pio boards`"),
        ("flash --board platformio:../m4", "platformio: takes an ID from `pio boards`"),
        ("flash --board platformio:m5", "PlatformIO has no board 'm5'"),
        ("flash --board platformio:uno", "Arduino Uno has an 8-bit or 16-bit core"),
        ("flash --board platformio:bare", "PlatformIO has no Arduino framework for A board without Arduino"),
        ("flash --board platformio:tiny", "digits.tflite does not fit platformio:tiny\n  RAM: it needs"),
        ("flash --board platformio:m4 --model-only", "takes no --model-only"),
        ("flash --board platformio:m4 --tool pyocd", "takes no --model-only, --all-kernels, --tool"),
        ("build --board platformio:m4", "only PlatformIO builds firmware for platformio:m4"),
        ("verify --board platformio:m4 --emulator qemu", "only PlatformIO builds firmware for platformio:m4"),
        ("verify --board platformio:m4 --cpu cortex-m0", "platformio:m4 has a cortex-m4, not a cortex-m0"),
    ],
)
def test_mistakes_are_named(cli, arguments, message):
    finished = cli(*arguments.split(), DIGITS)
    assert finished.status == 2
    assert message in finished.err
