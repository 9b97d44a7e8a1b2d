"""A comparison's figures, as its tables, its page and its JSON give them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from kernlet.comparison.costs import Costs
from kernlet.comparison.layers import LayerError
from kernlet.comparison.models import Comparison

_NOTABLE_SHARE = 1e-3


class Table(NamedTuple):
    headings: Sequence[str]
    rows: list[Sequence[str]]
    words: int  # how many of the first columns are not numbers


def decibels(value: float) -> str:
    return "exact" if value == math.inf else f"{value:.1f}"


def output_table(found: Comparison) -> Table:
    rows: list[Sequence[str]] = [
        (second.name, str(first), str(second), decibels(noise.snr_db), f"{noise.largest:.3g}")
        for first, second, noise in zip(*(image.outputs for image in found.images), found.fidelity.outputs, strict=True)
    ]
    return Table(("output", "A", "B", "SNR, dB", "largest error"), rows, 3)


def cost_table(costs: Sequence[Costs], titles: Sequence[str] = ("A", "B")) -> Table:
    first, second = map(_cost_figures, costs)
    rows: list[Sequence[str]] = []
    for what in first | second:
        values = (first.get(what), second.get(what))
        cells = ("" if value is None else f"{value:,.{3 * isinstance(value, float)}f}" for value in values)
        rows.append((what, *cells, f"{values[1] / values[0]:.2f}" if values[0] and values[1] else ""))
    return Table(("cost", *titles, "ratio"), rows, 1)


def _cost_figures(costs: Costs) -> dict[str, float | None]:
    return {
        "flash (payload), bytes": costs.payload_bytes,
        "RAM (arena), bytes": costs.arena_bytes,
        f"time, {'estimated ' * costs.is_estimated}{costs.unit}": costs.time,
        **({} if costs.milliseconds is None else {"time, ms": costs.milliseconds}),
    }


def time_sentences(found: Comparison) -> str:
    return " ".join(dict.fromkeys(costs.method for costs in found.costs))


def layer_table(found: Comparison) -> Table:
    rows: list[Sequence[str]] = [
        (
            "" if row.layer is None else str(row.layer),
            f"{'loop or branch: ' * row.is_nested}{row.operator}",
            str(row.tensor),
            decibels(row.own.snr_db),
            decibels(row.accumulated.snr_db),
            "" if row.clipped is None else _share(row.clipped),
        )
        for row in found.layers.rows
    ]
    return Table(("layer", "operator", "output", "own SNR, dB", "accumulated, dB", "clipped"), rows, 3)


def class_sentences(found: Comparison) -> list[str]:
    fidelity, sentences = found.fidelity, []
    if fidelity.agreement is not None:
        sentences.append(f"A and B agree on the class of {fidelity.agreement:.2%} of the samples.")
    if fidelity.accuracies:
        sentences.append("The accuracy is {:.2%} for A and {:.2%} for B.".format(*fidelity.accuracies))
    return sentences


def worst_sentence(found: Comparison) -> str:
    if not found.layers.rows:
        return "No layers of the two models correspond."
    if not (worst := found.layers.worst):
        return "No layer of B that has a twin in A adds an error."
    is_clipping = (worst.clipped or 0) >= _NOTABLE_SHARE
    clipped = f", and {worst.clipped:.1%} of its values are clipped" if is_clipping else ""
    sentence = f"The worst is {worst}: its own SNR is {decibels(worst.own.snr_db)} dB{clipped}."
    if worst.drowned_snr_db is None:
        return sentence
    return f"{sentence} But a few channels take up its range, and the median one has {worst.drowned_snr_db:.1f} dB."


def as_json(found: Comparison) -> dict[str, object]:
    fidelity, worst = found.fidelity, found.layers.worst
    sides = zip(found.images, found.costs, fidelity.accuracies or (None, None), strict=True)
    return {
        "samples": fidelity.samples,
        "models": [
            {"model": image.source.name, "cpu": image.options.cpu, "accuracy": accuracy, **costs_as_json(costs)}
            for image, costs, accuracy in sides
        ],
        "outputs": [
            {"name": info.name, "snr_db": _number(noise.snr_db), "largest_error": _number(noise.largest)}
            for info, noise in zip(found.images[1].outputs, fidelity.outputs, strict=True)
        ],
        "agreement": fidelity.agreement,
        "layer_samples": found.layers.samples,
        "layers": list(map(_layer, found.layers.rows)),
        "worst": worst and _layer(worst),
    }


def costs_as_json(costs: Costs) -> dict[str, object]:
    return {
        "payload_bytes": costs.payload_bytes,
        "arena_bytes": costs.arena_bytes,
        "time": costs.time,
        "unit": costs.unit,
        "is_estimated": costs.is_estimated,
        "milliseconds": costs.milliseconds,
    }


def _layer(row: LayerError) -> dict[str, object]:
    return {
        "layer": row.layer,
        "operator": row.operator,
        "name": row.tensor.name,
        "type": row.tensor.dtype.name,
        "is_nested": row.is_nested,
        "own_snr_db": _number(row.own.snr_db),
        "accumulated_snr_db": _number(row.accumulated.snr_db),
        "clipped": row.clipped,
    }


def _number(value: float) -> float | str:
    """JSON has no infinity."""
    return value if math.isfinite(value) else str(value)


def _share(value: float) -> str:
    return "<0.01%" if 0 < value < 1e-4 else f"{value:.2%}"
