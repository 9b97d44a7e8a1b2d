import csv
import io
import json
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import kernlet
from support.examples import DIGITS, DIGITS_CIRCLE, INPUTS, LABELS, digit_images
from support.models import ModelBuilder, to_tflite
from support.needs import need_module
from support.subgraphs import assign, handle, read

HOSTILE = '*/ </title><script>&"[red]\x1b[2J\x00\n#error ??/\\'


@pytest.fixture
def hostile(tmp_path):
    model = ModelBuilder()
    model.add("TRANSPOSE", [model.input((2, 3)), [1, 0]]).name = model.inputs[0].name = HOSTILE
    (tmp_path / "hostile.tflite").write_bytes(to_tflite(model.finish()))
    return "hostile.tflite"


@pytest.fixture
def unsupported(tmp_path):
    model = ModelBuilder()
    model.add("UNIQUE", [model.add(f"{HOSTILE} (custom)", [model.input((4,))], shape=(4,))], shape=(4,))
    (tmp_path / "unsupported.tflite").write_bytes(to_tflite(model.finish()))
    return "unsupported.tflite"


def test_inspect(cli):
    facts, image = json.loads(cli("inspect", DIGITS, "--json").out), kernlet.compile(DIGITS)
    assert (facts["payload_bytes"], facts["arena_bytes"]) == (len(image.payload), image.arena_bytes)
    assert facts["inputs"] == [
        {"name": "image", "dtype": "int8", "shape": [1, 8, 8, 1], "scale": pytest.approx(1 / 255), "zero_point": -128}
    ]
    assert facts["operators"]["CONV_2D"] == 3
    assert facts["macs"] == 8 * 8 * 12 * 9 + 16 * 12 * 9 + 16 * 32 * 12 + 32 * 32 * 16 + 320
    assert all(facts["boards"].values())
    assert "TRANSPOSE" in cli("inspect", DIGITS).out


def test_inspect_lists_every_obstacle(cli, unsupported):
    done = cli("inspect", unsupported)
    assert (done.status, done.err.splitlines()[0]) == (
        2,
        "error: unsupported.tflite has 2 nodes that kernlet cannot compile",
    )
    done = cli("inspect", unsupported, "--json")
    assert (done.status, [obstacle["node"] for obstacle in json.loads(done.out)["obstacles"]]) == (2, [0, 1])


def test_compile_and_recompile(cli):
    assert (
        cli("compile", DIGITS, "-o", "out/a.kimg", "--board", "riscv_virt", "--input-shape", "image=1x8x8x1").status
        == 0
    )
    assert kernlet.load("out/a.kimg").options.cpu == "rv32imc"
    assert cli("compile", "out/a.kimg", "-o", "a.bin", "--cpu", "cortex-m4").status == 0
    assert Path("a.bin").read_bytes() == kernlet.compile(DIGITS).payload


def test_the_payload_does_not_depend_on_the_process(tmp_path):
    for seed in "12":
        command = [sys.executable, "-m", "kernlet", "compile", DIGITS_CIRCLE, "--optimize", "ram", "-o", f"{seed}.kimg"]
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    assert (tmp_path / "1.kimg").read_bytes() == (tmp_path / "2.kimg").read_bytes()


@pytest.mark.parametrize("model", [DIGITS, DIGITS_CIRCLE])
def test_the_examples_are_accurate(cli, model):
    report = json.loads(cli("run", model, "--inputs", INPUTS, "--labels", LABELS, "--json").out)
    assert report["accuracy"] == np.trace(report["confusion"]) / 200 > 0.95
    assert np.sum(report["confusion"], axis=1).tolist() == np.bincount(np.loadtxt(LABELS, int, skiprows=1)).tolist()
    assert f"accuracy {report['accuracy']:.2%}" in cli("run", model, "--inputs", INPUTS, "--labels", LABELS).out


def test_run_writes_every_format(cli):
    np.save("=cmd.npy", digit_images())
    expected = np.stack([kernlet.Reference(DIGITS).run(sample)[0] for sample in digit_images()])
    for name in ("a.npy", "a.npz", "a.csv", "a.json"):
        assert cli("run", DIGITS, "--inputs", "=cmd.npy", "-o", name).status == 0
    header, *rows = csv.reader(Path("a.csv").read_text().splitlines())
    assert (header[:2], rows[0][0]) == (["sample", "out0[0]"], "'=cmd.npy:0")
    from_json = json.loads(Path("a.json").read_text())["outputs"][0]["values"]
    for found in (np.load("a.npy"), np.load("a.npz")["out0"], np.array(rows)[:, None, 1:].astype(int), from_json):
        np.testing.assert_array_equal(found, expected)
    cli("run", DIGITS, "--inputs", "=cmd.npy", "-o", "real.npy", "--dequantize")
    np.testing.assert_array_equal(np.load("real.npy"), (expected.astype(int) + 128) / 256)


