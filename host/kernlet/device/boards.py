"""Board files: the facts about a board, and whether a model fits it."""

import os
import tomllib
from functools import cache
from itertools import accumulate, combinations
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from kernlet import limits
from kernlet.device.fit import require_room
from kernlet.device.platformio_boards import PREFIX, BoardFacts, board_facts
from kernlet.errors import DeviceError, UsageError
from kernlet.files import PathLike, read_file
from kernlet.image.image import Image
from kernlet.native import c_files, sizeof
from kernlet.targets.architectures import Architecture
from kernlet.targets.cores import TARGETS
from kernlet.targets.flash import FlashTiming
from kernlet.targets.target import Target

BOARD_FORMAT = 1
BOARDS_FOLDER = c_files.ROOT / "boards"
DEFAULT_BOARD = "mps2_an386"
VARIABLE_BYTES = 512  # RAM for the firmware's own variables

_Address = Annotated[int, Meta(ge=0, lt=1 << 32, multiple_of=8)]
_Size = Annotated[int, Meta(gt=0, le=1 << 30, multiple_of=8)]
_Word = Annotated[str, Meta(pattern=r"\A\w[\w./-]*\Z")]


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Memory(_Table, frozen=True):
    start: _Address
    bytes: _Size

    def __post_init__(self) -> None:
        if self.end > 1 << 32:
            raise ValueError("`start` plus `bytes` passes 32 bits")

    @property
    def end(self) -> int:
        return self.start + self.bytes


class Pages(_Table, frozen=True):
    count: Annotated[int, Meta(gt=0, le=1 << 16)]
    bytes: _Size


class Flash(Memory, frozen=True):
    pages: tuple[Pages, ...] = ()  # what can be erased, in order; none if the firmware cannot write to flash

    def __post_init__(self) -> None:
        super().__post_init__()
        if (total := sum(run.count * run.bytes for run in self.pages)) not in (0, self.bytes):
            raise ValueError(f"`pages` add up to {total:,} bytes, but `bytes` is {self.bytes:,}")

    def page_starts(self) -> list[int]:
        return list(accumulate((run.bytes for run in self.pages for _ in range(run.count)), initial=self.start))[:-1]


class Timing(_Table, frozen=True):
    """The core's clock and the flash in front of it, as the firmware sets them up."""

    clock_hz: Annotated[int, Meta(ge=1000, le=10**10)] | None = None
    wait_states: int = 0
    flash_word_bytes: int = 4
    cache_line_bytes: int | None = None  # by default, one word
    code_cache_bytes: int = 0
    data_cache_bytes: int = 0
    checked_on_hardware: bool = False  # whether the model's cycles were compared with a real board's
    assumes: str = ""  # what a reader of its figures must know

    def __post_init__(self) -> None:
        self.flash()

    def flash(self) -> FlashTiming:
        line_bytes = self.flash_word_bytes if self.cache_line_bytes is None else self.cache_line_bytes
        caches = (self.code_cache_bytes, self.data_cache_bytes)
        return FlashTiming(self.wait_states, self.flash_word_bytes, line_bytes, *caches)


class Serial(_Table, frozen=True):
    baud: Annotated[int, Meta(ge=300, le=100_000_000)] = 115_200
    usb_vendor: Annotated[int, Meta(ge=0, le=0xFFFF)] | None = None


class Emulation(_Table, frozen=True):
    default: Literal["unicorn", "qemu"]
    qemu_machine: _Word | None = None
    qemu_properties: dict[_Word, int] = {}
    qemu_vectors: _Address | None = None  # where the machine boots from, if that is not the start of the flash
    counter_hz: Annotated[int, Meta(ge=2_000_000)] = 1_000_000_000  # of kl_board_ticks, under QEMU


class Flashing(_Table, frozen=True):
    """Each key that is set offers a way to program the board."""

    pyocd_target: _Word | None = None
    openocd_script: _Word | None = None
    drive_label: _Word | None = None

    def tools(self) -> dict[str, str]:
        """The setting of each that is offered, in the order of preference."""
        settings = {"pyocd": self.pyocd_target, "openocd": self.openocd_script, "drive": self.drive_label}
        return {tool: setting for tool, setting in settings.items() if setting}


