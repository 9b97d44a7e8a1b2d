"""Recurrent layers with random weights, and scales at which their gates neither vanish nor all saturate."""

import numpy as np

from kernlet.frontends.tflite.schema import table
from kernlet.ir.graph import Tensor
from support.models import ModelBuilder, edited, quantization

LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"


def variable(shape, dtype, scale=None, zero_point=0):
    return Tensor("state", np.dtype(dtype), tuple(shape), quantization(scale, zero_point), is_variable=True)


def weights(model, shape, dtype, largest):
    if dtype == "float32":
        return model.random(shape, limit=largest)
    return model.random(shape, dtype, scale=largest * model.rng.uniform(0.5, 1) / np.iinfo(dtype).max)


def lstm_model(kind, shape, units, cell_power=-12, gain=1.0, seed=0, **options):
    """`kind` is a type of activation, or "hybrid"."""
    model, batches = ModelBuilder(seed), shape[1 if options.get("time_major") else 0]
    is_float = kind in ("float32", "hybrid")
    if is_float:
        x = model.input(shape)
        hidden, cell = (variable((batches, units), "float32") for _ in range(2))
    else:
        step, zero_points = 1.1 / np.iinfo(kind).max, model.rng.integers(-40, 40, 2) * (kind == "int8")
        x = model.input(shape, kind, 2 * step, zero_points[0])
        hidden = variable((batches, units), kind, step, zero_points[1])
        cell = variable((batches, units), "int16", 2.0**cell_power)
    direct, recurrent = (
        [weights(model, (units, depth), kind if kind == "float32" else "int8", gain / depth**0.5) for _ in range(4)]
        for depth in (shape[2], units)
    )
    bias_scales = [x.scale * gate.scale for gate in direct]
    bias_type = {"int8": "int32", "int16": "int64"}.get(kind)
    biases = [
        model.random(units) if is_float else model.random(units, bias_type, int(1 / s), scale=s) for s in bias_scales
    ]
    operands = [x, *direct, *recurrent, None, None, None, *biases, None, None, hidden, cell, None, None, None, None]
    model.add(LSTM, operands, like=hidden, **{"fused_activation_function": "TANH", **options})
    return model.finish()


def lstm_variant(kind, shape, units, coupled=False, peepholes=False, width=None, has_bias=True, seed=0, **options):
    """As a TFLite file. `width` is that of a projection, and `has_bias` is about that too."""
    graph, model = lstm_model(kind, shape, units, seed=seed), ModelBuilder(seed + 1)
    (node,) = graph.nodes
    unprojected = quantization(1.05 / 127, 3) if width else node.output.quantization
    operands, is_float, weight_type = node.operands, kind in ("float32", "hybrid"), node.operands[1].dtype.name
    node.options.update(options)
    if node.options.get("time_major"):
        operands[18].shape = operands[19].shape = (shape[1], units)
    if peepholes:
        operands[9:12] = [weights(model, (units,), weight_type if is_float else "int16", 1.0) for _ in range(3)]
    if width:
        operands[5:9] = [weights(model, (units, width), weight_type, 1 / width**0.5) for _ in range(4)]
        operands[16] = weights(model, (width, units), weight_type, 2 / units**0.5)
        step = unprojected.scales[0] * operands[16].scale
        bias = model.random(width, limit=0.2) if is_float else model.random(width, "int32", int(0.2 / step), scale=step)
        operands[17] = bias if has_bias else None
        operands[18].shape, node.output.shape = (operands[18].shape[0], width), (*shape[:2], width)
    if coupled:
        operands[1] = operands[5] = operands[9] = operands[12] = None

    def add_intermediates(stored):
        (subgraph,) = stored.subgraphs
        subgraph.operators[0].intermediates = [len(subgraph.tensors) + index for index in range(5)]
        for _ in range(5):
            subgraph.tensors.append(tensor := table("Tensor")())
            tensor.type, tensor.shape = subgraph.tensors[0].type, [0]
            tensor.quantization = table("QuantizationParameters")()
            tensor.quantization.scale, tensor.quantization.zeroPoint = unprojected.scales, unprojected.zero_points

    return edited(graph, (lambda stored: None) if is_float else add_intermediates)


def svdf_model(kind, batches, depth, units, rank, memory, has_bias=True, activation="RELU", seed=0):
    """`kind` is the state's type, or "hybrid"."""
    model, filters = ModelBuilder(seed), units * rank
    if kind in ("float32", "hybrid"):
        x, state = model.input((batches, depth)), variable((batches, filters * memory), "float32")
        feature_type = time_type = "float32" if kind == "float32" else "int8"
        output = {}
    else:
        x = model.input((batches, depth), "int8", 1 / 128, 5)
        state = variable((batches, filters * memory), kind, 0.7 / np.iinfo(kind).max, -9 if kind == "int8" else 0)
        feature_type, time_type = "int8", kind
        output = {"scale": 1 / 200, "zero_point": -20}
    feature_weights = weights(model, (filters, depth), feature_type, 1 / depth**0.5)
    time_weights = weights(model, (filters, memory), time_type, 2 / (memory * rank) ** 0.5)
    scale = state.scale * time_weights.scale
    if kind == "int16":  # so that the sums stay within the 32 bits that TFLM gives them
        time_weights.data = time_weights.data // (memory * rank)
    bias = model.random(units, "int32", int(0.2 / scale), scale=scale) if output else model.random(units)
    operands = [x, feature_weights, time_weights, bias if has_bias else None, state]
    model.add("SVDF", operands, rank=rank, fused_activation_function=activation, **output)
    return model.finish()
