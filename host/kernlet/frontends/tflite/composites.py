"""Puts the body of each STABLEHLO_COMPOSITE in its place, so that passes and `verify` see its layers like any others.

A composite's name and attributes only let a runtime swap in a kernel of its own. The body says all that it computes.
"""

from collections.abc import Sequence

from kernlet.ir.graph import Graph, Node, Tensor

COMPOSITE = "STABLEHLO_COMPOSITE"
BODY = "decomposition_subgraph"


def inline_composites(graph: Graph) -> None:
    """Each body must be the node's own, and have no composites left. A node that it does not fit gets a defect."""
    graph.nodes = [part for node in graph.nodes for part in (_inlined(node) if node.op == COMPOSITE else [node])]


def _inlined(call: Node) -> list[Node]:
    body: Graph | None = call.options.pop(BODY, None)
    if body is None:
        call.defect = "it names no subgraph as its body"
        return [call]
    call.defect = _misfit("takes", body.inputs, call.operands) or _misfit("gives", body.outputs, call.outputs)
    if call.defect:
        return [call]
    computed, outer = body.producers(), dict[Tensor, Tensor]()
    for tensor in body.tensors():  # a body is often used many times, and its tensors' names would all be the same
        tensor.name = f"{call.output.name if call.outputs else body.name}/{tensor.name}"
    # A CAST within one type copies the stored values, as a call does.
    before, after = [], []
    for parameter, argument in zip(body.inputs, call.inputs, strict=True):
        if _can_stand_for(argument, parameter):
            outer[parameter] = argument
        else:
            before.append(Node("CAST", [argument], [parameter]))
    for result, output in zip(body.outputs, call.outputs, strict=True):
        if result in computed and result not in outer and _can_stand_for(output, result):
            outer[result] = output
        else:
            after.append(Node("CAST", [outer.get(result, result)], [output]))
    for node in body.nodes:
        node.operands = [operand and outer.get(operand, operand) for operand in node.operands]
        node.outputs = [outer.get(tensor, tensor) for tensor in node.outputs]
    return [*before, *body.nodes, *after]


def _can_stand_for(outer: Tensor, inner: Tensor) -> bool:
    return inner.quantization is None or inner.quantization == outer.quantization


def _misfit(verb: str, inner: Sequence[Tensor], outer: Sequence[Tensor | None]) -> str | None:
    if len(inner) == len(outer) and all(b and a.dtype == b.dtype for a, b in zip(inner, outer, strict=True)):
        return None
    has, needs = (", ".join(str(tensor or "none") for tensor in group[:8]) or "nothing" for group in (inner, outer))
    return f"its body {verb} {has}, not {needs}"