def test_run_on_a_board_gives_the_simulators_output(cli):
    need_module("unicorn")
    np.save("x.npy", digit_images())
    assert cli("run", DIGITS, "--inputs", "x.npy", "--board", "mps2_an386") == cli("run", DIGITS, "--inputs", "x.npy")


def test_state_is_cleared_between_samples_on_request(cli):
    model = ModelBuilder()
    value, total = model.input((1,)), handle(model, "total")
    added = model.add("ADD", [read(model, total, value), value])
    assign(model, total, added)
    Path("total.tflite").write_bytes(to_tflite(model.finish(added)))
    Path("x.csv").write_text("1\n2\n4\n")
    for more, expected in (([], [1, 3, 7]), (["--no-reset"], [1, 3, 7]), (["--reset"], [1, 2, 4])):
        done = cli("run", "total.tflite", "--inputs", "x.csv", "-o", "y.npy", *more)
        assert np.load("y.npy").ravel().tolist() == expected
        assert ("state carries over" in done.err) == (not more)


def test_clipping_is_one_warning(cli):
    np.save("x.npy", digit_images() * 16)
    done = cli("run", DIGITS, "--inputs", "x.npy")
    assert done.status == 0
    assert done.err.startswith("warning: ")
    assert done.err.count("were clipped to [0, 1]") == 1


