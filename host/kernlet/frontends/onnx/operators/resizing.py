"""Resize and Upsample."""

import math
from functools import partial, reduce

import numpy as np

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.call import Call, resolve_axes, translates
from kernlet.frontends.onnx.operators.movement import require_positions, taken
from kernlet.frontends.onnx.operators.windows import as_images, from_images
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Array, Node, Tensor
from kernlet.ops.base import require
from kernlet.ops.movement.resizing import blend_along, nearest_inputs

_TRANSFORMATIONS = (
    *("asymmetric", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel"),
    *("align_corners", "tf_half_pixel_for_nn"),
)
_TFLITE_OPTIONS: tuple[dict[str, bool], ...] = ({}, {"half_pixel_centers": True}, {"align_corners": True})


@translates("Resize", "Upsample", coded=(0,))
def resize(build: Builder, call: Call) -> Value:
    """It works out where each output lies in the input. If TFLite's operators put them elsewhere, it gathers."""
    source, mode = call.input(), call.choice("mode", "nearest", "linear", "cubic", "bilinear")
    require(source.size, f"the input {source} is empty")
    require(mode == "nearest" or source.dtype.kind == "f", f"it interpolates only floats, not {source}")
    targets = {axis: pair for axis, pair in _targets(call).items() if pair != (source.shape[axis], 1)}
    shrinks = any(scale < 1 for _, scale in targets.values())
    require(mode == "nearest" or not (shrinks and call.integer("antialias", 0)), "kernlet has no antialiasing")
    positions = {axis: _positions(call, source.shape[axis], *pair) for axis, pair in targets.items()}
    if mode == "nearest":
        positions = {axis: _nearest(call, each, targets[axis][1]) for axis, each in positions.items()}
    inside = {axis: each.clip(0, source.shape[axis] - 1) for axis, each in positions.items()}
    if mode != "cubic" and (result := _by_kernel(build, source, inside, mode == "nearest")):
        return result
    for axis in positions:
        if mode == "nearest":
            source = taken(build, source, inside[axis], axis)
        else:
            source = _interpolated(build, call, source, axis, positions[axis], mode == "cubic")
    return source


def _targets(call: Call) -> dict[int, tuple[int, float]]:
    """For each axis that is resized, its new size and the scale."""
    source, position = call.input(), 2 if call.op == "Resize" and call.opset >= 11 else 1
    axes = resolve_axes(call.integers("axes") or range(source.rank), source.rank)
    before = [source.shape[axis] for axis in axes]
    if sizes := call.listed(3, "sizes"):
        require(len(sizes) == len(axes), f"it has {len(sizes)} sizes for {len(axes)} axes")
        scales = [after / size for after, size in zip(sizes, before, strict=True)]
        if (policy := call.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")) != "stretch":
            scales = [(min if policy == "not_larger" else max)(scales)] * len(axes)
            sizes = [math.floor(scales[0] * size + 0.5) for size in before]
    else:
        scales = call.constant(position, "scale").ravel().tolist() if call.optional(position) else call.reals("scales")
        require(len(scales) == len(axes) and np.isfinite(scales).all(), f"its scales do not suit {source}")
        # The product is rounded to float32 first, so that 10 times 0.7 is 7.
        sizes = np.clip(np.multiply(scales, before, dtype=np.float32), 0, 2.0**40).astype(np.int64).tolist()
    require(min(sizes, default=1) > 0, f"it cannot resize {source} to {sizes}")
    require_positions(max(sizes, default=0))
    return dict(zip(axes, zip(sizes, scales, strict=True), strict=True))


def _positions(call: Call, size: int, length: int, scale: float) -> Array:
    """Where each output lies along one axis of the input."""
    outputs = np.arange(length)
    match call.choice("coordinate_transformation_mode", *_TRANSFORMATIONS):
        case "asymmetric":
            return np.asarray(outputs / scale)
        case "align_corners":
            return np.asarray(outputs * (size - 1) / max(length - 1, 1))
        case "tf_half_pixel_for_nn":
            return np.asarray((outputs + 0.5) / scale)
        case "pytorch_half_pixel" if length == 1:
            return np.zeros(1)
        case "half_pixel_symmetric":
            return np.asarray((size - length / scale) / 2 + (outputs + 0.5) / scale - 0.5)
    return np.asarray((outputs + 0.5) / scale - 0.5)


def _nearest(call: Call, positions: Array, scale: float) -> Array:
    """A position that misses a tie or a whole number only by the scale's rounding is taken to be on it."""
    halves = np.rint(2 * positions) / 2
    positions = np.where(np.isclose(positions, halves, rtol=2e-7, atol=1e-9), halves, positions)
    older = "floor" if scale >= 1 else "ceil"  # before operator set 11, as onnxruntime does it
    rounded = {
        "floor": np.floor(positions),
        "ceil": np.ceil(positions),
        "round_prefer_floor": np.ceil(positions - 0.5),
        "round_prefer_ceil": np.floor(positions + 0.5),
    }
    mode = call.choice("nearest_mode", *rounded) if "nearest_mode" in call.attributes else older
    return np.asarray(rounded[mode], np.int64)


def _by_kernel(build: Builder, source: Value, positions: dict[int, Array], is_nearest: bool) -> Value | None:
    if source.rank not in (3, 4) or source.dtype != np.float32 or min(positions, default=0) < 2:
        return None
    wanted = [np.zeros(1), *(positions.get(axis, np.arange(source.shape[axis])) for axis in range(2, source.rank))][-2:]
    op, size = "RESIZE_NEAREST_NEIGHBOR" if is_nearest else "RESIZE_BILINEAR", [len(each) for each in wanted]
    before, after = (Tensor(op, source.dtype, (1, *sizes, 1)) for sizes in ((1, *source.shape[2:])[-2:], size))

    def found(node: Node, axis: int) -> Array:
        return nearest_inputs(node, axis) if is_nearest else np.add(*blend_along(node, axis)[::2])

    for options in _TFLITE_OPTIONS:
        trial = Node(op, [before], [after], options)
        if all(np.allclose(found(trial, 1 + at), wanted[at], rtol=1e-6, atol=1e-6) for at in (0, 1)):
            return from_images(build(op, as_images(build, source).tensor, size, like=None, **options), source.rank)
    return None


def _interpolated(build: Builder, call: Call, source: Value, axis: int, positions: Array, is_cubic: bool) -> Value:
    """A weighted sum of the neighbours of each position, along one axis."""
    last = source.shape[axis] - 1
    neighbors = np.floor(positions) + np.array([-1, 0, 1, 2] if is_cubic else [0, 1])[:, None]
    distances = np.abs(neighbors - positions)
    weights = 1 - distances
    if is_cubic:  # Keys's kernel
        a = call.real("cubic_coeff_a", -0.75)
        weights = np.where(
            distances <= 1, np.polyval([a + 2, -a - 3, 0, 1], distances), a * np.polyval([1, -5, 8, -4], distances)
        )
    if call.integer("exclude_outside", 0):
        weights = weights * ((neighbors >= 0) & (neighbors <= last))
        weights /= weights.sum(axis=0)
    along = (len(positions), *[1] * (source.rank - 1 - axis))
    terms = [
        build.elementwise(
            "MUL",
            taken(build, source, indices.clip(0, last).astype(np.int64), axis),
            Value.of(build.constant(shares.reshape(along).astype(source.dtype))),
        )
        for indices, shares in zip(neighbors, weights, strict=True)
    ]
    return reduce(partial(build.elementwise, "ADD"), terms)
