"""Reads CSV with a sample in each row, a block of rows at a time. What is ambiguous is refused, never guessed."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from kernlet.data.arrays import samples_per_block
from kernlet.data.text import NUMBER, Row, TextFile, comparable, open_text
from kernlet.errors import InputError, UsageError
from kernlet.ir.graph import Array, TensorInfo

_INTEGER = re.compile(r"[+-]?[0-9]{1,20}")
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_LOOKS_LIKE_DATA = re.compile(r"[^\w#]*[0-9]|(#[A-Z/]+[!?0]*|N/?A|null|None|true|false)$", re.IGNORECASE)
_EXACT_IN_A_DOUBLE = 1 << 53
_MOST_HEADINGS = 100  # rows in which the header is looked for


@dataclass(frozen=True)
class TableOptions:
    values: str | None = None  # for a quantised input: "real" or "stored"
    header: bool | None = None  # whether a first row of 0, 1, 2, ... names the columns
    columns: tuple[str, ...] = ()  # the headings of the columns to take, in this order; by default, all columns

    def __post_init__(self) -> None:
        if self.values not in (None, "real", "stored"):
            raise UsageError(f"--csv-values takes real or stored, not {self.values!r}")


def table_blocks(file: Path, info: TensorInfo, options: TableOptions) -> Iterator[Array]:
    """Each block is [sample, *shape], with floats for real values and integers for stored ones.

    An ambiguity that only the whole file shows is raised after the last block.
    """
    if info.dtype.kind == "c":
        raise InputError(f"a table holds no complex numbers, and input {info.name!r} is {info}: use a .npy file")
    width = math.prod(info.shape)
    are_real = info.dtype.kind == "f" or (info.scale is not None and options.values != "stored")
    marks, are_whole = _DecimalMarks(), True
    with open_text(file) as text:
        if options.columns:
            separator, columns, rows = _chosen_columns(text, options.columns, info)
        else:
            separator, columns = _separator(text, width), range(width)
            rows = _data_rows(text.rows(separator), width, options)
        while block := list(islice(rows, samples_per_block([info]))):
            real = _parse(block, columns, info, marks)
            are_whole = are_whole and bool((real == np.round(real)).all())
            yield (real if are_real else _stored(block, columns, real, info)).reshape(len(block), *info.shape)
        is_single_column = width == 1 and not any(separator in line for line in text.lines())
    marks.require_unambiguous(separator, is_single_column)
    is_scaled = info.dtype.kind != "f" and info.scale is not None and (info.scale, info.zero_point) != (1, 0)
    if is_scaled and are_whole and options.values is None:  # a spreadsheet saves 1.0 as 1
        raise InputError(
            f"it has only whole numbers, and input {info.name!r} is quantised: add --csv-values stored if they are"
            f" {info.dtype.name} values already, or --csv-values real to have them quantised"
        )


def _separator(text: TextFile, width: int) -> str:
    """Prefers the separator that splits the last row into `width` cells."""
    present = text.separators()
    fitting = (separator for separator, cells in present.items() if separator != " " and len(cells) == width)
    return next(fitting, ";" if width == 1 else next(iter(present), ";"))


def _chosen_columns(text: TextFile, names: Sequence[str], info: TensorInfo) -> tuple[str, Sequence[int], Iterator[Row]]:
    """The separator, the positions of the named columns, and the rows of data with only those columns."""
    if len(names) != (width := math.prod(info.shape)):
        raise InputError(f"--csv-columns names {len(names)} columns, but a sample of {info} has {width} values")
    wanted = list(map(comparable, names))
    missing = wanted
    for separator in [*text.separators(), ";"]:
        for header in islice(rows := text.rows(separator), _MOST_HEADINGS):
            counts = Counter(titles := list(map(comparable, header.cells)))
            missing = min(missing, [name for name in wanted if name not in counts], key=len)
            if missing:
                continue
            if twice := next((name for name in wanted if counts[name] > 1), None):
                raise InputError(f"line {header.line} heads several columns {twice!r}")
            columns = list(map(titles.index, wanted))
            picked = (_pick(row, columns, len(titles)) for row in rows)
            return separator, columns, _data_rows(picked, width, TableOptions(), has_header=True)
    raise InputError(f"no column is headed {missing[0]!r}")


def _pick(row: Row, columns: Sequence[int], count: int) -> Row:
    if len(row.cells) > count:
        raise InputError(f"line {row.line} has {len(row.cells)} cells, but the header has {count}")
    cells = row.cells + [""] * (count - len(row.cells))
    return Row(row.line, [cells[column] for column in columns])


def _data_rows(rows: Iterator[Row], width: int, options: TableOptions, has_header: bool = False) -> Iterator[Row]:
    """The data starts at the first row with a cell like a number, so a damaged sample is not taken for a header."""
    header, has_only_titles = None, True
    while (first := next(rows, None)) and _is_heading(first, width):
        header = header or (first if len(first.cells) == width else None)
        has_only_titles = has_only_titles and len(first.cells) == 1
    if header and options.header is False:
        raise InputError(f"line {header.line} is not a row of numbers, and --no-csv-header was given")
    if first and not (header or has_header):
        is_counting = width > 1 and first.cells in [[str(n + start) for n in range(width)] for start in (0, 1)]
        if is_counting and options.header is None:
            counting = f"line {first.line} counts {', '.join(first.cells[:3])}, ..., as column numbers do"
            raise InputError(f"{counting}: add --csv-header if it is a header, or --no-csv-header if it is a sample")
        if options.header and (is_counting or has_only_titles):
            first = next(rows, None)
    if not first:
        raise InputError("it has no row of numbers")
    return chain([first], rows)


def _is_heading(row: Row, width: int) -> bool:
    if width > 1 and len(row.cells) == 1:  # a title, unless it is numbers with another separator
        return not all(map(NUMBER.fullmatch, re.split(r"[\s;|,]+", row.cells[0].strip(";|,"))))
    return any(row.cells) and not any(NUMBER.fullmatch(cell) or _LOOKS_LIKE_DATA.match(cell) for cell in row.cells)


@dataclass
class _DecimalMarks:
    """How the numbers so far use commas and points."""

    first_comma: tuple[int, str] | None = None  # its line and its cell
    has_points: bool = False
    may_be_thousands: bool = True  # every comma is followed by three digits
    every_cell_has_a_comma: bool = True

    def observe(self, block: list[Row], joined: str) -> None:
        self.has_points |= "." in joined
        self.every_cell_has_a_comma &= "," in joined and joined.count(",") > joined.count("\n")
        if "," in joined and self.may_be_thousands:
            commas = [(row.line, cell) for row in block for cell in row.cells if "," in cell]
            self.first_comma = self.first_comma or commas[0]
            self.may_be_thousands = all(_MAY_BE_THOUSANDS.fullmatch(cell) for _, cell in commas)

    def require_unambiguous(self, separator: str, is_single_column: bool) -> None:
        if not self.first_comma:
            return
        line, cell = self.first_comma
        if is_single_column and self.every_cell_has_a_comma:
            problem = f"{cell!r} may be one value or two: write decimal points, one value in a row"
        elif self.has_points:
            problem = f"{cell!r} has a comma, but other numbers have points: use one decimal mark"
        elif separator != ";" and self.may_be_thousands:
            problem = f"the comma in {cell!r} may mark thousands or decimals: write decimal points"
        else:
            return
        raise InputError(f"line {line}: {problem}")


def _parse(block: list[Row], columns: Sequence[int], info: TensorInfo, marks: _DecimalMarks) -> Array:
    """Converts a whole block at once. Only a block that fails is looked at cell by cell, to name the cause."""
    width = len(columns)
    cells = list(chain.from_iterable(row.cells for row in block))
    joined = "\n".join(cells)
    # Apart from underscores and the digits of other scripts, float() takes exactly what NUMBER matches.
    if joined.isascii() and "_" not in joined and all(len(row.cells) == width for row in block):
        with suppress(ValueError):
            plain = (cell.replace(",", ".") for cell in cells) if "," in joined else cells
            real = np.fromiter(map(float, plain), np.float64).reshape(len(block), width)
            marks.observe(block, joined)
            return real
    raise InputError(next(fault for row in block for fault in _faults(row, columns, info)))


def _faults(row: Row, columns: Sequence[int], info: TensorInfo) -> Iterator[str]:
    width = len(columns)
    for column, cell in zip(columns, row.cells, strict=False):
        if not (cell.isascii() and NUMBER.fullmatch(cell)):
            what = f"{cell[:40]!r} is not a plain number" if cell else "the cell is empty"
            yield f"line {row.line}, column {column + 1}: {what}"
    if len(row.cells) != width:
        advice = "; remove any index or label column, or choose with --csv-columns" if len(row.cells) > width else ""
        yield f"line {row.line} has {len(row.cells)} values, but a sample of {info} has {width}{advice}"


def _stored(block: list[Row], columns: Sequence[int], real: Array, info: TensorInfo) -> Array:
    low, high = (0, 1) if info.dtype.kind == "b" else (np.iinfo(info.dtype).min, np.iinfo(info.dtype).max)
    is_plain = (real == np.round(real)) & (low <= real) & (real <= high) & (np.abs(real) < _EXACT_IN_A_DOUBLE)
    stored = np.where(is_plain, real, 0).astype(info.dtype)
    for index, column in np.argwhere(~is_plain).tolist():
        cell, value = block[index].cells[column], float(real[index, column])
        exact = int(cell) if _INTEGER.fullmatch(cell) else value
        if not (value.is_integer() and low <= exact <= high):
            place = f"line {block[index].line}, column {columns[column] + 1}"
            raise InputError(f"{place}: {info.dtype.name} cannot hold {cell}")
        stored[index, column] = exact
    return stored
