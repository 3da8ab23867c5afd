"""Telling a data file's format from its content, and reading it."""

import itertools
import logging
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from ra_capnet_keras.data.files import read_lines
from ra_capnet_keras.data.formats import (
    casrel,
    cotype,
    docred,
    fewrel,
    native,
    nyt10,
    semeval,
    spert,
    table,
    tacred,
)
from ra_capnet_keras.data.formats.labels import Labels
from ra_capnet_keras.data.json_items import JsonItems, is_json, peek
from ra_capnet_keras.data.records import Record
from ra_capnet_keras.data.words import require_spaces

# Each has a NAME, `recognises` and `read`. The first that recognises a file reads it.
_JSON_FORMATS = (native, tacred, docred, spert, cotype, casrel, fewrel)
_TEXT_FORMATS = (semeval, nyt10, table)

logger = logging.getLogger(__name__)


class DataFile:
    """A file of labelled data, to be iterated once. An invalid record raises an `InputError`.

    Args:
        path: the file.
        labelled: if False, labels are ignored and may be absent.
        no_relation: the labels that mean "no relation", in place of the usual ones.
    """

    def __init__(
        self, path: Path, *, labelled: bool = True, no_relation: Collection[str] = ()
    ) -> None:
        self.skipped: Counter[str] = Counter()
        self.labels = Labels(wanted=labelled, no_relation=no_relation)
        head, lines = peek(read_lines(path), 20)
        if not head or is_json(path, head[0]):
            items = JsonItems(path, lines)
            first = items.first()
            reader = next((each for each in _JSON_FORMATS if each.recognises(first)), native)
            groups = reader.read(items, self.labels, self.skipped)
        else:
            reader = next(each for each in _TEXT_FORMATS if each.recognises(path, head))
            groups = reader.read(path, lines, self.labels, self.skipped)
        self.format: str = reader.NAME
        self._records = _splittable(path, itertools.chain.from_iterable(groups))

    def __iter__(self) -> Iterator[Record]:
        return self.labels.settle_catch_all(self._records) if self.labels.wanted else self._records


def _splittable(path: Path, records: Iterator[Record]) -> Iterator[Record]:
    for record in records:
        require_spaces(record.mention.text, path)
        yield record


def read_records(
    path: Path, *, labelled: bool = True, no_relation: Collection[str] = ()
) -> Iterator[Record]:
    """The records of a `DataFile`, with a warning of what it skipped."""
    file = DataFile(path, labelled=labelled, no_relation=no_relation)
    yield from file
    if file.skipped:
        logger.warning("%s: skipped %s", path, describe_counts(file.skipped))


def describe_counts(counts: Counter[str]) -> str:
    return "; ".join(f"{count} {what}" for what, count in counts.most_common() if count)
