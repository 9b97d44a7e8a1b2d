"""TRANSPOSE."""

from kernlet.graph import Node
from kernlet.lowering.builder import Builder
from kernlet.lowering.copying import CopyAxis, byte_strides, emit_strided_copy
from kernlet.lowering.rules import lowers
from kernlet.ops.transpose import permutation_of


@lowers("TRANSPOSE", kernels=("strided_copy",))
def lower_transpose(builder: Builder, node: Node) -> None:
    source, target, width = node.input(), node.output, node.output.dtype.itemsize
    source_strides = byte_strides(source.shape, width)
    strides = [source_strides[axis] for axis in permutation_of(node)]
    axes = map(CopyAxis, target.shape, strides, byte_strides(target.shape, width))
    emit_strided_copy(builder, source, target, width, axes)
