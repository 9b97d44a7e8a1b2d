"""The models and golden outputs in the folders that KERNLET_CORPUS and KERNLET_ACCEPTANCE name."""

import json
import os
from pathlib import Path

import numpy as np
import pytest


def _entries(folder):
    return [entry | {"path": folder / entry["model"]} for entry in json.loads((folder / "index.json").read_text())]


FOLDER = Path(os.environ["KERNLET_CORPUS"]) if os.environ.get("KERNLET_CORPUS") else None
ENTRIES = _entries(FOLDER) if FOLDER else []
ACCEPTANCE_FOLDERS = [Path(name) for name in os.environ.get("KERNLET_ACCEPTANCE", "").split(os.pathsep) if name]
ACCEPTANCE_ENTRIES = [entry for folder in ACCEPTANCE_FOLDERS for entry in _entries(folder)]


def goldens(entry):
    """The inputs of each sample, and its outputs."""
    arrays = np.load(entry["path"].with_suffix(".npz"))

    def by_sample(prefix):
        tensors = [arrays[f"{prefix}{index}"] for index in range(sum(name.startswith(prefix) for name in arrays))]
        return [[np.asarray(tensor[sample]) for tensor in tensors] for sample in range(len(arrays["out0"]))]

    return by_sample("in"), by_sample("out")


def assert_meets_golden(entry, got, expected):
    for ours, golden in zip(got, expected, strict=True):
        assert (ours.dtype, ours.shape) == (golden.dtype, golden.shape)
        is_index = golden.dtype.itemsize >= 4 and golden.dtype.kind == "i"
        if entry["exact"] or is_index or golden.dtype.kind == "b":
            np.testing.assert_array_equal(ours, golden)
        elif golden.dtype.kind == "f":
            np.testing.assert_allclose(ours, golden, rtol=entry["rtol"], atol=entry["atol"])
        else:
            assert np.abs(ours.astype(np.int64) - golden).max() <= entry["max_lsb"]


def entry_named(name):
    """Skips the test if no folder at hand has that model."""
    entry = next((entry for entry in (*ENTRIES, *ACCEPTANCE_ENTRIES) if entry["path"].stem == name), None)
    return entry or pytest.skip(f"neither KERNLET_CORPUS nor KERNLET_ACCEPTANCE has {name}")
