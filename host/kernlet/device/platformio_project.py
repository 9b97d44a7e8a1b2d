"""Makes a PlatformIO project of the Arduino library's agent sketch, and builds and uploads it."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from kernlet.device.boards import PlatformioBoard
from kernlet.device.build_cache import cache_folder
from kernlet.device.link import Link, open_port, usb_ports
from kernlet.device.protocol import Session, holds
from kernlet.errors import DeviceError, ToolError, UsageError
from kernlet.files import write_files
from kernlet.image.export import export
from kernlet.image.formats.arduino import AGENT_SKETCH
from kernlet.image.image import Image

PORT_SECONDS = 10.0  # a board with its own USB leaves the bus while it restarts

_RETRY_SECONDS = 0.25
_NAME = "kernlet_model"  # no framework has a library of this name
_SETTINGS = """\
; Written by kernlet, again at each `kernlet flash`.
[env:agent]
platform = {platform}
board = {board}
framework = arduino
; Follows #if, so that only the cores that need TinyUSB get it.
lib_ldf_mode = chain+
"""


def write_project(image: Image, board: PlatformioBoard) -> Path:
    """A board keeps its folder, so that its framework is compiled only once."""
    facts = board.facts
    if not facts.has_arduino:
        raise UsageError(f"PlatformIO has no Arduino framework for {facts.title}: use `kernlet export --agent`")
    board.require_fit(image)
    folder = cache_folder() / "platformio" / facts.id
    library = folder / "lib" / _NAME
    shutil.rmtree(library, ignore_errors=True)
    export(image, library, _NAME, format="arduino")
    settings = _SETTINGS.format(platform=facts.platform, board=facts.id)
    if facts.megahertz:  # the host divides by this same clock, so its milliseconds are the board's own
        settings += f"build_src_flags = -DCYCLES_PER_MICROSECOND={facts.megahertz}\n"
    write_files(
        {
            folder / "platformio.ini": settings.encode(),
            folder / "src/main.cpp": (library / AGENT_SKETCH).read_bytes(),
            library / "library.json": json.dumps({"name": _NAME, "build": {"flags": "-O2"}}).encode(),
        }
    )
    return folder


def build_project(folder: Path, show: Callable[[str], None]) -> None:
    if not _run(folder, [], show):
        raise ToolError(f"PlatformIO could not build the project in {folder}: its messages are above")


def upload_project(folder: Path, port: str | None, show: Callable[[str], None]) -> None:
    """Builds it first. Without a port, or with "auto", PlatformIO finds the board."""
    chosen_port = [] if port in (None, "auto") else [f"--upload-port={port}"]
    if not _run(folder, ["--target", "upload", *chosen_port], show):
        raise ToolError(f"PlatformIO could not build or upload the project in {folder}: its messages are above")


def await_port(board: PlatformioBoard, port: str | None) -> bool:
    """Whether there is a port to check the upload through: one that the user named, or any on USB."""
    deadline = time.monotonic() + PORT_SECONDS
    while port is None and not usb_ports(board):
        if time.monotonic() > deadline:
            return False
        time.sleep(_RETRY_SECONDS)
    return True


def check_upload(image: Image, board: PlatformioBoard, port: str | None) -> None:
    """Raises DeviceError unless the agent answers, and has loaded the image."""
    try:
        with closing(_open_when_back(board, port)) as link:
            hello = Session(link).open()
    except DeviceError as error:
        raise DeviceError(f"the firmware was uploaded, but could not be checked: {error}") from None
    if not holds(hello, image):
        raise DeviceError(f"the firmware was uploaded, but the board on {link.name} lacks {image.source.name}")


def _open_when_back(board: PlatformioBoard, port: str | None) -> Link:
    deadline = time.monotonic() + PORT_SECONDS
    while True:
        try:
            return open_port(board, port)
        except DeviceError:
            if time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_SECONDS)


def _run(folder: Path, arguments: list[str], show: Callable[[str], None]) -> bool:
    """Its lines are shown as they come, because a first build downloads a toolchain."""
    with subprocess.Popen(
        [sys.executable, "-m", "platformio", "run", "--environment", "agent", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            show(line.rstrip())
    return process.returncode == 0
