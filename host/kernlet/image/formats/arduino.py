"""An Arduino library, with a sketch that infers and one that serves the agent."""

from kernlet.errors import UsageError
from kernlet.image.c_text import render
from kernlet.image.export_options import ExportOptions
from kernlet.image.formats.base import Format
from kernlet.image.formats.samples import sample_values
from kernlet.image.image import Image

AGENT_SKETCH = "examples/Agent/Agent.ino"


def _own_files(image: Image, options: ExportOptions) -> dict[str, bytes]:
    if options.name.lower() == "arduino":
        raise UsageError(f"{options.name}.h would hide Arduino's own header: use another name")
    templates = {
        "library.properties": "library.properties",
        "examples/Infer/Infer.ino": "Infer.ino",
        AGENT_SKETCH: "Agent.ino",
    }
    values = sample_values(image, options)
    return {path: render(f"arduino/{template}", values).encode() for path, template in templates.items()}


FORMAT = Format("src", _own_files, needs_agent=True, holds_one_model=True, installs_from_zip=True)
