"""Seeded random whole graphs: branches, shared tensors, concatenations, slices, state, IF and WHILE.

Tensors are tiny, so a graph costs little. What matters is how the layers are wired together.
"""

import math
from typing import NamedTuple

import numpy as np

import kernlet
from kernlet.ir.graph import Graph, Tensor
from kernlet.targets.cores import TARGETS
from support.checks import assert_verified
from support.layers import ACTIVATIONS, SCHEMES, Layers
from support.models import ModelBuilder, to_tflite
from support.recurrent import lstm_model, svdf_model
from support.subgraphs import add_counted_loop, add_if, assign, call_once, handle, read

_MOST_ELEMENTS = 1024
_MOST_NESTING = 2
_SAMPLES = 3  # consecutive calls, so that state is carried over twice


class Case(NamedTuple):
    graph: Graph
    scheme: str
    options: dict
    samples: list


def random_case(seed):
    model = ModelBuilder(seed)
    scheme = list(SCHEMES)[model.rng.integers(len(SCHEMES))]
    grower = _Grower(model, SCHEMES[scheme], [], {}, nesting=0)
    shape = (grower.choice(1, 1, 1, 2), grower.choice(1, 1, 2, 4, 7, 12), *grower.rng.integers(1, 9, 2).tolist())
    grower.tensors += [grower.new_input(shape) for _ in range(grower.between(1, 2))]
    grower.declare_variables(grower.choice(0, 0, 1, 2))
    grower.grow(grower.between(2, 12))
    graph = model.finish(*grower.choose_outputs())
    options = {"cpu": grower.choice(*TARGETS), "optimize": grower.choice("speed", "ram")}
    samples = [[model.random(x.shape, x.dtype).value for x in graph.inputs] for _ in range(_SAMPLES)]
    if grower.between(0, 2) == 0:
        regions = {"fast": grower.choice(16, 128, 1024), "next": grower.choice(64, 512), "rest": 1 << 20}
        options |= {"regions": regions, "separate_state": grower.between(0, 1) == 1}
    return Case(graph, scheme, options, samples)


def check_case(case):
    """Compiles the graph, and compares the simulator with the reference at every layer."""
    image = kernlet.compile(to_tflite(case.graph), **case.options)
    assert_verified(image, case.samples)
    return image


