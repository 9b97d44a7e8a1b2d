"""Options that change the last bit of a result, on enough values that a wrong choice shows."""

import json
import zipfile

import numpy as np
import pytest

import kernlet
from kernlet.ir.graph import Quantization
from kernlet.native import KERNEL_IDS
from kernlet.ops.recurrent.lstm import Lstm
from support.checks import assert_matches_oracle, assert_verified
from support.layers import Layers
from support.models import ModelBuilder, to_tflite
from support.recurrent import lstm_model

WINDOW = {"stride_h": 1, "stride_w": 1}
LAYERS = {
    "FULLY_CONNECTED": ((100, 8), (16, 8), {}),
    "CONV_2D": ((1, 10, 10, 8), (16, 1, 1, 8), WINDOW),
    "TRANSPOSE_CONV": ((1, 10, 10, 8), (16, 1, 1, 8), {"before": [[1, 10, 10, 16]], **WINDOW}),
}


@pytest.mark.parametrize("op", LAYERS)
def test_the_bias_type_decides_the_sums_of_an_int16_layer_without_a_bias(op):
    shape, filter_shape, options = LAYERS[op]
    samples, results = [[np.random.default_rng(0).integers(-9000, 9000, shape, np.int16)]], {}
    for bias_type in ("FLOAT32", "INT32", "INT64"):
        model = ModelBuilder()
        Layers(model, "int16x8").layer(op, shape, filter_shape, False, quantized_bias_type=bias_type, **options)
        image = kernlet.compile(to_tflite(model.finish()))
        results[bias_type] = kernlet.Simulator(image).run(*samples[0])[0].tolist()
        assert_verified(image, samples)
        assert_matches_oracle(model.finish(), samples)
    assert results["INT64"] == results["FLOAT32"]
    assert (results["INT32"] == results["INT64"]) == (op == "TRANSPOSE_CONV")


# With these scales, 3 * 1 lies just below the boundary between two results in float64, and on it in float32.
INPUT_SCALE, WEIGHT_SCALE, OUTPUT_SCALE = 0.006073956377804279, 0.08361274003982544, 0.004062881227582693


def product_model(op, dtype="int8", batches=(), **options):
    """It multiplies each of 256 inputs by 1."""
    model, is_convolution = ModelBuilder(), "CONV" in op
    x = model.input((1, 16, 16, 1) if is_convolution else (*batches, 256, 1), dtype, INPUT_SCALE)
    weights = model.constant(np.ones((1, 1, 1, 1) if is_convolution else (*batches, 1, 1)), dtype, WEIGHT_SCALE)
    operands = [[1, 16, 16, 1], weights, x] if op == "TRANSPOSE_CONV" else [x, weights]
    model.add(op, operands, like=x, scale=OUTPUT_SCALE, dtype=dtype, **options)
    return model.finish()


def every_byte(graph):
    return np.resize(np.arange(256), graph.inputs[0].shape).astype(graph.inputs[0].dtype)


def result_for_3(runner, graph):
    return runner.run(every_byte(graph))[0].flat[3]


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55"])
@pytest.mark.parametrize(("op", "batches"), [("FULLY_CONNECTED", ()), ("BATCH_MATMUL", ()), ("BATCH_MATMUL", (2,))])
def test_a_matrix_product_follows_either_version_of_tflm(op, batches, cpu):
    graph = product_model(op, batches=batches)
    for chosen, expected in ((None, 1), ("float32", 1), ("float64", 0)):
        image = kernlet.compile(graph, cpu=cpu, scale_product=chosen)
        assert result_for_3(kernlet.Simulator(image), graph) == expected
        assert result_for_3(kernlet.Reference(graph, scale_product=chosen), graph) == expected
        assert_verified(image, [[every_byte(graph)]])
    assert_matches_oracle(graph, [[every_byte(graph)]])


@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV"])
@pytest.mark.parametrize(("dtype", "expected"), [("int8", [0, 0]), ("uint8", [1, 0])])
def test_only_uint8_convolutions_depend_on_the_scale_product(op, dtype, expected):
    graph = product_model(op, dtype, **WINDOW)
    images = [kernlet.compile(graph, scale_product=chosen) for chosen in ("float32", "float64")]
    for runner in (kernlet.Simulator, kernlet.Reference):
        assert [result_for_3(runner(image), graph) for image in images] == expected


@pytest.mark.parametrize(
    "kernels", [None, set(KERNEL_IDS) - {"lstm_s8", "lstm_s8_blocks"}], ids=["one step", "separate steps"]
)
def test_an_lstm_follows_either_version_of_tflm(kernels):
    graph = lstm_model("int8", (4, 20, 16), 16)
    layer = Lstm.of(graph.nodes[0])
    # The products are 2^-15 in float32 and a little less in float64, so many sums lie on a boundary.
    layer.sequence.quantization = Quantization.of(2**-6 * (1 + 2**-13))
    for weights in layer.input_weights:
        weights.quantization = Quantization.of(2**-9 * (1 - 2**-13))
    samples = [[np.random.default_rng(0).integers(-128, 128, graph.inputs[0].shape, np.int8)]]
    older, newer = (kernlet.compile(graph, kernels=kernels, scale_product=chosen) for chosen in (None, "float64"))
    assert (kernlet.Simulator(older).run(*samples[0])[0] != kernlet.Simulator(newer).run(*samples[0])[0]).any()
    for image in (older, newer):
        assert_verified(image, samples)
    assert_matches_oracle(graph, samples)


def test_the_scale_product_is_kept_in_an_image_and_an_older_image_has_float32(cli, tmp_path):
    graph = product_model("FULLY_CONNECTED")
    (tmp_path / "m.tflite").write_bytes(to_tflite(graph))
    assert cli("compile", "m.tflite", "-o", "new.kimg", "--scale-product", "float64").status == 0
    assert cli("verify", "new.kimg").status == 0
    assert result_for_3(kernlet.Reference("new.kimg"), graph) == 0
    assert result_for_3(kernlet.Simulator(kernlet.compile("new.kimg", cpu="cortex-m0")), graph) == 0
    with zipfile.ZipFile("new.kimg") as new, zipfile.ZipFile("old.kimg", "w") as old:
        manifest = json.loads(new.read("manifest.json"))
        del manifest["options"]["scale_product"], manifest["options"]["signature"]
        for name in new.namelist():
            old.writestr(name, json.dumps(manifest) if name == "manifest.json" else new.read(name))
    assert result_for_3(kernlet.Reference("old.kimg"), graph) == 1
    assert "must be 'float32' or 'float64', not 'double'" in cli("inspect", "m.tflite", "--scale-product", "double").err
