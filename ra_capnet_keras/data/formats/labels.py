"""What a file's labels mean."""

from collections.abc import Collection, Iterator

from ra_capnet_keras.data.records import NO_RELATION, Record
from ra_capnet_keras.data.words import squeezed
from ra_capnet_keras.errors import InputError

_NO_RELATION = frozenset(
    ["na", "none", "null", "nil", "norel", "norelation", "nonrelation", "unrelated", "notrelated"]
)
_CATCH_ALL = frozenset(["Other", "other", "OTHER", "Others", "others", "OTHERS"])


def means_no_relation(label: str) -> bool:
    return label == "-" or squeezed(label) in _NO_RELATION


class Labels(dict[str | None, str | None]):
    """Maps a label as written to a relation, or to None for no relation."""

    def __init__(self, *, wanted: bool, no_relation: Collection[str]) -> None:
        self.wanted = wanted
        self.given = {label.strip().casefold() for label in no_relation}
        self.read_as_none: set[str] = set()

    def __missing__(self, written: str | None) -> str | None:
        if not self.wanted:
            return None
        if written is None:
            raise InputError("the label is missing")
        label = written.strip()
        if self.given:
            is_none = label == NO_RELATION or label.casefold() in self.given
        else:
            is_none = means_no_relation(label)
        if is_none:
            self.read_as_none.add(label)
        elif not label:
            raise InputError(f'`relation` is empty; write "{NO_RELATION}" for no relation')
        self[written] = None if is_none else label
        return self[written]

    def settle_catch_all(self, records: Iterator[Record]) -> Iterator[Record]:
        """SemEval's "Other" is no relation, except in a file that has another label for that."""
        for record in records:
            if record.relation in _CATCH_ALL and not (self.given or self.read_as_none):
                rest = [record, *records]
                if not self.read_as_none:
                    others = _CATCH_ALL.intersection(each.relation for each in rest)
                    self.read_as_none |= others
                    rest = [r._replace(relation=None) if r.relation in others else r for r in rest]
                yield from rest
            else:
                yield record
