"""Transposes, strided copies, fills and gathers."""

import itertools

from support import movement
from support.models import ModelBuilder


def add_transposes(model):
    """Every permutation, then every tile with each remainder, along rows and along columns."""
    source = model.input((2, 3, 5, 17), "int8")
    for permutation in itertools.permutations(range(4)):
        model.add("TRANSPOSE", [source, permutation])
    model.add("TRANSPOSE", [model.input((2, 3), "int8"), [0, 1]])
    sides = [(4, 4), (8, 12), (5, 17), (6, 11), (7, 14), (2, 9), (3, 4), (3, 13), (3, 16)]
    for dtype, (short, long) in itertools.product(("int8", "int16", "float32"), sides):
        for shape in ((short, long), (long, short)):
            model.add("TRANSPOSE", [model.input((2, *shape), dtype), [0, 2, 1]])


def add_runs(model):
    """Every path through the loops, at each alignment. Each input dies, so the output may trail it closely."""
    lengths = [*range(1, 10), 12, 15, 16, 17, 24, 28, 31, 32, 33, 36, 40, 47, 48, 62, 64, 101]
    for length, skipped in itertools.product(lengths, (1, 2, 4)):
        rows = 2 + length % 8
        model.add("SLICE", [model.input((rows, skipped + length), "int8"), [0, skipped], [rows, length]])
    for length in (1, 2, 3, 4, 8, 20, 50):
        model.add("REVERSE_V2", [model.input((7, length), "int8"), [0]])
        model.add("TILE", [model.input((length,), "int8"), [9]])


def add_fills(model):
    for dtype, length, after in itertools.product(("int8", "int16", "float32", "int64"), (1, 2, 3), (1, 11, 50)):
        model.add("PADV2", [model.input((length,), dtype), [[0, after]], model.random((1,), dtype)])


def add_gathers(model):
    for make, dtype in itertools.product((movement.gather, movement.dynamic_update_slice), ("int8", "int16", "int64")):
        make(model, dtype)


def movements():
    model = ModelBuilder()
    for add in (add_transposes, add_runs, add_fills, add_gathers):
        add(model)
    return model.finish()
