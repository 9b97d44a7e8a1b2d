"""Convolutions, dense layers and matrix products, over every scheme of types."""

import numpy as np
import pytest

import kernlet
from kernlet.native.c_files import kernel_names
from support.checks import assert_correct, assert_matches_oracle, assert_same, kernels_of, samples_for
from support.cores import BUILDS, EVERY_BUILD, assert_same_on_core
from support.layers import SCHEMES, Layers
from support.models import ModelBuilder, to_tflite
from support.oracle import run_oracle

KINDS = ("convolution", "depthwise", "dense", "transpose_convolution", "matrix_product")

# TFLM lacks the other pairs, or reads an int32 bias as int64 in them.
IN_TFLM = {
    "float32": KINDS,
    "int8": KINDS[:4],
    "int8_one_scale": KINDS,
    "int8_4bit": ("convolution", "depthwise"),
    "int8_computed": ("matrix_product",),
    "int16x8": KINDS[:4],
    "int16x8_one_scale": KINDS[:4],
    "int16x8_int32_bias": ("convolution", "dense"),
    "int16_computed": ("matrix_product",),
}


def random_layers(schemes, kinds, count):
    builder = ModelBuilder(seed=list(SCHEMES).index(schemes[0]))
    for scheme in schemes:
        for kind in kinds * count:
            getattr(Layers(builder, scheme), kind)()
    return builder.finish()


@pytest.mark.parametrize("scheme", SCHEMES)
def test_kernels_match_the_reference(scheme):
    assert_correct(random_layers([scheme], KINDS, 5))


@pytest.mark.parametrize(("scheme", "kind"), [(scheme, kind) for scheme in IN_TFLM for kind in IN_TFLM[scheme]])
def test_reference_matches_tflm(scheme, kind):
    assert_matches_oracle(random_layers([scheme], [kind], 20))


def test_float_layers_give_the_very_bytes_of_tflm():
    graph = random_layers(["float32"], KINDS, 6)
    model = to_tflite(graph)
    sample = samples_for(model)[0]
    expected = run_oracle(model, [sample], len(graph.outputs))[0]
    assert_same(kernlet.Simulator(kernlet.compile(model)).run(*sample), expected)


@pytest.mark.parametrize("build", BUILDS if EVERY_BUILD else [{"compiler": "gcc"}, {"compiler": "clang"}], ids=str)
def test_tuned_loops_match_their_twins(build):
    graph = random_layers(["float32", "float16", "int16x8", "int16x4"], ("convolution", "dense", "depthwise"), 2)
    assert_same_on_core(graph, "cortex-m4", samples_for(graph)[:2], **build)


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m55", "rv32imc"])
def test_other_cores_give_the_same_bytes(cpu):
    graph = random_layers(["float16", "hybrid_4bit", "uint8", "int16x8", "int16x16"], KINDS[:3], 1)
    assert_same_on_core(graph, cpu, samples_for(graph)[:2])


@pytest.mark.parametrize("scheme", ["float32", "float16", "int16x8"])
def test_every_short_depth_on_the_core(scheme):
    builder = ModelBuilder()
    for depth in range(1, 18):
        Layers(builder, scheme).layer("FULLY_CONNECTED", (5, depth), (5, depth))
    assert_same_on_core(builder.finish(), "cortex-m4")


@pytest.mark.parametrize("scheme", ["float32", "hybrid", "uint8", "int16x8"])
def test_outputs_may_overwrite_inputs(scheme):
    builder = ModelBuilder()
    layers = Layers(builder, scheme)
    result = source = layers.input((1, 15, 15, 8))
    for op, shape in [("CONV_2D", (8, 3, 3, 8)), ("CONV_2D", (8, 1, 1, 4)), ("DEPTHWISE_CONV_2D", (1, 3, 3, 8))]:
        result = layers.layer(op, result, shape, stride_h=1, stride_w=1)
    layers.layer("FULLY_CONNECTED", result, (8, 8))
    frugal = [name for name in kernel_names() if not name.startswith("depthwise") and not name.endswith("_panel")]
    assert assert_correct(builder.finish(), kernels=frugal).arena_bytes < 1.6 * source.nbytes


