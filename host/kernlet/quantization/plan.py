"""All that the samples decide: the range of each group of tensors, and the rounded filters."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from kernlet.ir.graph import Array, Graph, Node, Tensor
from kernlet.ops.common.weighted import input_of
from kernlet.quantization.calibration import Calibration
from kernlet.quantization.groups import Group, accumulators, find_groups, is_activation
from kernlet.quantization.matrices import is_matrix_layer
from kernlet.quantization.norms import Norm, find_norms
from kernlet.quantization.probing import all_nodes
from kernlet.quantization.ranges import Forms, choose_forms
from kernlet.quantization.roles import INT8, float_tensors, shares_scale
from kernlet.quantization.weights import FilterKey, filter_key, least_scales, round_filter


@dataclass(frozen=True)
class Plan:
    graph: Graph  # in floats
    groups: Mapping[Tensor, Group]
    forms: Mapping[Group, Forms]
    filters: Mapping[FilterKey, Tensor]
    norms: Mapping[Node, Norm]  # by their products: those that become an L2_NORMALIZATION in int8

    @property
    def raisable(self) -> list[Group]:
        """A norm's statistics are not among them: they exist only in 16 bits, and follow its values."""
        statistics = {self.groups[tensor] for norm in self.norms.values() for tensor in norm.statistics}
        return [group for group in self.forms if group not in statistics]

    def widened(self, wide: Collection[Group]) -> set[Group]:
        """With the groups that follow: norms' statistics, and any that only 16-bit layers would write and read.

        A cell state always has 16 bits, as in TFLite's own LSTM. It grows far past the small values that matter in it.
        """
        loops = (node for node in all_nodes(self.graph) if node.op == "WHILE")
        found = {*wide, *(self.groups[cell] for loop in loops for cell in accumulators(loop))}
        for norm in self.norms.values():
            if self.groups[norm.values] in wide or self.groups[norm.product.output] in wide:
                found.update(self.groups[tensor] for tensor in norm.statistics)
        narrow = {self.groups.get(tensor) for tensor in (*self.graph.inputs, *self.graph.outputs)}
        for node in all_nodes(self.graph):
            touched = {self.groups.get(tensor) for tensor in float_tensors(node)}
            if not shares_scale(node) and not node.subgraphs and found.isdisjoint(touched):
                narrow |= touched
        return found | {group for group in self.forms if group.sources and group not in narrow}


def is_float_layer(node: Node) -> bool:
    return is_matrix_layer(node) and is_activation(input_of(node))


def make_plan(graph: Graph, calibration: Calibration) -> Plan:
    groups = find_groups(graph)
    norms = {norm.product: norm for norm in find_norms(graph) if norm.suits_l2(calibration.histograms[norm.variance])}
    forms = choose_forms(graph, groups, calibration.histograms, norms)
    layers: dict[FilterKey, Node] = {}
    least: dict[FilterKey, Array] = {}
    for node in filter(is_float_layer, all_nodes(graph)):
        key, quantization = filter_key(node), forms[groups[input_of(node)]][INT8].quantization
        assert quantization
        layers[key] = node
        least[key] = np.maximum(least.get(key, 0), least_scales(node, float(quantization.scales[0])))
    filters = {key: round_filter(node, calibration.moments[key].damped(), least[key]) for key, node in layers.items()}
    return Plan(graph, groups, forms, filters, norms)
