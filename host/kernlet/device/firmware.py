"""Builds the agent's firmware for a board, and places a model beside it in flash."""

import io
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from string import Template

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from kernlet.device.boards import BOARDS_FOLDER, VARIABLE_BYTES, Board, PlatformioBoard
from kernlet.device.build_cache import compile_objects, generated_file, link
from kernlet.device.fit import require_kernels
from kernlet.device.plugin_builds import blaming_plugins, compile_plugins, plugin_runtime
from kernlet.device.toolchains import Toolchain, find_toolchain
from kernlet.errors import UsageError
from kernlet.image.hexfile import to_intel_hex
from kernlet.image.image import Image
from kernlet.image.plugin_code import built_in, kernel_table
from kernlet.native import c_files, pack, sizeof
from kernlet.native.plugin_kernels import is_plugin

_MARK_BYTES = sizeof("kl_slot_mark")
C_FLAGS = ("-std=c99", "-g", "-ffreestanding", "-ffunction-sections", "-fdata-sections")
_COLD_SOURCES = ("kl_agent.c", "kl_frame.c", "kl_slots.c", "kl_loader.c", "kl_bounds.c", "kl_crc.c", "kl_banks.c")


@dataclass(frozen=True)
class BuildOptions:
    compiler: str | None = None  # "gcc" or "clang"; by default KERNLET_COMPILER, or the first that is found
    optimization: str = "-O2"
    portable: bool = False  # the portable twins instead of the tuned loops
    kernels: Collection[str] | None = None  # by default, those that the model uses
    flags: tuple[str, ...] = ()
    extra_sources: tuple[Path, ...] = ()  # linked first; their definitions replace the runtime's
    c_library: bool = False  # GCC's memcpy and its kin, as an export gets them, instead of kernlet's own
    every_format: bool = False  # reads payload format 2 even if the model is of format 1
    isas: Collection[str] | None = None  # whose loops to link, if `flags` select others than the core's


@dataclass(frozen=True)
class Slots:
    first: int
    second: int  # 0 if there is just one
    bytes: int  # of each

    @property
    def payload_bytes(self) -> int:
        return self.bytes - _MARK_BYTES


@dataclass(frozen=True)
class Executable:
    path: Path
    contents: Mapping[int, bytes]  # of flash, by address
    symbols: Mapping[str, int]  # a Thumb function's address is odd

    @property
    def flash_bytes(self) -> int:
        return sum(map(len, self.contents.values()))

    def intel_hex(self) -> bytes:
        return to_intel_hex(self.contents)

    def functions(self) -> dict[int, str]:
        """Local ones too, by their even address, in order."""
        symbols = _symbol_table(ELFFile(io.BytesIO(self.path.read_bytes()))).iter_symbols()
        return dict(sorted((s["st_value"] & ~1, s.name) for s in symbols if s["st_info"]["type"] == "STT_FUNC"))


@dataclass(frozen=True)
class Firmware:
    board: Board
    kernels: tuple[str, ...]
    slots: Slots
    code: Executable  # without a model, so that models with the same kernels share it
    slot_contents: bytes  # the first slot's
    _linker: "_Linker"
    bank_bytes: tuple[int, ...] | None = None  # as the manifest has them

    def with_model(self) -> Executable:
        """All that a programmer writes. It clears the second slot's mark, or an earlier update would stay in use."""
        sections = {"first_slot": self.slot_contents, "second_slot": bytes(_MARK_BYTES if self.slots.second else 0)}
        text = "".join(
            f'.section .{name}, "a"\n.incbin "{generated_file("slot.bin", data).parent.name}/slot.bin"\n'
            for name, data in sections.items()
            if data
        )
        source, toolchain = generated_file("slots.S", text.encode()), self._linker.toolchain
        objects = compile_objects(toolchain.command, [*toolchain.flags, f"-I{source.parent.parent}"], [source])
        return self._linker.link(self.slots, *objects)


def build_firmware(image: Image, board: Board, options: BuildOptions | None = None) -> Firmware:
    """Raises DeviceError if the image does not fit."""
    if isinstance(board, PlatformioBoard):
        raise UsageError(f"only PlatformIO builds firmware for {board.name}: use `kernlet flash`, and then its port")
    options = options or BuildOptions()
    kernels = tuple(
        sorted(image.kernels if options.kernels is None else {*options.kernels, *filter(is_plugin, image.kernels)})
    )
    require_kernels(image, "the firmware", kernels)
    toolchain = find_toolchain(board.cpu, options.compiler)
    if options.c_library:
        toolchain = replace(toolchain, link_flags=("-nostartfiles", *board.architecture.c_library_flags))
    reads_format_2 = image.has_layout or options.every_format
    if reads_format_2:
        options = replace(options, flags=(*options.flags, "-DKL_FORMAT_2=1"))
    linker = _Linker(board, toolchain, _compile(image, board, toolchain, kernels, options))
    # The slots' addresses are data, so the size that the first link finds holds for the second.
    with blaming_plugins(image):
        code_bytes = linker.link(Slots(board.flash.end, 0, 0)).flash_bytes
    board.require_fit(image, code_bytes)
    slots = plan_slots(board, code_bytes, len(image.payload))
    bank_bytes = board.bank_bytes_for(image) if reads_format_2 else None
    return Firmware(board, kernels, slots, linker.link(slots), slot_contents(image), linker, bank_bytes)


