"""Audio front ends' layers, with lengths that leave every remainder of the loops' blocks."""

from kernlet.ops.signal.spectrum import MICROFRONTEND_AUTO_SCALE
from support import signal
from support.models import ModelBuilder


def front_end_layers():
    model = ModelBuilder()
    # Both first radices, with the input ending in each leg and between two.
    for length, samples in ((8, 8), (16, 2), (16, 12), (32, 6), (32, 16), (32, 22), (64, 40), (128, 120), (512, 480)):
        signal.rfft(model, "int16", length, samples, rows=(2,) if length == 32 else ())
    for length in (1, 2, 16, 23, 38):
        signal.window(model, (2, 2 * length), 12, limit=4095)
        signal.auto_scale(model, length)
        signal.auto_scale(model, length, MICROFRONTEND_AUTO_SCALE)
        signal.energy(model, length + 2, length % 3, length)
        signal.bank(model, 30, length)
    signal.bank(model, 30, 9, lowest_weight=-32768)
    signal.square_root(model, 40)
    return model.finish()
