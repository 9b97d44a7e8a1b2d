"""The filter bank, and what its channels go through."""

import numpy as np

from kernlet.ir.graph import Node
from kernlet.ir.program import Work
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.assigning import new_state
from kernlet.lowering.common.mapping import map_fields
from kernlet.lowering.rules import lowers
from kernlet.ops.signal import noise
from kernlet.ops.signal.filter_bank import (
    CORRECTION_BITS,
    FILTER_BANK,
    LOG,
    OUTPUT_SCALE,
    SQUARE_ROOT,
    Band,
    bands_of,
    log_corrections,
)


def _trimmed(band: Band) -> Band:
    """Without the zeros that TFLM's tools pad a band with, for alignment."""
    used = np.flatnonzero(band.falling | band.rising)
    taps = slice(used[0], used[-1] + 1) if len(used) else slice(0, 0)
    return Band(band.start + int(taps.start), band.falling[taps], band.rising[taps])


@lowers(FILTER_BANK, kernels=("filter_bank",))
def lower_filter_bank(builder: Builder, node: Node) -> None:
    bands = list(map(_trimmed, bands_of(node)))
    weights = np.vstack([np.column_stack([band.falling, band.rising]) for band in bands]).astype(np.int32)
    offset = -int(weights.min(initial=0))
    fields = {
        "input": builder.read(node.input()),
        "output": builder.write(node.output),
        "bins": node.input().size,
        "channels": node.output.size,
        "bands": builder.constant(np.array([(band.start, len(band.rising)) for band in bands], np.uint16)),
        "weights": builder.constant((weights + offset).astype(np.uint16)),
        "weight_offset": offset,
    }
    builder.emit("filter_bank", fields, weights.size, Work.of_call("filter_bank", band=len(bands), bin=len(weights)))


@lowers(SQUARE_ROOT, kernels=("square_root_u64",))
def lower_square_root(builder: Builder, node: Node) -> None:
    fields = {"map": map_fields(builder, node.input(), node.output), "shift": builder.read(node.input(1))}
    builder.emit("square_root_u64", fields, work=Work.of_call("square_root_u64", element=node.output.size))


@lowers(noise.SPECTRAL_SUBTRACTION, kernels=("subtract_noise",))
def lower_spectral_subtraction(builder: Builder, node: Node) -> None:
    estimates = node.outputs[1]
    fields = {
        "map": map_fields(builder, node.input(), node.output),
        "state": builder.update(new_state(builder, "noise estimate", estimates.derive(quantization=None))),
        "estimates": builder.write(estimates),
        "smoothing": [option.of(node) for option in noise.SMOOTHING],
        "retention": [option.of(node) for option in noise.RETENTION],
        "floor": noise.MIN_SIGNAL_REMAINING.of(node),
        "weight_bits": noise.WEIGHT_BITS.of(node),
        "extra_bits": noise.SMOOTHING_BITS.of(node),
        "clamps": int(noise.CLAMPING.of(node)),
    }
    builder.emit("subtract_noise", fields, work=Work.of_call("subtract_noise", element=node.output.size))


@lowers(noise.PCAN, kernels=("pcan",))
def lower_pcan(builder: Builder, node: Node) -> None:
    source, estimates, gains = node.inputs
    fields = {
        "map": map_fields(builder, source, node.output),
        "noise": builder.read(estimates, lead=0),
        "gains": builder.read(gains),
        "shift": noise.SNR_SHIFT.of(node),
    }
    builder.emit("pcan", fields, work=Work.of_call("pcan", element=source.size))


@lowers(LOG, kernels=("log_u32",))
def lower_log(builder: Builder, node: Node) -> None:
    fields = {
        "map": map_fields(builder, node.input(), node.output),
        "corrections": builder.constant(log_corrections().astype(np.uint16)),
        "shift": CORRECTION_BITS.of(node),
        "scale": OUTPUT_SCALE.of(node),
    }
    builder.emit("log_u32", fields, work=Work.of_call("log_u32", element=node.output.size))
