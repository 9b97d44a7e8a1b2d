"""A JSON file that lists a firmware's kernels and memory. `compile --for` reads it to fit a model to that firmware."""

import codecs

import msgspec

from kernlet.device.firmware import Firmware
from kernlet.device.fit import ram_shortages, require_format, require_kernels, require_layouts, require_room
from kernlet.errors import UsageError
from kernlet.files import PathLike, read_file
from kernlet.image.image import Image
from kernlet.native import lib
from kernlet.targets.flash import FlashTiming

MANIFEST_FORMAT = 1


class Manifest(msgspec.Struct, frozen=True):
    """Unknown keys are ignored, so a later release can add keys without a new format number."""

    format: int
    board: str
    cpu: str
    payload_format: int
    kernels: tuple[str, ...]
    arena_bytes: int
    slot_bytes: int  # the largest payload
    slots: int  # with just one, the model changes only with the firmware
    flash_timing: FlashTiming | None = None
    # Only if the firmware also reads payload format 2: the size of its bank for each region, or 0 for none.
    bank_bytes: tuple[int, ...] | msgspec.UnsetType = msgspec.UNSET

    @classmethod
    def of(cls, firmware: Firmware) -> "Manifest":
        board, slots = firmware.board, firmware.slots
        return cls(
            format=MANIFEST_FORMAT,
            board=board.name,
            cpu=board.cpu,
            payload_format=lib.KL_FORMAT_VERSION,
            kernels=firmware.kernels,
            arena_bytes=board.arena_bytes,
            slot_bytes=slots.payload_bytes,
            slots=2 if slots.second else 1,
            flash_timing=board.flash_timing,
            bank_bytes=msgspec.UNSET if firmware.bank_bytes is None else firmware.bank_bytes,
        )

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def has_ram_for(self, image: Image) -> bool:
        return not ram_shortages(image, self.arena_bytes, self.bank_bytes or ())

    def has_room_for(self, image: Image) -> bool:
        return self.has_ram_for(image) and len(image.payload) <= self.slot_bytes

    def require_fit(self, image: Image) -> None:
        place = f"the firmware for {self.board}"
        require_layouts(image, place, self.bank_bytes is not msgspec.UNSET)
        require_kernels(image, place, self.kernels)
        require_room(image, place, self.arena_bytes, self.slot_bytes, self.bank_bytes or ())


class _Version(msgspec.Struct):
    format: int


def read_manifest(path: PathLike) -> Manifest:
    text = read_file(path).removeprefix(codecs.BOM_UTF8)
    try:
        if (version := msgspec.json.decode(text, type=_Version).format) != MANIFEST_FORMAT:
            raise UsageError(f"{path} is a manifest of format {version}, and this kernlet reads {MANIFEST_FORMAT}")
        manifest = msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(f"{path} is not a manifest from `kernlet build`: {error}") from None
    require_format(f"the firmware of {path}", manifest.payload_format)
    return manifest
