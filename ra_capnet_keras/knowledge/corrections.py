"""A reviewer's verdicts: rows of `extract`'s CSV, marked right or wrong."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from ra_capnet_keras.data.cells import from_cell
from ra_capnet_keras.data.folders import files_in
from ra_capnet_keras.data.records import Pair
from ra_capnet_keras.data.tables import Columns, Row, read_table
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.knowledge.base import Entity, KnowledgeBase
from ra_capnet_keras.knowledge.files import TRIPLE_HEADINGS, to_triple
from ra_capnet_keras.knowledge.names import name_id

_COLUMNS = Columns(
    TRIPLE_HEADINGS | {"verdict": "verdict correct review"},
    required=("verdict", "head", "relation", "tail"),
)
_MARKS = dict.fromkeys(["right", "correct", "yes", "y", "true", "1", "ok"], True) | dict.fromkeys(
    ["wrong", "incorrect", "no", "n", "false", "0"], False
)

logger = logging.getLogger(__name__)


class Verdict(NamedTuple):
    head: Entity
    relation: str
    tail: Entity
    is_right: bool


def correction_files(sources: Iterable[str | Path]) -> list[Path]:
    """In the order given; a folder's files in the order of their names."""
    suffixes = (".csv", ".tsv", ".xlsx", ".ods", ".jsonl")
    return [file for source in sources for file in files_in(Path(source), suffixes)]


def read_verdicts(path: Path) -> Iterator[Verdict]:
    """Those of the rows that are marked."""

    def to_verdict(row: Row, number: int) -> Verdict | None:
        if not (mark := row["verdict"].strip().casefold()):
            return None
        if mark not in _MARKS:
            raise InputError(f"the verdict {row['verdict']!r:.40} is neither 'right' nor 'wrong'")
        cells = {column: from_cell(cell) for column, cell in row.items()}
        return Verdict(*to_triple(cells), _MARKS[mark])

    return filter(None, read_table(path, _COLUMNS, to_verdict))


def has_verdicts(path: Path) -> bool:
    """Whether any row is marked. A file for review that cannot be read may be."""
    try:
        return any(read_table(path, _COLUMNS, lambda row, _: row["verdict"].strip()))
    except InputError:
        with path.open("rb") as file:
            return b"verdict" in file.read(64).replace(b"\0", b"").lower()


class Corrections:
    """The verdicts of some files, under today's ids. Of two on one fact, the later counts."""

    def __init__(
        self, sources: str | Path | Iterable[str | Path], knowledge: KnowledgeBase
    ) -> None:
        self._knowledge = knowledge
        self._verdicts: dict[tuple[str, str, str], Verdict] = {}
        self._by_names: dict[tuple[str, str, str], Verdict] = {}
        self.files = correction_files([sources] if isinstance(sources, str | Path) else sources)
        for path in self.files:
            verdicts = list(read_verdicts(path))
            if not verdicts:
                logger.warning("%s: no row is marked right or wrong", path)
            for head, relation, tail, is_right in verdicts:
                verdict = Verdict(self._today(head), relation, self._today(tail), is_right)
                self._verdicts[verdict.head.id, relation.casefold(), verdict.tail.id] = verdict
                self._by_names[name_id(head.name), relation.casefold(), name_id(tail.name)] = (
                    verdict
                )
        self.pairs: set[Pair] = {(head, tail) for head, _, tail in self._verdicts}

    def _today(self, entity: Entity) -> Entity:
        """Since the review, the knowledge base may have gained the entity, or given it an id."""
        key = entity.id or name_id(entity.name)
        if key not in self._knowledge.entities:
            ids = self._knowledge.names.lookup(entity.name)
            key = ids[0] if len(ids) == 1 else key
        return self._knowledge.entities.get(key) or msgspec.structs.replace(entity, id=key)

    def verdicts(self) -> list[Verdict]:
        return list(self._verdicts.values())

    def verdict_on(self, pair: Pair, relation: str) -> bool | None:
        """True for right, False for wrong and None for a fact that was not reviewed."""
        key = pair[0], relation.casefold(), pair[1]
        # Without the knowledge base that the review had, ids are names.
        verdict = self._verdicts.get(key) or self._by_names.get(key)
        return verdict.is_right if verdict else None

    def applied(self) -> KnowledgeBase:
        """The knowledge base with the right facts, without the wrong ones, and with all names."""
        if not self._verdicts:
            return self._knowledge
        kept = [
            (head, relation, tail)
            for head, relation, tail in self._knowledge.triples()
            if self.verdict_on((head.id, tail.id), relation) is not False
        ]
        reviewed = [
            (head, relation if is_right else "NA", tail)
            for head, relation, tail, is_right in self._verdicts.values()
        ]
        return KnowledgeBase(kept + reviewed)
