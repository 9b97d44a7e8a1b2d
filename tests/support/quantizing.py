"""Small float models for the quantiser, and the checks of what it makes of them."""

import numpy as np

import kernlet
from kernlet.quantization.fidelity import Trial, measure_fidelity
from kernlet.quantization.probing import all_nodes
from kernlet.quantization.samples import ArraySamples, SampleSet
from support.models import ModelBuilder

STRIDE_1 = {"stride_h": 1, "stride_w": 1}


def dense(model, x, units, **options):
    depth = x.shape[-1]
    weights, bias = model.random((units, depth), limit=2 / depth**0.5), model.random(units, limit=0.5)
    return model.add("FULLY_CONNECTED", [x, weights, bias], keep_num_dims=True, **options)


def conv(model, x, channels, size=3, **options):
    weights = model.random((channels, size, size, x.shape[3]), limit=2 / size / x.shape[3] ** 0.5)
    return model.add("CONV_2D", [x, weights, model.random(channels, limit=0.5)], **STRIDE_1 | options)


def perceptron(layers=6, width=16, seed=0):
    """Layer i gives the tensor "hidden{i}"."""
    model = ModelBuilder(seed)
    x = model.input((1, width))
    for layer in range(layers):
        x = dense(model, x, width, fused_activation_function="RELU" if layer < layers - 1 else "NONE")
        x.name = f"hidden{layer}"
    return model.finish()


def plant_outlier(graph, layer):
    """One channel of a perceptron's layer becomes huge, and the next layer ignores it."""
    before, after = graph.nodes[layer : layer + 2]
    before.input(2).data[0], after.input(1).data[:, 0] = 100, 0
    return graph


def normal_samples(graph, count=32, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(count, *tensor.shape)).astype(tensor.dtype) for tensor in graph.inputs]


def trial_of(model, samples, sequence_length=None):
    image = kernlet.compile(model)
    return Trial(image, SampleSet.of(ArraySamples(samples, image.inputs), sequence_length))


def fidelity_of(floats, integers, samples, sequence_length=None, labels=None):
    trial = trial_of(floats, samples, sequence_length)
    return measure_fidelity(trial, trial.with_image(kernlet.compile(integers)), labels)


def types_in(graph):
    """Of all that it computes, in its subgraphs too."""
    return {tensor.dtype.name for node in all_nodes(graph) for tensor in node.outputs} | {
        tensor.dtype.name for tensor in graph.inputs
    }


def operators_in(graph):
    return [node.op for node in all_nodes(graph)]
