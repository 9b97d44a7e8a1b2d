"""Runs the plugin files that the user names, and checks what they declare. Nothing else leads to a plugin."""

import hashlib
import importlib
import os
import re
import sys
import typing
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from kernlet.errors import FileError, PluginError, UsageError
from kernlet.files import PathLike, as_path, read_file
from kernlet.frontends.plugins.base import Plugin
from kernlet.frontends.plugins.c_source import read_c_source
from kernlet.frontends.plugins.faults import FAULTS, describe_fault
from kernlet.native.plugin_kernels import kernel_id, plugin_kernel
from kernlet.ops.options import Option

_OPTION_TYPES = (bool, int, float, str, bytes, tuple)
_ONLY_FOR_C = ("c_function", "c_check", "parameters", "scratch_bytes", "initial_state")


@dataclass(frozen=True)
class Definition:
    """A plugin that has been loaded."""

    kind: type[Plugin]
    file: Path
    options: dict[str, Option[Any]] = field(hash=False)  # only their types count: the class has the defaults
    c_source: str | None = field(repr=False)
    digest: str  # of its Python, the modules beside it that it imports, and its C

    @property
    def name(self) -> str:
        return self.kind.name

    @property
    def kernel(self) -> str | None:
        return None if self.c_source is None else plugin_kernel(self.name, self.kind.version)

    @property
    def has_state(self) -> bool:
        return _defines(self.kind, "initial_state")

    def __reduce__(self) -> tuple[Any, ...]:
        """An image can be pickled, and its plugins' classes belong to no module."""
        return _load_again, (self.file, self.name)


def load_plugins(paths: Iterable[PathLike] | None) -> tuple[Definition, ...]:
    if isinstance(paths, str | bytes | os.PathLike) or not isinstance(paths, Iterable | None):
        raise UsageError(f"plugins is a list of files, unlike {paths!r}")
    files = {os.path.realpath(path): path for path in map(as_path, paths or ())}
    definitions = [definition for file in files.values() for definition in _load_file(file.absolute())]
    taken: dict[str | int, Definition] = {}
    for each in definitions:
        if (other := taken.setdefault(each.name, each)) is not each:
            raise PluginError(f"{each.name} is defined twice, in {other.file} and in {each.file}")
        if each.kernel and (other := taken.setdefault(kernel_id(each.kernel), each)) is not each:
            raise PluginError(f"{other.name} and {each.name} happen to get the same id: raise the `version` of one")
    return tuple(definitions)


def _load_again(file: Path, name: str) -> Definition:
    return {definition.name: definition for definition in _load_file(file)}[name]


def _load_file(file: Path) -> list[Definition]:
    if file.suffix.lower() != ".py":
        raise PluginError(f"a plugin is a Python file, unlike {file.name}: its `c_file` names any C")
    text, module = read_file(file), ModuleType(f"kernlet_plugin_{file.stem}")
    module.__file__ = str(file)
    try:
        with _as_script(module, file.parent) as neighbours:
            exec(compile(text, file, "exec", dont_inherit=True), vars(module))
            classes = dict.fromkeys(value for value in vars(module).values() if isinstance(value, type))
            kinds = [kind for kind in classes if issubclass(kind, Plugin) and hasattr(kind, "name")]
            annotations = [typing.get_type_hints(kind.Options) for kind in kinds]
    except FAULTS as error:
        raise PluginError(f"a plugin cannot be imported: {describe_fault(error, file)}") from error
    text += b"".join(map(read_file, sorted(neighbours)))
    if not kinds:
        raise PluginError(f"{file.name} defines no operator: derive a class from kernlet.Plugin, and give it a `name`")
    return [_define(kind, hints, file, text) for kind, hints in zip(kinds, annotations, strict=True)]


@contextmanager
def _as_script(module: ModuleType, folder: Path) -> Iterator[list[Path]]:
    """Lets the module import those in its folder, and in the end lists their files.

    They are then forgotten, since they may be edited, and another plugin may have neighbours of the same names.
    """
    known, neighbours, writes_bytecode = set(sys.modules), list[Path](), not sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.modules[module.__name__] = module  # dataclasses and annotations look it up
    sys.dont_write_bytecode = True  # Python's cache misses an edit within the same second
    importlib.invalidate_caches()
    try:
        yield neighbours
    finally:
        sys.dont_write_bytecode = not writes_bytecode
        sys.modules.pop(module.__name__, None)
        with suppress(ValueError):
            sys.path.remove(str(folder))
        for name in set(sys.modules) - known:
            top, path = name.partition(".")[0], Path(getattr(sys.modules[name], "__file__", None) or "")
            is_beside = path == folder / f"{top}.py" or path.is_relative_to(folder / top)
            if is_beside and top not in known and path.suffix == ".py":
                neighbours.append(path)
                del sys.modules[name]


def _define(kind: type[Plugin], annotations: dict[str, Any], file: Path, text: bytes) -> Definition:
    if fault := _fault_in(kind, annotations):
        raise PluginError(f"the plugin {kind.__name__} in {file.name} {fault}")
    try:
        c_source = read_c_source(file.parent / kind.c_file) if kind.c_file else None
    except FileError as error:
        raise PluginError(f"the `c_file` of {kind.__name__} in {file.name}: {error}") from None
    options = {name: Option(name, _plain_type(hint)()) for name, hint in annotations.items()}
    digest = hashlib.sha256(text.replace(b"\r\n", b"\n") + (c_source or "").encode()).hexdigest()
    return Definition(kind, file, options, c_source, digest)


def _fault_in(kind: type[Plugin], annotations: dict[str, Any]) -> str | None:
    if not isinstance(kind.name, str) or not re.fullmatch(r"[!-?A-~][ -?A-~]{0,99}", kind.name):
        return f"needs a `name` of up to 100 ASCII characters and no @, unlike {kind.name!r:.60}"
    if missing := [method for method in ("shapes", "evaluate") if not _defines(kind, method)]:
        return f"lacks the method `{missing[0]}`"
    if _defines(kind, "body") == bool(kind.c_file):
        return "must have either the method `body` or a `c_file`"
    for name, hint in annotations.items():
        if _plain_type(hint) not in _OPTION_TYPES:
            return f"has the option {name}, which is not a bool, int, float, str, bytes or tuple"
    if loose := [name for name in vars(kind.Options) if not name.startswith("_") and name not in annotations]:
        return f"has the option {loose[0]} without a type: write it as `{loose[0]}: int = 1`"
    if not kind.c_file:
        return next((f"has `{name}`, which needs a `c_file`" for name in _ONLY_FOR_C if _defines(kind, name)), None)
    if not isinstance(kind.c_file, str | os.PathLike):
        return f"needs a path as its `c_file`, unlike {kind.c_file!r:.60}"
    for role, function in (("c_function", kind.c_function), ("c_check", kind.c_check or kind.c_function)):
        if not isinstance(function, str) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", function):
            return f"needs the name of a C function as its `{role}`, unlike {function!r:.60}"
    return None if type(kind.version) is int and kind.version > 0 else "needs a positive integer as its `version`"


def _plain_type(hint: Any) -> Any:
    plain = typing.get_origin(hint) or hint
    return tuple if plain is list else plain


def _defines(kind: type[Plugin], attribute: str) -> bool:
    return getattr(kind, attribute) is not getattr(Plugin, attribute)