class Board(_Table, frozen=True, kw_only=True):
    path: Path  # of its file; not a key
    format: int
    title: str = ""
    cpu: str
    family: Annotated[str, Meta(pattern=r"\A[^\x00]+\Z")]
    flash: Flash
    ram: Memory
    banks: dict[str, Memory] = {}  # more RAM, for the regions that have these names
    stack_bytes: Annotated[int, Meta(ge=512, le=0xFFF0, multiple_of=16)] = 1536
    timing: Timing | None = None
    serial: Serial = Serial()
    emulation: Emulation | None = None
    flashing: Flashing | None = None
    defines: dict[Annotated[str, Meta(pattern=r"\A[A-Z][A-Z0-9_]*\Z")], int] = {}

    def __post_init__(self) -> None:
        cores = [name for name, target in TARGETS.items() if target.tools]
        if self.cpu not in cores:
            raise ValueError(f"`cpu` must be one of {', '.join(cores)}, not {self.cpu!r}")
        if not self.family_sources():
            raise ValueError(f"`family` must name a folder of C beside this file or in kernlet, not {self.family!r}")
        if self.arena_bytes <= 0:
            raise ValueError(f"`ram.bytes` must be more than `stack_bytes` plus {VARIABLE_BYTES}")
        memories = {"ram": self.ram, "flash": self.flash} | {f"banks.{name}": bank for name, bank in self.banks.items()}
        for (name, memory), (other_name, other) in combinations(memories.items(), 2):
            if memory.start < other.end and other.start < memory.end:
                raise ValueError(f"`{name}` and `{other_name}` overlap")
        if any(bank.start == 0 for bank in self.banks.values()):
            raise ValueError("a bank cannot start at 0, which C takes for no memory: start it at 8")

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def target(self) -> Target:
        return TARGETS[self.cpu]

    @property
    def architecture(self) -> Architecture:
        return self.target.require_tools().architecture

    @property
    def flash_timing(self) -> FlashTiming | None:
        return self.timing.flash() if self.timing else None

    @property
    def arena_bytes(self) -> int:
        """The RAM that is left for a model."""
        return self.ram.bytes - self.stack_bytes - VARIABLE_BYTES

    def banks_for(self, image: Image) -> list[Memory | None]:
        """For each region, the bank of its name, in any case. A region without one goes into the main RAM."""
        banks = {name.lower(): bank for name, bank in self.banks.items()}
        return [banks.get(name.lower()) for name in image.regions] if image.has_layout else []

    def bank_bytes_for(self, image: Image) -> tuple[int, ...]:
        return tuple(bank.bytes if bank else 0 for bank in self.banks_for(image))

    def emulators(self) -> list[str]:
        """The default comes first."""
        if not self.emulation:
            return []
        return list(dict.fromkeys([self.emulation.default, *(["qemu"] if self.emulation.qemu_machine else [])]))

    def family_sources(self) -> list[Path]:
        found = (sorted((folder / self.family).glob("*.[cS]")) for folder in (self.path.parent, BOARDS_FOLDER))
        return next(filter(None, found), [])

    def first_slot(self, firmware_bytes: int) -> int:
        """The lowest address for a model."""
        end = self.flash.start + firmware_bytes
        return next((page for page in self.flash.page_starts() or [end] if page >= end), self.flash.end)

    @staticmethod
    def firmware_allowance(image: Image) -> int:
        """More flash than firmware with the image's kernels takes, for an answer without a compiler."""
        return 8 * 1024 + 4 * 1024 * len(image.kernels)

    def require_fit(self, image: Image, firmware_bytes: int | None = None) -> None:
        """Raises DeviceError. The RAM is exact; the flash is estimated unless the firmware's size is given."""
        if firmware_bytes is None:
            firmware_bytes = self.firmware_allowance(image)
        room = max(self.flash.end - self.first_slot(firmware_bytes) - sizeof("kl_slot_mark"), 0)
        require_room(image, self.name, self.arena_bytes, room, self.bank_bytes_for(image))

    def fits(self, image: Image) -> bool:
        """Needs no compiler, so it allows generously for the firmware's flash."""
        try:
            self.require_fit(image)
        except DeviceError:
            return False
        return True


