"""What to tell a user who gives a file that is no model that kernlet reads. None of them is opened or unpickled."""

from pathlib import PurePath

_EXPORT = 'torch.onnx.export(model.eval(), (example_input,), "model.onnx")'
_PYTORCH = f"it is from PyTorch, so load it there and convert it with {_EXPORT}"
_PROGRAM = 'it is from torch.export, so convert it with torch.onnx.export(torch.export.load({name!r}), f="model.onnx")'
_KERAS = (
    'it is from Keras, so convert it with open("model.tflite", "wb").write('
    "tf.lite.TFLiteConverter.from_keras_model(keras.models.load_model({name!r})).convert())"
)
_BY_SUFFIX = {
    **dict.fromkeys((".pt", ".pth", ".safetensors"), _PYTORCH),
    **dict.fromkeys((".keras", ".h5", ".hdf5"), _KERAS),
    ".pt2": _PROGRAM,
    ".ort": "it is in onnxruntime's own format, so give the .onnx that it came from",
}
_BY_START = {
    b"KNLT": "it is a bare payload, so give the model or the .kimg that it came from",
    b"PK\x03\x04": "it is a zip, so convert it if it is from Keras or PyTorch, or end its name with .kimg if it is one",
    b"\x89HDF": _KERAS,
}


def advice_for(file: bytes, name: str) -> str:
    advice = _BY_SUFFIX.get(PurePath(name).suffix.lower()) or _BY_START.get(file[:4])
    return advice.format(name=name) if advice else f"it starts with {file[:8]!r}"