def test_verify_many_models_on_several_boards(cli, unsupported):
    need_module("unicorn")
    boards = ["--board", "mps2_an386", "--board", "mps2_an385", "--emulator", "unicorn"]
    done = cli("verify", DIGITS, unsupported, DIGITS_CIRCLE, *boards, "--junit", "report.xml", "--json")
    results = json.loads(done.out)["results"]
    assert (done.status, [result["passed"] for result in results]) == (2, [True, True, False, False, True, True])
    assert [result["cpu"] for result in results[:2]] == ["cortex-m4", "cortex-m3"]
    suite = ElementTree.parse("report.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("6", "0", "2")
    assert "</title><script>" in suite.find("testcase/error").text


def test_budgets(cli):
    image = kernlet.compile(DIGITS)
    assert cli("verify", DIGITS, "--max-ram", image.arena_bytes, "--max-flash", "1 MiB").status == 0
    done = cli("verify", DIGITS, "--max-ram", image.arena_bytes - 1, "--max-flash", "1k", "--junit", "report.xml")
    assert done.status == 1
    assert f"FAIL: the arena has {image.arena_bytes:,} bytes, 1 over the budget" in done.out
    assert "over the budget of 1,024" in ElementTree.parse("report.xml").find(".//failure").text


def test_the_budget_for_the_firmware_counts_what_build_links(cli):
    sizes = re.findall(r"^(?:firmware|model) +([\d,]+)", cli("build", DIGITS, "--board", "mps2_an386").out, re.M)
    total = sum(int(size.replace(",", "")) for size in sizes)
    done = cli("verify", DIGITS, "--board", "mps2_an386", "--samples", 1, "--max-firmware", total, "--json")
    assert (done.status, json.loads(done.out)["results"][0]["firmware_bytes"]) == (0, total)
    done = cli("verify", DIGITS, "--board", "mps2_an386", "--samples", 1, "--max-firmware", total - 1)
    assert (done.status, f"FAIL: the firmware has {total:,} bytes, 1 over the budget" in done.out) == (1, True)


def test_the_budget_for_the_firmware_needs_no_board_that_has_the_cpu(cli):
    done = cli("verify", DIGITS, "--cpu", "cortex-m0plus", "--samples", 1, "--max-firmware", "8K", "--json")
    assert (done.status, 8192 < json.loads(done.out)["results"][0]["firmware_bytes"] < 32768) == (1, True)
    done = cli("verify", DIGITS, "--cpu", "xtensa", "--max-firmware", "1M")
    assert (done.status, "no compiler or emulator for a xtensa core" in done.err) == (2, True)


def test_tolerances_are_adjustable(cli):
    model = ModelBuilder()
    model.add("SUM", [model.input((20, 500)), [1]])
    Path("sum.tflite").write_bytes(to_tflite(model.finish()))
    statuses = [cli("verify", "sum.tflite", *more).status for more in ([], ["--rtol", 0], ["--rtol", 0, "--atol", 1])]
    assert statuses == [0, 1, 0]


def test_profile(cli):
    need_module("unicorn")
    report = json.loads(cli("profile", DIGITS, "--json").out)
    assert report["unit"] == "instructions"
    assert report["total"] == sum(layer["cost"] for layer in report["layers"])
    assert all(layer["cost"] > layer["macs"] / 2 for layer in report["layers"])
    assert all(0 < layer["ram_bytes"] <= report["arena_bytes"] for layer in report["layers"])
    assert 0 < report["stack_bytes"] <= 1024
    assert (
        "The cycles are modelled, without waits for flash, and were not checked against hardware."
        in cli("profile", DIGITS).out
    )


def test_names_stay_text(cli, hostile, unsupported):
    need_module("unicorn")
    for command in (["inspect", hostile], ["inspect", unsupported], ["profile", hostile, "--html", "page.html"]):
        done = cli(*command)
        assert not {"\x1b", "\x00"} & set(done.out + done.err)
        assert command[0] == "profile" or r"[red]\x1b[2J\x00" in done.out + done.err
    parser, tags, texts = HTMLParser(), [], []
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(Path("page.html").read_text())
    assert {"svg", "rect", "table"} <= set(tags)
    assert "script" not in tags
    assert any("</title><script>" in text for text in texts)
    cli("export", hostile, "-o", "out")
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", "-fsyntax-only", "-Iout", "out/model.c"], check=True)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (None, "cannot read bad.tflite: No such file or directory"),
        (b"", "bad.tflite is empty"),
        (DIGITS.read_bytes()[:3000], "bad.tflite is truncated or damaged"),
        (b"\x89HDF\r\n\x1a\n" + bytes(99), "bad.tflite is not a TFLite"),
    ],
    ids=["missing", "empty", "truncated", "foreign"],
)
@pytest.mark.parametrize(
    "command",
    [
        ["inspect"],
        ["verify"],
        ["profile"],
        ["compile", "-o", "kept.bin"],
        ["export", "-o", "out"],
        ["run", "--inputs", INPUTS],
    ],
    ids=lambda command: command[0],
)
def test_a_bad_model_gets_a_message_and_changes_nothing(cli, tmp_path, command, contents, cause):
    Path("kept.bin").write_text("precious")
    if contents is not None:
        Path("bad.tflite").write_bytes(contents)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = cli(command[0], "bad.tflite", *command[1:])
    assert done.status == 2
    assert done.err.startswith(f"error: {cause}")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["compile", "-o", "a.txt"], "end its name with .kimg, .bin or .hex"),
        (["compile", "-o", "file/a.bin"], "cannot write file/a.bin"),
        (["compile", "-o", "a.hex", "--address", "0x1001"], "must be a multiple of 8"),
        (["compile", "-o", "a.bin", "--cpu", "z80"], "there is no CPU named 'z80'"),
        (["compile", "-o", "a.bin", "--optimize", "size"], "optimize must be 'speed' or 'ram'"),
        (["compile", "-o", "a.bin", "--cpu", "cortex-m0", "--board", "mps2_an386"], "has a cortex-m4, not a cortex-m0"),
        (["compile", "-o", "a.bin", "--input-shape", "1,-1"], "--input-shape takes sizes such as"),
        (["export", "-o", "out", "--name", "a-b"], "the name 'a-b' cannot prefix C names"),
        (["export", "-o", "out", "--name", "Features"], "Features.h would hide the C library's header"),
        (["export", "-o", "file"], "file is not a folder"),
        (["verify", "--port", ""], "--port is empty"),
        (["verify", "--junit", "b.tflite"], "--junit takes the file to write, and b.tflite is named as a model"),
        (["profile", "--inputs", "file", "--html", "file"], "file is also an input"),
        (["run", "--inputs", INPUTS, "-o", "a.xls"], "end its name with .npy, .npz, .csv, .json"),
        (["run", "--inputs", INPUTS, "--emulator", "qemu"], "--emulator needs --board"),
        (["run", "--inputs", LABELS], "line 2 has 1 values, but a sample of int8[1,8,8,1] has 64"),
        (["verify", "--max-ram", "1.5K"], "--max-ram takes bytes"),
        (["verify", "--rtol", "nan"], "tolerances must be finite"),
    ],
)
def test_a_bad_option_gets_a_message(cli, tmp_path, arguments, cause):
    Path("file").touch()
    done = cli(arguments[0], DIGITS, *arguments[1:])
    assert done.status == 2
    assert cause in done.err
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_bug_has_its_own_status_and_hides_no_other_result(cli, monkeypatch):
    def crash_on_circle(model, *_, **__):
        assert model != DIGITS_CIRCLE, "a \x1b[2J bug"
        return kernlet.compile(model)

    monkeypatch.setattr("kernlet.cli.arguments.as_image", crash_on_circle)
    for command in (["compile", "-o", "a.bin"], ["verify", DIGITS, "--junit", "report.xml", "--json"]):
        done = cli(command[0], DIGITS_CIRCLE, *command[1:])
        assert done.status == 3
        assert r"AssertionError: a \x1b[2J bug" in done.err
        assert "please report it" in done.err.splitlines()[-1]
    assert [result["passed"] for result in json.loads(done.out)["results"]] == [False, True]
    assert ElementTree.parse("report.xml").find("testsuite").get("errors") == "1"


