"""The ways to start a model whose arena is divided: by --region, by --separate-state, or by both."""

from collections.abc import Iterable
from itertools import accumulate

from kernlet.image.c_text import render
from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import Part
from kernlet.options import STATE_REGION


def part(image: Image, options: ExportOptions) -> Part:
    name, count = options.name, len(image.region_bytes)
    macros, declarations, definitions = [], [], []
    if image.options.regions:
        macros.append(f"#define {name}_REGION_COUNT {count}\n")
        macros += (f"#define {region_macro(name, each)}_BYTES {size}\n" for each, size in image.regions.items())
        declarations.append(render("init_regions.h", {"name": name, "order": ", ".join(image.regions)}))
    if image.options.regions or count > 1:
        linkage = "" if image.options.regions else "static "
        definitions.append(render("init_regions.c", {"name": name, "count": count, "linkage": linkage}))
    if image.options.separate_state:
        macros.append(f"#define {name}_STATE_BYTES {image.regions[STATE_REGION]}\n")
        macros.append(f"#define {name}_SCRATCH_BYTES {image.arena_bytes - image.regions[STATE_REGION]}\n")
        declarations.append(render("init_split.h", {"name": name}))
        definitions.append(render("init_split.c", {"name": name, "body": _split_body(image, name)}))
    return Part(macros="".join(macros), declarations="\n".join(declarations), definitions="\n".join(definitions))


def region_macro(name: str, region: str) -> str:
    """How the macros of a region start."""
    return f"{name}_REGION_{region.upper()}"


def static_init_body(image: Image, name: str) -> str:
    """The body of NAME_init, which has a static array for the arena, or one for each region."""
    if not image.options.regions:
        return render("static_arena.c", {"name": name, "bytes": max(image.arena_bytes, 1)})
    arrays = {region: f"region_{region}" for region, size in image.regions.items() if size}
    storage = (
        render("static_region.c", {"name": name, "macro": region_macro(name, region), "array": array})
        for region, array in arrays.items()
    )
    regions = (f"{{{arrays.get(region, 'NULL')}, {region_macro(name, region)}_BYTES}}" for region in image.regions)
    return "".join(storage) + _init_regions(name, regions)


def _split_body(image: Image, name: str) -> str:
    state, banks = "{state, state_bytes}", image.region_bytes[:-1]
    if not banks:  # a model without state has no region for it
        return f"    (void)state, (void)state_bytes;\n    return {name}_init_in(scratch, scratch_bytes);\n"
    if len(banks) == 1:
        return _init_regions(name, ["{scratch, scratch_bytes}", state])
    starts = accumulate(banks[:-1], initial=0)
    pieces = [f"{{(uint8_t *)scratch + {start}, {size}}}" for start, size in zip(starts, banks, strict=True)]
    # An init in no bytes gives the right status, and leaves the model unloaded as any failed init does.
    check = f"    if (!scratch || scratch_bytes < {name}_SCRATCH_BYTES) return {name}_init_in(scratch, 0);\n"
    return check + _init_regions(name, [*pieces, state])


def _init_regions(name: str, regions: Iterable[str]) -> str:
    rows = "".join(f"        {region},\n" for region in regions)
    return f"    const kl_region regions[] = {{\n{rows}    }};\n    return {name}_init_regions(regions);\n"
