"""Packs filters in blocks of channels whose widths leave nothing to pad, as schema/kl_records_direct.h describes."""

from collections.abc import Iterator, Mapping, Sequence

from kernlet.ir.graph import Array, Tensor
from kernlet.ir.program import Region
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.copying import CopyAxis, emit_strided_copy


def block_counts(channels: int, widths: Sequence[int]) -> Mapping[int, int]:
    """How many blocks there are of each width. The widths fall, and the last is 1."""
    counts = {}
    for width in widths:
        counts[width], channels = divmod(channels, width)
    return counts


def blocks_of(filters: Array, widths: Sequence[int]) -> Iterator[Array]:
    """Takes a row for each channel. Gives a [block, position, channel of the block] array for each width."""
    for width, count in block_counts(len(filters), widths).items():
        yield filters[: count * width].reshape(count, width, filters.shape[1]).transpose(0, 2, 1)
        filters = filters[count * width :]


def packed_in_blocks(filters: Array, widths: Sequence[int]) -> bytes:
    return b"".join(blocks.tobytes() for blocks in blocks_of(filters, widths))


def emit_packing(builder: Builder, filters: Tensor, packed: Region, widths: Sequence[int]) -> None:
    """As `packed_in_blocks`, for filters that are known only at run time."""
    item, row, at = filters.dtype.itemsize, filters.nbytes // filters.shape[0], 0
    for width, count in block_counts(filters.shape[0], widths).items():
        axes = (
            CopyAxis(count, width * row, width * row),
            CopyAxis(row // item, item, width * item),
            CopyAxis(width, row, item),
        )
        emit_strided_copy(builder, filters, packed, item, axes, at, at)
        at += count * width * row
