"""`kernlet run` on sound files: a row for each result, and a decision for each clip."""

import math
from itertools import groupby
from operator import itemgetter

from kernlet.cli.console import print_line, print_table, with_progress
from kernlet.data.classes import Classes
from kernlet.data.clips import Clips, Decision, decide
from kernlet.data.labels import count_classes
from kernlet.data.results import Results
from kernlet.errors import ExecutionError, InputError
from kernlet.runners.base import Runner


def run_clips(runner: Runner, clips: Clips, dequantize: bool) -> Results:
    """Each clip starts from a reset."""
    names: list[str] = []
    times: list[float] = []
    results = Results(names, runner.outputs[:-1], dequantize, times)
    for name, sound in zip(clips.names, with_progress(clips.sounds(), len(clips.names), "running"), strict=True):
        try:
            for seconds, arrays in runner.listen(sound):
                names.append(name)
                times.append(seconds)
                results.append(arrays)
        except ExecutionError as error:
            raise ExecutionError(f"{name}: {error}") from None
    return results


def decide_each(results: Results, classes: Classes) -> dict[str, Decision]:
    """Empty if the first output is not that of a classifier."""
    try:
        count_classes(results.outputs[0], classes)
    except InputError:
        if classes.names:
            raise
        return {}
    rows = groupby(zip(results.names, results.stored(0), strict=True), itemgetter(0))
    return {name: decide(map(itemgetter(1), own), results.outputs[0]) for name, own in rows}


def decision_facts(decisions: dict[str, Decision], classes: Classes) -> list[dict[str, object]]:
    return [
        {
            "clip": name,
            "class": each.label,
            "class_name": classes.name(each.label) if classes.names else None,
            "score": each.score if each.score is not None and math.isfinite(each.score) else None,
        }
        for name, each in decisions.items()
    ]


def print_decisions(decisions: dict[str, Decision], classes: Classes) -> None:
    rows = (
        (name, classes.name(each.label), "" if each.score is None else f"{each.score:.3f}")
        for name, each in decisions.items()
    )
    if decisions:
        print_line()
        print_table(("clip", "class", "score"), rows)