def slot_contents(image: Image, generation: int = 1) -> bytes:
    seal = zlib.crc32(generation.to_bytes(4, "little"), image.header.checksum)
    return pack("kl_slot_mark", {"generation": generation, "seal": seal}) + image.payload


def board_macros(board: Board) -> list[str]:
    facts = {
        "BAUD": board.serial.baud,
        "FLASH_START": board.flash.start,
        "HAS_FLASH_PAGES": int(bool(board.flash.pages)),
        "ARENA_BYTES": board.arena_bytes,
        **board.defines,
    }
    return [f"-D{name}={value}" for name, value in facts.items()]


def _bank_macros(board: Board, image: Image) -> list[str]:
    """BANKS initialises the agent's table of them."""
    banks = enumerate(board.banks_for(image))
    entries = ",".join(f"[{index}]={{(void*){bank.start:#x},{bank.bytes}}}" for index, bank in banks if bank)
    return [f"-DBANKS={{{entries}}}"] if entries else []


def plan_slots(board: Board, code_bytes: int, payload_bytes: int) -> Slots:
    """The two largest slots that whole pages allow or, if the payload is too large for those, one."""
    first, end = board.first_slot(code_bytes), board.flash.end
    size, second = max(((min(page - first, end - page), page) for page in board.flash.page_starts()), default=(0, 0))
    return Slots(first, second, size) if size >= _MARK_BYTES + payload_bytes else Slots(first, 0, end - first)


def _compile(
    image: Image, board: Board, toolchain: Toolchain, kernels: Collection[str], options: BuildOptions
) -> list[Path]:
    flags = [*toolchain.flags, *C_FLAGS, *options.flags]
    isas = () if options.portable else options.isas or board.target.isas
    table = generated_file("kernels.c", kernel_table("kl_firmware_kernels", kernels).encode())
    units = dict.fromkeys([*c_files.translation_units(built_in(kernels), isas), *plugin_runtime(image, isas)])
    runtime = [*options.extra_sources, *units, table]
    runtime_flags = [*flags, options.optimization, *(["-DKL_PORTABLE"] if options.portable else [])]
    folders = (BOARDS_FOLDER / "common", BOARDS_FOLDER / board.architecture.start_up)
    shared = [path for folder in folders for path in sorted(folder.glob("*.[cS]"))]
    string_functions = [path for path in shared if path.stem == "string"]
    support = [*(path for path in shared if path not in string_functions), *board.family_sources()]
    small = [*flags, "-Os"]  # for what no inference waits for
    cold = [c_files.source_file(name) for name in _COLD_SOURCES]
    return [
        *compile_objects(toolchain.command, runtime_flags, [path for path in runtime if path not in cold]),
        *compile_plugins(image, toolchain.command, runtime_flags),
        *compile_objects(toolchain.command, small, cold),
        *compile_objects(toolchain.command, [*flags, "-O2"], [] if options.c_library else string_functions),
        *compile_objects(toolchain.command, [*small, *board_macros(board), *_bank_macros(board, image)], support),
    ]


@dataclass(frozen=True)
class _Linker:
    board: Board
    toolchain: Toolchain
    objects: list[Path]

    def link(self, slots: Slots, *more: Path) -> Executable:
        text = Template((BOARDS_FOLDER / "common/firmware.ld.in").read_text(encoding="utf-8")).substitute(
            flash_start=self.board.flash.start,
            ram_start=self.board.ram.start,
            stack_bytes=self.board.stack_bytes,
            variable_bytes=VARIABLE_BYTES,
            first_slot=slots.first,
            second_slot=slots.second,
            slot_bytes=slots.bytes,
        )
        script = generated_file("firmware.ld", text.encode())
        # Small pages keep the ELF's own header and padding out of the segments that a programmer writes.
        flags = [*self.toolchain.flags, "-T", str(script), "-Wl,--gc-sections", "-Wl,-z,max-page-size=8"]
        objects = [*self.objects, *more]
        return read_elf(link(self.toolchain.command, [*flags, *self.toolchain.link_flags], objects, "firmware.elf"))


def _symbol_table(elf: ELFFile) -> SymbolTableSection:
    table = elf.get_section_by_name(".symtab")
    assert isinstance(table, SymbolTableSection)
    return table


@lru_cache(maxsize=64)
def read_elf(path: Path) -> Executable:
    elf = ELFFile(io.BytesIO(path.read_bytes()))
    contents = {part["p_paddr"]: part.data() for part in elf.iter_segments("PT_LOAD") if part["p_filesz"]}
    table = _symbol_table(elf)
    # The local symbols come first, and are many.
    symbols = map(table.get_symbol, range(table["sh_info"], table.num_symbols()))
    return Executable(path, contents, {symbol.name: symbol["st_value"] for symbol in symbols})
