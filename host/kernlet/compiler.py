"""From a source model to an image."""

from kernlet import limits
from kernlet.errors import ModelError
from kernlet.frontends.source import Model, Source, open_source, read_graph
from kernlet.graph import Graph, Origin
from kernlet.image.image import Image
from kernlet.image.payload import write_payload
from kernlet.image.step_map import LayerInfo
from kernlet.lowering.driver import lower_graph
from kernlet.memory.placement import plan_arena
from kernlet.options import Options
from kernlet.passes import run_passes


def compile_source(source: Source, options: Options) -> Image:
    graph = read_graph(source, options.input_shapes)
    layers = number_layers(graph)
    run_passes(graph)
    program = lower_graph(graph, options)
    plan = plan_arena(program)
    if plan.arena_bytes > limits.ARENA_BYTES:
        raise ModelError(
            f"{source.name} needs {plan.arena_bytes:,} bytes of RAM, past the limit of {limits.ARENA_BYTES:,}"
        )
    payload, step_map = write_payload(program, plan, layers)
    input_names, output_names = (tuple(info.name for info, _ in ends) for ends in (program.inputs, program.outputs))
    return Image(payload, source, options, step_map, input_names, output_names)


def as_image(model: Image | Model) -> Image:
    """Compiles with the default options whatever is not an image yet."""
    return model if isinstance(model, Image) else compile_source(open_source(model), Options())


def number_layers(graph: Graph) -> tuple[LayerInfo, ...]:
    """Marks each node and result with its place in the source, before the passes move them."""
    for layer, node in enumerate(graph.nodes):
        node.layers = (layer,)
        for position, tensor in enumerate(node.outputs):
            tensor.origin = Origin(layer, position)
        for inner in (inner for subgraph in node.subgraphs for part in subgraph.walk() for inner in part.nodes):
            inner.layers = (layer,)
    return tuple(
        LayerInfo(node.op, node.output.name, str(node.output)) if node.outputs else LayerInfo(node.op, "", "-")
        for node in graph.nodes
    )
