"""Lowers a whole graph into a program."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kernlet.errors import UnsupportedModelError
from kernlet.ir.graph import Graph, Node, Tensor, describe_interface
from kernlet.ir.program import Buffer, Constant, Product, Program, Region
from kernlet.lowering.budget import spare_flash, spare_ram
from kernlet.lowering.builder import Builder
from kernlet.lowering.common.copying import emit_copy
from kernlet.lowering.patches.bands import band_nodes
from kernlet.lowering.patches.schedule import Chain
from kernlet.lowering.selection import Selector
from kernlet.ops.base import Refusal
from kernlet.ops.inference import obstacle
from kernlet.options import Options


def lower_graph(graph: Graph, options: Options, selector: Selector, chains: Sequence[Chain] = ()) -> Program:
    builder = Builder(options, selector)
    builder.uses = Counter(tensor for node in graph.nodes for tensor in node.inputs if tensor.data is not None)
    builder.operator_counts = Counter(node.op for node in graph.nodes)
    builder.spare_flash = spare_flash(graph, options)
    obstacles, spare = [], spare_ram(graph, options)
    spare_for_bands = min(spare.values(), default=0)
    ready: dict[Tensor, int] = {}
    last_written: dict[Buffer | Constant, int] = {}
    for node in _in_order(graph, chains, builder):
        first, builder.spare_ram = len(builder.steps), spare.get(node, spare_for_bands)
        try:
            builder.lower(node)
        except Refusal as refusal:
            obstacles.append(obstacle(min(node.layers, default=0), node, refusal))
        # A node's steps may loop or be jumped over, so what they write is complete only after them all.
        for step in builder.steps[first:]:
            last_written.update((access.region.home, len(builder.steps)) for access in step.accesses if access.writes)
        for tensor in node.outputs:
            home = builder.place(tensor).home
            if tensor.origin and tensor.size and isinstance(home, Buffer):
                # Verification reads an alias as soon as its bytes exist. They may be dead before its node runs.
                is_alias = first == len(builder.steps) and not home.is_state
                ready[tensor] = last_written.get(home, 0) if is_alias else len(builder.steps)
    if obstacles:
        raise UnsupportedModelError(graph.name, obstacles)
    return _finish(graph, builder, ready)


def _in_order(graph: Graph, chains: Sequence[Chain], builder: Builder) -> Iterator[Node]:
    chain_of = {node: chain for chain in chains for node in chain.nodes}
    for node in graph.nodes:
        if node not in chain_of:
            yield node
        elif node is chain_of[node].nodes[-1]:
            yield from band_nodes(builder, chain_of[node])


def _finish(graph: Graph, builder: Builder, ready: dict[Tensor, int]) -> Program:
    outputs = [_in_arena(builder, tensor, graph.name) for tensor in graph.outputs]
    resets = len(builder.reset_steps)
    for label in builder.labels:
        assert label.step is not None
        label.step += resets
    inferred = builder.end_of_inference.step
    return Program(
        steps=builder.reset_steps + builder.steps,
        reset_steps=resets,
        max_jumps=min(builder.max_jumps, 0xFFFF_FFFF),
        inputs=list(
            zip(describe_interface(graph.inputs, graph.input_names), map(builder.place, graph.inputs), strict=True)
        ),
        outputs=list(zip(describe_interface(graph.outputs, graph.output_names), outputs, strict=True)),
        products=[
            Product(tensor.origin, builder.place(tensor), resets + step)
            for tensor, step in ready.items()
            if tensor.origin
        ],
        decisions=builder.decisions,
        load_steps=builder.load_steps,
        entries=[] if inferred is None else [(resets, inferred), (resets, resets + len(builder.steps))],
    )


def _in_arena(builder: Builder, output: Tensor, model: str) -> Region:
    """An output that is a constant, or a view of the state, is copied to a buffer of its own."""
    region = builder.place(output)
    if isinstance(region.home, Buffer) and not region.home.is_state:
        return region
    copy = builder.place(output.derive(data=None, is_variable=False))
    try:
        emit_copy(builder, region, copy)
    except Refusal as refusal:
        raise UnsupportedModelError(model, [obstacle(0, Node("output", [], [output]), refusal)]) from None
    return copy
