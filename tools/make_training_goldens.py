"""Writes the losses of PyTorch's training steps, which tests/training/ holds kernlet's to. It needs torch."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from support.twin_networks import GOLDENS, RECIPES, TWINS, lessons_for, parameters_of


def losses_of(twin: Any, recipe: dict[str, Any]) -> list[float]:
    parameters = [torch.tensor(values, requires_grad=True) for values in parameters_of(twin)]
    rate, name = recipe["learning_rate"], recipe.get("loss", "cross_entropy")
    if recipe["optimizer"] == "adam":
        optimizer = torch.optim.Adam(parameters, rate, recipe.get("betas", (0.9, 0.999)), recipe.get("epsilon", 1e-8))
    else:
        optimizer = torch.optim.SGD(parameters, rate, recipe.get("momentum", 0))
    losses = []
    for step, (x, target) in enumerate(lessons_for(twin, name), 1):
        scores = twin.forward(functional, torch.tensor(x), *parameters)
        if name == "mse":
            loss = functional.mse_loss(scores, torch.tensor(target))
        else:
            loss = functional.cross_entropy(scores, torch.tensor([target]))
        loss.backward()
        losses.append(loss.item())
        if step % recipe.get("batch_size", 1) == 0:
            optimizer.step()
            optimizer.zero_grad()
    return losses


if __name__ == "__main__":
    goldens: dict[str, Any] = {
        f"{network} {name}": np.array(losses_of(twin, recipe), np.float32)
        for network, twin in TWINS.items()
        for name, recipe in RECIPES.items()
    }
    np.savez(GOLDENS, **goldens)
    print(f"wrote {len(goldens)} runs of PyTorch {torch.__version__} to {GOLDENS}")
