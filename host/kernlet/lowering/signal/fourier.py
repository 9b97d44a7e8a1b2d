"""Fourier transforms, and the parts of complex numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kernlet.ir.graph import Array, Node, Tensor
from kernlet.ir.program import WORD, Work
from kernlet.lowering.builder import Builder
from kernlet.lowering.candidates import Fields, Offer
from kernlet.lowering.common.copying import CopyAxis, emit_strided_copy
from kernlet.lowering.common.mapping import intermediate, map_fields
from kernlet.lowering.rules import lowers, offers, only
from kernlet.ops.composing import Composer
from kernlet.ops.signal.butterflies import input_order, radices, split_twiddles, twiddles
from kernlet.ops.signal.fourier import FFT_LENGTH, IRFFT, RFFT, transform_size

TYPE_SUFFIXES = {"int16": "s16", "int32": "s32", "float32": "f32"}

_STAGE_RADICES = (5, 3, 2, 4)
_FLOAT = np.dtype(np.float32)


def _stage_twiddles(points: int, dtype: np.dtype[Any], is_inverse: bool) -> Array:
    """In the order in which the stages read them."""
    turns, span = [], 1
    for radix in reversed(radices(points)):
        turns += [k * leg * points // (radix * span) for k in range(1, span) for leg in range(1, radix)]
        span *= radix
    return twiddles(points, dtype, is_inverse).take(np.array(turns, int), axis=0)


def _positions(points: int) -> Array:
    """Where each input goes before the first stage."""
    return np.argsort(input_order(points)).astype(np.uint16)


def _transform(builder: Builder, kernel: str, source: Tensor, target: Tensor, points: int) -> Offer:
    """The rows of a complex tensor count as rows of twice as many floats."""
    dtype, is_inverse = np.zeros(0, source.dtype).real.dtype, kernel.startswith("irfft")
    rows, stages = source.size // source.shape[-1], [radices(points).count(radix) for radix in _STAGE_RADICES]
    flash_bytes = points * (2 + 3 * dtype.itemsize)

    def records() -> Iterator[Fields]:
        roots = twiddles(points, dtype, is_inverse)[[points // 3, points // 5, 2 * points // 5]]
        split = [] if kernel == "fft_f32" else [split_twiddles(points, dtype, is_inverse)]
        yield {
            "input": builder.read(source),
            "output": builder.write(target),
            "rows": rows,
            "values": source.nbytes // rows // dtype.itemsize,
            "points": points,
            "order": builder.constant(_positions(points)),
            "factors": builder.constant(np.vstack([roots, _stage_twiddles(points, dtype, is_inverse), *split])),
            "stages": stages,
        }

    passes = {"point": 1} | {f"radix_{radix}": count for radix, count in zip(_STAGE_RADICES, stages, strict=True)}
    counts = {"call": 1, "row": rows} | {name: rows * points * count for name, count in passes.items()}
    return Offer(kernel, Work(kernel, counts, builder.flash.wait_cycles(flash_bytes, rows)), records, flash_bytes)


@offers(RFFT, kernels=tuple(f"rfft_{suffix}" for suffix in TYPE_SUFFIXES.values()))
@offers(IRFFT, kernels=tuple(f"irfft_{suffix}" for suffix in TYPE_SUFFIXES.values()))
def offer_real_transform(builder: Builder, node: Node) -> Iterator[Offer]:
    kernel = f"{'rfft' if node.op == RFFT else 'irfft'}_{TYPE_SUFFIXES[node.output.dtype.name]}"
    yield _transform(builder, kernel, node.input(), node.output, FFT_LENGTH.of(node) // 2)


@only("an even number of int16 samples, and a length that is a power of two from 8")
def _suits_packing(node: Node) -> bool:
    source, length = node.input(), FFT_LENGTH.of(node)
    return source.dtype == np.int16 and source.shape[-1] % 2 == 0 and length >= 8 and length & (length - 1) == 0


@offers(RFFT, kernels=("rfft_s16_packed",), when=[_suits_packing])
def offer_packed_transform(builder: Builder, node: Node) -> Iterator[Offer]:
    source, points = node.input(), FFT_LENGTH.of(node) // 2
    (*later, first_radix), pairs = radices(points), source.shape[-1] // 2
    rows, butterflies = source.size // source.shape[-1], points // first_radix
    flash_bytes = 2 * butterflies + 3 * points // 2 * WORD

    def records() -> Iterator[Fields]:
        factors = [make(points, source.dtype, False) for make in (_stage_twiddles, split_twiddles)]
        yield {
            "input": builder.read(source),
            "output": builder.write(node.output),
            "rows": rows,
            "pairs": pairs,
            "points": points,
            "first_radix": first_radix,
            "order": builder.constant(_positions(points)[:butterflies]),
            "factors": builder.constant(np.vstack(factors)),
            "zeros": builder.constant(bytes(WORD * min(max(points - pairs, 1), butterflies))),
        }

    counts = {"row": rows, "point": rows * points, "radix_4": rows * points * len(later)}
    work = Work("rfft_s16_packed", counts, builder.flash.wait_cycles(flash_bytes, rows))
    yield Offer("rfft_s16_packed", work, records, flash_bytes)


@lowers("RFFT2D", kernels=("rfft_f32", "fft_f32"), through=("SLICE", "TRANSPOSE"))
def lower_rfft2d(builder: Builder, node: Node) -> None:
    """Transforms the rows, and then the columns as the rows of the transpose. Each kernel pads its own input."""
    compose, source, (height, width) = Composer(builder.lower), node.input(), transform_size(node)
    *outer, rows, columns = source.shape
    if rows > height or columns > width:
        source = compose("SLICE", source, [0] * source.rank, [*outer, min(rows, height), min(columns, width)])
    across = node.output if height == 1 else intermediate(node.output, shape=(*source.shape[:-1], width // 2 + 1))
    builder.emit_best(_transform(builder, "rfft_f32", source, across, width // 2))
    if height > 1:
        swap = [*range(len(outer)), len(outer) + 1, len(outer)]
        down = intermediate(node.output, shape=(*outer, width // 2 + 1, height))
        builder.emit_best(_transform(builder, "fft_f32", compose("TRANSPOSE", across, swap), down, height))
        builder.alias(node.output, builder.place(compose("TRANSPOSE", down, swap)))


@lowers("REAL", "IMAG", kernels=("strided_copy",))
def lower_part(builder: Builder, node: Node) -> None:
    width = _FLOAT.itemsize
    axis = CopyAxis(node.output.size, 2 * width, width)
    emit_strided_copy(builder, node.input(), node.output, width, [axis], source_offset=width * (node.op == "IMAG"))


@lowers("COMPLEX_ABS", kernels=("magnitude_f32",))
def lower_magnitude(builder: Builder, node: Node) -> None:
    fields = {"map": map_fields(builder, node.input(), node.output)}
    builder.emit("magnitude_f32", fields, work=Work.of_call("magnitude_f32", element=node.output.size))
