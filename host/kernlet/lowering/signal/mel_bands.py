"""The mel filter bank in float32. Its matrix is nearly all zeros, so each band keeps only the span that is not."""

import numpy as np

from kernlet.ir.graph import Array, Node
from kernlet.ir.program import Work
from kernlet.lowering.builder import Builder
from kernlet.lowering.rules import lowers
from kernlet.ops.signal.mel_bands import MEL_BANDS, TAKES_MAGNITUDES


@lowers(MEL_BANDS, kernels=("mel_bands_f32",))
def lower_mel_bands(builder: Builder, node: Node) -> None:
    matrix = node.input(1).value
    start, stop = _span(np.abs(matrix).sum(axis=0))
    rows = matrix[:, start:stop]
    spans = list(map(_span, rows))
    weights = np.concatenate([row[first:end] for row, (first, end) in zip(rows, spans, strict=True)])
    fields = {
        "input": builder.read(builder.place(node.input()).part(8 * start, 8 * (stop - start))),
        "levels": builder.scratch(4 * (stop - start)),
        "output": builder.write(node.output),
        "bands": builder.constant(np.array([(first, end - first) for first, end in spans], np.uint16)),
        "weights": builder.constant(weights),
        "bin_count": stop - start,
        "band_count": len(spans),
        "takes_magnitudes": TAKES_MAGNITUDES.of(node),
    }
    counts = {"bin": stop - start, "band": len(spans), "weight": len(weights)}
    builder.emit("mel_bands_f32", fields, len(weights), Work("mel_bands_f32", counts))


def _span(weights: Array) -> tuple[int, int]:
    """At least one bin, even of a band so narrow that it lies between two."""
    used = np.flatnonzero(weights)
    return (int(used[0]), int(used[-1]) + 1) if len(used) else (0, 1)
