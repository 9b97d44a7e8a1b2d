import numpy as np
import pytest

import kernlet
from support.examples import DIGITS, digit_images
from support.layers import Layers
from support.learning import traced_twin
from support.networks import Network
from support.oracle import run_oracle
from support.twin_networks import TWINS, lessons_for

W, B = np.float32([[1, -2, 0.5], [0.25, 1, -1]]), np.float32([0.1, 0.2, 0.3])
X = np.float32([[0.5, -1]])


def trainer_of(function, *examples, **settings):
    return kernlet.Trainer(kernlet.trace(function, *(examples or [X])), **settings)


def softmax(z):
    return np.exp(z) / np.exp(z).sum(-1, keepdims=True)


@pytest.mark.parametrize("last", [lambda z: z, lambda z: z.softmax(-1), lambda z: z.log_softmax(-1).reshape(3)])
@pytest.mark.parametrize(("target", "shares"), [(2, [0, 0, 1]), (np.uint8([1]), [0, 1, 0]), ([0.5, 0.25, 0.25],) * 2])
def test_cross_entropy_is_taken_of_the_logits(last, target, shares):
    trainer, odds = trainer_of(lambda x: last(x @ W + B), learning_rate=0.5), softmax(X @ W + B)
    assert trainer.step(X, target) == pytest.approx(-(np.log(odds) * shares).sum(), rel=1e-5)
    weight, bias = trainer.parameters.values()
    np.testing.assert_allclose(weight.T, W - 0.5 * X.T @ (odds - shares), atol=1e-6)
    np.testing.assert_allclose(bias, B - 0.5 * (odds - shares)[0], atol=1e-6)


@pytest.mark.parametrize("last", [lambda z: z, kernlet.sigmoid])
@pytest.mark.parametrize("target", [0, 1, 0.25])
def test_a_single_score_is_the_logit_of_class_1(last, target):
    trainer, odds = trainer_of(lambda x: last(x @ W[:, :1] + B[:1]), learning_rate=1), 1 / (1 + np.exp(-0.35))
    assert trainer.step(X, target) == pytest.approx(-target * np.log(odds) - (1 - target) * np.log(1 - odds), rel=1e-5)
    assert [*trainer.parameters.values()][1] == pytest.approx(0.1 - (odds - target), rel=1e-5)


def test_each_row_has_a_class_of_its_own_and_several_inputs_are_a_list():
    rows = np.float32([[1, 0], [0, 2]])
    trainer, odds = trainer_of(lambda x, y: (x + y) @ W, rows, X), softmax((rows + X) @ W)
    assert trainer.step([rows, X], [2, 0]) == pytest.approx(-np.log(odds[[0, 1], [2, 0]]).mean(), rel=1e-5)


def test_the_rate_changes_at_run_time_and_a_batch_waits_until_it_is_whole():
    trainer = trainer_of(lambda x: x @ W, loss="mse", learning_rate=1, batch_size=2)
    trainer.learning_rate, gradient = 0.125, X.T @ (X @ W) * 2 / 3
    trainer.step(X, np.zeros(3))
    np.testing.assert_array_equal(trainer.parameters["layer_0.weight"].T, W)
    trainer.step(X, np.zeros(3))
    np.testing.assert_allclose(trainer.parameters["layer_0.weight"].T, W - 0.125 * 2 * gradient, atol=1e-6)
    assert trainer.learning_rate == 0.125


@pytest.mark.parametrize("recipe", [{"optimizer": "adam", "batch_size": 2}, {"momentum": 0.5}])
@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_step_that_is_not_finite_changes_nothing(recipe, poison):
    """The tanh hides an infinite input from the loss, but not from the gradient of the first layer."""
    lessons = lessons_for(TWINS["dense"], steps=6)
    poisoned, clean = (kernlet.Trainer(traced_twin("dense"), "all", **recipe) for _ in range(2))
    for index, (x, target) in enumerate(lessons):
        if index == 3:
            with pytest.raises(kernlet.ExecutionError, match="not finite, so nothing was learned"):
                poisoned.step(np.where(np.arange(31) == 7, np.float32(poison), x), target)
        assert poisoned.step(x, target) == clean.step(x, target)
    assert poisoned.save_parameters() == clean.save_parameters()


def test_a_finite_loss_does_not_excuse_its_gradient():
    trainer = trainer_of(lambda x: (x @ W).sqrt(), loss="mse")
    with pytest.raises(kernlet.ExecutionError, match="not finite"):
        trainer.step(np.zeros((1, 2), "float32"), np.ones(3))
    np.testing.assert_array_equal(trainer.parameters["layer_0.weight"].T, W)


def streaming_model():
    model = Network()
    x, handle = model.input((1, 4)), model.add("VAR_HANDLE", [], dtype="V1", shared_name="total")
    total = model.add("ADD", [x, model.add("READ_VARIABLE", [handle], like=x)])
    model.add("ASSIGN_VARIABLE", [handle, total], count=0)
    return model.finish(model.dense(total, 3, activation="NONE"))


