import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import kernlet
from kernlet.ops.backward import backward_graph
from kernlet.ops.base import OPERATORS, Operator
from kernlet.ops.elementwise.base import Elementwise
from kernlet.ops.flow import INPUT_GRADIENT, POOL_GRADIENT
from support.gradients import assert_gradients_hold, spaced
from support.models import ModelBuilder

SEEDS = st.integers(0, 1 << 16)
SMALL = st.integers(1, 3)
POSITIVE = ("LOG", "SQRT", "RSQRT", "POW", "DIV", "FLOOR_DIV", "FLOOR_MOD")
UNARY = """ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH LEAKY_RELU LOG LOGISTIC NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1
ROUND RSQRT SIGN SIN SQRT SQUARE TANH SOFTMAX LOG_SOFTMAX CAST""".split()  # noqa: SIM905
BINARY = "ADD SUB MUL DIV POW MAXIMUM MINIMUM SQUARED_DIFFERENCE PRELU".split()  # noqa: SIM905
OPTIONS = {"LEAKY_RELU": {"alpha": 0.3}, "SOFTMAX": {"beta": 0.7}}
REDUCTIONS = ("SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN")
RESIZES = ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
POOLS = ("MAX_POOL_2D", "AVERAGE_POOL_2D", "L2_POOL_2D")


def check(op, values, *constants, seed=0, is_sanitized=False, **options):
    model = ModelBuilder()
    model.add(
        op,
        [*(model.input(value.shape) for value in values), *(model.constant(each, "int32") for each in constants)],
        **options,
    )
    assert_gradients_hold(model.finish(), values, np.random.default_rng(seed), is_sanitized)


@pytest.mark.parametrize(
    ("op", "options"), [*((op, OPTIONS.get(op, {})) for op in UNARY), ("GELU", {"approximate": True})]
)
def test_a_function_of_one_value(op, options, rng):
    low, high = (0.5, 4) if op in POSITIVE else (-4, 7) if op in ("RELU6", "HARD_SWISH") else (-3, 3)
    check(op, [spaced(rng, (5, 9), low, high)], is_sanitized=op.startswith("RELU"), **options)


@given(st.sampled_from(BINARY), arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=3), SEEDS)
def test_arithmetic_on_any_shapes(op, shapes, seed):
    check_arithmetic(op, shapes.input_shapes, np.random.default_rng(seed))


@pytest.mark.parametrize("op", BINARY)
def test_arithmetic_that_broadcasts_both_operands(op, rng):
    check_arithmetic(op, [(3, 1, 4), (2, 1)], rng)


def check_arithmetic(op, shapes, rng):
    left, right = (spaced(rng, shape, 0.5 if op in POSITIVE else -2) for shape in shapes)
    check(op, [left, right + np.float32(1 / 32) * (op in ("MAXIMUM", "MINIMUM"))])


@pytest.mark.parametrize("op", ["FLOOR_DIV", "FLOOR_MOD"])
def test_division_with_a_remainder(op):
    check(op, [np.float32([5.5, -3.5, 0.5]), np.float32([2])])


def quarters(rng, *shape):
    return (rng.integers(-2, 3, shape) / 4).astype(np.float32)


def bias_between_kinks(rng, channels):
    """Products of quarters are sixteenths, so no sum with this bias is near an activation's kink."""
    return quarters(rng, channels) + np.float32(1 / 32)


@st.composite
def windows(draw, dilations):
    """The image's size, the filter's, and the options."""
    taps, strides, dilated = (draw(st.tuples(sizes, sizes)) for sizes in (SMALL, SMALL, dilations))
    size = [(count - 1) * gap + draw(st.integers(1, 4)) for count, gap in zip(taps, dilated, strict=True)]
    options = {"stride_h": strides[0], "stride_w": strides[1], "padding": draw(st.sampled_from(["SAME", "VALID"]))}
    return size, taps, dilated, options


@pytest.mark.parametrize("op", ["CONV_2D", "DEPTHWISE_CONV_2D"])
@given(windows(st.integers(1, 2)), st.tuples(st.integers(1, 2), SMALL, SMALL, st.sampled_from([1, 2, 5, 17])), SEEDS)
def test_convolutions(op, window, sizes, seed):
    (size, taps, dilated, options), (batches, groups, depth, channels), rng = window, sizes, np.random.default_rng(seed)
    shape = (groups * channels, *taps, depth) if op == "CONV_2D" else (1, *taps, groups * depth * channels)
    values = [
        quarters(rng, batches, *size, groups * depth),
        quarters(rng, *shape),
        quarters(rng, shape[0 if op == "CONV_2D" else 3]),
    ]
    check(op, values, dilation_h_factor=dilated[0], dilation_w_factor=dilated[1], **options)


