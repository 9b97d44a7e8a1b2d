"""`run`, `verify`, `profile` and `inspect` on sound."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import kernlet
from support.audio import WORDS, echo, write_preprocessor
from support.models import ModelBuilder, to_tflite
from support.needs import need_module, need_qemu

EXAMPLE = (WORDS / "words.tflite", "--frontend", WORDS / "mfcc.toml")


@pytest.fixture
def pairs(tmp_path):
    """An image whose scores are every two samples of a clip at 1 kHz, in hundreds."""
    frontend = write_preprocessor(tmp_path, echo((2,), "int16"), 2)
    kernlet.compile(echo((1, 2), "int16", scale=0.01), frontend=frontend).save(tmp_path / "pairs.kimg")
    return "pairs.kimg"


def record(name, samples, rate=1000):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(name, np.array(samples, np.int16), rate)
    return name


def test_each_result_comes_with_its_time(cli, pairs):
    record("a.wav", [10, 20, 70, 40, 5])
    assert [
        line.split() for line in cli("run", pairs, "--inputs", "a.wav", "--classes", "cat,dog").out.splitlines()
    ] == [
        ["clip", "seconds", "reshape0:0"],
        ["a.wav", "0.002", "10", "20"],
        ["a.wav", "0.004", "70", "40"],
        [],
        ["clip", "class", "score"],
        ["a.wav", "cat", "0.400"],
    ]
    facts = json.loads(cli("run", pairs, "--inputs", "a.wav", "--json").out)
    assert (facts["samples"], facts["times"]) == (["a.wav", "a.wav"], [0.002, 0.004])
    assert [output["values"] for output in facts["outputs"]] == [[[[10, 20]], [[70, 40]]]]
    assert facts["clips"] == [{"clip": "a.wav", "class": 0, "class_name": None, "score": pytest.approx(0.4)}]
    for name in ("out.csv", "out.npz", "out.npy"):
        assert cli("run", pairs, "--inputs", "a.wav", "-o", name).status == 0
    rows = list(csv.reader(Path("out.csv").read_text().splitlines()))
    assert rows[::2] == [["sample", "seconds", "out0[0]", "out0[1]"], ["a.wav", "0.004", "70", "40"]]
    assert np.load("out.npz")["times"].tolist() == [0.002, 0.004]
    assert np.load("out.npy").tolist() == np.load("out.npz")["out0"].tolist() == [[[10, 20]], [[70, 40]]]


def test_accuracy_is_by_clip(cli, pairs):
    record("clips/cat/1.WAV", [90, 0, 0, 50, 0, 30])
    record("clips/cat/2.flac", [0, 9])
    record("clips/dog/1.wav", [60, 0, 0, 50, 0, 30])
    Path("clips/README.txt").write_text("notes")
    finished = cli("run", pairs, "--inputs", "clips", "--classes", "cat,dog")
    assert "accuracy 66.67% (2 of 3)" in finished.out
    assert "README.txt" in finished.err
    Path("labels.csv").write_text("file,label\ndog/1.wav,1\ncat/2.flac,1\ncat/1.WAV,0\n")
    assert "(3 of 3)" in cli("run", pairs, "--inputs", "clips", "--labels", "labels.csv").out


def test_a_detector_counts_at_its_peak(cli, tmp_path):
    Path("m.tflite").write_bytes(to_tflite(echo((1,), "int16", scale=0.01)))
    frontend = write_preprocessor(tmp_path, echo((1,), "int16"), 1)
    record("clips/a.wav", [0, 0, 51, 0])
    record("clips/b.wav", [49, 49, 49])
    facts = json.loads(cli("run", "m.tflite", "--frontend", frontend, "--inputs", "clips", "--json").out)
    assert [(each["class"], round(each["score"], 2)) for each in facts["clips"]] == [(1, 0.51), (0, 0.49)]


def test_options_settle_a_clip_that_does_not_suit(cli, pairs):
    record("short.wav", [7])
    record("fast.wav", np.full((400, 2), (100, 300)), 2000)
    refused = cli("run", pairs, "--inputs", "short.wav")
    assert "short.wav: it has 1 samples, and the model needs 2 for one result: add --pad" in refused.err
    assert cli("run", pairs, "--inputs", "short.wav", "--pad", "-o", "out.npy").status == 0
    assert np.load("out.npy").tolist() == [[[7, 0]]]
    assert cli("run", pairs, "--inputs", "fast.wav", "--resample", "--channel", "mix", "-o", "out.npy").status == 0
    assert np.load("out.npy")[50].tolist() == [[200, 200]]


@pytest.mark.parametrize("command", ["run", "verify", "profile"])
def test_a_bad_clip_stops_a_command_before_it_starts(command, cli, pairs):
    record("clips/a.wav", range(10))
    Path("clips/b.wav").write_bytes(Path("clips/a.wav").read_bytes()[:-4])
    finished = cli(command, pairs, "--inputs", "clips")
    assert (finished.status, finished.out) == (2, "")
    assert "b.wav: it is truncated" in finished.err


@pytest.mark.parametrize("inputs", [WORDS / "clips", WORDS / "clips/go/0.flac"])
def test_sound_needs_a_front_end(inputs, cli):
    finished = cli("run", WORDS / "words.tflite", "--inputs", inputs)
    assert finished.status == 2
    assert "sound needs --frontend" in finished.err


def test_an_array_is_taken_as_strides(cli, pairs):
    np.save("pcm.npy", np.arange(4, dtype=np.int16).reshape(2, 2))
    facts = json.loads(cli("run", pairs, "--inputs", "pcm.npy", "--json").out)
    assert [output["values"] for output in facts["outputs"]] == [[[[0, 1]], [[2, 3]]], [True, True]]


def test_made_up_sound_lasts_until_the_model_has_run(cli):
    finished = cli("verify", *EXAMPLE, "--samples", "2", "--run-every", "5")
    assert finished.status == 0
    assert "PASS: on 55 samples" in finished.out


@pytest.mark.parametrize("emulator", ["unicorn", "qemu"])
def test_the_cost_of_a_second_counts_the_model_only_when_it_runs(emulator, cli, tmp_path):
    need_module("unicorn")
    need_qemu("cortex-m4")
    model = ModelBuilder()
    model.add("FULLY_CONNECTED", [model.input((1, 64)), model.random((512, 64)), None])
    Path("m.tflite").write_bytes(to_tflite(model.finish()))
    frontend = write_preprocessor(tmp_path, echo((64,)), 100, pcm_scale=1)

    def profile(every):
        options = ("--frontend", frontend, "--run-every", every, "--emulator", emulator, "--json")
        return json.loads(cli("profile", "m.tflite", *options).out)

    always, seldom = profile(1), profile(5)
    dense = max(layer["cost"] for layer in seldom["layers"])
    assert dense > 512 * 64
    assert always["per_second"]["total"] == pytest.approx(10 * always["total"], rel=0.05)
    assert always["per_second"]["total"] - seldom["per_second"]["total"] == pytest.approx(8 * dense, rel=0.05)


@pytest.mark.parametrize(
    "words",
    [
        ("verify", "--junit", "frontend.toml"),
        ("profile", "--html", "clips/a.wav"),
        ("quantize", "-o", "preprocessor.tflite"),
    ],
)
def test_no_output_replaces_a_front_end_or_a_clip(words, cli, tmp_path):
    Path("m.tflite").write_bytes(to_tflite(echo((2,))))
    frontend = write_preprocessor(tmp_path, echo((2,)), 2, pcm_scale=1)
    record("clips/a.wav", range(10))
    before = Path(words[-1]).read_bytes()
    finished = cli(*words, "m.tflite", "--frontend", frontend, "--inputs", "clips")
    assert (finished.status, Path(words[-1]).read_bytes()) == (2, before)
    assert words[-1] in finished.err


def test_inspect_says_what_sound_it_takes(cli):
    line = "frames of 480 samples, every 320, at 16,000 Hz; the model takes 49, and runs every 1"
    assert line in cli("inspect", *EXAMPLE).out
