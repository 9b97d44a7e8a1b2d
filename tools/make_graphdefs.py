"""Writes the GraphDef test files with TensorFlow, each with inputs and TensorFlow's own outputs in a .npz beside it.

Run it with a Python that has TensorFlow: python tools/make_graphdefs.py
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

FOLDER = Path(__file__).resolve().parent.parent / "tests/frontends/graphdefs"
TYPES = ("int8", "int16", "uint8", "uint16", "int32", "int64", "float16", "float32", "float64")

FeedsAndResults = tuple[dict[Any, Any], list[Any]]

v1, raw = tf.compat.v1, tf.raw_ops
generator = np.random.default_rng(0)


def random(shape: int | tuple[int, ...], dtype: str) -> Any:
    """Integers take their whole range, so that sums wrap and means must not."""
    if np.dtype(dtype).kind == "f":
        return generator.uniform(-2, 2, shape).astype(dtype)
    bounds = np.iinfo("int32" if dtype == "int64" else dtype)
    return generator.integers(bounds.min, bounds.max, shape, endpoint=True).astype(dtype)


def typed(dtype: str) -> FeedsAndResults:
    x = v1.placeholder(dtype, (None, 3, 4, 5), "x")
    results = [
        raw.Sum(input=x, axis=[1, -1], keep_dims=True, name="sum"),
        raw.Mean(input=x, axis=np.int64(2), name="mean"),
        raw.Max(input=x, axis=[0, 1, 2, 3], name="max"),
        raw.Min(input=x, axis=[-3], keep_dims=True, name="min"),
        raw.Prod(input=x, axis=[1], name="prod"),
        raw.Transpose(x=x, perm=[3, 1, 0, 2], name="transpose"),
    ]
    return {x: random((1, 3, 4, 5), dtype)}, results


def chained() -> FeedsAndResults:
    first, second = v1.placeholder("float32", (2, 6), "first"), v1.placeholder("uint8", (4,), "second")
    cube = tf.transpose(tf.reshape(tf.identity(first), (2, -1, 2)), (2, 0, 1))
    with tf.control_dependencies([cube, tf.no_op()]):
        widened = tf.cast(second, "int32")
    results = [
        tf.identity(raw.Sum(input=tf.cast(cube, "float64"), axis=[1]), "total"),
        raw.Sum(input=widened, axis=[0], name="count"),
        raw.Sum(input=first, axis=tf.constant([], "int32"), name="no_axes"),
        tf.cast(first, "int16", name="truncated"),
    ]
    return {first: random((2, 6), "float32"), second: random(4, "uint8")}, results


def constants() -> FeedsAndResults:
    """TensorFlow stores a whole array as bytes, and a scalar or a list that ends in repeats as numbers."""
    x = v1.placeholder("float32", (), "x")
    results = [tf.identity(x, "same")]
    for dtype in (*TYPES, "bool"):
        forms = {"whole": np.arange(4).reshape(2, 2).astype(dtype), "short": np.array([0, 3]).astype(dtype).tolist()}
        results += [tf.identity(v1.constant(data, dtype, (2, 2)), f"{form}_{dtype}") for form, data in forms.items()]
    return {x: random((), "float32")}, results


def unsupported() -> FeedsAndResults:
    x = v1.placeholder("float32", (2, 2), "x")
    return {x: random((2, 2), "float32")}, [tf.nn.relu(tf.matmul(x, x, name="dense"), "activation")]


def save(name: str, graph_def: Any, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
    (FOLDER / f"{name}.pb").write_bytes(graph_def.SerializeToString(deterministic=True))
    arrays = {f"in/{key}": value for key, value in inputs.items()} | {f"out/{key}": v for key, v in outputs.items()}
    np.savez_compressed(FOLDER / f"{name}.npz", **arrays)


def save_session(name: str, build: Callable[[], FeedsAndResults]) -> None:
    with tf.Graph().as_default() as graph, v1.Session() as session:
        feeds, results = build()
        outputs = session.run({result.op.name: result for result in results}, feeds)
    save(name, graph.as_graph_def(), {tensor.op.name: value for tensor, value in feeds.items()}, outputs)


def save_frozen_function() -> None:
    function = tf.function(lambda x: tf.reduce_mean(tf.transpose(x, (0, 2, 1)), axis=-1, keepdims=True))
    frozen = convert_variables_to_constants_v2(function.get_concrete_function(tf.TensorSpec((None, 3, 4))))
    x = random((1, 3, 4), "float32")
    save("frozen_function", frozen.graph.as_graph_def(), {"x": x}, {"Identity": function(x).numpy()})


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for type_name in TYPES:
        save_session(type_name, partial(typed, type_name))
    for model in (chained, constants, unsupported):
        save_session(model.__name__, model)
    save_frozen_function()
