import numpy as np
import pytest

import kernlet
from support.checks import assert_correct
from support.cores import open_core
from support.examples import DIGITS
from support.learning import accuracy, mirrored_digits, traced_twin
from support.networks import Network
from support.twin_networks import GOLDENS, RECIPES, TWINS, lessons_for


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("network", TWINS)
def test_the_losses_follow_pytorch(network, recipe):
    trainer, expected = (
        kernlet.Trainer(traced_twin(network), "all", **RECIPES[recipe]),
        np.load(GOLDENS)[f"{network} {recipe}"],
    )
    lessons = lessons_for(TWINS[network], RECIPES[recipe].get("loss"))
    np.testing.assert_allclose([trainer.step(*lesson) for lesson in lessons], expected, rtol=0, atol=1e-4)
    assert expected[-20:].mean() < 0.9 * expected[:20].mean()


def small_network(dtype="float32"):
    model = Network()
    x = model.pool("MAX_POOL_2D", model.conv(model.image(4, 4, 2, dtype), 3))
    x = model.pool("AVERAGE_POOL_2D", model.conv(model.depthwise(x), 2, 1))
    model.dense(model.dense(x, 4), 3, activation="NONE")
    return model.finish()


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_verify_follows_each_layer_of_a_training_step(dtype, recipe, rng):
    samples = [[rng.uniform(-2, 2, (1, 4, 4, 2)).astype("float32")] for _ in range(9)]
    image = kernlet.compile(small_network(dtype), training={"layers": "all", **RECIPES[recipe]})
    samples = [kernlet.Simulator(image).prepare(*sample) for sample in samples]
    assert_correct(image, samples)


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "rv32imc"])
@pytest.mark.parametrize(("dtype", "layers", "recipe"), [("float32", "all", "adam_batches"), ("int8", 3, "momentum")])
def test_a_core_learns_the_simulators_bytes(cpu, dtype, layers, recipe, rng):
    image = kernlet.compile(small_network(dtype), cpu=cpu, training={"layers": layers, **RECIPES[recipe]})
    desk, board = kernlet.Trainer(image), kernlet.Trainer(image)
    first = desk.parameters
    with open_core(image, cpu, emulator="unicorn") as board.machine:
        for lesson in zip(rng.uniform(-2, 2, (200, 1, 4, 4, 2)), rng.integers(3, size=200), strict=True):
            assert board.step(*lesson) == desk.step(*lesson)
        assert board.save_parameters() == desk.save_parameters()
    assert [name for name, values in desk.parameters.items() if np.array_equal(values, first[name])] == []


def test_the_int8_digits_learn_to_read_a_mirror(tmp_path, rng):
    samples, classes = mirrored_digits()
    trainer = kernlet.Trainer(DIGITS, layers=1, optimizer="adam")
    assert accuracy(kernlet.Simulator(DIGITS), samples[140:], classes[140:]) < 0.45
    for _ in range(20):
        for index in rng.permutation(140):
            trainer.step(samples[index], classes[index])
    trainer.save(tmp_path / "tuned.tflite")
    tuned = kernlet.Simulator(tmp_path / "tuned.tflite")
    assert tuned.inputs == trainer.inputs == kernlet.Simulator(DIGITS).inputs
    assert tuned.outputs == trainer.outputs == kernlet.Simulator(DIGITS).outputs
    assert accuracy(tuned, samples[140:], classes[140:]) >= 0.75


def test_frozen_layers_keep_their_kernels_and_other_models_pay_nothing():
    plain, learning = kernlet.compile(DIGITS), kernlet.Trainer(DIGITS).image
    frozen = [step.kernel for step in plain.step_map.steps if "conv" in step.kernel or "depthwise" in step.kernel]
    assert len(frozen) >= 2
    assert [step.kernel for step in learning.step_map.steps if step.kernel in frozen] == frozen
    assert plain.header.version == 1
    assert not plain.has_layout
