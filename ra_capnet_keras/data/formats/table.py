"""CSV or TSV with a sentence, two names and a label."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ra_capnet_keras.data.files import Lines
from ra_capnet_keras.data.formats.building import locate
from ra_capnet_keras.data.formats.labels import Labels
from ra_capnet_keras.data.records import Mention, Record
from ra_capnet_keras.data.tables import ENTITY_HEADINGS, Columns, Places, Row, read_table, tidied
from ra_capnet_keras.data.words import Words

NAME = "table"
_HEADINGS = ENTITY_HEADINGS | {
    "sentence": "sentence text sent context",
    "relation": "relation label predicate rel relationtype relationship",
}


def recognises(path: Path, head: list[str]) -> bool:
    """Whatever is in no other format gets a table's error messages."""
    return True


def read(
    path: Path, lines: Lines, labels: Labels, skipped: Counter[str]
) -> Iterator[Iterable[Record]]:
    def convert(cells: Row, number: int) -> list[Record]:
        row = tidied(cells, ("sentence", "head", "tail"))
        relation, words = labels[row.get("relation")], Words(row["sentence"])
        spans = locate(words.find(row["head"]), words.find(row["tail"]), skipped)
        if spans is None:
            return []
        pair = row.get("head_id") or row["head"], row.get("tail_id") or row["tail"]
        types = row.get("head_type", ""), row.get("tail_type", "")
        return [Record(pair, Mention(words.text, *spans, *types), relation)]

    required = ("sentence", "head", "tail", "relation")[: 4 if labels.wanted else 3]
    return read_table(path, Columns(_HEADINGS, required, _guess_columns), convert, lines)


def _guess_columns(rows: Sequence[list[str]]) -> tuple[int, Places] | None:
    """Of four cells, the sentence is the one that holds two others: the head, and then the tail."""
    for layout, count in Counter(filter(None, map(_layout, rows))).most_common(1):
        if 2 * count >= len(rows):
            places = dict(zip(("sentence", "head", "tail", "relation"), layout, strict=True))
            return [_is_data(cells, places) for cells in rows].index(True), places
    return None


def _is_data(cells: list[str], places: Places) -> bool:
    """As opposed to a title or a header."""
    return len(cells) == 4 and any(
        Words(cells[places["sentence"]]).find(cells[places[role]]) for role in ("head", "tail")
    )


def _layout(cells: list[str]) -> tuple[int, ...] | None:
    if len(cells) != 4:
        return None
    sentence = cells.index(max(cells, key=len))
    words = Words(cells[sentence])
    others = [place for place in range(4) if place != sentence]
    names = [place for place in others if words.find(cells[place])]
    return (sentence, *names, *set(others).difference(names)) if len(names) == 2 else None