@pytest.mark.parametrize("multiplier", [1, 2, 3, 4, 5])
def test_each_kind_of_depthwise_block(multiplier, rng):
    values = [quarters(rng, 2, 3, 2, 5), quarters(rng, 1, 2, 2, 5 * multiplier)]
    check("DEPTHWISE_CONV_2D", values, stride_h=1, stride_w=1, padding="SAME")


@pytest.mark.parametrize("activation", ["RELU", "RELU_N1_TO_1"])
@pytest.mark.parametrize(("op", "shape"), [("CONV_2D", (4, 1, 2, 2)), ("DEPTHWISE_CONV_2D", (1, 2, 1, 4))])
def test_a_convolution_with_an_activation(op, shape, activation, rng):
    values = [quarters(rng, 1, 3, 4, 4), quarters(rng, *shape), bias_between_kinks(rng, 4)]
    check(op, values, stride_h=2, stride_w=1, fused_activation_function=activation, is_sanitized=True)


@given(windows(st.just(1)), st.tuples(st.integers(1, 2), SMALL, SMALL), st.integers(-1, 1), SEEDS)
def test_transposed_convolutions(window, sizes, excess, seed):
    """With `excess`, the output is too small or too large for the input."""
    (size, taps, _, options), (batches, depth, channels), rng = window, sizes, np.random.default_rng(seed)
    strides, spans = (options["stride_h"], options["stride_w"]), taps if options["padding"] == "VALID" else (1, 1)
    pixels = [
        max((whole - span) // stride + 1 + excess, 1) for whole, span, stride in zip(size, spans, strides, strict=True)
    ]
    values = [quarters(rng, channels, *taps, depth), quarters(rng, batches, *pixels, depth), quarters(rng, channels)]
    model = ModelBuilder()
    inputs = [model.input(value.shape) for value in values]
    model.add("TRANSPOSE_CONV", [[batches, *size, channels], *inputs], like=inputs[1], **options)
    assert_gradients_hold(model.finish(), values, rng)


@given(st.sampled_from(RESIZES), st.lists(st.integers(1, 6), min_size=4, max_size=4), st.integers(0, 2), SEEDS)
def test_resizes(op, sizes, mode, seed):
    images = spaced(np.random.default_rng(seed), (2, *sizes[:2], 3))
    check(op, [images], sizes[2:], align_corners=mode == 1, half_pixel_centers=mode == 2)


@given(st.lists(SMALL, max_size=2), st.sampled_from([1, 3, 8, 31]), st.sampled_from([1, 4, 19]), st.booleans())
def test_dense_layers(rows, depth, channels, keeps_axes):
    rng = np.random.default_rng(0)
    values = [quarters(rng, *rows, depth), quarters(rng, channels, depth), bias_between_kinks(rng, channels)]
    activation = "RELU" if depth < 4 else "NONE"
    check("FULLY_CONNECTED", values, keep_num_dims=keeps_axes, fused_activation_function=activation)


@pytest.mark.parametrize("adj_x", [False, True])
@pytest.mark.parametrize("adj_y", [False, True])
def test_matrix_products(adj_x, adj_y, rng):
    left, right = quarters(rng, 2, 1, *(3, 4)[:: -1 if adj_x else 1]), quarters(rng, 3, *(4, 5)[:: -1 if adj_y else 1])
    check("BATCH_MATMUL", [left, right], adj_x=adj_x, adj_y=adj_y)


@given(st.sampled_from(POOLS), windows(st.just(1)), st.integers(1, 2), SEEDS)
def test_pools_of_any_window(op, window, channels, seed):
    (size, taps, _, options), rng = window, np.random.default_rng(seed)
    check(op, [spaced(rng, (2, *size, channels), 0.5, 10)], filter_height=taps[0], filter_width=taps[1], **options)


@pytest.mark.parametrize("op", POOLS)
def test_pools_that_overlap(op, rng):
    options = {"filter_height": 3, "filter_width": 2, "stride_h": 2, "stride_w": 1, "fused_activation_function": "RELU"}
    check(op, [spaced(rng, (1, 4, 3, 2), 0.5, 4)], is_sanitized=True, **options)


@pytest.mark.parametrize("op", REDUCTIONS)
@pytest.mark.parametrize(("axes", "keep_dims"), [([0, 2], False), ([-2], True)])
def test_reductions(op, axes, keep_dims, rng):
    check(op, [spaced(rng, (2, 3, 4))], axes, keep_dims=keep_dims)


MOVEMENTS = [
    ("CUMSUM", [1], {"exclusive": True}),
    ("CUMSUM", [-1], {"reverse": True}),
    ("TRANSPOSE", [[1, 2, 0]], {}),
    ("RESHAPE", [[4, -1]], {}),
    ("EXPAND_DIMS", [1], {}),
    ("SQUEEZE", [], {}),
    ("REVERSE_V2", [[0, 2]], {}),
    ("SLICE", [[1, 0, 1], [1, 2, -1]], {}),
    ("STRIDED_SLICE", [[1, 2, 0], [2, 0, 4], [1, -2, 3]], {"shrink_axis_mask": 1, "end_mask": 2}),
    ("PAD", [[[0, 1], [2, 0], [1, 1]]], {}),
    ("PADV2", [[[0, 0], [0, 0], [1, 0]]], {}),
    ("BROADCAST_TO", [[2, 2, 3, 4]], {}),
    ("UNPACK", [], {"axis": 1, "count": 3}),
    ("SPLIT_V", [[1, 3], 2], {"count": 2}),
]


@pytest.mark.parametrize(("op", "constants", "options"), MOVEMENTS)
def test_movements(op, constants, options, rng):
    check(op, [spaced(rng, (2, 3, 4))], *constants, **options)


JOININGS = {"CONCATENATION": {"axis": 1}, "PACK": {"axis": -1}, "ADD_N": {}}


@pytest.mark.parametrize("op", JOININGS)
def test_joining(op, rng):
    check(op, [spaced(rng, (2, 3 + (op == "CONCATENATION") * extra)) for extra in range(3)], **JOININGS[op])


def test_a_selection_and_a_part_that_is_left_unused(rng):
    model = ModelBuilder()
    x, y = model.input((4, 3)), model.input((3,))
    half = model.add("SPLIT", [model.constant(0, "int32"), x], count=2, like=x)[1]
    model.add(
        "SELECT_V2", [model.add("GREATER", [half, model.constant(0, "float32")], dtype="bool"), half, y], like=half
    )
    assert_gradients_hold(model.finish(), [spaced(rng, (4, 3)), spaced(rng, (3,))], rng)


def test_every_gradient_is_tested_here():
    def has_gradient(operator):
        base, name = (
            (Elementwise, "broadcast_gradient") if isinstance(operator, Elementwise) else (Operator, "gradient")
        )
        return getattr(type(operator), name) is not getattr(base, name) and not operator.is_internal

    others = "FLOOR_DIV FLOOR_MOD CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED BATCH_MATMUL SPLIT SELECT_V2".split()  # noqa: SIM905
    tested = {
        "TRANSPOSE_CONV",
        *RESIZES,
        *UNARY,
        *BINARY,
        *REDUCTIONS,
        *POOLS,
        *JOININGS,
        *others,
        *(op for op, *_ in MOVEMENTS),
    }
    assert {op for op, operator in OPERATORS.items() if has_gradient(operator)} == tested


def test_an_operator_without_one_is_refused_by_name():
    model = ModelBuilder()
    model.add("L2_NORMALIZATION", [model.input((1, 4))])
    with pytest.raises(kernlet.UsageError, match=r"^L2_NORMALIZATION has no gradient$"):
        backward_graph(model.finish())


@pytest.mark.parametrize("op", [INPUT_GRADIENT, POOL_GRADIENT])
def test_a_stored_gradient_of_other_shapes_is_refused(op):
    model = ModelBuilder()
    x = model.input((1, 4, 4, 2))
    if op == POOL_GRADIENT:
        model.add("AVERAGE_POOL_2D", [x], filter_height=2, filter_width=2, stride_h=2, stride_w=2)
    else:
        model.add("CONV_2D", [x, model.random((2, 1, 1, 2))], stride_h=2, stride_w=2)
    with pytest.raises(
        kernlet.UnsupportedModelError, match=r"float32\[1,3,2,2\] is not the gradient of float32\[1,2,2,2\]"
    ):
        kernlet.compile(backward_graph(model.finish()), input_shapes={0: (1, 3, 2, 2)})
