"""Steps that move bytes, for any rule to use."""

from collections.abc import Iterable
from typing import NamedTuple

from kernlet.graph import Array, Shape
from kernlet.lowering.builder import Builder, Operand
from kernlet.native import pack


class CopyAxis(NamedTuple):
    """Strides are in bytes."""

    size: int
    input_stride: int
    output_stride: int


def byte_strides(shape: Shape, width: int) -> list[int]:
    strides = [width] * len(shape)
    for axis in reversed(range(len(shape) - 1)):
        strides[axis] = strides[axis + 1] * shape[axis + 1]
    return strides


def emit_copy(builder: Builder, source: Operand, target: Operand) -> None:
    if size := builder.place(target).size:
        builder.emit("copy", {"input": builder.read(source, lead=0), "output": builder.write(target), "bytes": size})


def emit_fill(builder: Builder, target: Operand, element: Array) -> None:
    if size := builder.place(target).size:
        pattern = list(element.tobytes() * (8 // element.itemsize))
        builder.emit("fill", {"output": builder.write(target), "bytes": size, "pattern": pattern})


def emit_strided_copy(
    builder: Builder,
    source: Operand,
    target: Operand,
    width: int,
    axes: Iterable[CopyAxis],
    source_offset: int = 0,
    target_offset: int = 0,
) -> None:
    """Copies an element of `width` bytes for each position along the axes, starting from the two offsets."""
    merged = _merge([CopyAxis(width, 1, 1), *axes])
    if any(axis.size == 0 for axis in merged):
        return
    run_bytes = merged.pop(0).size if merged and merged[0][1:] == (1, 1) else 1
    table = b"".join(
        pack("kl_copy_axis", {"count": size, "input_stride": input_stride, "output_stride": output_stride})
        for size, input_stride, output_stride in merged
    )
    fields = {
        "input": builder.read(source).at(source_offset),
        "output": builder.write(target).at(target_offset),
        "run_bytes": run_bytes,
        "rank": len(merged),
        "axes": builder.constant(table),
    }
    builder.emit("strided_copy", fields)


def _merge(axes: Iterable[CopyAxis]) -> list[CopyAxis]:
    """In the output's order, innermost first, without unit axes and with adjacent ones joined."""
    merged: list[CopyAxis] = []
    for axis in sorted((axis for axis in axes if axis.size != 1), key=lambda axis: abs(axis.output_stride)):
        inner = merged[-1] if merged else None
        if inner and axis[1:] == (inner.size * inner.input_stride, inner.size * inner.output_stride):
            merged[-1] = inner._replace(size=inner.size * axis.size)
        else:
            merged.append(axis)
    return merged
