"""Takes a model out of a C or C++ file that holds it as an array, as `xxd -i` writes one.

The text is scanned, and never preprocessed or compiled. An array is a model if its bytes have a model's identifier.
"""

import codecs
import json
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kernlet import limits
from kernlet.errors import KernletWarning, ModelError, UsageError
from kernlet.files import PathLike, as_path, read_file
from kernlet.frontends.tflite.reader import is_flatbuffer

C_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inc", ".ino")

_HEAD = 8  # the bytes of a model up to the end of its identifier
_WIDTHS = (1, 2, 4, 8)  # of an element; some tools write little-endian words
_LONGEST_DECLARATION, _LONGEST_HEAD = 400, 2000  # in characters
_MOST_LISTED = 8

# No pattern backtracks, and each accepts a missing end, so that the time is linear for any text.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_CHARACTER = r"'(?:[^'\\\n]|\\.){1,4}'"
_COMMENT_OR_LITERAL = re.compile(rf"//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|{_STRING}|{_CHARACTER}", re.DOTALL)
_INITIALIZER = re.compile(
    rf"=\s*+\{{?\s*+(?P<strings>(?:{_STRING}\s*+)++)|\{{(?P<list>[^{{}}\"]{{16,}}+)(?P<end>\}})?|{_STRING}", re.DOTALL
)
_INTEGER = re.compile(
    r"(?:\([\w ]{1,30}\))?\s*+([+-]?)\s*+"
    r"(?:0x([0-9a-f]{1,16})|0b([01]{1,64})|(0[0-7]{0,22})|([1-9][0-9]{0,19}))[ul]{0,3}",
    re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"\[\[[^\]]*+\]\]|^\s*+#.*", re.MULTILINE)
_DECLARED = re.compile(r"\bextern\b[^;\[{=]{0,200}?\b(\w++)\s*+\[")


@dataclass(frozen=True)
class _Array:
    name: str
    line: int  # where its elements start
    elements: str  # numbers with commas between them, or string literals
    width: int
    is_closed: bool


def is_c_path(path: Path) -> bool:
    """Also for FILE:ARRAY, which chooses one of several models."""
    return _split(path)[0].suffix.lower() in C_SUFFIXES


def read_model_file(file: PathLike) -> bytes:
    """The model's bytes, whether the file is the model itself or holds it as an array."""
    path = as_path(file)
    return _read_c_array(path) if is_c_path(path) else read_file(file)


def _read_c_array(path: Path) -> bytes:
    file, choice = _split(path)
    data = read_file(file)
    if is_flatbuffer(data, file.name):
        return data
    # PowerShell's > writes UTF-16, and JSON's rule tells that from UTF-8 in any text that starts in ASCII.
    text = data.decode(json.detect_encoding(data), errors="replace")
    text = _COMMENT_OR_LITERAL.sub(_without_comment, text.replace("\r\n", "\n").replace("\r", "\n"))
    array = _choose(list(_models_in(text, file)), choice, file, text)
    if not array.is_closed:
        raise ModelError(f"{file.name} is cut short: the array {array.name} has no end")
    model = _bytes_of(array, file)
    stated = re.search(rf"\b{re.escape(array.name)}_(?:len|length|size)\s*+=\s*+([1-9][0-9]{{0,9}})\s*+;", text)
    if stated and int(stated[1]) > len(model):
        lengths = f"{len(model):,} bytes, but {file.name} gives its length as {int(stated[1]):,}"
        warnings.warn(f"{array.name} has {lengths}: lines may be missing", KernletWarning, stacklevel=2)
    return model


def _split(path: Path) -> tuple[Path, str | None]:
    name, _, choice = path.name.rpartition(":")
    if name.lower().endswith(C_SUFFIXES) and not os.path.lexists(path):
        return path.with_name(name), choice
    return path, None


def _without_comment(match: re.Match[str]) -> str:
    return " " + "\n" * match[0].count("\n") if match[0].startswith("/") else match[0]


def _models_in(text: str, file: Path) -> Iterator[_Array]:
    if not re.search('[{"]', text) and (width := _model_width(text)):  # `xxd -i < FILE` writes the elements alone
        yield _Array(file.stem, 1, text, width, is_closed=True)
        return
    line, counted = 1, 0
    for count, match in enumerate(_INITIALIZER.finditer(text)):
        if count > limits.TENSORS:
            raise ModelError(f"{file.name} has more than the limit of {limits.TENSORS:,} arrays and strings")
        if match.lastgroup and (width := _model_width(elements := match["strings"] or match["list"])):
            start = match.start("strings" if match["strings"] else "list")
            line, counted = line + text.count("\n", counted, start), start
            is_closed = bool(match["end"]) or text.startswith((";", "}"), match.end())
            declaration = text[max(match.start() - _LONGEST_DECLARATION, 0) : match.start()]
            yield _Array(_name_in(declaration) or str(line), line, elements, width, is_closed)


