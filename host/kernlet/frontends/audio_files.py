"""Opens what `--frontend` names: a preset, a preprocessor model, or a TOML file of settings."""

import os
import warnings
from pathlib import Path

from kernlet import limits
from kernlet.audio.settings import PRESET_STRIDES, PreprocessorSettings, read_settings
from kernlet.errors import KernletWarning, UsageError
from kernlet.files import PathLike, as_path, read_file
from kernlet.frontends.c_array import is_c_path, read_model_file
from kernlet.options import Frontend

_MOST_BYTES = limits.MEBIBYTE


def open_frontend(choice: PathLike | Frontend | None) -> Frontend | None:
    """Reads all the files that it needs, so that an image can keep them."""
    if choice is None or isinstance(choice, Frontend):
        return choice
    if not isinstance(choice, str | os.PathLike):
        raise UsageError(f"a front end is a preset's name or a path, not {choice!r:.60}")
    if choice in PRESET_STRIDES:
        return Frontend(str(choice), f'preset = "{choice}"')
    if (suffix := Path(choice).suffix.lower()) not in (".toml", ".tflite", ".circle") and not is_c_path(Path(choice)):
        presets = ", ".join(PRESET_STRIDES)
        raise UsageError(f"there is no front end named {str(choice)!r}; choose {presets}, a .toml file or a model")
    path = as_path(choice)
    name = path.name.encode(errors="replace").decode()
    if suffix != ".toml":
        frontend = Frontend(name, "", read_model_file(path))
        text = f"{name} holds no sample rate and no stride, so it is taken only as TFLM's micro_speech example runs it"
        warnings.warn(f"{text}, at 16 kHz and every 20 ms: a .toml file can state them", KernletWarning, stacklevel=3)
        return frontend
    try:
        text = read_file(path, _MOST_BYTES).decode("utf-8-sig")
    except UnicodeError:
        raise UsageError(f"{path} is not a valid front end: it is not UTF-8 text") from None
    settings = read_settings(text, str(path))
    if isinstance(settings, PreprocessorSettings):
        return Frontend(name, text, read_model_file(path.parent / settings.preprocessor))
    return Frontend(name, text)


def spare_preprocessor(output: Path, frontend: Frontend | None) -> None:
    """A front end keeps no paths, so its preprocessor is known by its contents."""
    data = frontend.preprocessor if frontend else b""
    if data and output.is_file() and output.stat().st_size == len(data) and read_file(output) == data:
        raise UsageError(f"{output} holds the front end's preprocessor: give the output another name")
