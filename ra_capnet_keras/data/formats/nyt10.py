"""NYT-10's text form: two ids, two names, a relation and a sentence, apart by tabs or spaces."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ra_capnet_keras.data.files import Lines, suffix_of
from ra_capnet_keras.data.formats.building import locate
from ra_capnet_keras.data.formats.labels import Labels
from ra_capnet_keras.data.records import Mention, Record
from ra_capnet_keras.data.words import Words
from ra_capnet_keras.errors import InputError

NAME = "NYT-10"
_END = "###END###"


def recognises(path: Path, head: list[str]) -> bool:
    def fits(line: str) -> bool:
        fields = _fields(line)
        if line.count("\t") not in (0, 5) or len(fields) < 6:
            return False
        words = Words(fields[5])
        return all(map(words.find, fields[2:4]))

    # In a table too, a row's third and fourth words may be names that stand again further on.
    is_table = suffix_of(path) == ".csv" or len(_fields(head[0])) < 6
    return _END in head[0] or (not is_table and 2 * sum(map(fits, head)) > len(head))


def read(
    path: Path, lines: Lines, labels: Labels, skipped: Counter[str]
) -> Iterator[Iterable[Record]]:
    for number, line in lines:
        if line.isspace():
            continue
        try:
            yield _records(_fields(line), labels, skipped)
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from error


def _fields(line: str) -> list[str]:
    line = line.strip().removesuffix(_END).strip()
    return line.split("\t" if line.count("\t") >= 5 else None, 5)


def _records(fields: list[str], labels: Labels, skipped: Counter[str]) -> list[Record]:
    if len(fields) < 6:
        raise InputError("expected two ids, two names, a relation and a sentence")
    head_id, tail_id, head, tail, label, text = map(str.strip, fields)
    # Underscores join the words of this line's two names.
    for name in sorted((head, tail), key=len, reverse=True):
        text = text.replace(name, name.replace("_", " "))
    words = Words(text)
    heads, tails = (words.find(name.replace("_", " ")) for name in (head, tail))
    spans = locate(heads, tails, skipped)
    return [Record((head_id, tail_id), Mention(text, *spans), labels[label])] if spans else []