def _model_width(elements: str) -> int | None:
    """The width at which the first elements spell the start of a model."""
    head = elements.lstrip()[:_LONGEST_HEAD]
    if head.startswith('"'):
        return 1 if is_flatbuffer(_unescaped(head[:100].rstrip("\\")) or b"", "") else None
    numbers = [_number(word) or 0 for word in head.split(",", _HEAD)[:_HEAD]]
    for width in _WIDTHS:
        if is_flatbuffer(b"".join((number % 256**width).to_bytes(width, "little") for number in numbers), ""):
            return width
    return None


def _name_in(declaration: str) -> str | None:
    """The name stands before the brackets, or last if there are none, as with std::array."""
    statement = re.split("[;{}]", _ATTRIBUTE.sub("", declaration).rstrip("{ \t\n"))[-1]
    names = re.findall(r"\b(\w++)\s*+\[", statement)[:1] or re.findall(r"\b[^\W\d]\w*+", statement)[-1:]
    return str(names[0]) if names else None


def _number(word: str) -> int | None:
    if not (match := _INTEGER.fullmatch(word.replace("\\\n", "").strip())):
        return None
    assert match.lastindex
    return int(match[1] + match[match.lastindex], (16, 2, 8, 10)[match.lastindex - 2])


def _unescaped(strings: str) -> bytes | None:
    parts = (literal[1:].removesuffix('"').replace("\\?", "?") for literal in re.findall(_STRING, strings, re.DOTALL))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of an unknown escape
        try:
            return b"".join(codecs.decode(_whole_escapes(part), "unicode_escape").encode("latin-1") for part in parts)
        except UnicodeError:
            return None


def _whole_escapes(part: str) -> bytes:
    """C allows \\x with one digit, and Python does not."""
    return re.sub(
        r"\\(?:x([0-9a-fA-F]?)(?![0-9a-fA-F])|.)", lambda m: m[0] if m[1] is None else f"\\x{m[1]:0>2}", part
    ).encode()


def _bytes_of(array: _Array, file: Path) -> bytes:
    if array.elements.startswith('"'):
        if (data := _unescaped(array.elements)) is None:
            raise ModelError(f"{file.name}: the string {array.name} has an escape that is not a byte")
        return data
    words, span = array.elements.rstrip().removesuffix(",").split(","), 256**array.width
    values = dict.fromkeys(words, 0)  # a few hundred different words make up a whole model
    for word in values:
        if (number := _number(word)) is None or not -span // 2 <= number < span:
            before = ",".join(words[: words.index(word)]) + word[: len(word) - len(word.lstrip())]
            line, what = array.line + before.count("\n"), "a byte" if array.width == 1 else "an integer of its width"
            raise ModelError(f"{file.name}, line {line}: {word.strip()[:40]!r} in the array {array.name} is not {what}")
        values[word] = number % span
    return np.fromiter(map(values.__getitem__, words), f"<u{array.width}", len(words)).tobytes()


def _choose(models: list[_Array], choice: str | None, file: Path, text: str) -> _Array:
    if not models:
        raise ModelError(_why_no_model(file, text))
    chosen = [model for model in models if choice in (None, model.name, str(model.line))]
    if len(chosen) == 1:
        return chosen[0]
    listing = ", ".join(f"{model.name} at line {model.line}" for model in models[:_MOST_LISTED])
    listing += ", ..." * (len(models) > _MOST_LISTED)
    if not chosen:
        raise UsageError(f"{file.name} has no model {choice!r}; it has {listing}")
    first = chosen[0]
    key = first.line if any(other.name == first.name for other in chosen[1:]) else first.name
    raise ModelError(f"{file.name} holds {len(models)} models, {listing}: choose one, as in {file.name}:{key}")


def _why_no_model(file: Path, text: str) -> str:
    if declared := _DECLARED.search(text):
        sources = (
            file.with_suffix(suffix) for suffix in C_SUFFIXES if suffix.startswith(".c") and suffix != file.suffix
        )
        source = next((str(path) for path in sources if path.is_file()), "the .c, .cc or .cpp file that defines it")
        return f"{file.name} only declares the array {declared[1]}: give {source}"
    if included := re.search(r'\{\s*+#\s*+(?:include|embed)\s*+["<]([^">\n]{1,200})', text):
        return f"{file.name} takes its array from another file: give {included[1]}"
    return f"{file.name} holds no model: none of its arrays starts as a TFLite or Circle file does"
