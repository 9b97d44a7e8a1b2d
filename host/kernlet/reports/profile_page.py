"""A profile as one self-contained page, with no script."""

import html
import zlib
from importlib.resources import files
from string import Template

from kernlet.image.step_map import Block
from kernlet.profiling import LayerCost, Profile
from kernlet.reports.text import printable

_LEFT, _TOP, _WIDTH, _HEIGHT = 64, 10, 1020, 380  # of the arena's map, within its 1100 by 430
_MOST_LABELS = 34


def profile_page(profile: Profile) -> str:
    image = profile.image
    values = {
        "model": _text(image.source.name),
        "board": _text(profile.board),
        "where": _text(profile.where),
        "options": f"{image.options.cpu}, optimised for {image.options.optimize}",
        "unit": profile.unit,
        "caveat": "" if profile.unit == "cycles" else "An emulator counts instructions, which are not cycles.",
        "total": f"{profile.total:,}",
        "macs": f"{sum(row.macs for row in profile.rows):,}",
        "payload": f"{len(image.payload):,}",
        "arena": f"{image.arena_bytes:,}",
        "stack": f"{profile.stack_bytes:,}" if profile.stack_bytes else "not measured",
        "rows": "\n".join(_table_row(row, profile) for row in profile.rows),
        "map": _arena_map(profile),
    }
    return Template(files("kernlet.reports").joinpath("templates", "profile.html.in").read_text("utf-8")).substitute(
        values
    )


def _text(text: str) -> str:
    return html.escape(printable(text))


def _table_row(row: LayerCost, profile: Profile) -> str:
    layers = profile.image.step_map.layers
    bar = 100 * row.cost / max(1, *(other.cost for other in profile.rows))
    numbers = (row.cost, f"{row.cost / max(profile.total, 1):.1%}", row.macs, row.flash_bytes, row.ram_bytes)
    return (
        f'<tr title="{_text(row.title)}"><td>{", ".join(map(str, row.layers))}</td>'
        f"<td>{_text(' + '.join(layers[layer].operator for layer in row.layers))}"
        f"<small>{_text(layers[max(row.layers)].name if row.layers else row.title)}</small></td>"
        f'<td>{_text(", ".join(row.kernels))}</td><td class="bar"><div style="width:{bar:.1f}%"></div></td>'
        + "".join(f'<td class="number">{n if isinstance(n, str) else f"{n:,}"}</td>' for n in numbers)
        + "</tr>"
    )


def _arena_map(profile: Profile) -> str:
    """Steps run to the right and addresses upwards. A tensor spans from the middle of one step to that of another."""
    image = profile.image
    steps, size = image.step_map.steps, max(image.arena_bytes, 1)
    step_width = _WIDTH / (len(steps) + 1)

    def x(step: float) -> float:
        return _LEFT + (step + 1) * step_width

    def y(offset: float) -> float:
        return _TOP + _HEIGHT * (1 - offset / size)

    def rectangle(block: Block) -> str:
        left, right = (
            (x(block.first), x(block.last)) if block.first < block.last else (x(block.first - 0.3), x(block.last + 0.3))
        )
        hue = zlib.crc32(block.name.encode(errors="replace")) % 360
        fill = "#888" if block.name == "scratch" else f"hsl({hue} 60% 58%)"
        return (
            f'<rect x="{left:.1f}" y="{y(block.offset + block.size):.1f}" width="{right - left:.1f}"'
            f' height="{max(_HEIGHT * block.size / size, 1):.1f}" fill="{fill}">'
            f"<title>{_text(block.name)}: {block.size:,} bytes at {block.offset:,}</title></rect>"
        )

    parts = []
    for offset in (size * quarter // 4 for quarter in range(5)):
        parts.append(f'<line x1="{_LEFT}" x2="{_LEFT + _WIDTH}" y1="{y(offset):.1f}" y2="{y(offset):.1f}"/>')
        parts.append(f'<text x="{_LEFT - 8}" y="{y(offset) + 4:.1f}" text-anchor="end">{offset:,}</text>')
    parts += map(rectangle, image.step_map.blocks)
    for index in range(0, len(steps), len(steps) // _MOST_LABELS + 1):
        label = max(steps[index].layers, default="")
        parts.append(f'<text x="{x(index):.1f}" y="{_TOP + _HEIGHT + 18}" text-anchor="middle">{label}</text>')
    return "\n".join(parts)
