"""Random layers with weights, in every way that converters type them."""

import math
from typing import NamedTuple

import numpy as np

ACTIVATIONS = ("NONE", "RELU", "RELU6", "RELU_N1_TO_1")


class Scheme(NamedTuple):
    input: str
    weights: str
    bias: str
    output: str | None = None  # if it differs from the input
    per_channel: bool = True
    has_zero_points: bool = False
    is_4bit: bool = False
    is_computed: bool = False  # the weights and the bias are inputs of the model


SCHEMES = {
    "float32": Scheme("float32", "float32", "float32"),
    "float32_computed": Scheme("float32", "float32", "float32", is_computed=True),
    "float16": Scheme("float32", "float16", "float32"),
    "hybrid": Scheme("float32", "int8", "float32"),
    "hybrid_uint8": Scheme("float32", "uint8", "float32", per_channel=False, has_zero_points=True),
    "hybrid_4bit": Scheme("float32", "int8", "float32", is_4bit=True),
    "int8": Scheme("int8", "int8", "int32"),
    "int8_one_scale": Scheme("int8", "int8", "int32", per_channel=False),
    "int8_4bit": Scheme("int8", "int8", "int32", is_4bit=True),
    "int8_to_int16": Scheme("int8", "int8", "int32", "int16", per_channel=False),
    "int8_computed": Scheme("int8", "int8", "int32", per_channel=False, has_zero_points=True, is_computed=True),
    "uint8": Scheme("uint8", "uint8", "int32", per_channel=False, has_zero_points=True),
    "uint8_per_channel": Scheme("uint8", "uint8", "int32", has_zero_points=True),
    "uint8_computed": Scheme("uint8", "uint8", "int32", per_channel=False, has_zero_points=True, is_computed=True),
    "int16x8": Scheme("int16", "int8", "int64"),
    "int16x8_one_scale": Scheme("int16", "int8", "int64", per_channel=False),
    "int16x8_int32_bias": Scheme("int16", "int8", "int32"),
    "int16x4": Scheme("int16", "uint8", "int64", has_zero_points=True, is_4bit=True),
    "int16x16": Scheme("int16", "int16", "int64", has_zero_points=True),
    "int16_computed": Scheme("int16", "int16", "int64", per_channel=False, is_computed=True),
}