def test_a_reset_clears_the_state_and_keeps_what_was_learned():
    trainer, x = kernlet.Trainer(streaming_model(), learning_rate=0.1), np.ones((1, 4), "float32")
    trainer.step(x, 1)
    learned, carried = trainer.save_parameters(), trainer.run(x)[0]
    trainer.reset()
    weight, bias = trainer.parameters.values()
    assert trainer.save_parameters() == learned
    np.testing.assert_allclose([trainer.run(x)[0], carried], [x @ weight.T + bias, 2 * x @ weight.T + bias], atol=1e-6)


def test_a_saved_model_keeps_its_variables(tmp_path):
    trainer, x = kernlet.Trainer(streaming_model(), learning_rate=0.1), np.ones((1, 4), "float32")
    trainer.step(x, 1)
    trainer.save(tmp_path / "tuned.tflite")
    trainer.reset()
    tuned = kernlet.Simulator(tmp_path / "tuned.tflite")
    for _ in range(2):
        np.testing.assert_allclose(tuned.run(x)[0], trainer.run(x)[0], atol=1e-6)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_a_gradient_passes_a_reshape_to_a_computed_shape(dtype):
    model = Network()
    hidden = model.dense(model.input((1, 4), dtype, 0.02 if dtype == "int8" else None), 3)
    model.dense(model.add("RESHAPE", [hidden, model.add("SHAPE", [hidden], dtype="int32")]), 2, activation="NONE")
    trainer = kernlet.Trainer(model.finish(), "all", learning_rate=0.1)
    assert trainer.step(np.ones((1, 4)), 1) > trainer.step(np.ones((1, 4)), 1)


def test_a_block_moves_between_optimisers_and_cores():
    first, (x,) = kernlet.Trainer(DIGITS, optimizer="adam"), digit_images(1)
    second = kernlet.Trainer(kernlet.compile(DIGITS, cpu="rv32imc"), learning_rate=0.5)
    first.step(x, 7)
    second.restore_parameters(first.save_parameters() + b"\xff" * 9)
    assert second.save_parameters() == first.save_parameters()
    assert second.learning_rate == 0.5


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda block: block[:-1], "is cut short"),
        (lambda block: b"", "not a block of learned parameters"),
        (lambda block: block[:20] + bytes([block[20] ^ 1]) + block[21:], "its checksum does not hold"),
        (lambda _: trainer_of(lambda x: x @ (W + 1)).save_parameters(), "are not those of traced.circle"),
    ],
)
def test_a_wrong_block_changes_nothing(damage, message):
    trainer = trainer_of(lambda x: x @ W)
    old = trainer.save_parameters()
    trainer.step(X, 0)
    new = trainer.save_parameters()
    with pytest.raises(kernlet.InputError, match=message):
        trainer.restore_parameters(damage(old))
    assert trainer.save_parameters() == new != old


@pytest.mark.parametrize("scheme", ["int8", "uint8", "int16x8", "int8_4bit", "hybrid", "float16", "float32"])
def test_a_saved_model_has_the_sources_types_and_what_was_learned(scheme, tmp_path):
    model = Network()
    Layers(model, scheme).layer("FULLY_CONNECTED", (1, 16), (5, 16))
    source, path = model.finish(), tmp_path / "tuned.tflite"
    trainer, before = kernlet.Trainer(source, loss="mse"), kernlet.Reference(source).graph.nodes[0]
    trainer.save(path)
    for ours, theirs in zip(kernlet.Reference(path).graph.nodes[0].inputs[1:], before.inputs[1:], strict=True):
        np.testing.assert_array_equal(ours.data, theirs.data, strict=True)
    learned = {name: 3 * values for name, values in trainer.parameters.items()}
    trainer.restore_parameters(trainer.plan.pack_block(b"".join(values.tobytes() for values in learned.values())))
    trainer.save(path)
    for name, values in kernlet.Trainer(path, loss="mse").parameters.items():
        step = np.abs(learned[name]).max() / (7 if scheme == "int8_4bit" else 100)
        np.testing.assert_allclose(values, learned[name], atol=step)
    assert list(map(str, kernlet.Reference(path).graph.tensors())) == list(
        map(str, kernlet.Reference(source).graph.tensors())
    )


def test_a_bias_that_outgrows_the_scale_of_tiny_weights_is_saved(tmp_path):
    weights = np.float32([[1, 1e-9], [-1, 1e-9]])
    source = kernlet.trace(lambda x: kernlet.linear(x, weights.T, np.zeros(2)), X)
    trainer = kernlet.Trainer(kernlet.quantize(source, [X, -X] * 16), loss="mse", learning_rate=100)
    trainer.step(0 * X, [0, 4])
    trainer.save(tmp_path / "tuned.tflite")
    saved = kernlet.Trainer(tmp_path / "tuned.tflite", loss="mse").parameters
    assert [*saved.values()][1][1] == pytest.approx(400)


