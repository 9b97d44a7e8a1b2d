"""The accuracy of the bytes that ship."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kernlet.data.clips import Clips, decide
from kernlet.data.scoring import Score, predict, score
from kernlet.image.image import Image
from kernlet.ir.graph import Array
from kernlet.runners.simulator import Simulator


def measure_accuracy(image: Image, samples: Iterable[Sequence[Array]], labels: Array, resets: bool) -> Score:
    """In the simulator. With `resets` the state is cleared before each sample, as it always is before a clip."""
    simulator, info = Simulator(image), image.outputs[0]
    if isinstance(samples, Clips):
        decisions = (decide((outputs[0] for _, outputs in simulator.listen(sound)), info) for sound in samples.sounds())
        return score(labels, np.array([decision.label for decision in decisions]))

    def scores() -> Iterator[Array]:
        for sample in samples:
            if resets:
                simulator.reset()
            yield simulator.run(*sample)[0]

    return score(labels, predict(scores(), info))
