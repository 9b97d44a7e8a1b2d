"""A profile as one self-contained page, with no script."""

from itertools import accumulate, cycle

from kernlet.image.image import Image
from kernlet.image.step_map import Block, StepMap
from kernlet.reports.pages import escaped, fill_page
from kernlet.reports.profile_figures import row_figures, sound_sentences
from kernlet.runners.profiling import LayerCost, Profile

_LEFT, _TOP, _WIDTH, _HEIGHT = 64, 24, 1020, 380  # of the arena's map, within its 1100 by 444
_MOST_LABELS = 34
_MOST_GRID_LINES = 8
# Of middling lightness, so that they show on a light page and on a dark one.
_PALETTE = ("#3b7dd8", "#e8912d", "#3fa66b", "#d1566b", "#8e6bd1", "#2fb0bd", "#b5a61f", "#d070b8", "#a5734a")
_OTHER_COLOURS = {"input or state": "#5d7085", "scratch": "#b0b0b0"}
_HEADLINES = {"ms": "milliseconds", "cycles": "cycles", "instructions": "instructions"}


def profile_page(profile: Profile) -> str:
    image, whole = profile.image, profile.whole
    totals = row_figures(profile, whole, whole)
    by_cost = sorted(profile.rows, key=lambda row: -profile.weight(row))
    operators = dict.fromkeys(_first_operator(image.step_map, row.layers) for row in by_cost)
    colours = dict(zip(operators, cycle(_PALETTE))) | _OTHER_COLOURS
    values = {
        "model": escaped(image.source.name),
        "board": escaped(profile.board),
        "where": escaped(profile.where),
        "options": f"{image.options.cpu}, optimised for {image.options.optimize}",
        "caveats": escaped(" ".join([*sound_sentences(profile), *profile.caveats()])),
        "totals": "\n".join(
            f"<div><dt>{title}</dt><dd>{_number(totals[heading])}</dd></div>"
            for heading, title in _HEADLINES.items()
            if heading in totals
        ),
        "headings": "".join(f'<th class="number">{heading}</th>' for heading in totals),
        "macs": f"{profile.macs:,}",
        "payload": f"{len(image.payload):,}",
        "arena": f"{image.arena_bytes:,}",
        "stack": f"{profile.stack_bytes:,}" if profile.stack_bytes else "not measured",
        "rows": _table_rows(profile, colours),
        "legend": "".join(
            f'<li><span style="background:{colour}"></span>{escaped(name)}</li>' for name, colour in colours.items()
        ),
        "map": _arena_map(image, colours),
    }
    return fill_page("profile", values)


def _number(value: int | str) -> str:
    return f"{value:,}" if isinstance(value, int) else value


def _first_operator(step_map: StepMap, layers: tuple[int, ...]) -> str:
    return step_map.layers[layers[0]].operator if layers else "copy"


def _table_rows(profile: Profile, colours: dict[str, str]) -> str:
    step_map, whole = profile.image.step_map, profile.whole
    longest = max(map(profile.weight, profile.rows), default=0) or 1
    peak = max((row.ram_bytes for row in profile.rows), default=0)

    def table_row(row: LayerCost) -> str:
        operators = " + ".join(step_map.layers[layer].operator for layer in row.layers) or row.title
        output = step_map.layers[max(row.layers)].output if row.layers else ""
        bar = f"width:{profile.weight(row) / longest:.1%};background:{colours[_first_operator(step_map, row.layers)]}"
        *numbers, live_ram = map(_number, row_figures(profile, row, whole).values())
        return (
            f'<tr title="{escaped(row.title)}&#10;kernels: {escaped(", ".join(row.kernels))}">'
            f"<td>{', '.join(map(str, row.layers))}</td><td>{escaped(operators)}</td>"
            f'<td class="faint">{escaped(output)}</td><td class="bar"><div style="{bar}"></div></td>'
            + "".join(f'<td class="number">{number}</td>' for number in numbers)
            + f'<td class="number{" peak" if row.ram_bytes == peak else ""}">{live_ram}</td></tr>'
        )

    return "\n".join(map(table_row, profile.rows))


def _arena_map(image: Image, colours: dict[str, str]) -> str:
    """Steps run to the right and addresses upwards. A tensor spans from the middle of one step to that of another."""
    step_map, size = image.step_map, max(image.arena_bytes, 1)
    steps = step_map.steps

    def x(step: float) -> float:
        return _LEFT + (step + 1) * _WIDTH / (len(steps) + 1)

    def y(offset: float) -> float:
        return _TOP + _HEIGHT * (1 - offset / size)

    def colour(block: Block) -> str:
        if block.name == "scratch":
            return colours["scratch"]
        if block.first < image.header.reset_steps or block.first >= len(steps):
            return colours["input or state"]
        return colours[_first_operator(step_map, steps[block.first].layers)]

    def rectangle(block: Block) -> str:
        margin = 0 if block.first < block.last else 0.3
        left, right = x(block.first - margin), x(block.last + margin)
        height = max(_HEIGHT * block.size / size, 2)
        return (
            f'<rect x="{left:.1f}" y="{y(block.offset) - height:.1f}" width="{right - left:.1f}"'
            f' height="{height:.1f}" fill="{colour(block)}">'
            f"<title>{escaped(block.name)}: {block.size:,} bytes at {block.offset:,}</title></rect>"
        )

    parts = []
    for offset in range(0, size + 1, 1 << (size // _MOST_GRID_LINES).bit_length()):
        label = f"{offset // 1024:,} KB" if size >= 4096 and offset else f"{offset:,}"
        parts.append(f'<line x1="{_LEFT}" x2="{_LEFT + _WIDTH}" y1="{y(offset):.1f}" y2="{y(offset):.1f}"/>')
        parts.append(f'<text x="{_LEFT - 8}" y="{y(offset) + 4:.1f}" text-anchor="end">{label}</text>')
    parts += map(rectangle, step_map.blocks)
    parts.append(f'<line class="peak" x1="{_LEFT}" x2="{_LEFT + _WIDTH}" y1="{_TOP}" y2="{_TOP}"/>')
    parts.append(f'<text x="{_LEFT + _WIDTH}" y="{_TOP - 8}" text-anchor="end">{image.arena_bytes:,} bytes</text>')
    for (name, taken), stop in zip(image.regions.items(), accumulate(image.regions.values()), strict=True):
        if taken:
            edge = f"{y(stop):.1f}"
            parts.append(f'<line class="peak" x1="{_LEFT}" x2="{_LEFT + _WIDTH}" y1="{edge}" y2="{edge}"/>')
            parts.append(f'<text x="{_LEFT + 8}" y="{y(stop) - 4:.1f}">{escaped(name)} ends, {taken:,} bytes</text>')
    for index in range(0, len(steps), len(steps) // _MOST_LABELS + 1):
        layer = max(steps[index].layers, default="")
        parts.append(f'<text x="{x(index):.1f}" y="{_TOP + _HEIGHT + 18}" text-anchor="middle">{layer}</text>')
    return "\n".join(parts)
