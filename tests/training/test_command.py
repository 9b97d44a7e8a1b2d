import json
from pathlib import Path

import numpy as np
import pytest

import kernlet
from support.examples import DIGITS, LABELS
from support.learning import accuracy, mirrored_digits

LESSONS = ("--inputs", "mirrored.npy", "--labels", LABELS)


@pytest.fixture
def train(cli):
    np.save("mirrored.npy", mirrored_digits()[0])
    return lambda *arguments, model=DIGITS, output="tuned.tflite": cli("train", model, "-o", output, *arguments)


def test_it_reports_the_losses_and_the_accuracy_of_what_it_saved(train):
    done = train(*LESSONS, "--optimizer", "adam", "--epochs", 5, "--hold-out", 60, "--json")
    facts, (samples, classes) = json.loads(done.out), mirrored_digits()
    assert (facts["samples"], facts["held_out"], len(facts["losses"])) == (140, 60, 5)
    assert facts["losses"][-1] < facts["losses"][0] / 2
    for model, key in ((DIGITS, "before"), ("tuned.tflite", "saved")):
        expected = accuracy(kernlet.Simulator(model), samples[140:], classes[140:])
        assert facts["accuracy"][key] == pytest.approx(expected)
    assert facts["accuracy"]["saved"] > facts["accuracy"]["before"] + 0.2


def test_a_block_of_parameters_is_written_as_the_same_model(train):
    done = train(*LESSONS, "--epochs", 1, "--save-parameters", "block.bin")
    assert [line.split()[0] for line in done.out.splitlines()] == ["epoch", "on", "before", "after,", "after,", "wrote"]
    assert train("--parameters", "block.bin", output="again.tflite").out == "wrote again.tflite\n"
    assert Path("again.tflite").read_bytes() == Path("tuned.tflite").read_bytes()
    refused = train("--parameters", "block.bin", "--layers", 2, output="other.tflite")
    assert (refused.status, refused.err) == (
        2,
        "error: block.bin: the parameters are not those of digits.tflite with these layers learning\n",
    )


def test_the_squared_error_takes_a_table_of_targets(train, rng):
    x, model = (
        rng.normal(size=(40, 3)).astype("float32"),
        kernlet.trace(lambda x: x @ np.zeros((3, 2), "float32"), np.zeros(3, "float32")),
    )
    kernlet.compile(model).save("line.kimg")
    np.save("x.npy", x)
    np.savetxt("y.csv", x @ [[1, 2], [3, 4], [5, 6]], delimiter=";", header="a;b", comments="")
    done = train(
        "--inputs", "x.npy", "--labels", "y.csv", "--loss", "mse", "--learning-rate", 0.1, "--json", model="line.kimg"
    )
    assert json.loads(done.out)["mse"]["saved"] < 1e-6
    np.testing.assert_allclose(kernlet.Simulator("tuned.tflite").run(np.ones(3))[0], [9, 12], atol=1e-3)
    np.save("gap.npy", np.where(np.arange(80).reshape(40, 2) == 79, np.nan, 1))
    refused = train("--inputs", "x.npy", "--labels", "gap.npy", "--loss", "mse", "--hold-out", 1, model="line.kimg")
    assert refused.err == "error: gap.npy: the target of x.npy:39 is not finite\n"


def test_a_single_logit_means_class_1_from_0_up(train):
    kernlet.compile(kernlet.trace(lambda x: x @ np.float32([[0.25]]), np.zeros((1, 1), "float32"))).save("logit.kimg")
    np.save("x.npy", np.float32([1, -1, 1, -1]).reshape(4, 1, 1))
    np.save("y.npy", [1, 0, 1, 0])
    done = train("--inputs", "x.npy", "--labels", "y.npy", "--hold-out", 2, "--json", model="logit.kimg")
    assert json.loads(done.out)["accuracy"] == {"before": 1, "after": 1, "saved": 1}


def test_other_commands_take_a_trainable_image_for_what_it_is(cli):
    kernlet.Trainer(kernlet.trace(lambda x: x @ np.ones((2, 2)), np.zeros(2, "float32"))).image.save("learner.kimg")
    np.save("x.npy", np.eye(2, dtype="float32"))
    assert cli("run", "learner.kimg", "--inputs", "x.npy").err == ""
    refused = cli("quantize", "learner.kimg", "--inputs", "x.npy", "-o", "a.tflite")
    assert refused.err == "error: the image has a training step, which is not quantised: give the model itself\n"


def test_a_trainable_image_is_verified_through_its_training_step(cli):
    assert cli("compile", DIGITS, "-o", "learner.kimg", "--trainable", "ALL", "--learning-rate", 1e-3).status == 0
    done = cli("verify", "learner.kimg")
    assert done.status == 0
    assert "kernlet.FILTER_GRADIENT" in done.out


@pytest.mark.parametrize(
    ("arguments", "output", "message"),
    [
        ((), "a.tflite", "give --inputs and --labels to learn from, or --parameters"),
        (LESSONS[:2], "a.tflite", "training needs --labels"),
        (LESSONS, "a.onnx", "cannot tell what to write as a.onnx"),
        ((*LESSONS, "--hold-out", 200), "a.tflite", "--hold-out 200 leaves none of the 200 samples to learn from"),
        ((*LESSONS, "--hold-out", 2.5), "a.tflite", "--hold-out takes a share below 1 or a count, not 2.5"),
        ((*LESSONS, "--batch-size", 200, "--epochs", 1), "a.tflite", "is more than the 160 steps of all the epochs"),
        ((*LESSONS, "--layers", "last"), "a.tflite", "layers must be a count from 1, or 'all', not 'last'"),
        ((*LESSONS, "--save-parameters", "mirrored.npy"), "a.tflite", "mirrored.npy"),
    ],
)
def test_mistakes_write_nothing(train, arguments, output, message):
    done = train(*arguments, output=output)
    assert (done.status, message in done.err, Path(output).exists()) == (2, True, False)


def test_a_setting_without_trainable_is_refused(cli):
    assert cli("export", DIGITS, "-o", "c", "--loss", "mse").err == "error: --loss needs --trainable\n"
