"""The small images that `make test` leaves in build/seeds, each with a sample in a .npz beside it."""

import sys
from collections import Counter
from functools import cache
from pathlib import Path

import kernlet
from kernlet.native import KERNEL_IDS

BUILD = Path(__file__).resolve().parent.parent / "build"


@cache
def _seeds() -> dict[Path, kernlet.Image]:
    return {path: kernlet.load(path) for path in sorted((BUILD / "seeds").glob("*.kimg"))}


def smallest_for_each_kernel(count: int) -> dict[Path, kernlet.Image]:
    chosen, uses = {}, Counter[str]()
    for path, image in sorted(_seeds().items(), key=lambda item: len(item[1].payload)):
        if any(uses[kernel] < count for kernel in image.kernels):
            uses.update(image.kernels)
            chosen[path] = image
    if missing := sorted(KERNEL_IDS.keys() - uses.keys()):
        sys.exit(f"no seed uses {', '.join(missing)}: run `make test`, which needs a small model for each kernel")
    return chosen
