"""Models that learn, and what to teach them."""

import numpy as np

import kernlet
from support.examples import INPUTS, LABELS
from support.twin_networks import TWINS, parameters_of


def traced_twin(name):
    twin = TWINS[name]
    return kernlet.trace(
        lambda x: twin.forward(kernlet, x, *parameters_of(twin)), np.zeros(twin.input_shape, "float32")
    )


def mirrored_digits():
    """Samples for the digits model, and their classes."""
    return np.load(INPUTS)[:, None, :, ::-1], np.loadtxt(LABELS, int, skiprows=1)


def accuracy(runner, samples, classes):
    return np.mean([runner.run(sample)[0].argmax() == label for sample, label in zip(samples, classes, strict=True)])


def take_a_step(machine, sample):
    """For an image that cannot learn, that is an inference."""
    machine.write_inputs(sample)
    machine.call(machine.image.whole_entry)


def outputs_after_learning(image, sample):
    """A trainable image first takes two updates on the sample, so that its outputs depend on every kernel."""
    simulator, training = kernlet.Simulator(image), image.options.training
    for _ in range(2 * training.batch_size if training else 0):
        take_a_step(simulator, sample)
    return simulator.run(*sample)
