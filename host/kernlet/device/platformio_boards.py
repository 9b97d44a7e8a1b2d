"""Asks PlatformIO what it knows of a board."""

import re
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from kernlet.errors import ToolError, UsageError
from kernlet.targets.cores import platformio_target

PREFIX = "platformio:"

# Their cores have 8 or 16 bits. On any other such platform the export's own check stops the build.
_NARROW_PLATFORMS = ("atmelavr", "atmelmegaavr", "intel_mcs51", "ststm8", "timsp430")


@dataclass(frozen=True)
class BoardFacts:
    """A number that the board's manifest lacks is 0."""

    id: str
    platform: str
    title: str
    manifest: Path
    cpu: str
    megahertz: int
    flash_bytes: int
    ram_bytes: int
    has_arduino: bool


@cache
def board_facts(board_id: str) -> BoardFacts:
    """Installed platforms come first. Otherwise PlatformIO downloads the board's platform, without its toolchain."""
    if not re.fullmatch(r"\w[\w.+-]*", board_id, re.ASCII):
        raise UsageError(f"{PREFIX} takes an ID from `pio boards`, such as {PREFIX}nano33ble, not {board_id!r}")
    if not find_spec("platformio"):
        raise ToolError("PlatformIO is not installed: run `pip install 'kernlet[boards]'`")
    from platformio.exception import PlatformioException  # an optional dependency
    from platformio.package.manager.platform import PlatformPackageManager
    from platformio.platform.exception import UnknownBoard
    from platformio.platform.factory import PlatformFactory

    try:
        with redirect_stdout(sys.stderr):  # its progress must not end up in JSON
            brief = PlatformPackageManager().board_config(board_id)
            if brief["platform"] in _NARROW_PLATFORMS:
                raise UsageError(f"{brief['name']} has an 8-bit or 16-bit core, and kernlet needs 32 bits")
            config = PlatformFactory.new(brief["platform"], autoinstall=True).board_config(board_id)
    except UnknownBoard:
        raise UsageError(f"PlatformIO has no board {board_id!r}: `pio boards` lists their IDs") from None
    except PlatformioException as error:
        cause = str(error).strip() or type(error).__name__
        raise ToolError(f"PlatformIO could not look up {board_id!r} beyond its installed platforms: {cause}") from None
    build = config.get("build", {})
    return BoardFacts(
        id=board_id,
        platform=brief["platform"],
        title=brief["name"],
        manifest=Path(config.manifest_path),
        cpu=platformio_target(f"{key}={value}" for key, value in build.items()).name,
        megahertz=round(brief["fcpu"] / 1e6),
        flash_bytes=int(brief["rom"]),
        ram_bytes=int(brief["ram"]),
        has_arduino="arduino" in config.get("frameworks", []),
    )
