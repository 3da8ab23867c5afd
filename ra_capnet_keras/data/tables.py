"""Tables as spreadsheets save them: CSV, TSV and XLSX, and JSON objects with the same columns."""

import csv
import datetime
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ra_capnet_keras.data import workbooks
from ra_capnet_keras.data.files import Lines, read_lines, suffix_of
from ra_capnet_keras.data.json_items import JsonItems, is_json, peek
from ra_capnet_keras.data.words import squeezed
from ra_capnet_keras.errors import InputError

Row = dict[str, str]
Places = dict[str, int]
_Cells = Iterator[tuple[int, list[str]]]

_ENTITY_NAMES = {
    "head": ("head", "subject", "subj", "entity1", "e1", "h", "headentity"),
    "tail": ("tail", "object", "obj", "entity2", "e2", "t", "tailentity"),
}
# "head", "head_id", "head_type" and "head_aliases", the same for the tail, and their synonyms.
ENTITY_HEADINGS = {
    role + part: " ".join(name + ending for ending in endings for name in names)
    for role, names in _ENTITY_NAMES.items()
    for part, endings in {
        "": ("", "name"),
        "_id": ("id",),
        "_type": ("type",),
        "_aliases": ("aliases", "alias"),
    }.items()
}
LIST_SEPARATOR = "|"
_SEPARATORS = "\t,;|"
# Titles and notes may stand above the header.
_HEADER_WITHIN = 30

# A cell may hold a whole document.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Columns:
    headings: Mapping[str, str]
    """For each column, the headings that name it, apart by spaces; the earliest is preferred."""
    required: tuple[str, ...]
    guess: Callable[[Sequence[list[str]]], tuple[int, Places] | None] | None = None
    """From a table's first rows, if no header is known: the rows to pass over, and the columns."""

    def find(self, cells: Iterable[str]) -> Places:
        plain = list(map(squeezed, cells))
        places = {}
        for column, headings in self.headings.items():
            for heading in headings.split():
                if heading in plain:
                    places[column] = plain.index(heading)
                    break
        return places

    def missing(self, places: Places) -> list[str]:
        return [column for column in self.required if column not in places]


def read_table[T](
    path: Path, columns: Columns, convert: Callable[[Row, int], T], lines: Lines | None = None
) -> Iterator[T]:
    """`convert` gets each row's cells by column, and its line; it may raise an `InputError`."""
    if suffix_of(path) in workbooks.SUFFIXES:
        rows = _under_header(path, columns, _sheets(path))
    else:
        head, lines = peek(lines or read_lines(path), _HEADER_WITHIN)
        if head and is_json(path, head[0]):
            yield from JsonItems(path, lines).read(dict, _from_json(columns, convert))
            return
        rows = _under_header(path, columns, _readings(path, head, lines))
    for number, row in rows:
        try:
            yield convert(row, number)
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from error


def tidied(row: Row, needed: Iterable[str]) -> Row:
    """With single spaces. The `needed` cells must not be empty."""
    cells = {column: " ".join(cell.split()) for column, cell in row.items()}
    for column in needed:
        if not cells[column]:
            raise InputError(f"`{column}` is empty")
    return cells


def _from_json[T](columns: Columns, convert: Callable[[Row, int], T]) -> Callable[[Any, int], T]:
    places_of: dict[tuple[str, ...], Places] = {}

    def from_json(item: dict[str, Any], number: int) -> T:
        keys, values = tuple(item), list(item.values())
        if keys not in places_of:
            places_of[keys] = columns.find(keys)
            if missing := columns.missing(places_of[keys]):
                raise InputError(f"missing required field `{missing[0]}`")
        row = {}
        for column, place in places_of[keys].items():
            value = values[place]
            several = value if isinstance(value, list) and column.endswith("_aliases") else [value]
            row[column] = LIST_SEPARATOR.join(map(_text, several))
        return convert(row, number)

    return from_json


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise InputError(f"expected text, got {value!r:.60}")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else str(value)


# One way to see a file as rows: its first rows, and a function that gives all of them.
_Reading = tuple[list[list[str]], Callable[[], _Cells]]


def _sheets(path: Path) -> Iterator[_Reading]:
    for values in workbooks.read_sheets(path):
        rows = _filled(enumerate((list(map(_text, row)) for row in values), start=1))
        ahead, again = itertools.tee(rows)
        yield [cells for _, cells in itertools.islice(ahead, _HEADER_WITHIN)], again.__iter__


def _readings(path: Path, head: list[str], lines: Lines) -> Iterator[_Reading]:
    for separator in _SEPARATORS:
        # Line by line, so that a stray quote in a title cannot swallow the header.
        rows = (
            next(csv.reader([line], delimiter=separator, skipinitialspace=separator != "\t"))
            for line in head
        )
        first = [cells for _, cells in _filled(enumerate(rows))]
        yield first, lambda separator=separator: _filled(_split(path, lines, separator))  # type: ignore[misc]


def _split(path: Path, lines: Lines, separator: str) -> _Cells:
    texts: Iterable[str] = (line for _, line in lines)
    quoting: Any = csv.QUOTE_MINIMAL
    if separator == "\t":
        # A spreadsheet quotes cells; in the TSV that programs write, a quote is just text.
        texts = list(texts)
        if not _is_quoted_tsv(texts):
            quoting = csv.QUOTE_NONE
    reader = csv.reader(
        texts, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=separator != "\t"
    )
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}:{number}: a quote is not closed properly: {error}") from error


def _is_quoted_tsv(lines: list[str]) -> bool:
    try:
        rows = csv.reader(lines, delimiter="\t", strict=True)
        return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
    except csv.Error:
        return False


def _filled(rows: Iterable[tuple[int, list[str]]]) -> _Cells:
    return (row for row in rows if "".join(row[1]).strip())


def _under_header(
    path: Path, columns: Columns, readings: Iterable[_Reading]
) -> Iterator[tuple[int, Row]]:
    tried = []
    for first, everything in readings:
        for header in first:
            if not columns.missing(places := columns.find(header)):
                rows = itertools.dropwhile(lambda row: columns.find(row[1]) != places, everything())
                # Joined exports repeat their header.
                below = (
                    row
                    for row in rows
                    if row[1][0].strip() != header[0].strip() or columns.find(row[1]) != places
                )
                return _named(path, below, places, width=len(header))
        tried.append((first, everything))
    for first, everything in tried:
        if columns.guess and (guessed := columns.guess(first)):
            data = itertools.islice(everything(), guessed[0], None)
            return _named(path, data, guessed[1], width=max(map(len, first)))
    nearest = max(
        (row for first, _ in tried for row in first),
        key=lambda row: len(columns.find(row)),
        default=[],
    )
    lacking = ", ".join(columns.missing(columns.find(nearest)))
    raise InputError(
        f"{path}: no header row names the columns {', '.join(columns.required)}; "
        + (f"the nearest, {nearest!r:.100}, lacks {lacking}" if nearest else "the file is empty")
    )


def _named(path: Path, rows: _Cells, places: Places, *, width: int) -> Iterator[tuple[int, Row]]:
    for number, cells in rows:
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise InputError(
                    f"{path}:{number}: {len(cells)} cells where {width} are expected; "
                    "put quotes around a cell that holds the separator"
                )
            cells += [""] * (width - len(cells))
        yield number, {column: cells[place] for column, place in places.items()}
