"""int8 arithmetic and tables, and the square root."""

import numpy as np

from support.elementwise import Cases


def elementwise():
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
    cases.add("SQRT", [cases.plain((40,))])
    return cases.finish()
