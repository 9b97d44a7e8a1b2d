"""Builds the integer graph that a plan describes."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kernlet.ir.graph import RESOURCE, Array, Graph, Node, Quantization, Tensor
from kernlet.ops.base import OPERATORS, Refusal
from kernlet.ops.common.fixed_point import activation, quantize
from kernlet.ops.common.weighted import bias_of, bias_position, input_of, input_position
from kernlet.ops.composing import Composer
from kernlet.ops.inference import infer_node
from kernlet.ops.state_rules import variable_value
from kernlet.passes.remove_dead_nodes import remove_dead_nodes
from kernlet.quantization.expansions import standing_for
from kernlet.quantization.groups import Group, is_activation, passed_values
from kernlet.quantization.norms import L2_SCALE, Norm
from kernlet.quantization.plan import Plan, is_float_layer
from kernlet.quantization.probing import all_nodes
from kernlet.quantization.ranges import Form, form_covering
from kernlet.quantization.recurrent import lstm_operands, svdf_operands
from kernlet.quantization.roles import (
    FLOAT32,
    INT8,
    INT16,
    LSTM,
    float_tensors,
    is_float,
    prescribed_output,
    rescales,
    shares_scale,
)
from kernlet.quantization.weights import filter_key, round_bias

_FLOAT = Form(FLOAT32)
_RECURRENT = {LSTM: lstm_operands, "SVDF": svdf_operands}


@dataclass
class IntegerGraph:
    graph: Graph
    layers: dict[Node, Node] = field(default_factory=dict)  # for each float layer with weights, its integer twin


def build_integer_graph(plan: Plan, wide: Collection[Group]) -> IntegerGraph:
    """The `wide` groups get 16 bits, and so does each node that reads or writes one."""
    result = IntegerGraph(plan.graph)
    result.graph = _Builder(plan, plan.widened(wide), result).build(plan.graph)
    return result


def _stored_as(tensor: Tensor, form: Form, **changes: Any) -> Tensor:
    return tensor.derive(dtype=form.dtype, quantization=form.quantization, **changes)


class _Builder:
    """Of one graph. A tensor may have several versions, each in the form that some node needs."""

    def __init__(self, plan: Plan, wide: Collection[Group], result: IntegerGraph) -> None:
        self._plan, self._wide, self._result = plan, wide, result
        self._versions: dict[Tensor, dict[Form, Tensor]] = {}
        self._nodes: list[Node] = []

    def build(self, graph: Graph, output_forms: Sequence[Form] | None = None) -> Graph:
        inputs = [self._define(tensor, self._form_of([tensor])) for tensor in graph.inputs]
        for node in graph.nodes:
            self._add(node)
        forms = output_forms or [self._form_of([tensor]) for tensor in graph.outputs]
        outputs = list(map(self._version, graph.outputs, forms))
        built = replace(graph, nodes=self._nodes, inputs=inputs, outputs=outputs)
        remove_dead_nodes(built)
        return built

    def _add(self, node: Node) -> None:
        if node.subgraphs:
            self._nodes.append(self._with_subgraphs(node))
            return
        built = self._integer_node(node) if float_tensors(node) else None
        if built is None:
            operands = [operand and self._version(operand, _FLOAT) for operand in node.operands]
            built = replace(node, operands=operands, outputs=[tensor.derive() for tensor in node.outputs])
        for source, tensor in zip(node.outputs, built.outputs, strict=True):
            self._versions[source] = {Form(tensor.dtype, tensor.quantization): tensor}
        self._nodes.append(built)

    def _integer_node(self, node: Node) -> Node | None:
        """An operator that lacks int16 is tried in int8."""
        for dtype in dict.fromkeys([self._dtype_of(self._holders(node)), INT8]):
            with suppress(Refusal):
                if built := self._in_type(node, dtype):
                    infer_node(built)
                    return built
        return None

    def _in_type(self, node: Node, dtype: np.dtype[Any]) -> Node | None:
        if shares_scale(node):
            form = self._form_of(self._holders(node), dtype)
            operands = [operand and self._version(operand, form) for operand in node.operands]
            outputs = [_stored_as(tensor, form) if is_float(tensor) else tensor.derive() for tensor in node.outputs]
            return replace(node, operands=operands, outputs=outputs)
        outputs = [self._output(node, tensor, dtype) for tensor in node.outputs]
        if is_float_layer(node):
            self._result.layers[node] = replace(node, operands=self._layer_operands(node, dtype), outputs=outputs)
            return self._result.layers[node]
        if node.op in _RECURRENT and all(tensor.data is not None or tensor.is_variable for tensor in node.inputs[1:]):
            source = self._any_version(node.input(), dtype)
            return replace(
                node, operands=_RECURRENT[node.op](node, source, outputs[0], self._wide_scale), outputs=outputs
            )
        if node in self._plan.norms and dtype == INT8:
            return self._through_l2(self._plan.norms[node])
        if node.op == "LOG_SOFTMAX" and Form(dtype, prescribed_output(node.op, dtype)) != self._form_of(node.outputs):
            return self._through_shift(node, dtype)
        if node.op == "PRELU" and node.input(1).data is not None:  # TFLM takes the slopes in int8 only
            slopes = self._any_version(node.input(1), INT8)
            return replace(node, operands=[self._any_version(node.input(), dtype), slopes], outputs=outputs)
        if node.op == "SQUARED_DIFFERENCE" and dtype == INT16:
            return self._through_difference(node, outputs[0])
        if rescales(node) and dtype == INT16 and node.output.dtype == np.bool_:  # LiteRT compares the stored values
            coarsest = self._form_of([max(float_tensors(node), key=self._wide_scale)], INT16)
            return replace(node, operands=[self._version(tensor, coarsest) for tensor in node.inputs], outputs=outputs)
        if rescales(node):
            operands = [
                operand and self._any_version(self._effective(node, operand), dtype) for operand in node.operands
            ]
            return replace(node, operands=operands, outputs=outputs)
        return None

    def _layer_operands(self, node: Node, dtype: np.dtype[Any]) -> list[Tensor | None]:
        operands = [*node.operands[: bias_position(node)], None]
        operands[input_position(node)] = source = self._any_version(input_of(node), dtype)
        operands[1] = weights = self._plan.filters[filter_key(node)]
        assert weights.quantization
        operands[-1] = round_bias(f"{node.output.name}/bias", bias_of(node), weights.quantization.scales, source)
        return operands

    def _through_l2(self, norm: Norm) -> Node:
        """The product changes only the scale. The nodes of the statistics are left dead."""
        values, output = self._any_version(norm.values, INT8), norm.product.output
        unit = _stored_as(output, Form(INT8, Quantization.of(L2_SCALE)), name=f"{output.name}/unit")
        self._nodes.append(Node("L2_NORMALIZATION", [values], [unit]))
        gain = self._any_version(Tensor.constant("gain", np.array(norm.gain, FLOAT32)), INT8)
        return Node("MUL", [unit, gain], [_stored_as(output, Form(INT8, norm.quantization))])

    def _through_shift(self, node: Node, dtype: np.dtype[Any]) -> Node:
        """LOG_SOFTMAX gives int8, and nothing below -16. But it only shifts each row, so its maximum tells the rest."""
        parts: list[Node] = []
        compose, axes = Composer(parts.append), [node.output.rank - 1]
        values, narrow = (self._any_version(node.input(), each) for each in (dtype, INT8))
        output = _stored_as(node.output, self._form_of(node.outputs, dtype))
        clipped = compose("LOG_SOFTMAX", narrow, like=_stored_as(output, Form(INT8, prescribed_output(node.op, INT8))))
        top = compose("REDUCE_MAX", clipped, axes, keep_dims=True)
        below = compose("SUB", values, compose("REDUCE_MAX", values, axes, keep_dims=True), like=output)
        compose("ADD", below, top if dtype == INT8 else compose("QUANTIZE", top, like=output))
        *earlier, last = standing_for(parts, output, node.layers)
        self._nodes += earlier
        return last

    def _through_difference(self, node: Node, output: Tensor) -> Node:
        """LiteRT has no SQUARED_DIFFERENCE for int16."""
        greatest = math.sqrt(output.scale * np.iinfo(INT16).max)
        difference = _stored_as(output, form_covering(-greatest, greatest, INT16), name=f"{output.name}/difference")
        self._nodes.append(Node("SUB", [self._any_version(tensor, INT16) for tensor in node.inputs], [difference]))
        return Node("MUL", [difference, difference], [output])

    def _with_subgraphs(self, node: Node) -> Node:
        forms = [self._form_of(tensors) for tensors in passed_values(node)]
        results = forms[len(forms) - len(node.outputs) :]
        arguments = [_FLOAT, *forms] if node.op == "IF" else forms
        options = {
            name: _Builder(self._plan, self._wide, self._result).build(graph, None if "cond" in name else results)
            for name, graph in node.options.items()
        }
        operands: list[Tensor | None] = list(map(self._version, node.inputs, arguments))
        return replace(node, operands=operands, outputs=list(map(self._define, node.outputs, results)), options=options)

    def _holders(self, node: Node) -> list[Tensor]:
        """The tensors whose scale a node shares. For a variable, those of all its uses: one may be a constant."""
        if not variable_value(node):
            return float_tensors(node)
        uses = (other for other in all_nodes(self._plan.graph) if variable_value(other))
        return [
            tensor for use in uses if use.input().variable == node.input().variable for tensor in float_tensors(use)
        ]

    def _effective(self, node: Node, operand: Tensor) -> Tensor:
        """A constant addend, such as a mask of -1e9, is cut to what saturates the sum. Its scale would be ruinous."""
        if node.op != "ADD" or operand.data is None or not is_float(operand):
            return operand
        (other,) = (tensor for tensor in node.inputs if tensor is not operand)
        reach = sum(self._wide_scale(tensor) for tensor in (other, node.output)) * np.iinfo(INT16).max
        return operand.derive(data=operand.data.clip(-reach, reach)) if np.abs(operand.data).max() > reach else operand

    def _dtype_of(self, tensors: Sequence[Tensor]) -> np.dtype[Any]:
        return INT16 if any(self._plan.groups.get(tensor) in self._wide for tensor in tensors) else INT8

    def _form_of(self, tensors: Sequence[Tensor], dtype: np.dtype[Any] | None = None) -> Form:
        """Of tensors that share a scale."""
        dtype = dtype or self._dtype_of(tensors)
        if group := next((self._plan.groups[tensor] for tensor in tensors if is_activation(tensor)), None):
            return self._plan.forms[group][dtype]
        values: Array = np.concatenate([[0], *(tensor.value.ravel() for tensor in tensors if is_float(tensor))])
        finite = values[np.isfinite(values)]
        return form_covering(float(finite.min()), float(finite.max()), dtype)

    def _wide_scale(self, tensor: Tensor) -> float:
        return _stored_as(tensor, self._form_of([tensor], INT16)).scale

    def _output(self, node: Node, tensor: Tensor, dtype: np.dtype[Any]) -> Tensor:
        if not is_float(tensor):
            return tensor.derive()
        prescribed = prescribed_output(node.op, dtype)
        output = _stored_as(tensor, Form(dtype, prescribed) if prescribed else self._form_of([tensor], dtype))
        if node.op == "SVDF" and activation(node) == "RELU":  # its range is its only clamp, so must start at 0
            output.quantization = Quantization.of(output.scale, np.iinfo(dtype).min)
        return output

    def _define(self, tensor: Tensor, form: Form) -> Tensor:
        made = _stored_as(tensor, form) if is_float(tensor) else tensor.derive()
        self._versions[tensor] = {Form(made.dtype, made.quantization): made}
        return made

    def _any_version(self, tensor: Tensor, dtype: np.dtype[Any]) -> Tensor:
        known = (form for form in self._versions.get(tensor, ()) if form.dtype == dtype and tensor.data is None)
        return self._version(tensor, next(known, None) or self._form_of([tensor], dtype))

    def _version(self, tensor: Tensor, form: Form) -> Tensor:
        """It is made if there is none yet. Only real values have more than one."""
        versions = self._versions.setdefault(tensor, {})
        first = next(iter(versions.values()), None)
        if not is_float(tensor) or tensor.is_variable:
            return first or self._unchanged(tensor)
        if form not in versions:
            made = versions[form] = _stored_as(tensor, form)
            if tensor.data is not None:
                made.data = tensor.data if form == _FLOAT else quantize(tensor.data, made)
            else:
                made.name = f"{tensor.name}/{form.dtype.name}"
                self._nodes.append(Node("DEQUANTIZE" if form == _FLOAT else "QUANTIZE", [first], [made]))
        return versions[form]

    def _unchanged(self, tensor: Tensor) -> Tensor:
        made = self._versions[tensor][Form(tensor.dtype)] = tensor.derive()
        if tensor.dtype == RESOURCE:  # a handle is a constant to the passes, but a file needs its node
            assert tensor.variable
            options = dict(zip(OPERATORS["VAR_HANDLE"].options_by_name, tensor.variable, strict=True))
            made.data = None
            self._nodes.append(Node("VAR_HANDLE", [], [made], options))
        return made
