"""Teaches the int8 digits model to read mirrored digits, on an emulated Cortex-M4, and writes mirrored.tflite."""

from pathlib import Path

import numpy as np

import kernlet

HERE = Path(__file__).parent
TAUGHT, EPOCHS = 140, 5

images = np.load(HERE / "digits_inputs.npy")[:, None, :, ::-1]  # each a batch of one, with its columns reversed
digits = np.loadtxt(HERE / "digits_labels.csv", int, skiprows=1)


def report(title: str, runner: kernlet.Trainer | kernlet.Simulator) -> None:
    guesses = [runner.run(image)[0].argmax() for image in images[TAUGHT:]]
    print(f"{title}: {np.mean(guesses == digits[TAUGHT:]):.0%} of {len(guesses)} held-out digits are read right")


order = np.random.default_rng(0)
with kernlet.Trainer(HERE / "digits.tflite", layers=1, optimizer="adam", board="mps2_an386") as trainer:
    report("before", trainer)
    for epoch in range(1, 1 + EPOCHS):
        losses = [trainer.step(images[index], digits[index]) for index in order.permutation(TAUGHT)]
        print(f"epoch {epoch}: loss {np.mean(losses):.3f}")
    trainer.save("mirrored.tflite")
report("saved in int8", kernlet.Simulator("mirrored.tflite"))
