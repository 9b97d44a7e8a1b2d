from support.price_cases import single
from support.tables import curves

SHAPE = (32, 32)
F32, I32, BOOL = ((SHAPE, dtype) for dtype in ("float32", "int32", "bool"))
S8, OTHER_S8, U8 = (SHAPE, "int8", 0.021, 3), (SHAPE, "int8", 0.033, -8), (SHAPE, "uint8", 0.021, 131)
S16, OTHER_S16 = (SHAPE, "int16", 0.00021), (SHAPE, "int16", 0.00033)


def cases():
    yield from (curves(28, size) for size in (8, 60))
    for op in ("ADD", "MUL"):
        yield single(op, S8, OTHER_S8, scale=0.053)
        yield single(op, S16, OTHER_S16, scale=0.00053)
        yield single(op, F32, F32)
        yield single(op, I32, I32)
    for op in ("MAXIMUM", "SQUARED_DIFFERENCE", "PRELU", "DIV"):
        yield single(op, S8, S8, scale=0.021, zero_point=3)
    for op in ("MAXIMUM", "SQUARED_DIFFERENCE"):
        yield single(op, S16, S16, scale=0.00021)
    yield single("LESS", S8, OTHER_S8, dtype="bool")
    yield single("SELECT_V2", BOOL, S8, S8, dtype="int8", scale=0.021, zero_point=3)
    yield single("QUANTIZE", F32, dtype="int8", scale=0.02)
    yield single("QUANTIZE", F32, dtype="int8", scale=0.02, ties_to_even=True)
    yield single("QUANTIZE", U8, dtype="int8", scale=0.021, zero_point=3)
    yield single("QUANTIZE", S16, dtype="int8", scale=0.05)
    yield single("DEQUANTIZE", S8, dtype="float32")
    yield single("CAST", S8, dtype="float32")
    yield single("ELU", S8)
    yield single("ELU", S16)
    yield single("RSQRT", S16)
    yield single("LOGISTIC", S16, scale=2**-15)
    for op in ("RELU", "ABS", "LOG", "LOGISTIC"):
        yield single(op, F32)
