import numpy as np
import pytest

from kernlet.ops.base import ALL_TYPES, QUANTIZED
from support.checks import assert_correct, kernels_of, samples_for
from support.cores import BOARD_OF_CORE, assert_same_on_core
from support.models import ModelBuilder
from support.reductions import ARITHMETIC, random_quantization

TUNED_KERNELS = {"sum_8", "sum_8_columns", "sum_16", "sum_f32", "extreme_8", "extreme_16", "extreme_f32"}
# Odd lengths start rows at every alignment. Together they take each tail of each loop, and pass each block size.
ROWS = [(5, length) for length in (2, 3, 4, 7, 16, 33, 127, 131, 256)] + [(35, 9), (2, 1031)]
COLUMNS = [(9, lanes) for lanes in (2, 3, 4, 6, 12, 15, 20, 61)] + [(2, 32), (16, 8), (7, 8), (515, 4), (259, 5)]
SPLIT = [((3, 2, 5, 7), [0, 2]), ((9, 2, 17, 4), [0, 2]), ((30, 3, 5), [0, 2]), ((2, 3, 2, 2, 3, 5), [1, 3, 5])]
CASES = [*((shape, [1]) for shape in ROWS), *((shape, [0]) for shape in COLUMNS), *SPLIT]


def tuned_model():
    """Every case is a view of the start of one input for its type, which keeps the model small enough to send."""
    model = ModelBuilder()
    for dtype in (*QUANTIZED, "float32"):
        quantized = random_quantization(model.rng, dtype) if dtype in QUANTIZED else {}
        source = model.input((max(np.prod(shape) for shape, _ in CASES),), dtype, **quantized)
        for index, (shape, axes) in enumerate(CASES):
            x = model.add("RESHAPE", [model.add("SLICE", [source, [0], [int(np.prod(shape))]]), list(shape)])
            rescaled = random_quantization(model.rng, dtype) if quantized else {}
            model.add("MEAN", [x, axes], **rescaled)
            model.add(("REDUCE_MAX", "REDUCE_MIN")[model.rng.integers(2)], [x, axes], **({} if index % 3 else rescaled))
            if quantized:  # a plain copy of the sum shows every bit of it
                plain = model.add("RESHAPE", [x, list(shape)], dtype=dtype)
                model.add("SUM", [plain, axes], dtype="int32")
    return model.finish()


def general_model():
    model = ModelBuilder()
    for dtype in ALL_TYPES:
        x = model.input((3, 4, 5), dtype)
        for op in (*ARITHMETIC, "CUMSUM"):
            model.add(op, [x, [1]], dtype="int64" if dtype == "bool" else dtype)
        model.add("SUM", [x, [0, 2]], dtype="float16")
        model.add("SUM", [x, [0, 2]], dtype="int16")
        model.add("ARG_MAX", [x, 2], dtype="int64")
    x = model.input((3, 4, 5), "int8", 0.02, 3)
    model.add("REDUCE_PROD", [x, [1]])
    model.add("CUMSUM", [x, 1], reverse=True, scale=0.05)
    return model.finish()


def test_the_twins_agree_with_the_reference():
    assert set(kernels_of(assert_correct(tuned_model()))) - {"copy", "strided_copy"} == TUNED_KERNELS


def test_the_general_kernels_stand_in_for_tuned_ones_that_the_firmware_lacks():
    graph = tuned_model()
    image = assert_correct(graph, kernels=("reduce_integer", "reduce_real", "copy", "strided_copy"))
    assert TUNED_KERNELS.isdisjoint(kernels_of(image))


@pytest.mark.parametrize("cpu", [cpu for cpu in BOARD_OF_CORE if cpu != "cortex-m0"])
def test_tuned_loops_on_each_core(cpu):
    graph = tuned_model()
    assert_same_on_core(graph, cpu, samples_for(graph)[:4])


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc"])
def test_general_kernels_on_each_kind_of_core(cpu):
    graph = general_model()
    assert_same_on_core(graph, cpu, samples_for(graph)[:4])
