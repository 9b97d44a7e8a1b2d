import numpy as np

from kernlet.ops.signal.integer_scaling import SCALE_INTEGERS, Scaling
from kernlet.ops.signal.mel_bands import MEL_BANDS
from support import signal
from support.models import ModelBuilder
from support.signal import graph_of


def _magnitudes_of_a_plane(rows, columns):
    model = ModelBuilder()
    bins = model.add("RFFT2D", [model.input((rows, columns)), [rows, columns]], dtype="complex64")
    model.add("COMPLEX_ABS", [bins], dtype="float32")
    return model.finish()


def _scaled_features(count):
    model = ModelBuilder()
    model.add(SCALE_INTEGERS, [model.input((count,), "int16")], dtype="int8", scaling=Scaling(divisor=26))
    return model.finish()


def _mel_bands(bins, bands, width):
    model, offsets = ModelBuilder(), np.arange(bins) - np.linspace(0, bins - width, bands, dtype=int)[:, None]
    model.add(MEL_BANDS, [model.input((2 * bins,)), model.constant((offsets >= 0) & (offsets < width), "float32")])
    return model.finish()


def cases():
    yield from (_mel_bands(*sizes) for sizes in ((129, 10, 24), (129, 40, 6), (257, 40, 12), (65, 20, 20)))
    for dtype in signal.STORED_TYPES:
        for length in (8, 16, 36, 50, 64, 120, 256):
            yield from (graph_of(transform, dtype, length) for transform in (signal.rfft, signal.irfft))
    yield from (_magnitudes_of_a_plane(rows, 8) for rows in (2, 4, 9, 25, 30, 32))
    for size in (16, 40, 80, 160):
        yield graph_of(signal.window, (2 * size,), 12, 4095)
        yield graph_of(signal.auto_scale, 2 * size)
        yield graph_of(signal.energy, size, 0, size)
        yield graph_of(signal.bank, size // 4, 640 // size)
        yield graph_of(signal.square_root, size)
        yield graph_of(signal.subtraction, size)
        yield graph_of(signal.pcan, size, 6)
        yield graph_of(signal.log, size, 3, 64)
        yield graph_of(signal.framer, (160,), 2 * size, size, True)
        yield from (graph_of(signal.overlap_add, dtype, (1, 2 * size), size) for dtype in ("int16", "float32"))
        yield _scaled_features(size)
