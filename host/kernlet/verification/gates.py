"""One model on one board, as a user's CI checks it: the comparison, and the budgets."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from kernlet.data.scoring import Score
from kernlet.device.boards import find_board, roomy_board
from kernlet.device.firmware import build_firmware
from kernlet.errors import ExecutionError, KernletError
from kernlet.image.image import Image
from kernlet.ir.graph import Array
from kernlet.runners.device import Device
from kernlet.runners.latency import Latency, longest_run
from kernlet.verification.layerwise import Verdict, verify
from kernlet.verification.tolerance import Tolerance


@dataclass(frozen=True)
class Budget:
    flash_bytes: int | None = None  # for the payload
    ram_bytes: int | None = None  # for the arena
    milliseconds: float | None = None  # for the longest run
    accuracy: float | None = None  # the least
    firmware_bytes: int | None = None  # for the linked code and the payload together

    def overruns(self, image: Image, latency: Latency | None = None, firmware_bytes: int | None = None) -> list[str]:
        sizes = (
            ("payload", len(image.payload), self.flash_bytes),
            ("arena", image.arena_bytes, self.ram_bytes),
            ("firmware", firmware_bytes or 0, self.firmware_bytes),
        )
        overruns = [
            f"the {what} has {size:,} bytes, {size - limit:,} over the budget of {limit:,}"
            for what, size, limit in sizes
            if limit is not None and size > limit
        ]
        if latency and self.milliseconds is not None and latency.milliseconds > self.milliseconds:
            excess = f"{latency.milliseconds - self.milliseconds:.3g} over the budget of {self.milliseconds:g}"
            overruns.append(f"a run takes {latency.milliseconds:,.3f} ms, {excess}")
        return overruns

    def shortfalls(self, score: Score | None) -> list[str]:
        if score is None or self.accuracy is None or score.accuracy >= self.accuracy:
            return []
        return [f"the accuracy is {score}, below the least allowed of {self.accuracy * 100:g}%"]


@dataclass
class Outcome:
    model: str
    board: str | None
    verdict: Verdict | None = None
    failures: list[str] = field(default_factory=list)  # mismatches and overruns
    error: str | None = None  # why the check could not be made
    crash: Exception | None = None  # the cause of `error`, if kernlet did not raise it on purpose
    where: str = ""  # what ran the board's firmware
    seconds: float = 0.0
    latency: Latency | None = None  # only if there is a budget for it
    score: Score | None = None  # only if there are labels
    firmware_bytes: int | None = None  # only if there is a budget for it


@dataclass(frozen=True)
class CrossCheck:
    open_image: Callable[[str, str | None], Image]
    open_device: Callable[[Image, str | None, bool], Device | None]  # the flag is `measure`
    samples_for: Callable[[Image], Iterable[Sequence[Array]]]
    tolerance: Tolerance
    budget: Budget
    advice_if_stopped: str = ""  # added to the error if the model stops on a sample
    score_of: Callable[[Image], Score | None] = lambda image: None

    def run(self, model: str, board: str | None) -> Outcome:
        """An error is part of the outcome, so that one bad model does not hide the results of the rest."""
        outcome, start = Outcome(model, board), time.monotonic()
        try:
            image = self.open_image(model, board)
            samples = self.samples_for(image)
            outcome.score = self.score_of(image)
            outcome.firmware_bytes = self._weigh(image, board)
            outcome.latency = self._time(image, board)
            with ExitStack() as stack:
                devices = {}
                if device := self.open_device(image, board, False):
                    devices[device.name], outcome.where = stack.enter_context(device), device.link.name
                    outcome.board = board or device.name
                outcome.verdict = verify(image, samples, devices, self.tolerance)
            overruns = self.budget.overruns(image, outcome.latency, outcome.firmware_bytes)
            overruns += self.budget.shortfalls(outcome.score)
            outcome.failures = [*map(str, outcome.verdict.mismatches.values()), *overruns]
        except ExecutionError as error:
            outcome.error = f"{error}{self.advice_if_stopped}"
        except KernletError as error:
            outcome.error = str(error)
        except Exception as error:
            outcome.error, outcome.crash = f"checking {model} ended in {type(error).__name__}: {error}", error
        outcome.seconds = time.monotonic() - start
        return outcome

    def _weigh(self, image: Image, board: str | None) -> int | None:
        """The two sizes that `kernlet build` prints, added up."""
        if self.budget.firmware_bytes is None:
            return None
        found = find_board(board) if board else roomy_board(image.options.cpu)
        return build_firmware(image, found).code.flash_bytes + len(image.payload)

    def _time(self, image: Image, board: str | None) -> Latency | None:
        """In runs of their own, because the comparison stops after every layer."""
        if self.budget.milliseconds is None or not (device := self.open_device(image, board, True)):
            return None
        with device:
            return longest_run(device, self.samples_for(image))
