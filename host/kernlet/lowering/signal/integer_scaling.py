"""A run of int32 arithmetic with constants, in one step."""

from kernlet.ir.graph import Node
from kernlet.ir.program import Work
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.mapping import map_fields
from kernlet.lowering.rules import lowers
from kernlet.native import TYPE_IDS
from kernlet.ops.signal.integer_scaling import SCALE_INTEGERS, SCALING


@lowers(SCALE_INTEGERS, kernels=("scale_integers",))
def lower_integer_scaling(builder: Builder, node: Node) -> None:
    types = {"input_type": TYPE_IDS[node.input().dtype], "output_width": node.output.dtype.itemsize}
    fields = {"map": map_fields(builder, node.input(), node.output), **types, **SCALING.of(node)._asdict()}
    builder.emit("scale_integers", fields, work=Work.of_call("scale_integers", element=node.output.size))
