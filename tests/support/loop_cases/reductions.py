"""Sums, means and extremes."""

import numpy as np

from kernlet.ops.base import QUANTIZED
from support.models import ModelBuilder
from support.reductions import random_quantization

# Odd lengths start rows at every alignment. Together they take each tail of each loop, and pass each block size.
ROWS = [(5, length) for length in (2, 3, 4, 7, 16, 33, 127, 131, 256)] + [(35, 9), (2, 1031)]
COLUMNS = [(9, lanes) for lanes in (2, 3, 4, 6, 12, 15, 20, 61)] + [(2, 32), (16, 8), (7, 8), (515, 4), (259, 5)]
SPLIT = [((3, 2, 5, 7), [0, 2]), ((9, 2, 17, 4), [0, 2]), ((30, 3, 5), [0, 2]), ((2, 3, 2, 2, 3, 5), [1, 3, 5])]
CASES = [*((shape, [1]) for shape in ROWS), *((shape, [0]) for shape in COLUMNS), *SPLIT]


def reductions():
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
