"""The emulated boards."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import kernlet
from kernlet import DeviceError, ToolError, UsageError
from kernlet.device import protocol
from kernlet.device.boards import all_boards, find_board
from kernlet.device.build_cache import generated_file
from kernlet.device.firmware import BuildOptions, build_firmware
from support import cores
from support.checks import assert_same, assert_verified, samples_for
from support.cores import BOARD_OF_CORE, BUILDS, assert_same_on_core, need_emulator
from support.corpus import ENTRIES, FOLDER, goldens
from support.examples import DIGITS
from support.links import adder, assert_runs, transposer
from support.models import ModelBuilder

EMULATED = [board.name for board in all_boards() if board.emulation]
EMULATORS = [(name, emulator) for name in EMULATED for emulator in find_board(name).emulators()]
ONE_OF_EACH = [(name, emulator) for name, emulator in EMULATORS if name in ("microbit", "mps2_an386", "riscv_virt")]


def open_device(model, board, emulator, **options):
    need_emulator(find_board(board), emulator)
    return kernlet.Device(model, board, emulator=emulator, **options)


def taking_stack(words):
    """The array's address escapes, or Clang would keep only the word that is used."""
    return f'uint32_t deep[{words}]; deep[0] = 1; __asm__ volatile("" :: "r"(deep) : "memory");'


def with_kernel(name, body):
    """A build in which `body` stands in for a kernel."""
    text = f'#include "kl_kernel.h"\nkl_status kl_{name}_run(kl_model *model, const void *record) {{\n'
    text += f"(void)model, (void)record;\n{body}\nreturn KL_OK;\n}}\n"
    return BuildOptions(extra_sources=(generated_file("stand_in.c", text.encode()),))


def test_there_are_nine_and_qemu_has_each():
    assert [name for name, emulator in EMULATORS if emulator == "qemu"] == EMULATED
    assert len(EMULATED) == 9


@pytest.mark.parametrize(("board", "emulator"), EMULATORS)
def test_the_example_gives_the_simulators_bytes(board, emulator):
    with open_device(DIGITS, board, emulator) as device:
        assert device.image.options.cpu == device.board.cpu
        assert_verified(device.image, samples_for(device.image), {board: device})
        assert 0 < device.stack_bytes <= 1024


@pytest.mark.skipif(not FOLDER, reason="needs KERNLET_CORPUS, a folder of models with golden outputs")
@pytest.mark.parametrize("board", EMULATED)
def test_corpus_models_give_the_simulators_bytes(board):
    """Each board takes its turn of the small models, and one of the large ones that it has room for."""
    need_emulator(find_board(board), "qemu")
    turn = EMULATED.index(board)
    small = [entry for entry in ENTRIES if entry["model"].startswith(("reduce/", "transpose/"))]
    large = f"mlperf/{('kws', 'resnet8', 'vww', 'ad')[turn % 4]}.tflite"
    for entry in [*small[turn :: len(EMULATED)], next(entry for entry in ENTRIES if entry["model"] == large)]:
        image, sample = kernlet.compile(FOLDER / entry["model"], board=board), goldens(entry)[0][0]
        with cores.QemuDevice(image, build_firmware(image, find_board(board)), False) as device:
            assert_same(device.run(*sample), kernlet.Simulator(image).run(*sample))


@pytest.mark.parametrize("build", [*BUILDS, {"portable": True}], ids=lambda build: "".join(map(str, build.values())))
@pytest.mark.parametrize("cpu", ["cortex-m0", "cortex-m4", "rv32imc"])
def test_the_firmware_works_under_each_compiler_and_level(cpu, build):
    assert_same_on_core(transposer(), cpu, **build)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("cpu", ["cortex-m23", "cortex-m85"])
def test_a_core_that_no_emulator_has_runs_on_its_sibling(cpu, compiler):
    assert_same_on_core(transposer(), cpu, compiler=compiler)


def test_the_larger_m55_board_takes_what_the_other_has_no_flash_for():
    image = kernlet.compile(adder(size=200_000), cpu="cortex-m55")
    assert not find_board("mps3_an547").fits(image)
    need_emulator(board := find_board("mps3_an547_ddr"), "qemu")
    with cores.QemuDevice(image, build_firmware(image, board), False) as device:
        assert_runs(device)


