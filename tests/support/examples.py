"""The example models and their data."""

from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
DIGITS = EXAMPLES / "digits.tflite"
DIGITS_CIRCLE = EXAMPLES / "digits.circle"
DIGITS_ONNX = EXAMPLES / "digits.onnx"
CALIBRATION = EXAMPLES / "digits_calibration.npy"
INPUTS = EXAMPLES / "digits_inputs.npy"
LABELS = EXAMPLES / "digits_labels.csv"


def digit_images(count=3):
    """Each is one sample for DIGITS, in real values."""
    return np.load(INPUTS)[:count, None]