def test_a_failed_export_leaves_the_folder_as_it_was(cli):
    Path("out/model.h").mkdir(parents=True)
    Path("out/kl_model.h").write_text("precious")
    assert cli("export", DIGITS, "-o", "out").status == 2
    assert sorted(path.name for path in Path("out").iterdir()) == ["kl_model.h", "model.h"]
    assert Path("out/kl_model.h").read_text() == "precious"


def test_an_export_replaces_its_own_files_but_not_the_users(cli):
    assert cli("export", DIGITS, "-o", ".").status == cli("export", DIGITS_CIRCLE, "-o", ".").status == 0
    Path("CMakeLists.txt").write_text("project(kernlet_demo)")
    done = cli("export", DIGITS, "-o", ".")
    assert (done.status, Path("CMakeLists.txt").read_text()) == (2, "project(kernlet_demo)")
    assert "CMakeLists.txt was not written by kernlet" in done.err


def test_no_output_replaces_an_input(cli):
    Path("set").mkdir()
    np.save("set/x.npy", digit_images(2))
    Path("set/labels.csv").write_text("1\n2\n")
    Path("model.bin").write_bytes(DIGITS.read_bytes())
    run = ["run", DIGITS, "--inputs", "set", "--labels", "set/labels.csv", "-o"]
    for command in ([*run, "set/x.npy"], [*run, "set/../set/labels.csv"], ["compile", "model.bin", "-o", "model.bin"]):
        done = cli(*command)
        assert (done.status, done.err) == (2, f"error: {command[-1]} is also an input: give the output another name\n")
    assert cli(*run, "out.npy").status == cli("compile", DIGITS, "-o", "a.kimg").status == 0
    assert cli("compile", "a.kimg", "-o", "a.kimg", "--cpu", "generic").status == 0


@pytest.mark.parametrize(("name", "cause"), [("a.bin", "it is a bare payload"), ("a.kimg", "it is a zip")])
def test_an_image_under_another_name_is_recognised(cli, name, cause):
    kernlet.compile(DIGITS).save(name)
    assert cause in cli("inspect", Path(name).rename("renamed")).err


@pytest.mark.parametrize("more", [[], ["--json"]])
def test_a_reader_that_leaves_changes_neither_the_status_nor_the_report(tmp_path, more):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "kernlet", "verify", DIGITS, "--junit", tmp_path / "report.xml", *more]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr, (tmp_path / "report.xml").exists()) == (0, b"", True)


def test_streams_may_be_closed_or_lack_a_letter(cli, monkeypatch):
    narrow = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr("sys.stdout", narrow)
    assert cli("compile", DIGITS, "-o", "猫.bin").status == 0
    assert narrow.buffer.getvalue().startswith(rb"wrote \u732b.bin")
    monkeypatch.setattr("sys.stdout", None)
    assert cli("inspect", DIGITS).status == 0
    sys.stdout.close()


def test_version_and_completion(cli):
    assert cli("--version").out == f"kernlet {kernlet.__version__}\n"
    assert cli("run", "-h") == cli("run", "--help")
    asking = {"_KERNLET_COMPLETE": "complete_bash", "COMP_WORDS": "kernlet verify --board mps3", "COMP_CWORD": "3"}
    done = subprocess.run([sys.executable, "-m", "kernlet"], env=os.environ | asking, capture_output=True, check=True)
    assert done.stdout.split() == [b"mps3_an547", b"mps3_an547_ddr"]