@pytest.mark.parametrize("cpu", [cpu for cpu in BOARD_OF_CORE if cpu not in ("cortex-m23", "cortex-m85")])
def test_the_cores_for_tests_catch_an_unaligned_access(cpu, monkeypatch):
    load = 'uint64_t pair; __asm__ volatile("ldrd %Q0, %R0, [%1]" : "=&r"(pair) : "r"(model->arena + 2));'
    if cpu in ("cortex-m0", "cortex-m0plus", "rv32imc"):
        load = 'uint8_t *at = model->arena + 2; __asm__("" : "+r"(at)); (void)*(volatile uint32_t *)(void *)at;'
    monkeypatch.setattr(cores, "BuildOptions", lambda *_, **__: with_kernel("transpose", load))
    with pytest.raises((DeviceError, AssertionError), match=r"faulted in step 0|an unaligned access at"):  # noqa: SIM117
        with cores.open_core(kernlet.compile(transposer(), cpu=cpu), cpu) as device:
            device.run(np.zeros((5, 7), np.int16))


def add_then_transpose():
    model = ModelBuilder()
    model.add("TRANSPOSE", [model.add("ADD", [model.input([5, 7]), model.input([5, 7])]), [1, 0]])
    return model.finish()


@pytest.mark.parametrize(("board", "emulator"), [*ONE_OF_EACH, ("mps2_an505", "qemu"), ("mps3_an547_ddr", "qemu")])
def test_a_fault_is_reported_with_its_step_and_the_agent_lives_on(board, emulator):
    build = with_kernel("transpose", "*(volatile float *)model->arena *= 3.0f; __builtin_trap();")
    with open_device(add_then_transpose(), board, emulator, build=build) as device:
        for _ in range(2):
            with pytest.raises(DeviceError, match=r"faulted in step 1 \(transpose\) of layer 1 .*, at address 0x"):
                device.run(np.ones((5, 7), np.float32), np.ones((5, 7), np.float32))


@pytest.mark.parametrize(("board", "emulator"), [("microbit", "qemu"), ("microbit", "unicorn")])
def test_a_stack_overflow_is_a_fault(board, emulator):
    build = with_kernel("transpose", taking_stack(1000))
    with open_device(transposer(), board, emulator, build=build) as device:  # noqa: SIM117
        with pytest.raises(DeviceError, match=r"faulted in step 0 \(transpose\)"):
            device.run(np.ones((5, 7), np.int16))


@pytest.mark.parametrize("emulator", ["unicorn", "qemu"])
def test_a_kernel_that_never_ends_is_given_up_on(emulator, request):
    with open_device(transposer(), "mps2_an386", emulator, build=with_kernel("transpose", "for (;;) {}")) as device:
        request.getfixturevalue("impatient")
        with pytest.raises(DeviceError, match=r"no answer from mps2_an386 in .*: the firmware seems to hang"):
            device.run(np.ones((5, 7), np.int16))


@pytest.mark.parametrize("emulator", ["unicorn", "qemu"])
def test_a_firmware_that_sleeps_for_ever_is_given_up_on(emulator, request, monkeypatch):
    with open_device(transposer(), "mps2_an386", emulator) as device:
        monkeypatch.setattr(device.link, "write", lambda _: None)  # the agent sleeps until a request comes
        request.getfixturevalue("impatient")
        monkeypatch.setattr(protocol, "_IDLE_SHARE", 0.03)  # the waits are 20 times shorter than usual
        with pytest.raises(DeviceError, match=r"seems to hang \(the emulator used 0\.[0-3] s"):
            device.run(np.ones((5, 7), np.int16))


@pytest.mark.filterwarnings("error:.*loses long frames")
@pytest.mark.parametrize("emulator", ["unicorn", "qemu"])
def test_an_emulator_that_waits_for_the_processor_has_not_failed(emulator, request, monkeypatch):
    """While requests are held back, the emulator is silent and gets no processor time, as on a busy computer."""
    with open_device(adder(), "mps2_an386", emulator) as device:
        request.getfixturevalue("impatient")
        write, resumes = device.link.write, time.monotonic() + 3 * protocol.PATIENCE_SECONDS
        monkeypatch.setattr(device.link, "write", lambda data: time.monotonic() > resumes and write(data))
        assert_runs(device)


