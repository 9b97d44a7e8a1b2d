"""The element-wise kernels give the simulator's bytes on each core."""

import numpy as np
import pytest

from support.checks import assert_correct, kernels_of
from support.cores import assert_same_on_core
from support.elementwise import SPECIAL_FLOATS, Cases
from support.loop_cases.elementwise import elementwise

CORES = ["cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc"]


def test_the_twins_agree_with_the_reference():
    image = assert_correct(elementwise())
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
