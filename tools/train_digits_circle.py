"""Trains examples/digits.circle, a float classifier from PyTorch that takes the inputs of digits.tflite.

Needs `pip install torch tico scikit-learn`.
"""

from pathlib import Path

import tico
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
HELD_OUT = 200  # the same split as in train_digits.py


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
        torch.nn.MaxPool2d(2),
        torch.nn.Flatten(),
        torch.nn.Linear(8 * 4 * 4, 10),
    )
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(200):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), targets).backward()
        optimizer.step()
    tico.convert(model.eval(), (images[:1],)).save(str(EXAMPLES / "digits.circle"))


if __name__ == "__main__":
    main()