def test_a_saved_convolution_has_the_bias_that_litert_needs(tmp_path):
    image = np.ones((1, 2, 1, 1), "float32")
    trainer = trainer_of(lambda x: kernlet.conv2d(x, W.T[..., None, None]).flatten(), image)
    trainer.step(image, 1)
    trainer.save(tmp_path / "tuned.tflite")
    tuned = kernlet.Reference(tmp_path / "tuned.tflite")
    assert [node.input(2).value.tolist() for node in tuned.graph.nodes if node.op == "CONV_2D"] == [[0, 0, 0]]
    np.testing.assert_allclose(tuned.run(image)[0], trainer.run(image)[0], atol=1e-6)


def test_tflm_runs_a_saved_model(tmp_path):
    trainer, samples = kernlet.Trainer(DIGITS, "all", learning_rate=0.002), digit_images(4)
    for x in samples:
        trainer.step(x, 3)
    trainer.save(tmp_path / "tuned.tflite")
    tuned = kernlet.Simulator(kernlet.compile(tmp_path / "tuned.tflite", scale_product="float64"))
    prepared = [tuned.prepare(x) for x in samples]
    for sample, (expected,) in zip(
        prepared, run_oracle((tmp_path / "tuned.tflite").read_bytes(), prepared, 1), strict=True
    ):
        np.testing.assert_array_equal(tuned.run(*sample)[0], expected)
        np.testing.assert_allclose(trainer.run(*sample)[0], expected, atol=24)


def test_arguments_of_the_wrong_kind_are_named():
    with pytest.raises(kernlet.UsageError, match="training must be a mapping such as"):
        kernlet.compile(DIGITS, training=True)
    with pytest.raises(kernlet.UsageError, match="is bytes, such as those of a file, not str"):
        trainer_of(lambda x: x @ W).restore_parameters("block.bin")
    with pytest.raises(kernlet.UsageError, match="learning_rate must be from 0 to 1e6, not None"):
        trainer_of(lambda x: x @ W).learning_rate = None


def test_an_image_keeps_its_settings(tmp_path):
    kernlet.Trainer(DIGITS, 2, optimizer="adam", learning_rate=np.float32(0.25), betas=[0.5, 0.75]).image.save(
        tmp_path / "a.kimg"
    )
    training = kernlet.Trainer(tmp_path / "a.kimg", batch_size=8).image.options.training
    assert (training.layers, training.learning_rate, training.betas, training.batch_size) == (2, 0.25, (0.5, 0.75), 8)


@pytest.mark.parametrize(
    ("function", "settings", "message"),
    [
        (lambda x: x @ W, {"layers": 2}, "2 layers cannot learn, because traced.circle has only 1 with weights"),
        (kernlet.tanh, {}, "tanh.circle has no dense layer, matrix product or convolution whose weights could learn"),
        (
            lambda x: (x.T * x @ W).softmax(0),
            {},
            "cross-entropy needs the logits, but a TRANSPOSE follows the last SOFTMAX: "
            'choose its result "softmax_4" with --keep-output',
        ),
        (lambda x: x @ W, {"layers": True}, "layers must be a count from 1, or 'all', not True"),
        (lambda x: x @ W, {"emulator": "qemu"}, "an emulator needs a board"),
        (lambda x: x @ W, {"loss": "hinge"}, "loss must be 'cross_entropy' or 'mse', not 'hinge'"),
        (lambda x: x @ W, {"learning_rate": np.nan}, "learning_rate must be from 0 to 1e6, not nan"),
        (
            lambda x: x @ W,
            {"optimizer": "adam", "momentum": 0.9},
            "momentum belongs to sgd, and adam has betas in its place",
        ),
        (lambda x: (x @ W, x), {}, "traced.circle has 2 outputs: choose the one to learn with --keep-output"),
        (
            lambda x: (x @ W).argmax(),
            {},
            "a loss needs float32 or quantised scores, not int64[]: choose them with --keep-output",
        ),
        (lambda x: (x @ W).prod(), {}, "REDUCE_PROD has no gradient"),
    ],
)
def test_what_cannot_learn_is_refused(function, settings, message):
    with pytest.raises(kernlet.UsageError) as caught:
        trainer_of(function, **settings)
    assert str(caught.value) == message


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (3, "the target is class 3, but the model's classes are 0 to 2"),
        (1.0, "the target must be a class number, or probabilities of the shape [1, 3], not float64[]"),
        ([1, 1, 0], "a target of probabilities must be from 0 to 1, and add up to 1"),
    ],
)
def test_a_wrong_target_is_refused(target, message):
    with pytest.raises(kernlet.InputError) as caught:
        trainer_of(lambda x: x @ W).step(X, target)
    assert str(caught.value) == message
