"""`kernlet run --draw`."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from kernlet.cli.sample_arguments import label_options
from kernlet.data.classes import Classes
from kernlet.data.detections import Detection, DetectorOutputs
from kernlet.data.drawing import drawn_name, write_drawings
from kernlet.data.folders import kind_of
from kernlet.data.results import Results
from kernlet.errors import UsageError
from kernlet.files import is_same_file, spare_inputs
from kernlet.image.image import Image
from kernlet.runners.outputs import real_values
from kernlet.runners.reference import Reference

_BACKGROUND = ("???", "background")  # as label maps call it

Folder = Annotated[
    Path | None, typer.Option("--draw", metavar="DIR", help="Write the images there, with a detector's boxes on them.")
]
LeastScore = Annotated[
    float | None, typer.Option("--draw-min-score", metavar="SCORE", help="Leave out the boxes with a lower score.")
]


def check_options(folder: Path | None, least_score: float | None, has_labels: bool) -> None:
    if least_score is not None and not folder:
        raise UsageError("--draw-min-score needs --draw")
    if least_score is not None and math.isnan(least_score):
        raise UsageError("--draw-min-score takes a number")
    if folder and has_labels:
        raise UsageError("--draw does not go with --labels, which are a classifier's: --classes names the boxes")
    if folder and os.path.isfile(folder):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise UsageError(f"--draw takes a folder, and {folder} is a file")


def _read_classes(option: str | None, count: int) -> Classes:
    """A list of another length would put the wrong name on every box."""
    if option and count == 1 and not Path(option).suffix and not os.path.lexists(option):
        return Classes([option])  # without a comma, it is otherwise a file
    classes = label_options(option, None).classes
    names = classes.names
    if len(names) == count + 1 and names[0].strip("_").lower() in _BACKGROUND:
        return Classes(names[1:], classes.file)
    if names and len(names) != count:
        raise UsageError(f"--classes has {len(names)} names, and the detector {count} classes beside the background")
    return classes


class Drawing:
    """It is made, and given its images, before the run, so that a mistake does not waste a long one."""

    def __init__(self, folder: Path, least_score: float | None, classes: str | None, image: Image) -> None:
        self._folder, self._least_score = folder, -math.inf if least_score is None else least_score
        self._outputs = DetectorOutputs.of(Reference(image).graph)
        self._sources: dict[Path, Path] = {}
        self.classes = _read_classes(classes, self._outputs.detector.classes)

    def take_images(self, given: Path, names: Sequence[str], files: Sequence[Path]) -> None:
        """`given` is the first --inputs. Its files come first, and each image is one sample."""
        if other := next((file for file in files[: len(names)] if kind_of(file) != "image"), None):
            raise UsageError(f"--draw needs images to draw on, and {other} is not one")
        folder = Path(os.path.realpath(self._folder))
        if given.is_dir() and any(is_same_file(given, each) for each in (folder, *folder.parents)):
            raise UsageError(f"--draw needs a folder outside {given}, or the drawings would be taken for samples")
        targets = [self._folder / drawn_name(name) for name in names]
        if clash := next((target for target, count in Counter(targets).items() if count > 1), None):
            raise UsageError(f"two images would be drawn as {clash}: rename one")
        self._sources = dict(zip(targets, files, strict=False))
        for target, source in self._sources.items():
            spare_inputs(target, [source])

    def write(self, results: Results) -> str:
        """Returns what to tell the user."""
        found: list[list[Detection]] = []
        for stored in zip(*map(results.stored, range(len(results.outputs))), strict=True):
            detections = self._outputs.read(list(map(real_values, stored, results.outputs)))
            found.append([each for each in detections if each.scores[each.label] >= self._least_score])
        pairs = zip(self._sources.values(), found, strict=True)
        write_drawings(dict(zip(self._sources, pairs, strict=True)), self.classes)
        boxes = sum(map(len, found))
        counts = f"{boxes} box{'es' * (boxes != 1)} on {len(found)} image{'s' * (len(found) != 1)}"
        return f"drew {counts} in {self._folder}"
