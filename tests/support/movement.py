"""Random nodes of the operators that move data. Each maker appends one to a model, with inputs of its own."""

import numpy as np


def _pick(model, low, high):
    return int(model.rng.integers(low, high, endpoint=True))


def _sizes(model, rank, most=6):
    return [_pick(model, 1, most) for _ in range(rank)]


def _source(model, dtype, shape=None, most_rank=4):
    shape = _sizes(model, _pick(model, 1, most_rank)) if shape is None else shape
    scaling = {"int8": (0.5, -3), "uint8": (0.5, 7), "int16": (0.5, 0)}.get(dtype, (None, 0))
    return model.input(shape, dtype, *scaling)


def _axis(model, rank):
    return _pick(model, -rank, rank - 1)


def _integers(values):
    return np.array(values, "int32")


def transpose(model, dtype):
    source = _source(model, dtype, _sizes(model, _pick(model, 1, 4), 9))
    model.add("TRANSPOSE", [source, _integers(model.rng.permutation(source.rank))])


def slice_(model, dtype):
    source = _source(model, dtype)
    begin = [_pick(model, 0, size - 1) for size in source.shape]
    counts = [_pick(model, 0, size - first) or -1 for size, first in zip(source.shape, begin, strict=True)]
    model.add("SLICE", [source, begin, counts])


def strided_slice(model, dtype):
    source, bounds = _source(model, dtype), []
    masks = dict.fromkeys(("begin_mask", "end_mask", "shrink_axis_mask"), 0)
    for axis, size in enumerate(source.shape):
        step, first = [1, 1, 2, 3, -1, -2][_pick(model, 0, 5)], _pick(model, 0, size - 1)
        end = _pick(model, first + 1, size + 2) if step > 0 else _pick(model, -2, first - 1) - size
        bounds.append((first - size * _pick(model, 0, 1), end, step))
        for mask in masks:
            masks[mask] |= (_pick(model, 0, 3) == 0 and (step > 0 or mask != "shrink_axis_mask")) << axis
    model.add("STRIDED_SLICE", [source, *map(_integers, zip(*bounds, strict=True))], **masks)


def split(model, dtype):
    shape, count = _sizes(model, _pick(model, 1, 4)), _pick(model, 1, 4)
    axis = _axis(model, len(shape))
    shape[axis] *= count
    source = _source(model, dtype, shape)
    model.add("SPLIT", [axis, source], like=source, count=count, num_splits=count)


def split_v(model, dtype):
    shape, sizes = _sizes(model, _pick(model, 1, 4)), _sizes(model, 3)
    axis = _axis(model, len(shape))
    shape[axis] = sum(sizes)
    sizes[_pick(model, 0, 2)] = -1
    model.add("SPLIT_V", [_source(model, dtype, shape), sizes, axis], count=3, num_splits=3)


def unpack(model, dtype):
    source = _source(model, dtype)
    axis = _axis(model, source.rank)
    model.add("UNPACK", [source], count=source.shape[axis], num=source.shape[axis], axis=axis)


def reverse(model, dtype):
    source = _source(model, dtype)
    first = _pick(model, 0, source.rank - 1)
    model.add("REVERSE_V2", [source, list(range(first, _pick(model, first + 1, source.rank)))])


def concatenation(model, dtype):
    shape, parts = _sizes(model, _pick(model, 1, 4)), []
    axis = _axis(model, len(shape))
    for shape[axis] in _sizes(model, _pick(model, 1, 4)):
        parts.append(_source(model, dtype, shape))
    model.add("CONCATENATION", parts, axis=axis)


def pack(model, dtype):
    shape, count = _sizes(model, _pick(model, 1, 3)), _pick(model, 1, 4)
    parts = [_source(model, dtype, shape) for _ in range(count)]
    model.add("PACK", parts, axis=_axis(model, len(shape) + 1), values_count=count)


def _margins(model, limits):
    return [[_pick(model, 0, limit) * _pick(model, 0, 1) for _ in range(2)] for limit in limits]


def pad(model, dtype):
    source = _source(model, dtype)
    model.add("PAD", [source, _margins(model, [3] * source.rank)])


def pad_v2(model, dtype):
    source, filler = _source(model, dtype), _source(model, dtype, [1])
    if _pick(model, 0, 1):
        model.inputs.remove(filler)
        filler.data = np.array([37], dtype)
    model.add("PADV2", [source, _margins(model, [3] * source.rank), filler])


