"""The linker sections that were chosen at export. A -D for the same macro overrides each."""

from kernlet.errors import UsageError
from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image
from kernlet.image.parts import Part
from kernlet.image.parts.regions import region_macro


def part(image: Image, options: ExportOptions) -> Part:
    name, regions = options.name, list(image.regions) if image.options.regions else []
    if unknown := [region for region in options.region_sections if region not in regions]:
        known = f"its regions are {', '.join(regions)}" if regions else "it was compiled without --region"
        raise UsageError(f"{image.source.name} has no region {unknown[0]!r} to put in a section: {known}")
    sections = {f"{name}_ARENA": options.arena_section, f"{name}_PAYLOAD": options.payload_section}
    sections |= {region_macro(name, region): section for region, section in options.region_sections.items()}
    return Part(
        macros="".join(
            f'#ifndef {prefix}_SECTION\n#define {prefix}_SECTION "{section}"\n#endif\n'
            for prefix, section in sections.items()
            if section
        )
    )
