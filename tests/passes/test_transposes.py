"""The passes that join, cancel and fold transposes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernlet
from kernlet.compiler import number_layers
from kernlet.passes.cancel_transposes import cancel_transposes
from kernlet.passes.fold_dense_transposes import fold_dense_transposes
from kernlet.passes.fold_transposed_reductions import fold_transposed_reductions
from kernlet.passes.join_transposes import join_transposes
from kernlet.passes.remove_dead_nodes import remove_dead_nodes
from kernlet.passes.reshape_idle_transposes import reshape_idle_transposes
from support.checks import assert_correct, assert_verified, samples_for
from support.corpus import FOLDER
from support.layers import Layers
from support.models import ModelBuilder

TO_NHWC, TO_NCHW = [0, 2, 3, 1], [0, 3, 1, 2]


def rewritten(model, *passes):
    graph = model.finish().copy()
    number_layers(graph)
    for rewrite in passes:
        rewrite(graph)
        remove_dead_nodes(graph)
    return graph


def printed(model, *passes):
    """The nodes and the return, once the compiled model has been verified."""
    assert_correct(model.finish())
    return str(rewritten(model, *passes)).splitlines()[len(model.inputs) :]


def transposed(model, tensor, *permutations):
    for permutation in permutations:
        tensor = model.add("TRANSPOSE", [tensor, permutation])
    return tensor


def transposing_steps(image):
    return [step for step in image.step_map.steps if step.kernel in ("transpose", "transpose_bytes", "strided_copy")]


def test_consecutive_transposes_are_joined():
    model = ModelBuilder()
    transposed(model, model.input((2, 3, 4)), [1, 0, 2], [0, -1, 1])
    assert printed(model, join_transposes) == ["%1: float32[3,4,2] = TRANSPOSE(%0, int32[3])", "return %1"]
    assert rewritten(model, join_transposes).nodes[0].layers == (0, 1)


def test_inverse_transposes_vanish_and_equal_ones_are_shared():
    model = ModelBuilder()
    source = model.input((2, 3))
    model.add("ADD", [transposed(model, source, [1, 0], [1, 0]), source])
    model.add("MUL", [transposed(model, source, [1, 0]), transposed(model, source, [1, 0])])
    assert printed(model, join_transposes) == [
        "%1: float32[3,2] = TRANSPOSE(%0, int32[2])",
        "%2: float32[2,3] = ADD(%0, %0)",
        "%3: float32[3,2] = MUL(%1, %1)",
        "return %2, %3",
    ]


def test_transposes_are_joined_across_unit_axes():
    model = ModelBuilder()
    squeezed = model.add("SQUEEZE", [transposed(model, model.input((1, 5, 1, 4)), TO_NCHW)], squeeze_dims=(3,))
    transposed(model, squeezed, [0, 2, 1])
    assert printed(model, join_transposes) == ["%1: float32[1,5,4] = RESHAPE(%0, int32[3])", "return %1"]


def test_a_transpose_that_changes_the_scale_still_does():
    model = ModelBuilder()
    there = transposed(model, model.input((2, 3), "int8", 0.5), [1, 0])
    model.add("DEQUANTIZE", [model.add("TRANSPOSE", [there, [1, 0]], scale=2.0)], dtype="float32")
    assert printed(model, join_transposes)[0] == "%1: int8[2,3] = RESHAPE(%0, int32[2])"


def test_a_transpose_that_moves_no_data_is_a_reshape():
    model = ModelBuilder()
    transposed(model, model.input((1, 5, 1, 4)), [2, 1, 3, 0])
    transposed(model, model.input((1, 5, 1, 4)), TO_NCHW)
    assert printed(model, reshape_idle_transposes)[:2] == [
        "%2: float32[1,5,4,1] = RESHAPE(%0, int32[4])",
        "%3: float32[1,4,5,1] = TRANSPOSE(%1, int32[4])",
    ]


def test_transposes_cancel_across_a_branching_group():
    model = ModelBuilder()
    left, right = (transposed(model, model.input((1, 4, 5, 3)), TO_NCHW) for _ in range(2))
    scaled = model.add("MUL", [left, model.random((3, 1, 1))])
    joined = model.add("CONCATENATION", [model.add("ADD", [scaled, right]), scaled], axis=1)
    padded = model.add("PAD", [joined, [[0, 0], [0, 0], [1, 0], [0, 2]]])
    transposed(model, model.add("SLICE", [padded, [0, 1, 0, 0], [1, 2, -1, -1]]), TO_NHWC)
    assert printed(model, cancel_transposes) == [
        "%2: float32[1,4,5,3] = MUL(%0, float32[1,1,1,3])",
        "%3: float32[1,4,5,3] = ADD(%2, %1)",
        "%4: float32[1,4,5,6] = CONCATENATION(%3, %2)",
        "%5: float32[1,5,7,6] = PAD(%4, int32[4,2])",
        "%6: float32[1,5,7,2] = STRIDED_SLICE(%5, int32[4], int32[4], int32[4])",
        "%7: float32[1,5,7,2] = RESHAPE(%6, int32[4])",
        "return %7",
    ]
    compared = {product.origin.layer for product in kernlet.compile(model.finish()).step_map.products}
    assert compared == {2, 3, 4, 5, 6, 7}


def test_a_transpose_goes_where_the_tensor_is_smallest():
    model = ModelBuilder()
    transposed(model, model.add("DEQUANTIZE", [model.input((4, 5), "int8", 0.5)], dtype="float32"), [1, 0])
    assert printed(model, cancel_transposes)[:2] == [
        "%1: int8[5,4] = TRANSPOSE(%0, int32[2])",
        "%2: float32[5,4] = DEQUANTIZE(%1)",
    ]


def test_a_transpose_stays_where_moving_it_would_make_more():
    model = ModelBuilder()
    model.add("ADD", [transposed(model, model.input((4, 5)), [1, 0]), model.input((5, 4))])
    assert printed(model, cancel_transposes) == printed(model)


def grow(model, tensors):
    """Appends a random node to a graph of int16 tensors of rank 3."""
    rng = model.rng
    tensor, axis = tensors[-1 - int(rng.integers(min(len(tensors), 3)))], int(rng.integers(3))
    twins = [other for other in tensors if other.shape == tensor.shape]
    twin, size = twins[rng.integers(len(twins))], tensor.shape[axis]
    on_axis = np.eye(3, dtype="int32")[axis]
    shuffle = lambda: model.add("TRANSPOSE", [tensor, rng.permutation(3).astype("int32")])  # noqa: E731
    makers = [
        *[shuffle] * 5,
        lambda: model.add("MAXIMUM", [tensor, twin]),
        lambda: model.add("MINIMUM", [model.random(tensor.shape[axis:], "int16"), tensor]),
        lambda: model.add("CONCATENATION", [tensor, twin], axis=axis - 3),
        lambda: model.add("PAD", [tensor, np.outer(on_axis, [1, 2])]),
        lambda: model.add("MIRROR_PAD", [tensor, np.outer(on_axis, [0, 1])], mode="SYMMETRIC"),
        lambda: model.add("TILE", [tensor, on_axis + 1]),
        lambda: model.add("REVERSE_V2", [tensor, [axis]]),
        lambda: model.add("SLICE", [tensor, on_axis * (size // 2), [-1] * 3]),
        lambda: model.add("STRIDED_SLICE", [tensor, [0] * 3, [0] * 3, 1 - 3 * on_axis], begin_mask=7, end_mask=7),
        lambda: model.add("SPLIT_V", [tensor, [-1, size // 2], axis], count=2, num_splits=2)[0],
        lambda: model.add("SPLIT", [axis, tensor], like=tensor, count=2 - size % 2, num_splits=2 - size % 2)[-1],
        lambda: model.add("REDUCE_MAX", [tensor, [axis]], keep_dims=True),
        lambda: model.add("RESHAPE", [tensor, sorted(tensor.shape, key=lambda size: size != 1)]),
    ]
    tensors.append(makers[rng.integers(len(makers))]())


def random_model(seed):
    model = ModelBuilder(seed)
    for shape in ((2, 3, 4), (3, 3, 3), (1, 4, 2)):
        tensors = [model.input(shape, "int16")]
        for _ in range(12):
            grow(model, tensors)
    return model


@given(st.integers(0, 1 << 32))
def test_random_graphs_keep_their_results(seed):
    image = kernlet.compile(random_model(seed).finish())
    assert_verified(image, samples_for(image)[:1])


def test_random_graphs_transpose_fewer_bytes():
    def transposed_bytes(model, *passes):
        graph = rewritten(model, join_transposes, *passes, fold_transposed_reductions, reshape_idle_transposes)
        return sum(node.output.nbytes for node in graph.nodes if node.op == "TRANSPOSE")

    models = list(map(random_model, range(200)))
    before = np.array([transposed_bytes(model) for model in models])
    after = np.array([transposed_bytes(model, cancel_transposes) for model in models])
    assert after.sum() < 0.85 * before.sum()
    assert np.mean(after > before) <= 0.02


@pytest.mark.parametrize("scheme", ["float32", "int8", "uint8", "int16x8"])
def test_transposes_fold_into_the_dense_layers_beside_them(scheme):
    model = ModelBuilder()
    layers = Layers(model, scheme)
    flat = model.add("RESHAPE", [transposed(model, layers.input((2, 3, 4, 5)), TO_NCHW), [2, 60]])
    hidden = layers.layer("FULLY_CONNECTED", flat, (24, 60))
    transposed(model, model.add("RESHAPE", [hidden, [2, 4, 2, 3]]), TO_NHWC)
    assert_correct(model.finish())
    graph = rewritten(model, fold_dense_transposes)
    assert [node.op for node in graph.nodes] == ["RESHAPE", "FULLY_CONNECTED", "RESHAPE"]


def test_a_transpose_that_mixes_rows_is_not_folded():
    model = ModelBuilder()
    model.add("FULLY_CONNECTED", [transposed(model, model.input((4, 6)), [1, 0]), model.random((3, 4))])
    transposed(model, model.add("FULLY_CONNECTED", [model.input((4, 6)), model.random((3, 6))]), [1, 0])
    assert printed(model, fold_dense_transposes) == printed(model)


def test_shared_weights_are_not_reordered():
    model = ModelBuilder()
    source, weights = model.input((1, 4, 6)), model.random((3, 24))
    for rows in (source, transposed(model, source, [0, 2, 1])):
        model.add("FULLY_CONNECTED", [rows, weights])
    assert printed(model, fold_dense_transposes) == printed(model)


def block_as_from_pytorch(model, images, channels):
    """A padded convolution between transposes, with its batch norm and activation left outside them."""
    padded = model.add("PAD", [images, [[0, 0], [0, 0], [1, 1], [1, 1]]])
    weights = model.random((channels, 3, 3, images.shape[1]), limit=0.2)
    operands = [transposed(model, padded, TO_NHWC), weights, model.random((channels,))]
    result = transposed(model, model.add("CONV_2D", operands, padding="VALID", stride_h=1, stride_w=1), TO_NCHW)
    for op in ("MUL", "ADD"):
        result = model.add(op, [result, model.random((1, channels, 1, 1))])
    return model.add("RELU", [result])


@pytest.mark.parametrize("head", ["mean", "flatten"])
def test_a_residual_network_from_pytorch_keeps_one_transpose(head):
    model = ModelBuilder()
    stem = block_as_from_pytorch(model, model.input((1, 3, 6, 5)), 4)
    features = model.add("ADD", [block_as_from_pytorch(model, block_as_from_pytorch(model, stem, 8), 4), stem])
    if head == "mean":
        features = model.add("MEAN", [features, [-1, -2]], keep_dims=True)
    flat = model.add("RESHAPE", [features, [1, -1]])
    model.add("FULLY_CONNECTED", [flat, model.random((3, flat.size))])
    assert len(transposing_steps(assert_correct(model.finish()))) == 1


@pytest.mark.skipif(not FOLDER, reason="needs KERNLET_CORPUS, a folder of models with golden outputs")
@pytest.mark.parametrize(("name", "count"), [("separable", 0), ("cnn_bn", 1), ("cnn_bn_unoptimised", 1), ("conv1d", 1)])
def test_the_corpus_keeps_only_the_transpose_of_its_input(name, count):
    assert len(transposing_steps(kernlet.compile(FOLDER / f"circle/tico_{name}.circle"))) == count
