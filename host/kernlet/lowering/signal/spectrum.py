"""The window, the scaling and the energy."""

import numpy as np

from kernlet.ir.graph import Node
from kernlet.ir.program import Work
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.mapping import map_fields
from kernlet.lowering.rules import lowers, only
from kernlet.native import lib
from kernlet.ops.signal.spectrum import AUTO_SCALE, ENERGY, MICROFRONTEND_AUTO_SCALE, SHIFT, WINDOW, energy_bins


@lowers(WINDOW, kernels=("taper_s16",))
def lower_window(builder: Builder, node: Node) -> None:
    source, weights = node.inputs
    fields = {
        "map": map_fields(builder, source, node.output) | {"count": weights.size},
        "rows": source.size // weights.size,
        "weights": builder.read(weights),
        "shift": SHIFT.of(node),
    }
    builder.emit("taper_s16", fields, source.size, Work.of_call("taper_s16", element=source.size))


@only("a constant window of even length, with weights in (-1, 1] and a shift of up to 14")
def _cannot_saturate(node: Node) -> bool:
    weights, one = node.input(1), 1 << SHIFT.of(node)
    if weights.data is None or weights.size % 2 or SHIFT.of(node) > lib.KL_TAPER_SHIFT:
        return False
    return bool(-one < weights.data.min() and weights.data.max() <= one)


@lowers(WINDOW, kernels=("taper_s16_packed",), when=[_cannot_saturate])
def lower_packed_window(builder: Builder, node: Node) -> None:
    source, weights = node.inputs
    fields = {
        "map": map_fields(builder, source, node.output) | {"count": weights.size // 2},
        "rows": source.size // weights.size,
        "weights": builder.constant(weights.value << np.int16(lib.KL_TAPER_SHIFT - SHIFT.of(node))),
    }
    builder.emit("taper_s16_packed", fields, source.size, Work.of_call("taper_s16_packed", pair=source.size // 2))


@lowers(AUTO_SCALE, MICROFRONTEND_AUTO_SCALE, kernels=("auto_scale_s16",))
def lower_auto_scale(builder: Builder, node: Node) -> None:
    fields = {
        "map": map_fields(builder, node.input(), node.output),
        "shift": builder.write(node.outputs[1]),
        "ignores_lowest": node.op == MICROFRONTEND_AUTO_SCALE,
    }
    builder.emit("auto_scale_s16", fields, work=Work.of_call("auto_scale_s16", element=node.output.size))


@lowers(ENERGY, kernels=("energy_s16",))
def lower_energy(builder: Builder, node: Node) -> None:
    bins = energy_bins(node)
    operands = {"input": builder.read(node.input(), lead=0), "output": builder.write(node.output)}
    fields = {"map": operands | {"count": node.output.size}, "start": bins.start, "end": bins.stop}
    builder.emit("energy_s16", fields, work=Work.of_call("energy_s16", element=node.output.size))
