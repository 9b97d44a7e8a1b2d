"""`kernlet inspect`."""

from collections import Counter
from dataclasses import asdict
from typing import Annotated, Any

import typer

from kernlet.cli import arguments as given
from kernlet.cli.console import BAD_INPUT, leave, print_json, print_line, print_table
from kernlet.compiler import explain_choices
from kernlet.device.boards import all_boards
from kernlet.errors import UnsupportedModelError
from kernlet.frontends.source import Source, open_source, signatures_of
from kernlet.image.container import container_path
from kernlet.image.image import Image
from kernlet.ir.graph import TensorInfo
from kernlet.opening import load
from kernlet.runners.profiling import layer_sizes


def inspect_command(
    *,
    model: given.ModelPath,
    cpu: given.CpuName = None,
    board: given.BoardName = None,
    compiling: given.Compiling,
    candidates: Annotated[
        bool, typer.Option("--candidates", help="Also show each kernel that a layer could use, and why it does not.")
    ] = False,
    as_json: given.AsJson = False,
) -> None:
    """Show a model's tensors, layers and sizes, and the boards that it fits; or all that stands in its way."""
    chosen = given.chosen_options(compiling, cpu, board)
    opened = load(model) if container_path(model) else open_source(model)
    try:
        image = given.open_image(opened, chosen)
    except UnsupportedModelError as error:
        if not as_json:
            raise
        source, obstacles = opened.source if isinstance(opened, Image) else opened, list(map(asdict, error.obstacles))
        signatures = _signature_facts(source, compiling.get("signature"))
        refusal = {"model": error.model, "supported": False, "obstacles": obstacles, "keep_outputs": error.cut}
        print_json(refusal | signatures)
        leave(BAD_INPUT)
    facts = _facts(image)
    if candidates:
        facts["candidates"] = list(map(asdict, explain_choices(image)))
    (print_json if as_json else _print_facts)(facts)


def _facts(image: Image) -> dict[str, Any]:
    sizes = {max(layers): row for layers, row in layer_sizes(image).items() if layers}
    return {
        "model": image.source.name,
        "supported": True,
        "cpu": image.options.cpu,
        "optimize": image.options.optimize,
        **_signature_facts(image.source, image.options.signature),
        "scale_product": image.options.scale_product,
        "payload_bytes": len(image.payload),
        "arena_bytes": image.arena_bytes,
        "regions": image.regions,
        "macs": sum(step.macs for step in image.step_map.steps),
        "inputs": list(map(_tensor_facts, image.inputs)),
        "outputs": list(map(_tensor_facts, image.outputs)),
        "stream": image.stream and asdict(image.stream),
        "operators": dict(sorted(Counter(layer.operator for layer in image.step_map.layers).items())),
        "kernels": image.kernels,
        "plugins": [
            {"name": each.name, "file": each.file, "in_c": bool(each.kernel)} for each in image.step_map.plugins
        ],
        "layers": [
            asdict(layer)
            | {key: getattr(sizes.get(index), key, None) for key in ("kernels", "macs", "flash_bytes", "ram_bytes")}
            for index, layer in enumerate(image.step_map.layers)
        ],
        "boards": {board.name: board.fits(image) for board in all_boards()},
    }


def _signature_facts(source: Source, chosen: str | None) -> dict[str, Any]:
    signatures = signatures_of(source)
    default = next((signature.key for signature in signatures if signature.is_default), None)
    return {
        "signature": default if chosen is None else chosen,
        "signatures": [{"key": each.key, "inputs": each.inputs, "outputs": each.outputs} for each in signatures],
    }


def _tensor_facts(info: TensorInfo) -> dict[str, Any]:
    return asdict(info) | {"dtype": info.dtype.name}


def _print_facts(facts: dict[str, Any]) -> None:
    print_line(f"{facts['model']}, compiled for {facts['cpu']} and {facts['optimize']}\n", "bold")
    if facts["signatures"]:
        _print_signatures(facts["signatures"], facts["signature"])
    print_table(
        ("", "name", "type", "shape", "scale", "zero point"),
        (
            (f"{role} {index}", end["name"], end["dtype"], str(list(end["shape"])), *_quantization(end))
            for role in ("input", "output")
            for index, end in enumerate(facts[f"{role}s"])
        ),
    )
    print_line()
    print_table(
        ("layer", "operator", "output", "kernels", "MACs", "flash", "live RAM"),
        (
            (
                index,
                layer["operator"],
                layer["output"],
                ", ".join(layer["kernels"] or ["(no step of its own)"]),
                *(layer[key] or "" for key in ("macs", "flash_bytes", "ram_bytes")),
            )
            for index, layer in enumerate(facts["layers"])
        ),
    )
    print_line(
        f"\nflash  {facts['payload_bytes']:,} bytes of payload, beside the code of {len(facts['kernels'])} kernels"
    )
    regions = given.describe_regions(facts["regions"])
    print_line(f"RAM    {facts['arena_bytes']:,} bytes of arena{regions}, beside the stack")
    print_line(f"work   {facts['macs']:,} multiply-accumulates")
    if stream := facts["stream"]:
        frames = f"frames of {stream['window']:,} samples, every {stream['stride']:,}, at {stream['sample_rate']:,} Hz"
        print_line(f"sound  {frames}; the model takes {stream['frames']:,}, and runs every {stream['every']:,}")
    for plugin in facts["plugins"]:
        print_line(f"plugin {plugin['name']}, from {plugin['file']}{', in C' * plugin['in_c']}")
    for wanted, label in ((True, "fits   "), (False, "not    ")):
        if names := [name for name, fits in facts["boards"].items() if fits == wanted]:
            print_line(label + ", ".join(names))
    if "candidates" in facts:
        _print_candidates(facts["candidates"])


def _print_candidates(decisions: list[dict[str, Any]]) -> None:
    rows = []
    for decision in decisions:
        title = f"{','.join(map(str, decision['layers']))} {decision['operator']}"
        for index, each in enumerate(decision["alternatives"]):
            figures = ("" if each[key] is None else each[key] for key in ("cycles", "flash_bytes", "scratch_bytes"))
            rows.append(("" if index else title, each["name"], *figures, each["rejected_because"] or "chosen"))
    print_line("\nEstimates, in instructions where the core has no timing model:")
    print_table(("layer", "candidate", "cycles", "flash", "scratch", "verdict"), rows)


def _print_signatures(signatures: list[dict[str, Any]], used: str | None) -> None:
    print_table(
        ("signature", "inputs", "outputs", ""),
        (
            (each["key"], ", ".join(each["inputs"]), ", ".join(each["outputs"]), "(compiled)" * (each["key"] == used))
            for each in signatures
        ),
    )
    print_line()


def _quantization(end: dict[str, Any]) -> tuple[str, str]:
    return ("", "") if end["scale"] is None else (f"{end['scale']:.7g}", str(end["zero_point"]))
