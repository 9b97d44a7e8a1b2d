"""From a source model to an image."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from kernlet import limits
from kernlet.errors import ModelError, UnsupportedModelError
from kernlet.frontends.plugins.binding import plugins_in
from kernlet.frontends.source import Source, read_graph
from kernlet.image.image import Image
from kernlet.image.payload import write_payload
from kernlet.image.step_map import LayerInfo, PluginInfo
from kernlet.ir.decisions import Decision
from kernlet.ir.graph import Graph, Origin
from kernlet.ir.program import Program
from kernlet.lowering.budget import spends_memory
from kernlet.lowering.driver import lower_graph
from kernlet.lowering.selection import Selector
from kernlet.memory.checker import check_plan
from kernlet.memory.copy_elision import elide_copies
from kernlet.memory.observation import observe_early
from kernlet.memory.patch_choice import choose_chains
from kernlet.memory.placement import Plan, plan_arena
from kernlet.memory.regions import plan_regions
from kernlet.memory.state_in_place import keep_state_in_place
from kernlet.memory.write_through import write_through
from kernlet.ops.base import Refusal
from kernlet.options import Options
from kernlet.passes import run_passes


class RegionsTooSmallError(ModelError):
    """The compiler found no way to fit the buffers into the regions."""


def compile_source(source: Source, options: Options) -> Image:
    return compile_graph(read_graph(source, options), source, options, Selector())[0]


def explain_choices(image: Image) -> list[Decision]:
    """Compiles the image's source again, and keeps the candidates for each kernel."""
    image.require_plugins()
    graph = read_graph(image.source, image.options)
    return compile_graph(graph, image.source, image.options, Selector(explains=True))[1].decisions


def compile_graph(graph: Graph, source: Source, options: Options, selector: Selector) -> tuple[Image, Program]:
    """The passes change the graph."""
    layers = number_layers(graph)
    plugins = tuple(PluginInfo(each.name, each.file.name, each.digest, each.kernel) for each in plugins_in(graph))
    run_passes(graph)
    program, plan = _schedule(graph, options, selector)
    if plan.arena_bytes > limits.ARENA_BYTES:
        raise ModelError(
            f"{source.name} needs {plan.arena_bytes:,} bytes of RAM, past the limit of {limits.ARENA_BYTES:,}"
        )
    payload, step_map = write_payload(program, plan, layers)
    step_map = replace(step_map, plugins=plugins)
    input_names, output_names = (tuple(info.name for info, _ in side) for side in (program.inputs, program.outputs))
    return Image(payload, source, options, step_map, input_names, output_names, graph.stream), program


def _schedule(graph: Graph, options: Options, selector: Selector) -> tuple[Program, Plan]:
    """What saves RAM costs time and flash, so it is kept only if the arena does come out smaller."""
    try:
        programs = _programs(graph, options, selector)
    except UnsupportedModelError:
        if options.kernels is None or "copy" in options.kernels:
            raise
        # Firmware has no copy kernel if all the copies of its own model were dropped. They may be dropped again.
        with_copies = _programs(graph, replace(options, kernels=(*options.kernels, "copy")), selector)
        if not (programs := [each for each in with_copies if all(step.kernel != "copy" for step in each.steps)]):
            raise
    programs, capacities = list(map(observe_early, programs)), [size for _, size in options.regions]
    planned = [(each, plan) for each in programs if (plan := plan_regions(each, capacities, options.separate_state))]
    if not planned:
        raise RegionsTooSmallError(_describe_shortage(graph.name, programs[-1], options))
    program, plan = min(planned, key=lambda pair: pair[1].arena_bytes)
    check_plan(program, plan)
    return program, plan


def _describe_shortage(model: str, program: Program, options: Options) -> str:
    plan = plan_arena(program)
    buffers = [buffer for buffer in plan.offsets if not (options.separate_state and buffer.is_state)]
    largest = max(buffers, key=lambda buffer: buffer.size)
    lines = [
        f"{model} does not fit the regions {', '.join(f'{name}={size}' for name, size in options.regions)}",
        f"in one piece, its arena takes {plan.arena_bytes:,} bytes",
        f'a buffer lies whole in one region, and the largest, "{largest.name}", has {largest.size:,} bytes',
    ]
    return "\n  ".join(lines + ["--optimize ram may help"] * (options.optimize == "speed"))


def _programs(graph: Graph, options: Options, selector: Selector) -> list[Program]:
    """The ways to run the graph, the fastest first, with their needless copies dropped."""
    programs = [lower_graph(graph, replace(options, optimize="speed", spends_memory=spends_memory(options)), selector)]
    if options.optimize == "ram":
        with suppress(UnsupportedModelError, Refusal):  # fixed firmware may lack a kernel that these need
            programs.append(lower_graph(graph, options, selector))
            if chains := choose_chains(graph):
                programs.append(lower_graph(graph, options, selector, chains))
    return list(_with_state_in_place([elide_copies(write_through(program)) for program in programs]))


def _with_state_in_place(programs: list[Program]) -> Iterator[Program]:
    """State in place is faster, so it comes first and wins a tie. It can take more RAM, so the original follows."""
    for program in programs:
        if (in_place := keep_state_in_place(program)) is not program:
            yield in_place
        yield program


def number_layers(graph: Graph) -> tuple[LayerInfo, ...]:
    """Marks each node and result with its place in the source, before the passes move them."""
    for layer, node in enumerate(graph.nodes):
        node.layers = (layer,)
        for position, tensor in enumerate(node.outputs):
            tensor.origin = Origin(layer, position)
        for inner in (inner for subgraph in node.subgraphs for part in subgraph.walk() for inner in part.nodes):
            inner.layers = (layer,)
    return tuple(
        LayerInfo(node.title, node.output.name, str(node.output)) if node.outputs else LayerInfo(node.op, "", "-")
        for node in graph.nodes
    )
