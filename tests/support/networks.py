"""Layers with random weights and scales that keep their outputs spread out, for tests of whole networks."""

import numpy as np

from support.models import ModelBuilder


class Network(ModelBuilder):
    def image(self, height, width, channels, dtype="int8"):
        return self.input((1, height, width, channels), dtype, 0.02 if dtype == "int8" else None, -7)

    def weighted(self, op, x, shape, axis=0, activation="RELU", **options):
        channels, depth = shape[axis], np.prod(shape) // shape[axis]
        options["fused_activation_function"] = activation
        if x.dtype.kind == "f":
            return self.add(op, [x, self.random(shape, limit=2 / depth**0.5), self.random([channels])], **options)
        scales = self.rng.uniform(0.5, 1.5, channels) / 64 / depth**0.5
        bias = self.random([channels], "int32", 1000, scale=scales * x.scale)
        operands = [x, self.random(shape, "int8", scale=scales, axis=axis), bias]
        return self.add(op, operands, scale=0.02, zero_point=-128 if activation == "RELU" else 5, **options)

    def conv(self, x, channels, size=3, stride=1, padding="SAME", **options):
        window = {"stride_h": stride, "stride_w": stride, "padding": padding}
        return self.weighted("CONV_2D", x, (channels, size, size, x.shape[3]), **window, **options)

    def depthwise(self, x, size=3, stride=1, padding="SAME", **options):
        window = {"stride_h": stride, "stride_w": stride, "padding": padding, "depth_multiplier": 1}
        return self.weighted("DEPTHWISE_CONV_2D", x, (1, size, size, x.shape[3]), 3, **window, **options)

    def dense(self, x, channels, **options):
        return self.weighted("FULLY_CONNECTED", x, (channels, x.shape[-1]), **options)

    def pool(self, op, x, size=2, stride=2, padding="SAME"):
        return self.add(
            op, [x], filter_height=size, filter_width=size, stride_h=stride, stride_w=stride, padding=padding
        )

    def residual(self, x):
        return self.add("ADD", [x, self.conv(self.conv(x, x.shape[3]), x.shape[3], activation="NONE")])
