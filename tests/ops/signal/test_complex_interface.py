"""Complex numbers as a model's inputs and outputs."""

import json

import numpy as np

from support.models import ModelBuilder, to_tflite


def test_they_come_from_arrays_and_go_to_json_as_pairs(cli, tmp_path):
    model = ModelBuilder()
    model.add("REVERSE_V2", [model.input((2,), "complex64"), [0]])
    (tmp_path / "model.tflite").write_bytes(to_tflite(model.finish()))
    np.save(tmp_path / "numbers.npy", [[3 + 4j, -1j]])
    (output,) = json.loads(cli("run", "model.tflite", "--inputs", "numbers.npy", "--json").out)["outputs"]
    assert output["values"] == [[[0, -1], [3, 4]]]

    (tmp_path / "numbers.csv").write_text("3,7\n")
    refused = cli("run", "model.tflite", "--inputs", "numbers.csv")
    assert (refused.status, "a table holds no complex numbers" in refused.err) == (2, True)
