"""What describes a format."""

from collections.abc import Callable
from dataclasses import dataclass

from kernlet.image.export_options import ExportOptions
from kernlet.image.image import Image


@dataclass(frozen=True)
class Format:
    source_folder: str  # where the C files go, from the top of the export
    own_files: Callable[[Image, ExportOptions], dict[str, bytes]]  # by their paths from the top
    needs_agent: bool = False
    holds_one_model: bool = False  # its own files name the model
    installs_from_zip: bool = False
