"""A comparison as one self-contained page, with no script."""

import math
from collections.abc import Callable, Sequence

from kernlet.comparison.layers import RUINED_DB, LayerError
from kernlet.comparison.models import Comparison
from kernlet.reports import comparison_figures as figures
from kernlet.reports.pages import escaped, fill_page

_LEFT, _TOP, _WIDTH, _HEIGHT = 64, 16, 1020, 260  # of the chart, within its 1100 by 320
_MOST_LABELS = 34
_DB_RANGE = (-20, 100)  # bars past these are cut off


def comparison_page(found: Comparison) -> str:
    fidelity, rows, worst = found.fidelity, found.layers.rows, found.layers.worst
    totals = {"SNR of the outputs, dB": figures.decibels(fidelity.snr_db)}
    if fidelity.agreement is not None:
        totals["same class"] = f"{fidelity.agreement:.2%}"
    for title, accuracy in zip("AB", fidelity.accuracies or (), strict=False):
        totals[f"accuracy of {title}"] = f"{accuracy:.2%}"

    def attributes(index: int) -> str:
        return f' title="{escaped(str(rows[index]))}"' + ' class="worst"' * (rows[index] is worst)

    values = {
        "first": escaped(found.images[0].source.name),
        "second": escaped(found.images[1].source.name),
        "samples": f"{fidelity.samples:,}",
        "totals": "\n".join(f"<div><dt>{title}</dt><dd>{value}</dd></div>" for title, value in totals.items()),
        "outputs": _table(figures.output_table(found)),
        "costs": _table(figures.cost_table(found.costs)),
        "method": escaped(figures.time_sentences(found)),
        "worst": escaped(figures.worst_sentence(found)),
        "hidden": "" if rows else "hidden",
        "layer_samples": f"{found.layers.samples:,}",
        "chart": _chart(rows, worst) if rows else "",
        "layers": _table(figures.layer_table(found), attributes),
    }
    return fill_page("comparison", values)


def _table(table: figures.Table, attributes: Callable[[int], str] = lambda index: "") -> str:
    def cells(tag: str, texts: Sequence[str]) -> str:
        kinds = ("" if column < table.words else ' class="number"' for column in range(len(texts)))
        return "".join(f"<{tag}{kind}>{escaped(text)}</{tag}>" for kind, text in zip(kinds, texts, strict=True))

    rows = "\n".join(f"<tr{attributes(index)}>{cells('td', row)}</tr>" for index, row in enumerate(table.rows))
    return f"<table>\n<thead><tr>{cells('th', table.headings)}</tr></thead>\n<tbody>\n{rows}\n</tbody>\n</table>"


def _chart(rows: Sequence[LayerError], worst: LayerError | None) -> str:
    """A bar for each layer's own ratio, and a line for the accumulated one."""
    finite = [noise.snr_db for row in rows for noise in (row.own, row.accumulated) if math.isfinite(noise.snr_db)]
    bottom = max(math.floor(min([0, *finite]) / 10) * 10, _DB_RANGE[0])
    top = min(math.ceil(max([RUINED_DB, *finite]) / 10) * 10, _DB_RANGE[1])
    pitch = _WIDTH / len(rows)

    def x(index: float) -> float:
        return _LEFT + (index + 0.5) * pitch

    def y(ratio: float) -> float:
        return _TOP + _HEIGHT * (top - min(max(ratio, bottom), top)) / (top - bottom)

    parts = []
    for level in range(bottom, top + 1, 10):
        parts.append(f'<line x1="{_LEFT}" x2="{_LEFT + _WIDTH}" y1="{y(level):.1f}" y2="{y(level):.1f}"/>')
        parts.append(f'<text x="{_LEFT - 8}" y="{y(level) + 4:.1f}" text-anchor="end">{level} dB</text>')
    for index, row in enumerate(rows):
        upper, lower = sorted((y(row.own.snr_db), y(0)))
        kind = "worst" if row is worst else "wide" if row.tensor.dtype.itemsize > 1 else "narrow"
        ratios = f"own {figures.decibels(row.own.snr_db)}, accumulated {figures.decibels(row.accumulated.snr_db)}"
        parts.append(
            f'<rect class="{kind}" x="{x(index - 0.35):.1f}" y="{min(upper, lower - 3):.1f}" width="{pitch * 0.7:.1f}"'
            f' height="{max(lower - upper, 3):.1f}"><title>{escaped(str(row))}: {ratios}</title></rect>'
        )
        if index % (len(rows) // _MOST_LABELS + 1) == 0:
            label = "in" if row.layer is None else row.layer
            parts.append(f'<text x="{x(index):.1f}" y="{_TOP + _HEIGHT + 18}" text-anchor="middle">{label}</text>')
    points = [(x(index), y(row.accumulated.snr_db)) for index, row in enumerate(rows)]
    parts.append(f'<polyline points="{" ".join(f"{at:.1f},{level:.1f}" for at, level in points)}"/>')
    parts += (f'<circle cx="{at:.1f}" cy="{level:.1f}" r="{min(pitch / 4, 3):.1f}"/>' for at, level in points)
    return "\n".join(parts)
