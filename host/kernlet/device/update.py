"""Replaces the model on a running board, through the agent."""

from collections.abc import Callable

from kernlet.device.fit import require_format, require_kernels, require_layouts, require_room
from kernlet.device.link import Link
from kernlet.device.protocol import RESETS_SURVIVED, BoardWasReset, Session, holds
from kernlet.errors import DeviceError
from kernlet.image.image import Image
from kernlet.native import describe_status, lib

Progress = Callable[[float], None]  # takes the fraction that is done

_FLASH_SECONDS = 20  # to erase the largest page of any chip, or to check the largest payload


def update_model(link: Link, image: Image, progress: Progress = lambda _: None) -> bool:
    """Returns False if the board held the model already. After a reset of the board it starts again."""
    session, was_sent = Session(link), False
    for _ in range(1 + RESETS_SURVIVED):
        try:
            hello = session.open()
            if holds(hello, image):
                return was_sent
            place = f"the firmware on {link.name}"
            require_format(place, hello.format_version)
            if not hello.slot_bytes:
                raise DeviceError(f"{place} has no spare slot for a model: flash without --model-only")
            require_layouts(image, place, bool(session.bank_bytes))
            require_kernels(image, place, session.kernels(image.kernels))
            require_room(image, place, hello.arena_bytes, hello.slot_bytes, session.bank_bytes)
            was_sent = True
            _send(session, image, progress)
            return True
        except BoardWasReset:
            continue
    raise DeviceError(
        f"the board on {link.name} was reset {1 + RESETS_SURVIVED} times during the update, and holds the old model "
        "or the new one, whole: check its power supply, and try again"
    )


def _send(session: Session, image: Image, progress: Progress) -> None:
    def ask(command: int, at: int = 0, size: int = 0, data: bytes = b"") -> None:
        reply = session.request(command, at, size, data, _FLASH_SECONDS)
        if reply.status:
            is_at_step = reply.status in (lib.KL_ERROR_MISSING_KERNEL, lib.KL_ERROR_MALFORMED)
            where = f", at {image.step_map.describe_step(reply.step)}" if is_at_step else ""
            reason = describe_status(reply.status) + where
            raise DeviceError(f"the board on {session.link.name} did not take {image.source.name}: {reason}")

    payload = image.payload
    ask(lib.KL_COMMAND_UPDATE_BEGIN, size=len(payload))
    for start in range(0, len(payload), lib.KL_MAX_DATA):
        ask(lib.KL_COMMAND_UPDATE_DATA, start, data=payload[start : start + lib.KL_MAX_DATA])
        progress(start / len(payload))
    ask(lib.KL_COMMAND_UPDATE_END)
    progress(1.0)
