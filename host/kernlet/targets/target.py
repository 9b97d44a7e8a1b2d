"""The one record that describes a core."""

from dataclasses import dataclass

from kernlet.errors import UsageError
from kernlet.targets.architectures import Architecture
from kernlet.targets.flash import NO_WAITS, FlashTiming
from kernlet.targets.instructions import Pipeline


@dataclass(frozen=True)
class Tools:
    """How firmware for a core is built and emulated."""

    architecture: Architecture
    gcc_flags: str
    zig_target: str
    zig_cpu: str
    unicorn_model: str | None = None  # by its name in Unicorn; None if Unicorn lacks the core


@dataclass(frozen=True)
class Target:
    """A payload runs on any core. The target only decides which kernels and weight layouts are the fastest."""

    name: str
    isas: tuple[str, ...]  # the folders of firmware/microkernels that it can run
    prices: str  # the file of targets/prices that says what each kernel costs
    tools: Tools | None = None  # None if kernlet can only export for it
    flash: FlashTiming = NO_WAITS  # what to tune for when no board says
    spare_flash_bytes: int = 0  # the most that a model may grow by for speed; small cores have little flash
    pipeline: Pipeline | None = None  # what its instructions cost; None if the timing model does not know
    platformio: tuple[str, ...] = ()  # patterns of KEY=VALUE, for the `build` section of a PlatformIO board
    # For `#if`, on the core that stands for its price list. No two hold in one build.
    build_condition: str = ""

    def require_tools(self) -> Tools:
        if self.tools is None:
            raise UsageError(f"kernlet has no compiler or emulator for a {self.name} core: use `kernlet export`")
        return self.tools
