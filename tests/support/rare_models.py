"""Small files with what no example model has, for tools/fuzz_files.py to start from."""

import numpy as np

from support import signal
from support.detection import nms_model, ssd_model
from support.models import ModelBuilder, to_tflite
from support.recurrent import lstm_variant
from support.stored_forms import add_composite, decoding_model, with_composites, with_listed_compression

_INDICES, _TABLES = [[0, 2, 1], [1, 1, 2]], np.array([[10, 20, 30], [-1, -2, -3]], "int8")


def _reversed_in_a_composite():
    def body(model, x, lengths):
        return [model.add("REVERSE_SEQUENCE", [x, lengths], seq_dim=1), x]

    model = ModelBuilder()
    add_composite(model, body, model.input((2, 3)), model.input((2,), "int32"))
    return with_composites(model.finish())


def _listed_as_compressed():
    model = ModelBuilder()
    model.add("FULLY_CONNECTED", [model.input((1, 3), "int8", 0.1), model.random((2, 3), "int8", scale=(0.5, 0.25))])
    return with_listed_compression(model.finish(), "constant", _INDICES, _TABLES, 2)


def _signal_layers():
    spectra, channels, streams = ModelBuilder(), ModelBuilder(), ModelBuilder()
    signal.window(spectra, (2, 4), 12)
    signal.auto_scale(spectra, 5)
    signal.rfft(spectra, "int16", 16, 12)
    signal.irfft(spectra, "float32", 12)
    signal.energy(spectra, 6, 1, 5)
    spectra.add(
        "COMPLEX_ABS", [spectra.add("RFFT2D", [spectra.input((2, 6)), [2, 8]], dtype="complex64")], dtype="float32"
    )
    signal.bank(channels, 10, 3)
    signal.square_root(channels, 3)
    signal.subtraction(channels, 3)
    signal.pcan(channels, 3, 6)
    signal.log(channels, 3, 3, 64)
    signal.framer(streams, (2, 6), 7, 3, False)
    signal.stacker(streams, 2, 1, 1, 2)
    signal.delay(streams, (2, 3), 4)
    signal.overlap_add(streams, "int16", (2, 4), 2)
    signal.circular_buffer(streams, 3, 2)
    return [model.finish() for model in (spectra, channels, streams)]


def rare_models():
    graphs = [
        nms_model(6, sigma=0.5),
        ssd_model(6, 2, "int8", dequantized=True, max_classes_per_detection=2),
        ssd_model(6, 2, use_regular_nms=True),
        decoding_model(_INDICES, _TABLES, 2, axis=0),
        *_signal_layers(),
    ]
    variant = {"peepholes": True, "width": 2, "proj_clip": 0.5}
    lstms = [lstm_variant(kind, (1, 2, 2), 3, coupled=kind == "int8", **variant) for kind in ("int8", "hybrid")]
    return [*map(to_tflite, graphs), *lstms, _reversed_in_a_composite(), _listed_as_compressed()]
