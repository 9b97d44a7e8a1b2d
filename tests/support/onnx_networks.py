"""Small networks in the forms that exporters give them, and what onnxruntime's quantiser makes of those."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

import kernlet
from support.onnx_models import Net, random_inputs

QUANTIZERS = {
    "signed QDQ": {"per_channel": True},
    "unsigned QDQ": {"activation_type": quantization.QuantType.QUInt8, "weight_type": quantization.QuantType.QUInt8},
    "signed QOperator": {"quant_format": quantization.QuantFormat.QOperator},
    "unsigned QOperator": {
        "quant_format": quantization.QuantFormat.QOperator,
        "activation_type": quantization.QuantType.QUInt8,
        "per_channel": True,
        "reduce_range": True,  # with full weights, onnxruntime's sums saturate on a processor without VNNI
    },
}


def residual():
    net = Net()
    stem = net("Relu", net.conv(net.input(1, 3, 12, 12), 3, 8, 3, 3, strides=[2, 2], pads=[1] * 4))
    stem = net("MaxPool", stem, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    branch = net.conv(net("Clip", net.conv(stem, 8, 8, 3, 3, group=8, pads=[1] * 4), 0.0, 6.0), 8, 8, 1, 1)
    gate = net("Sigmoid", net.conv(net("GlobalAveragePool", branch), 8, 8, 1, 1))
    joined = net("Concat", net("Add", stem, net("Mul", branch, gate)), stem, axis=1)
    net("Softmax", net.dense(net("Flatten", net("AveragePool", joined, kernel_shape=[2, 2])), 64, 5))
    return net.model()


def temporal():
    net = Net()
    layer = net("LeakyRelu", net.conv(net.input(1, 4, 16), 4, 6, 3, dilations=[2], pads=[4, 0]))
    layer = net("MaxPool", net.conv(layer, 6, 6, 3, group=2), kernel_shape=[3], strides=[2], ceil_mode=1)
    net("Add", net("MatMul", net("Reshape", layer, [1, -1]), net.weights(4, 42).T), net.weights(4))
    return net.model()


def attention():
    net = Net()
    source = net.input(1, 5, 8)
    tokens = net("LayerNormalization", source, net.weights(8), net.weights(8))
    heads = net("Reshape", net("MatMul", tokens, net.weights(24, 8).T), [1, 5, 6, 4])
    query, key, value = net("Split", net("Transpose", heads, perm=[0, 2, 1, 3]), axis=1, num_outputs=3, outputs=3)
    scores = net("Softmax", net("Mul", net("MatMul", query, net("Transpose", key, perm=[0, 1, 3, 2])), 0.5))
    mixed = net("Reshape", net("Transpose", net("MatMul", scores, value), perm=[0, 2, 1, 3]), [0, 0, -1])
    net("ReduceMean", net("Gelu", net("Add", source, mixed)), [1], keepdims=0)
    return net.model()


def decoder():
    net = Net()
    source = net("Pad", net.input(1, 2, 4, 4), [0, 0, 1, 1, 0, 0, 1, 1], mode="reflect")
    layer = net("ConvTranspose", source, net.weights(2, 4, 3, 3), strides=[2, 2], pads=[1] * 4, output_padding=[1, 1])
    layer = net("PRelu", net("InstanceNormalization", layer, net.weights(4), net.weights(4)), net.weights(4, 1, 1))
    layer = net("Resize", net("Slice", layer, [1, 0], [9, 12], [2, 3], [2, 3]), None, [1.0, 1, 2, 1.5], mode="linear")
    net("DepthToSpace", net.conv(layer, 4, 4, 1, 1), blocksize=2, mode="CRD")
    return net.model()


def recurrent():
    net = Net()
    frames = net("Transpose", net("Gather", net.weights(4, 3), net.input(1, 5, dtype="int64")), perm=[1, 0, 2])
    weights = net.weights(2, 16, 3), net.weights(2, 16, 4), net.weights(2, 32)
    both = net("LSTM", frames, *weights, hidden_size=4, direction="bidirectional")
    frames = net("Reshape", net("Transpose", both, perm=[0, 2, 1, 3]), [5, 1, 8])
    history = net("GRU", frames, net.weights(1, 9, 8), net.weights(1, 9, 3), hidden_size=3, linear_before_reset=1)
    net.dense(net("Gather", net("Squeeze", history, [1]), -1), 3, 2)
    return net.model()


NETWORKS = (residual, temporal, attention, decoder, recurrent)


def quantized(model, **options):
    inputs = kernlet.Reference(model.SerializeToString()).inputs
    samples = ({each.name: x for each, x in zip(inputs, random_inputs(inputs, seed), strict=True)} for seed in range(6))

    class Reader(quantization.CalibrationDataReader):
        def get_next(self):
            return next(samples, None)

    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
            typed = onnx.shape_inference.infer_shapes(model)
            quantization.quantize_static(typed, Path(folder, "model.onnx"), Reader(), **options)
            return onnx.load(Path(folder, "model.onnx"))
    finally:
        logging.disable(logging.NOTSET)
