"""Trains examples/digits.onnx, a float classifier from PyTorch, and saves the images to calibrate it on.

Needs `pip install torch onnx onnxscript scikit-learn`.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
HELD_OUT = 200  # the same split as in train_digits.py
CALIBRATION_IMAGES = 128


def main() -> None:
    torch.manual_seed(0)
    digits = load_digits()
    train, _, labels, _ = train_test_split(
        digits.images[:, None] / 16, digits.target, test_size=HELD_OUT, stratify=digits.target, random_state=0
    )
    images, targets = torch.tensor(train, dtype=torch.float32), torch.tensor(labels)
    model = torch.nn.Sequential(
        torch.nn.Conv2d(1, 8, 3, padding=1),
        torch.nn.BatchNorm2d(8),
        torch.nn.ReLU(),
        torch.nn.Conv2d(8, 16, 3, padding=1),
        torch.nn.BatchNorm2d(16),
        torch.nn.ReLU(),
        torch.nn.MaxPool2d(2),
        torch.nn.Flatten(),
        torch.nn.Linear(16 * 4 * 4, 10),
    )
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(20):
        for batch in torch.randperm(len(images)).split(64):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(images[batch]), targets[batch]).backward()
            optimizer.step()
    exported = torch.onnx.export(
        model.eval(), (images[:1],), input_names=["image"], output_names=["logits"]
    ).model_proto
    for node in exported.graph.node:
        del node.metadata_props[:]  # stack traces, which hold the paths of the machine that exported it
    onnx.save(exported, EXAMPLES / "digits.onnx")
    np.save(EXAMPLES / "digits_calibration.npy", images[:CALIBRATION_IMAGES].numpy())


if __name__ == "__main__":
    main()