class PlatformioBoard(Board, frozen=True, kw_only=True):
    """A board whose firmware PlatformIO builds. Only the sizes of its memories are known."""

    facts: BoardFacts

    def __post_init__(self) -> None:
        """It needs no family, and any core will do."""

    @classmethod
    def of(cls, facts: BoardFacts) -> "PlatformioBoard":
        return cls(
            path=facts.manifest,
            format=BOARD_FORMAT,
            title=facts.title,
            cpu=facts.cpu,
            family="",
            flash=Flash(0, facts.flash_bytes or limits.PAYLOAD_BYTES),
            ram=Memory(0, facts.ram_bytes or limits.ARENA_BYTES),
            timing=Timing(clock_hz=facts.megahertz * 10**6 or None),
            facts=facts,
        )

    @property
    def name(self) -> str:
        return PREFIX + self.facts.id

    @property
    def flash_timing(self) -> None:
        """It is not known, so the core's default holds, and --cpu gives the same payload."""

    def require_fit(self, image: Image, firmware_bytes: int | None = None) -> None:
        """What the framework takes is not known, so PlatformIO's linker has the last word."""
        require_room(image, self.name, self.ram.bytes, self.flash.bytes)

    def fits(self, image: Image) -> bool:
        """Leaves a quarter of each memory to the framework."""
        flash_bytes = len(image.payload) + self.firmware_allowance(image)
        return image.arena_bytes <= 0.75 * self.ram.bytes and flash_bytes <= 0.75 * self.flash.bytes


@cache
def all_boards() -> tuple[Board, ...]:
    """Those that come with kernlet, by name."""
    return tuple(map(_read_board, sorted(BOARDS_FOLDER.glob("*.toml"))))


def find_board(board: PathLike | Board) -> Board:
    """By its name, by the path of a .toml file, or as platformio:ID."""
    if isinstance(board, Board):
        return board
    if not isinstance(board, str | os.PathLike):
        raise UsageError(f"a board is a name or the path of a .toml file, not {board!r}")
    if isinstance(board, str) and board.startswith(PREFIX):
        return PlatformioBoard.of(board_facts(board.removeprefix(PREFIX)))
    if Path(board).suffix.lower() == ".toml":
        return _read_board(Path(board))
    boards = {known.name: known for known in all_boards()}
    if (name := os.fspath(board)) not in boards:
        choices = f"choose from {', '.join(boards)}, or give a .toml file or {PREFIX}ID"
        raise UsageError(f"there is no board named {name!r}; {choices}")
    return boards[name]


def emulated_board(cpu: str) -> Board:
    for board in all_boards():
        if board.emulation and board.cpu == cpu:
            return board
    raise UsageError(f"no emulated board has a {cpu}: give --board or --port")


def roomy_board(cpu: str) -> Board:
    """To link firmware for a core, not to run it: the largest board of its architecture, with that core put in."""
    architecture = TARGETS[cpu].require_tools().architecture
    boards = (board for board in all_boards() if board.architecture is architecture)
    return msgspec.structs.replace(max(boards, key=lambda board: board.flash.bytes), cpu=cpu, banks={})


def choose_target(cpu: str | None, board: PathLike | Board | None) -> tuple[str | None, FlashTiming | None]:
    """The core that the user asked for in either way, and the flash in front of it, as far as they are known."""
    if board is None:
        return cpu, None
    found = find_board(board)
    if cpu not in (None, found.cpu):
        raise UsageError(f"{found.name} has a {found.cpu}, not a {cpu}: give the CPU or the board")
    return found.cpu, found.flash_timing


def _read_board(path: Path) -> Board:
    try:
        table: dict[str, Any] = tomllib.loads(read_file(path).decode("utf-8-sig"))
        if isinstance(version := table.get("format"), int) and version != BOARD_FORMAT:
            raise ValueError(f"`format` is {version}, and this kernlet reads format {BOARD_FORMAT}")
        if "path" in table:
            raise ValueError("Object contains unknown field `path`")
        return msgspec.convert({**table, "path": path.absolute()}, Board)
    except (ValueError, msgspec.ValidationError) as error:
        raise UsageError(f"{path} is not a valid board file: {str(error).replace('`$.', '`')}") from None