def test_an_emulator_gets_time_to_check_a_large_payload(monkeypatch, quick_retries):
    model = ModelBuilder()
    model.add("GATHER", [model.random([100, 100]), model.input([1], "int32")])
    monkeypatch.setattr(protocol, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(kernlet.Device, "reset", lambda _: None)  # so that the greeting is the only request
    with open_device(model.finish(), "mps2_an386", "unicorn", measure=True) as device:
        assert len(device.image.payload) > 40_000


@pytest.mark.parametrize(("board", "emulator"), EMULATORS)
def test_instructions_and_stack_are_measured_exactly(board, emulator):
    def measure(nops, depth):
        body = f'{taking_stack(depth)} __asm__(".rept {nops}\\nnop\\n.endr");'
        with open_device(transposer(), board, emulator, measure=True, build=with_kernel("transpose", body)) as device:
            costs = set()
            for _ in range(5):
                device.run(np.ones((5, 7), np.int16))
                costs.add(device.last_cost)
            (cost,) = costs
            assert cost.unit == "instructions"
            return np.array([cost.count, device.stack_bytes])

    assert list(measure(311, 100) - measure(10, 40)) == [301, 240]


def test_a_cost_must_be_asked_for():
    with open_device(adder(), "mps2_an386", "unicorn") as device, pytest.raises(UsageError, match="measure=True"):
        _ = device.last_cost


def test_a_board_that_is_only_built_runs_in_unicorn_on_request():
    with open_device(adder(), "nucleo_l4r5zi", "unicorn") as device:
        assert_runs(device)


def descendants(pid):
    children = [
        int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
    ]
    return [*children, *(pid for child in children for pid in descendants(child))]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", ["close", "kill", "terminate", "ctrl-c"])
def test_qemu_listens_on_loopback_and_is_not_left_behind(ending):
    need_emulator(find_board("mps2_an386"), "qemu")
    script = (
        f"import kernlet\nwith kernlet.Device({str(DIGITS)!r}, emulator='qemu'):\n print(flush=True); input()\n"
        "print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True, **pipes) as python:
        python.stdout.readline()
        started = descendants(python.pid)
        assert len(started) == 2
        sockets = {str(fd.readlink())[8:-1] for fd in Path(f"/proc/{started[1]}/fd").iterdir()}
        rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
        assert {row[1].split(":")[0] for row in rows if row[9] in sockets} == {"0100007F"}
        if ending == "close":
            os.write(python.stdin.fileno(), b"\n")
            python.stdout.readline()
        else:
            # A terminal interrupts the whole group.
            getattr(python, ending, lambda: os.killpg(python.pid, signal.SIGINT))()
            deadline = time.monotonic() + 60
            while any(map(is_running, started)) and time.monotonic() < deadline:
                time.sleep(0.05)
        assert not any(map(is_running, started))
        python.kill()


def test_qemu_ends_though_a_forked_process_would_keep_its_input_open():
    with open_device(adder(), "mps2_an386", "qemu") as device:
        process = device.link.qemu._process
        inherited = os.dup(process.stdin.fileno())
    status = process.poll()
    os.close(inherited)
    assert status is not None


def test_memories_that_share_a_page_are_refused_by_unicorn(tmp_path):
    text = find_board("netduinoplus2").path.read_text().replace("0x100000", "0xFF800")
    (file := tmp_path / "mine.toml").write_text(text.replace("0x20000000", "0x080FF800"))
    with pytest.raises(UsageError, match="Unicorn cannot map the memory of mine, in pages of 4 KB"):
        open_device(adder(), file, "unicorn")


def test_what_qemu_complains_of_is_passed_on(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text(find_board("mps2_an386").path.read_text().replace("mps2-an386", "no-such-machine"))
    with pytest.raises(ToolError, match=r"QEMU failed: .*unsupported machine type"):
        open_device(adder(), file, "qemu")


def test_missing_emulators_are_named(monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **more: None if "qemu" in name else which(name, **more))
    monkeypatch.setattr("kernlet.device.connect.find_spec", lambda _: None)
    with pytest.raises(ToolError, match=r"qemu-system-riscv32 is not on the PATH: .*apt install qemu-system-misc"):
        kernlet.Device(adder(), "riscv_virt", emulator="qemu")
    with pytest.raises(ToolError, match=r"Unicorn is not installed: run `pip install 'kernlet\[emulator\]'`"):
        kernlet.Device(adder())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"emulator": "renode"}, "the emulator must be 'unicorn' or 'qemu', not 'renode'"),
        ({"emulator": "qemu", "port": "auto"}, "give a port or an emulator, not both"),
        ({"emulator": "unicorn", "board": "mps3_an547"}, "Unicorn has no cortex-m55: use --emulator qemu"),
        ({"emulator": "qemu", "board": "nucleo_f411re"}, "QEMU has no machine for nucleo_f411re"),
    ],
)
def test_wrong_choices(arguments, message):
    with pytest.raises(UsageError, match=message):
        kernlet.Device(adder(), **arguments)