@pytest.mark.parametrize(("bias_type", "bias", "result"), [("int64", 1 << 32, 20480), ("int32", 1, 2048)])
def test_sums_past_32_bits_are_kept_or_saturate(bias_type, bias, result):
    builder = ModelBuilder()
    weights = builder.constant(np.full((1, 4096), -128), "int8", scale=1.0)
    operands = [builder.input((2, 4096), "int16", 1.0), weights, builder.constant([bias], bias_type, 1.0)]
    builder.add("FULLY_CONNECTED", operands, scale=2.0**20)
    sample = [np.full((2, 4096), -32768, np.int16)]
    image = assert_correct(builder.finish(), [sample])
    assert kernlet.Simulator(image).run(*sample)[0].tolist() == [[result]] * 2


def test_every_float16_weight_is_widened_exactly():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(-1, 1)
    builder = ModelBuilder()
    builder.add("FULLY_CONNECTED", [builder.input((1, 1)), halves])
    one = np.ones((1, 1), np.float32)
    image = assert_same_on_core(builder.finish(), "cortex-m4", [[one]])
    widened = kernlet.Simulator(image).run(one)[0]
    np.testing.assert_array_equal(widened.T, halves.astype(np.float32))


def test_a_transposed_right_operand():
    builder = ModelBuilder()
    left, right = (builder.input(shape, "int8", 1.0) for shape in ((2, 3, 4), (2, 5, 4)))
    builder.add("BATCH_MATMUL", [left, right], adj_y=True)
    sample = [builder.rng.integers(-5, 6, tensor.shape, np.int8) for tensor in (left, right)]
    image = assert_correct(builder.finish(), [sample])
    assert_same(kernlet.Simulator(image).run(*sample), [sample[0] @ sample[1].swapaxes(1, 2)])


def test_a_constant_right_operand_runs_as_a_dense_layer():
    def kernels(op, shape, axis):
        builder = ModelBuilder()
        layers = Layers(builder, "int8")
        layers.add(op, [layers.input((2, 6, 16)), layers.weights(shape, axis)], 16)
        return kernels_of(assert_correct(builder.finish()))

    assert kernels("BATCH_MATMUL", (16, 8), 1) == kernels("FULLY_CONNECTED", (8, 16), 0)


def upsampling(builder, shape):
    layers = Layers(builder, "int8")
    source, weights = layers.input((1, 4, 4, 8)), layers.weights((3, 4, 4, 8), 0)
    options = {"stride_h": 2, "stride_w": 2, "padding": "SAME", "shape": (1, 8, 8, 3)}
    layers.add("TRANSPOSE_CONV", [shape, weights, source], 32, **options)
    return builder.finish()


def test_transposed_padding_against_the_stride():
    graph = upsampling(ModelBuilder(), [1, 8, 8, 3])
    assert_matches_oracle(graph)
    assert_correct(graph)


def test_an_output_shape_that_is_a_model_input_gives_way_to_the_stored_one():
    builder = ModelBuilder()
    image = assert_correct(upsampling(builder, builder.input([4], "int32")))
    assert [str(info) for info in (*image.inputs, *image.outputs)] == ["int32[4]", "int8[1,4,4,8]", "int8[1,8,8,3]"]


def test_an_output_shape_computed_from_data_is_refused():
    builder = ModelBuilder()
    graph = upsampling(builder, builder.add("RESHAPE", [builder.input([2, 2], "int32"), [4]]))
    with pytest.raises(kernlet.KernletError, match=r"TRANSPOSE_CONV .* the output shape depends on the data"):
        kernlet.compile(graph)