def mirror_pad(model, dtype):
    source, gap = _source(model, dtype), _pick(model, 0, 1)
    margins = _margins(model, [size - gap for size in source.shape])
    model.add("MIRROR_PAD", [source, margins], mode="REFLECT" if gap else "SYMMETRIC")


def tile(model, dtype):
    source = _source(model, dtype)
    model.add("TILE", [source, _sizes(model, source.rank, 3)])


def broadcast_to(model, dtype):
    shape = _sizes(model, _pick(model, 1, 5))
    kept = [size if _pick(model, 0, 1) else 1 for size in shape[_pick(model, 0, len(shape) - 1) :]]
    model.add("BROADCAST_TO", [_source(model, dtype, kept), shape])


def fill(model, dtype):
    value = _source(model, dtype, ())
    model.add("FILL", [_sizes(model, _pick(model, 1, 4)), value], like=value)


def zeros_like(model, dtype):
    model.add("ZEROS_LIKE", [model.input(_sizes(model, _pick(model, 1, 4)), dtype)])


def space_to_depth(model, dtype):
    block, (batch, height, width, depth) = _pick(model, 1, 3), _sizes(model, 4, 4)
    model.add(
        "SPACE_TO_DEPTH", [_source(model, dtype, (batch, height * block, width * block, depth))], block_size=block
    )


def depth_to_space(model, dtype):
    block, (*outer, depth) = _pick(model, 1, 3), _sizes(model, 4, 4)
    model.add("DEPTH_TO_SPACE", [_source(model, dtype, (*outer, depth * block**2))], block_size=block)


def space_to_batch(model, dtype):
    source = _source(model, dtype, _sizes(model, _pick(model, 3, 4)))
    block = _sizes(model, source.rank - 2, 3)
    margins = _margins(model, [2] * len(block))
    for pair, size, step in zip(margins, source.shape[1:], block, strict=False):
        pair[1] += -(size + sum(pair)) % step
    model.add("SPACE_TO_BATCH_ND", [source, block, margins])


def batch_to_space(model, dtype):
    batch, *sizes = _sizes(model, _pick(model, 3, 4), 4)
    block = _sizes(model, len(sizes) - 1, 3)
    crops = _margins(model, [(size * step - 1) // 2 for size, step in zip(sizes, block, strict=False)])
    model.add("BATCH_TO_SPACE_ND", [_source(model, dtype, (batch * int(np.prod(block)), *sizes)), block, crops])


def _indices(model, shape, limit):
    return model.input(shape, "int32") if _pick(model, 0, 1) else _integers(model.rng.integers(0, limit, shape))


def gather(model, dtype):
    source = _source(model, dtype)
    axis = _axis(model, source.rank)
    shared = _pick(model, 0, axis % source.rank)
    shape = (*source.shape[:shared], *_sizes(model, _pick(model, 0, 2), 3))
    model.add("GATHER", [source, _indices(model, shape, source.shape[axis])], axis=axis, batch_dims=shared)


def gather_nd(model, dtype):
    source = _source(model, dtype)
    shape = (*_sizes(model, _pick(model, 0, 2), 3), _pick(model, 1, source.rank))
    model.add("GATHER_ND", [source, _indices(model, shape, source.shape[: shape[-1]])])


def embedding_lookup(model, dtype):
    table = _source(model, dtype, _sizes(model, _pick(model, 2, 3)))
    model.add("EMBEDDING_LOOKUP", [_indices(model, _sizes(model, 1), table.shape[0]), table], like=table)


def dynamic_update_slice(model, dtype):
    source = _source(model, dtype)
    update = _source(model, dtype, [_pick(model, 1, size) for size in source.shape])
    model.add("DYNAMIC_UPDATE_SLICE", [source, update, _indices(model, (source.rank,), 6)])


MAKERS = (
    *(transpose, slice_, strided_slice, split, split_v, unpack, reverse, concatenation, pack, pad, pad_v2, mirror_pad),
    *(tile, broadcast_to, fill, zeros_like, space_to_depth, depth_to_space, space_to_batch, batch_to_space),
    *(gather, gather_nd, embedding_lookup, dynamic_update_slice),
)
