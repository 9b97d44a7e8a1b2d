"""Operators that give the same elements another shape or order of axes."""

import math

from kernlet import limits
from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, resolve_axes, translates
from kernlet.frontends.onnx.values import Value
from kernlet.ops.base import require


@translates("Reshape", coded=(0,))
def reshape(build: Builder, call: Call) -> Value:
    source, written = call.input(), call.required_list(1, "sizes")
    require(len(written) <= limits.RANK, f"it gives rank {len(written)}, past the limit of {limits.RANK}")
    copies = not call.integer("allowzero", 0)
    sizes = [source.shape[at] if copies and not size and at < source.rank else size for at, size in enumerate(written)]
    known = math.prod(size for size in sizes if size != -1)
    require(sizes.count(-1) <= (known > 0), f"{source} cannot become {written}")
    return build.view(source, [source.size // known if size == -1 else size for size in sizes])


@translates("Flatten", coded=(0,))
def flatten(build: Builder, call: Call) -> Value:
    source = call.input()
    axis = source.rank if call.integer("axis") == source.rank else call.axis()
    return build.view(source, (math.prod(source.shape[:axis]), math.prod(source.shape[axis:])))


def without_axes(build: Builder, value: Value, axes: list[int]) -> Value:
    return build.view(value, [size for axis, size in enumerate(value.shape) if axis not in axes])


@translates("Squeeze", coded=(0,))
def squeeze(build: Builder, call: Call) -> Value:
    source, written = call.input(), call.listed(1, "axes")
    units = [axis for axis, size in enumerate(source.shape) if size == 1]
    axes = resolve_axes(written, source.rank) if written else units
    require(set(axes) <= set(units), f"the axes {axes} of {source} are not all of size 1")
    return without_axes(build, source, axes)


@translates("Unsqueeze", coded=(0,))
def unsqueeze(build: Builder, call: Call) -> Value:
    source, written = call.input(), call.required_list(1, "axes")
    rank, sizes = source.rank + len(written), iter(source.shape)
    axes = set(resolve_axes(written, rank))
    return build.view(source, [1 if axis in axes else next(sizes) for axis in range(rank)])


@translates("Transpose", coded=(0,))
def transpose(build: Builder, call: Call) -> Value:
    source = call.input()
    permutation = call.integers("perm", list(range(source.rank))[::-1])
    require(sorted(permutation) == list(range(source.rank)), f"{permutation[:16]} is no permutation for {source}")
    return source.transposed(permutation)


@translates("DepthToSpace", "SpaceToDepth", coded=(0,))
def move_blocks(build: Builder, call: Call) -> Value:
    source, block = call.input(), call.integer("blocksize")
    require(source.rank == 4 and block > 0, f"{source} has no blocks of {block}")
    is_depth_last = call.choice("mode", "DCR", "CRD") == "DCR"
    batches, channels, height, width = source.shape
    if call.op == "DepthToSpace":
        depth = channels // block**2
        split = (block, block, depth) if is_depth_last else (depth, block, block)
        blocks = build.view(source, (batches, *split, height, width))
        permutation = (0, 3, 4, 1, 5, 2) if is_depth_last else (0, 1, 4, 2, 5, 3)
        shape = (batches, depth, height * block, width * block)
    else:
        blocks = build.view(source, (batches, channels, height // block, block, width // block, block))
        permutation = (0, 3, 5, 1, 2, 4) if is_depth_last else (0, 1, 3, 5, 2, 4)
        shape = (batches, channels * block**2, height // block, width // block)
    return build.view(blocks.transposed(permutation), shape)
