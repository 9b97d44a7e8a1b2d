"""An export as a zip, which is how the Arduino IDE installs a library."""

import io
import zipfile
from pathlib import PurePosixPath

from kernlet.image.export_files import export_files
from kernlet.image.export_options import ExportOptions
from kernlet.image.formats.base import Format
from kernlet.image.image import Image


def export_zip(image: Image, options: ExportOptions, layout: Format) -> bytes:
    """It holds one folder, which has the export's name."""
    contents = {f"{layout.source_folder}/{path}": data for path, data in export_files(image, options).items()}
    contents |= layout.own_files(image, options)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for path, data in sorted(contents.items()):
            entry = zipfile.ZipInfo(str(PurePosixPath(options.name, path)))  # its fixed date keeps the zip the same
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return file.getvalue()
