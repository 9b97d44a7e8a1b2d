"""The public Python functions, on what a caller may pass them."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import kernlet
from support.checks import assert_same
from support.examples import DIGITS, digit_images


@pytest.fixture(scope="module")
def image():
    return kernlet.compile(DIGITS, cpu="cortex-m0", optimize="ram")


@pytest.fixture(autouse=True)
def _in_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_a_model_may_be_any_kind_of_bytes(kind):
    assert kernlet.compile(kind(DIGITS.read_bytes())).payload == kernlet.compile(DIGITS).payload


def test_a_kimg_or_an_image_stands_for_a_model_and_keeps_its_options(image):
    image.save("a.kimg")
    assert kernlet.compile("a.kimg") == kernlet.Simulator("a.kimg").image == image
    assert kernlet.compile(image, cpu="rv32imc") == kernlet.compile(DIGITS, cpu="rv32imc", optimize="ram")
    (sample,) = digit_images(1)
    assert_same(kernlet.Reference("a.kimg").run(sample), kernlet.Simulator(image).run(sample))


def test_the_reference_takes_options_beside_an_image():
    summing = kernlet.compile(kernlet.trace(lambda x: kernlet.sum(x, 0), np.ones(2)))
    assert kernlet.Reference(summing, input_shapes={0: [3]}).run(np.ones(3))[0] == 3


def test_an_image_that_has_run_can_go_to_another_process_and_into_a_set(image):
    kernlet.Simulator(image).run(*digit_images(1))
    assert {pickle.loads(pickle.dumps(image))} == {image}


def test_what_compiles_can_be_saved_and_loaded():
    (path := Path("caf\udce9.tflite")).write_bytes(DIGITS.read_bytes())  # named in Latin-1
    image = kernlet.compile(path, max_iterations=np.int64(5), cpu=np.str_("generic"))
    image.save("a.kimg")
    assert kernlet.load("a.kimg") == image


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda image: kernlet.compile(None), "a model is a path"),
        (lambda image: kernlet.compile(""), "'' is not a path"),
        (lambda image: kernlet.compile("a\0b"), "is not a path"),
        (lambda image: kernlet.compile(image, cpu=[]), "cpu is a name"),
        (lambda image: kernlet.compile(image, cpu=""), "there is no CPU named ''"),
        (lambda image: kernlet.compile(image, kernels="softmax"), "kernels is a list of names"),
        (lambda image: kernlet.compile(image, kernels=3), "kernels is a list of names"),
        (lambda image: kernlet.compile(image, max_iterations=1.5), "max_iterations is an integer"),
        (lambda image: kernlet.compile(image, input_shapes=np.ones(3)), "input_shapes maps names or positions"),
        (lambda image: kernlet.load(None), "None is not a path"),
        (lambda image: kernlet.load(image.payload), "is not a path"),
        (lambda image: image.save(None), "None is not a path"),
        (lambda image: image.save("a.hex", "0x100"), "the address must be an integer"),
        (lambda image: kernlet.export(DIGITS, "out", "model"), "export takes an image"),
        (lambda image: kernlet.export(image, None, "model"), "None is not a path"),
        (lambda image: kernlet.export(image, "a" * 300, "model"), "File name too long"),
        (lambda image: kernlet.export(image, "out", None), "cannot prefix C names"),
        (lambda image: kernlet.sum(np.ones(3), 0, np.float32), "keepdim must be True or False"),
        (lambda image: kernlet.sum(np.ones(3), ""), "a dimension must be an integer"),
        (lambda image: kernlet.sum(np.ma.masked_array([1, 2], [0, 1])), "the mask of a masked array"),
    ],
)
def test_a_wrong_argument_gets_a_message(image, tmp_path, call, cause):
    with pytest.raises(kernlet.KernletError, match=cause):
        call(image)
    assert not list(tmp_path.iterdir())
