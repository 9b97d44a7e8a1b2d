"""Prints what each of the quantiser's methods gains on the MNIST networks, for docs/quantization.md.

Takes a folder with index.json, the .onnx files whose entries have "mnist", and mnist_data.npz.
"""

import json
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import kernlet
from kernlet.quantization import quantizer, ranges, weights
from support.quantizing import fidelity_of

# Each column leaves out one method less.
WITHOUT: dict[str, Callable[[], Any]] = {
    "ranges by error": lambda: patch.object(ranges, "least_error_range", ranges.extremes),
    "corrected biases": lambda: patch.object(quantizer, "correct_biases", return_value=None),
    "rounding with feedback": lambda: patch.object(weights.InputMoments, "damped", return_value=None),
    "equalised channels": lambda: patch.object(quantizer, "equalize", return_value=None),
}


def main(folder: Path) -> None:
    data = np.load(folder / "mnist_data.npz")
    calibration, test = (
        (data[name] / 255).astype(np.float32).reshape(-1, 1, 28, 28) for name in ("calibration", "test")
    )
    print("| Network | Min and max |", " | ".join(f"+ {name}" for name in WITHOUT), "| onnxruntime | Float | int8 |")
    for entry in json.loads((folder / "index.json").read_text("utf-8")):
        if "mnist" not in entry:
            continue
        image, found = kernlet.compile(folder / entry["model"]), []
        for first in range(len(WITHOUT) + 1):
            with ExitStack() as stack:
                for leave_out in list(WITHOUT.values())[first:]:
                    stack.enter_context(leave_out())
                found.append(fidelity_of(image, kernlet.quantize(image, calibration), test, labels=data["test_labels"]))
        ratios = [*(each.snr_db for each in found), entry["mnist"]["onnxruntime_int8_snr_db"]]
        cells = [*(f"{ratio:.1f}" for ratio in ratios), *(f"{share:.1%}" for share in found[-1].accuracies)]
        print(f"| {entry['model']} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
