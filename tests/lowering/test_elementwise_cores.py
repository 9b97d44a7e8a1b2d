"""The element-wise kernels give the simulator's bytes on each core."""

import numpy as np
import pytest

from support.checks import kernels_of
from support.cores import assert_same_on_core
from support.elementwise import SPECIAL_FLOATS, Cases

CORES = ["cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc"]


@pytest.mark.parametrize("cpu", CORES)
def test_tuned_loops(cpu):
    """Rows of an odd length start at every alignment."""
    cases = Cases()
    for length in (1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 33, 259):
        for op in ("ADD", "SUB", "MUL"):
            operands = [cases.quantized((5, length), "int8"), cases.quantized((length,), "int8")]
            scale = max(tensor.scale for tensor in operands) * cases.rng.uniform(0.3, 3)
            cases.add(op, operands, **{**cases.scaled("int8"), "scale": scale})
        cases.add("ELU", [cases.quantized((length,), "int8")])
    # A factor of 1/8 puts many products on ties.
    cases.add(
        "MUL", [cases.given(np.arange(-20, 20).reshape(shape), "int8", scale=1) for shape in ((40, 1), 40)], scale=8
    )
    image = assert_same_on_core(cases.finish(), cpu, [cases.sample])
    assert all(kernels_of(image).count(kernel) >= 10 for kernel in ("add_s8", "mul_s8", "lookup"))


@pytest.mark.parametrize("cpu", CORES)
def test_floats_and_wide_integers(cpu):
    cases = Cases()
    anywhere = cases.rng.integers(0, 1 << 32, 40).astype(np.uint32).view(np.float32)
    values = np.concatenate([anywhere, np.array(SPECIAL_FLOATS, np.float32), cases.values(45, "float32")])
    x, y = cases.given(values), cases.given(cases.rng.permutation(values))
    for op in [
        "EXP",
        "LOG",
        "SIN",
        "COS",
        "TANH",
        "LOGISTIC",
        "GELU",
        "ELU",
        "SQRT",
        "RSQRT",
        "ROUND",
        "CEIL",
        "RELU6",
    ]:
        cases.add(op, [x])
    for op in ["ADD", "MUL", "DIV", "MAXIMUM", "POW", "FLOOR_MOD"]:
        cases.add(op, [x, y])
    for dtype in ("float16", "float64", "int64", "uint32"):
        cases.add("DIV", [cases.add("CAST", [operand], dtype=dtype) for operand in (x, y)])
    cases.add("QUANTIZE", [x], dtype="int16", scale=0.001)
    for op in ("SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZATION"):
        cases.add(op, [cases.plain((3, 11))], **({"beta": 1.0} if op == "SOFTMAX" else {}))
    for op in ("SUB", "MUL"):
        cases.add(op, [cases.quantized((3, 11), "int16"), cases.quantized((3, 1), "int16")])
    assert_same_on_core(cases.finish(), cpu, [cases.sample])
