"""SemEval's layout: a sentence with <e1> and <e2> marked, and its label on that line or the next.

The head is e1. A direction such as "(e2,e1)" stays part of the relation's name.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ra_capnet_keras.data.files import Lines, suffix_of
from ra_capnet_keras.data.formats.building import own_pair
from ra_capnet_keras.data.formats.labels import Labels
from ra_capnet_keras.data.records import Mention, Record
from ra_capnet_keras.data.words import trimmed
from ra_capnet_keras.errors import InputError

NAME = "SemEval"
_TAG = re.compile("(</?e[12]>)")
_NUMBERED = re.compile(r'^\s*(\d+) +(?=")')


def recognises(path: Path, head: list[str]) -> bool:
    return any("<e1>" in line for line in head)


def read(
    path: Path, lines: Lines, labels: Labels, skipped: Counter[str]
) -> Iterator[Iterable[Record]]:
    for number, line, below in _blocks(lines):
        try:
            cells = _cells(line, is_csv=suffix_of(path) == ".csv")
            place = next(place for place, cell in enumerate(cells) if _TAG.search(cell))
            marked, others = cells.pop(place), cells + below
            is_numbered = place > 0 and (len(others) > 1 or others[0].isdecimal())
            key = others.pop(0) if is_numbered else number
            if len(others) > 1:
                raise InputError(f"expected one label, got {others!r:.100}")
            label = others[0] if others else None
            mention = _mention(marked)
            yield [Record(own_pair(key, mention), mention, labels[label])]
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from error


def _blocks(lines: Lines) -> Iterator[tuple[int, str, list[str]]]:
    """Each sentence's line, with its number and the lines below it, comments aside."""
    block: tuple[int, str, list[str]] | None = None
    for number, line in lines:
        if line.isspace() or line.lstrip().lower().startswith("comment:"):
            continue
        if _TAG.search(line):
            if block:
                yield block
            block = number, line, []
        elif block:
            block[2].append(line.strip())
    if block:
        yield block


def _cells(line: str, *, is_csv: bool) -> list[str]:
    if is_csv:
        separator = ";" if re.match(r'"[^"]*";|[^",;]*;', line) else ","
        cells = next(csv.reader([line], delimiter=separator))
    else:
        cells = [cell.strip() for cell in _NUMBERED.sub("\\1\t", line).split("\t")]
        cells = [c[1:-1] if c.startswith('"') and c.endswith('"') else c for c in cells]
    return [cell.strip() for cell in cells if cell.strip()]


def _mention(marked: str) -> Mention:
    text = ""
    offsets: dict[str, list[int]] = {"<e1>": [], "</e1>": [], "<e2>": [], "</e2>": []}
    for piece in _TAG.split(marked):
        if piece in offsets:
            offsets[piece].append(len(text))
        else:
            text += piece
    for tag, places in offsets.items():
        if len(places) != 1:
            raise InputError(f"{tag} occurs {len(places)} times; expected once")
    spans = []
    for name in ("e1", "e2"):
        start, end = trimmed(text, (offsets[f"<{name}>"][0], offsets[f"</{name}>"][0]))
        if start >= end:
            raise InputError(f"<{name}> marks no text")
        spans.append((start, end))
    return Mention(text, spans[0], spans[1])
