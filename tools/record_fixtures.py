"""Adds images and their outputs to the fixtures, each under its payload format, until those use every kernel."""

import numpy as np
from seed_images import BUILD, smallest_for_each_kernel

import kernlet
from kernlet.native import c_files
from support.learning import outputs_after_learning

FOLDER = BUILD.parent / "tests/image/fixtures"


def main() -> None:
    covered = {kernel for path in FOLDER.glob("*/*/*.kimg") for kernel in kernlet.load(path).kernels}
    # The largest come first: they cover the most kernels, and the most of each one's layout.
    for seed, image in reversed(smallest_for_each_kernel(8).items()):
        if new := sorted(set(image.kernels) - covered):
            covered.update(new)
            inputs = dict(np.load(seed.with_suffix(".npz")))
            outputs = outputs_after_learning(image, [array[0] for array in inputs.values()])
            path = FOLDER / f"format{image.header.version}" / c_files.kernel_file(new[0]).parent.name / new[0]
            image.save(path.with_suffix(".kimg"))
            results = {f"out{index}": array[None] for index, array in enumerate(outputs)}
            np.savez_compressed(path.with_suffix(".npz"), allow_pickle=False, **inputs, **results)
            print("recorded", *new)


if __name__ == "__main__":
    main()