class Layers:
    """Appends unconnected layers to a ModelBuilder, with scales that keep most results inside their range."""

    def __init__(self, builder, scheme):
        self.builder, self.rng = builder, builder.rng
        self.scheme = SCHEMES[scheme] if isinstance(scheme, str) else scheme

    def between(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def choice(self, *options):
        return options[self.rng.integers(len(options))]

    def _zero_point(self, dtype):
        return 0 if dtype == "int16" else self.between(-128, 127) + 128 * (dtype == "uint8")

    def input(self, shape):
        dtype = self.scheme.input
        if dtype == "float32":
            return self.builder.input(shape)
        return self.builder.input(shape, dtype, self.rng.uniform(2, 8) / np.iinfo(dtype).max, self._zero_point(dtype))

    def weights(self, shape, axis):
        scheme, dtype = self.scheme, np.dtype(self.scheme.weights)
        if dtype.kind == "f":
            return self.builder.input(shape, dtype) if scheme.is_computed else self.builder.random(shape, dtype)
        low, high = (bound >> 4 * scheme.is_4bit for bound in (np.iinfo(dtype).min, np.iinfo(dtype).max))
        count = shape[axis] if scheme.per_channel else 1
        scales = self.rng.uniform(0.5, 1, count) / high
        zero_points = self.rng.integers(low, high, count, endpoint=True) * scheme.has_zero_points
        if scheme.is_computed:
            return self.builder.input(shape, dtype, scales, zero_points)
        values = self.rng.integers(low, high, shape, endpoint=True)
        weights = self.builder.constant(values, dtype, scales, zero_points, axis)
        weights.is_4bit = scheme.is_4bit
        return weights

    def bias(self, source, weights, channels):
        if self.scheme.bias == "float32":
            return self.builder.input([channels]) if self.scheme.is_computed else self.builder.random([channels])
        scales = weights.quantization.scales * np.float32(source.scale)
        if self.scheme.is_computed:
            return self.builder.input([channels], self.scheme.bias, scales)
        return self.builder.random([channels], self.scheme.bias, limit=int(2 / scales.max()), scale=scales)

    def add(self, op, operands, products, **options):
        dtype = self.scheme.output or self.scheme.input
        if dtype == "float32":
            return self.builder.add(op, operands, dtype=dtype, **options)
        scale = self.rng.uniform(2, 8) * math.sqrt(products) / np.iinfo(dtype).max
        return self.builder.add(op, operands, dtype=dtype, scale=scale, zero_point=self._zero_point(dtype), **options)

    def layer(self, op, source, filter_shape, has_bias=True, before=(), **options):
        """`source` is a tensor or the shape of a new input. Only TRANSPOSE_CONV has operands `before` its filter."""
        source = self.input(source) if isinstance(source, tuple) else source
        axis = 3 if op == "DEPTHWISE_CONV_2D" else 0
        weights = self.weights(filter_shape, axis)
        bias = [self.bias(source, weights, filter_shape[axis])] if has_bias else []
        operands = [*before, weights, source] if before else [source, weights]
        return self.add(op, [*operands, *bias], weights.size // filter_shape[axis], **options)

    def _common_options(self):
        return {"has_bias": self.between(0, 3) > 0, "fused_activation_function": self.choice("NONE", *ACTIVATIONS)}

    def _window(self):
        """A batch, height and width, the filter's height and width, and the options."""
        options = {"padding": self.choice("SAME", "VALID"), **self._common_options()}
        sizes, taps = [self.between(1, 2)], []
        for axis in "hw":
            taps.append(self.between(1, 4))
            options[f"stride_{axis}"] = self.choice(1, 1, 2, 3)
            options[f"dilation_{axis}_factor"] = dilation = self.choice(1, 1, 2, 3)
            sizes.append(self.between(1, 6) + (options["padding"] == "VALID") * (taps[-1] - 1) * dilation)
        return sizes, taps, options

    def convolution(self):
        sizes, taps, options = self._window()
        groups, depth = self.choice(1, 1, 2, 3), self.choice(1, 2, 3, 4, 7, 33)
        filter_shape = (groups * self.between(1, 9), *taps, depth)
        return self.layer("CONV_2D", (*sizes, groups * depth), filter_shape, **options)

    def depthwise(self):
        sizes, taps, options = self._window()
        depth, multiplier = self.between(1, 10), self.choice(1, 1, 2, 3)
        filter_shape = (1, *taps, depth * multiplier)
        return self.layer("DEPTHWISE_CONV_2D", (*sizes, depth), filter_shape, depth_multiplier=multiplier, **options)

    def dense(self):
        depth = self.choice(1, 2, 5, 15, 16, 17, 32, 65, 259, 300)
        shape = (*self.choice((1,), (2,), (4,), (7,), (2, 3)), depth)
        options = {"keep_num_dims": self.choice(False, True), **self._common_options()}
        return self.layer("FULLY_CONNECTED", shape, (self.between(1, 9), depth), **options)

    def transpose_convolution(self):
        options = {"padding": self.choice("SAME", "VALID"), **self._common_options()}
        batches, depth, channels = self.between(1, 2), self.between(1, 9), self.between(1, 5)
        sizes, taps, results = [], [], []
        for axis in "hw":
            sizes.append(self.between(1, 4))
            taps.append(self.between(1, 5))
            options[f"stride_{axis}"] = stride = self.between(1, 3)
            least = (sizes[-1] - 1) * stride + (taps[-1] if options["padding"] == "VALID" else 1)
            results.append(least + self.between(0, stride - 1))
        before = [[batches, *results, channels]]
        return self.layer(
            "TRANSPOSE_CONV", (batches, *sizes, depth), (channels, *taps, depth), before=before, **options
        )

    def matrix_product(self):
        rows, depth, columns = self.between(1, 6), self.choice(1, 3, 4, 9, 20), self.between(1, 6)
        batches = self.choice(((), ()), ((3,), ()), ((), (2,)), ((2, 3), (2, 3)), ((2, 1), (3,)), ((2,), (1, 1)))
        adj_x, adj_y = self.choice(False, True), self.choice(False, True)
        left = self.input((*batches[0], *((depth, rows) if adj_x else (rows, depth))))
        shape = (*batches[1], *((columns, depth) if adj_y else (depth, columns)))
        right = self.weights(shape, len(shape) - 1 - adj_y)
        return self.add("BATCH_MATMUL", [left, right], depth, adj_x=adj_x, adj_y=adj_y)