class _Grower(Layers):
    """Adds random nodes to one graph or subgraph. Every tensor in `tensors` has rank 4 and the scheme's input type.

    A move takes a tensor and returns the new tensors. Floats stay near 1, so that rounding is no cause of a mismatch.
    """

    def __init__(self, builder, scheme, tensors, variables, nesting):
        super().__init__(builder, scheme._replace(is_computed=False) if nesting else scheme)
        self.tensors, self.variables, self.nesting = tensors, variables, nesting
        self.dtype, self.node = scheme.input, builder.add
        self.is_float = self.dtype == "float32"

    def grow(self, count):
        moves = [self.unary, self.binary, self.concatenation, self.slice] * 3 + [self.convolve] * 2
        moves += [self.split, self.reshape, self.transpose, self.pad, self.pool, self.reduce, self.project]
        moves += [self.convert, self.select, self.gather, self.update, self.scatter, self.pack, self.idle]
        moves += [self.read_state, self.write_state, self.delay_line] * bool(self.variables)
        moves += [self.recur] * (self.dtype != "uint8")
        moves += [self.branch, self.loop] * (self.nesting < _MOST_NESTING)
        for _ in range(count):
            self.tensors += [made for made in self.choice(*moves)(self.pick()) if made.size <= _MOST_ELEMENTS]

    def choose_outputs(self):
        """Most of the tensors that nothing uses, and some others: inputs, intermediate results and repeats."""
        used = {tensor for node in self.builder.nodes for tensor in node.inputs}
        outputs = [tensor for tensor in self.tensors if tensor not in used and self.between(0, 5)]
        outputs += [self.choice(*self.tensors, *outputs) for _ in range(self.choice(0, 0, 1, 2) or not outputs)]
        return [outputs[index] for index in self.rng.permutation(len(outputs))]

    # Operands

    def pick(self):
        """Often the latest tensor, which makes chains. Otherwise any, which makes branches."""
        return self.choice(self.tensors[-1], self.choice(*self.tensors))

    def new_scale(self):
        """Arguments for a node whose output has a quantisation of its own."""
        if self.is_float:
            return {}
        scale = self.rng.uniform(2, 8) / np.iinfo(self.dtype).max
        return {"dtype": self.dtype, "scale": scale, "zero_point": self._zero_point(self.dtype)}

    def new_input(self, shape):
        return self.builder.input(shape, **self.new_scale())

    def constant_like(self, like, shape):
        constant = self.builder.random(shape, self.dtype)
        constant.quantization = like.quantization
        return constant

    def partner(self, like, shape=None):
        """Some tensor with the quantisation of `like`, and with its shape unless another is given."""
        shape = tuple(shape or like.shape)
        fitting = [tensor for tensor in self.tensors if tensor.shape == shape]
        return self.conform(self.choice(self.pick(), *fitting, *fitting), like, shape)

    def conform(self, x, like, shape):
        if x.shape != shape:
            size, flat = math.prod(shape), self.node("RESHAPE", [x, [x.size]])
            if x.size < size:
                flat = self.node("TILE", [flat, [math.ceil(size / x.size)]])
            x = self.node("RESHAPE", [self.node("SLICE", [flat, [self.between(0, flat.size - size)], [size]]), shape])
        return x if x.quantization == like.quantization else self.node("QUANTIZE", [x], like=like)

    def axis(self, x):
        """Often the outermost axis that is not 1, along which parts are contiguous and need no copy."""
        return self.choice(next((axis for axis, size in enumerate(x.shape) if size > 1), 0), self.between(0, 3))

    def bounded(self, x):
        return self.node("RELU_N1_TO_1", [x]) if self.is_float else x

    # Arithmetic

    def unary(self, x):
        op = self.choice("RELU", "RELU6", "LEAKY_RELU", "ABS", "NEG", "TANH", "LOGISTIC")
        if op in ("TANH", "LOGISTIC") and self.dtype == "int16":
            return [self.node(op, [x], scale=2.0**-15)]
        options = {"alpha": 0.25} if op == "LEAKY_RELU" else {}
        return [self.node(op, [x], **self.new_scale(), **options)]

    def binary(self, x):
        op = self.choice("ADD", "ADD", "SUB", "MUL", "MAXIMUM")
        other = self.partner(x) if self.between(0, 3) else self.constant_like(x, self.choice(x.shape[3:], (1,)))
        if op == "MAXIMUM":
            return [self.node(op, [x, other])]
        operands = [x, self.bounded(other) if op == "MUL" else other][:: self.choice(1, -1)]
        return [self.node(op, operands, **self.new_scale(), fused_activation_function=self.choice(*ACTIVATIONS))]

    def _weighted(self, op, x, filter_shape, **options):
        result = self.layer(op, x, filter_shape, **self._common_options(), **options)
        if result.dtype != self.dtype:
            return self.node("QUANTIZE", [result], **self.new_scale())
        return self.node("MUL", [result, filter_shape[0] / math.prod(filter_shape)]) if self.is_float else result

    def convolve(self, x):
        """Sometimes a chain, which `optimize="ram"` can run in patches."""
        results = []
        for _ in range(self.choice(1, 1, 2, 3)):
            size, stride, depth = self.choice(1, 2, 3, 3), self.choice(1, 1, 2), x.shape[3]
            padding = self.choice("SAME", "VALID") if size <= min(x.shape[1:3]) else "SAME"
            window = {"stride_h": stride, "stride_w": stride, "padding": padding}
            if self.between(0, 2):
                x = self._weighted("CONV_2D", x, (self.choice(1, 3, 4, 8, 16), size, size, depth), **window)
            else:
                x = self._weighted("DEPTHWISE_CONV_2D", x, (1, size, size, depth), depth_multiplier=1, **window)
            results.append(x)
        return results[self.choice(0, -1, -1) :]

    def project(self, x):
        return [self._weighted("FULLY_CONNECTED", x, (self.between(1, 9), x.shape[3]), keep_num_dims=True)]

    def pool(self, x):
        size, stride = self.between(1, 3), self.between(1, 2)
        window = {"filter_height": size, "filter_width": size, "stride_h": stride, "stride_w": stride}
        return [self.node(self.choice("MAX_POOL_2D", "AVERAGE_POOL_2D"), [x], padding="SAME", **window)]

    def reduce(self, x):
        axes = sorted({self.axis(x), self.axis(x)})
        return [self.node(self.choice("MEAN", "REDUCE_MAX"), [x, axes], keep_dims=True)]

    def convert(self, x):
        """Through another type and back. An int8 round trip of floats would magnify their rounding errors."""
        if self.is_float:
            wide = self.node("CAST", [x], dtype="float64")
            return [self.node("CAST", [wide], dtype="float32")]
        real = self.node("DEQUANTIZE", [x], dtype="float32")
        return [self.node("QUANTIZE", [self.choice(real, self.node("NEG", [real]))], **self.new_scale())]

    def select(self, x):
        return [
            self.node("SELECT_V2", [self.builder.constant(self.rng.random(x.shape) < 0.5), x, self.partner(x)], like=x)
        ]

    # Movement

    def concatenation(self, x):
        axis, parts = self.axis(x), [x]
        for _ in range(self.between(1, 3)):
            shape = (*x.shape[:axis], self.choice(x.shape[axis], self.between(1, 4)), *x.shape[axis + 1 :])
            parts.append(self.partner(x, shape) if self.between(0, 5) else self.constant_like(x, shape))
        parts = [parts[index] for index in self.rng.permutation(len(parts))]
        return [self.node("CONCATENATION", parts, axis=axis, **self.choice({}, {}, {}, self.new_scale()))]

    def slice(self, x):
        axis, begin, end, strides = self.axis(x), [0] * 4, list(x.shape), [1] * 4
        begin[axis] = self.between(0, end[axis] - 1)
        end[axis], strides[axis] = self.between(begin[axis] + 1, end[axis]), self.choice(1, 1, 1, 2)
        return [self.node("STRIDED_SLICE", [x, begin, end, strides])]

    def split(self, x):
        axis = self.axis(x)
        cuts = sorted({0, x.shape[axis], *self.rng.integers(x.shape[axis], size=2).tolist()})
        sizes = np.diff(cuts).tolist()
        return self.node("SPLIT_V", [x, sizes, axis], count=len(sizes), num_splits=len(sizes))

    def reshape(self, x):
        return [self.node("RESHAPE", [x, self.rng.permutation(x.shape).tolist()])]

    def transpose(self, x):
        return [self.node("TRANSPOSE", [x, self.choice([0, 3, 1, 2], [0, 2, 3, 1], self.rng.permutation(4).tolist())])]

    def pad(self, x):
        padded = self.choice((self.axis(x),), (1, 2))
        amounts = [[self.between(0, 2), self.between(0, 2)] if axis in padded else [0, 0] for axis in range(4)]
        return [self.node("PAD", [x, amounts])]

    def gather(self, x):
        axis = self.axis(x)
        return [self.node("GATHER", [x, self.rng.integers(x.shape[axis], size=self.between(1, 3)).tolist()], axis=axis)]

    def update(self, x, position=None):
        """Overwrites one position along an axis."""
        is_moved = np.arange(4) == self.axis(x)
        start = self.node("MUL", [position, is_moved.astype("int32")]) if position else is_moved.astype("int32")
        return [self.node("DYNAMIC_UPDATE_SLICE", [x, self.partner(x, np.where(is_moved, 1, x.shape).tolist()), start])]

    def scatter(self, x):
        """Adds up the rows at random positions, of which some are out of range."""
        rows = self.between(1, 20)
        positions = self.rng.integers(0, [x.shape[0], rows], (*x.shape[:2], 2), "int32", endpoint=True)
        return [self.node("SCATTER_ND", [positions, x, [x.shape[0], rows, *x.shape[2:]]], like=x)]

    def pack(self, x):
        packed = self.node("PACK", [x, self.partner(x)], values_count=2, axis=self.axis(x))
        axis = packed.shape.index(2)
        return self.node("UNPACK", [packed], count=2, num=2, axis=axis)

    def idle(self, x):
        """Operators that change nothing, and so become another name for their input."""
        op, *operands = self.choice(("CONCATENATION",), ("PAD", [[0, 0]] * 4), ("TILE", [1] * 4))
        return [self.node(op, [x, *operands])]

    # State

    def declare_variables(self, count):
        self.variables |= {f"variable{index}": self.tensors[0].derive() for index in range(count)}
        if self.variables and self.between(0, 1):
            values = {name: self.constant_like(like, like.shape) for name, like in self.variables.items()}

            def initialize(inner):
                for name, value in values.items():
                    assign(inner, handle(inner, name), value)

            call_once(self.builder, initialize)

    def _variable(self):
        name = self.choice(*self.variables)
        return handle(self.builder, name), self.variables[name]

    def read_state(self, _):
        return [read(self.builder, *self._variable())]

    def write_state(self, x):
        variable, like = self._variable()
        assign(self.builder, variable, self.conform(x, like, like.shape))
        return []

    def delay_line(self, x):
        """As in a streaming model: a new frame is appended to the state, and the oldest one is dropped."""
        variable, like = self._variable()
        axis, history = self.axis(like), read(self.builder, variable, like)
        frame = self.conform(x, like, (*like.shape[:axis], 1, *like.shape[axis + 1 :]))
        line = self.node("CONCATENATION", [history, frame], axis=axis)
        assign(self.builder, variable, self.node("SLICE", [line, [int(at == axis) for at in range(4)], like.shape]))
        return [history, line]

    def recur(self, x):
        """An LSTM or an SVDF, whose state is a variable tensor."""
        depth, units, seed = x.shape[3], self.between(1, 5), self.between(0, 1000)
        if self.dtype == "int16" or self.between(0, 1):
            (node,) = lstm_model(self.dtype, (1, self.between(1, 3), depth), units, seed=seed).nodes
        else:
            (node,) = svdf_model(self.dtype, 1, depth, units, rank=2, memory=3, seed=seed).nodes
        node.operands[0] = self.conform(x, node.input(), node.input().shape)
        self.builder.nodes.append(node)
        return [self.node("RESHAPE", [node.output, [1, 1, -1, units]])]

    # Control flow

    def _subgraph(self, inner, parameters, arguments, results, position=None):
        """Grows a subgraph, and gives a tensor like each of `results`. Some may be parameters, and some the same."""
        inner.rng = self.rng
        for parameter, argument in zip(parameters, arguments, strict=True):
            parameter.quantization = argument.quantization
        grower = _Grower(inner, self.scheme, list(parameters), self.variables, self.nesting + 1)
        if position and self.between(0, 1):
            grower.tensors += grower.update(grower.pick(), position)
        grower.grow(self.between(0, 3))
        return [grower.partner(like) for like in results]

    def _arguments(self, x):
        return [x, *(self.pick() for _ in range(self.between(0, 2)))]

    def _like(self, outputs, results):
        for output, result in zip(outputs, results, strict=True):
            output.quantization = result.quantization
        return outputs

    def branch(self, x):
        """The condition looks at one element of the first argument of the graph, so it changes from call to call."""
        first = self.tensors[0]
        element = self.node("SLICE", [self.node("RESHAPE", [first, [first.size]]), [0], [1]])
        threshold = Tensor.constant(
            "threshold", np.array([0.1 if self.is_float else 60], self.dtype), first.quantization
        )
        condition = self.node("GREATER", [element, threshold], dtype="bool")
        arguments, results = self._arguments(x), self._arguments(x)

        def side(inner, *parameters):
            return self._subgraph(inner, parameters, arguments, results)

        return self._like(add_if(self.builder, condition, side, side, *arguments), results)

    def loop(self, x):
        values = self._arguments(x)

        def body(inner, index, *parameters):
            return self._subgraph(inner, parameters, values, values, index)

        return self._like(add_counted_loop(self.builder, self.between(0, 3), body, *values), values)
