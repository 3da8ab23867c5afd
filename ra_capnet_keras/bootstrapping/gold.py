"""Judging ranked tuples against facts that are known to be right."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ra_capnet_keras.data.tables import Columns, Row, read_table
from ra_capnet_keras.data.words import squeezed
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.extraction.facts import Fact
from ra_capnet_keras.knowledge.files import TRIPLE_HEADINGS, to_triple
from ra_capnet_keras.knowledge.names import name_id

_COLUMNS = Columns(
    TRIPLE_HEADINGS | {"doc": "doc document docid documentid"}, required=("head", "tail")
)


class GoldFact(NamedTuple):
    heads: tuple[str, ...]
    """Its name and aliases."""
    tails: tuple[str, ...]
    doc: str = ""


class Point(NamedTuple):
    """Of the tuples at or above a confidence."""

    confidence: float
    correct: int
    precision: float


def read_gold(path: str | Path, relation: str) -> list[GoldFact]:
    """A table like a knowledge base's. The `relation` and `doc` columns may be left out."""

    def to_fact(row: Row, number: int) -> GoldFact | None:
        head, name, tail = to_triple(row | {"relation": row.get("relation") or relation})
        heads, tails = ((each.name, *each.aliases) for each in (head, tail))
        is_wanted = squeezed(name) == squeezed(relation)
        return GoldFact(heads, tails, row.get("doc", "").strip()) if is_wanted else None

    facts = list(filter(None, read_table(Path(path), _COLUMNS, to_fact)))
    if not facts:
        raise InputError(f"{path}: holds no facts of {relation}")
    return facts


def plain_name(name: str) -> str:
    return re.sub(r"\W", "", name_id(name))


def precision_curve(
    facts: Iterable[Fact],
    gold: Iterable[GoldFact],
    *,
    symmetric: bool = False,
    plain: Callable[[str], str] = plain_name,
) -> list[Point]:
    """A point for each confidence, from the highest down.

    If the gold names documents, only tuples with evidence in them are judged, and what is counted
    is documents: a tuple earns at most one. A right tuple that earns nothing new is left out.
    """
    prizes: dict[tuple[str, str], list[tuple[str, object]]] = defaultdict(list)
    documents = set()
    for each in gold:
        documents.add(each.doc)
        for head, tail in itertools.product(map(plain, each.heads), map(plain, each.tails)):
            for pair in ((head, tail), (tail, head))[: 1 + symmetric]:
                prizes[pair].append((each.doc, each.doc or each))
    earned: set[object] = set()
    wrong, points = 0, {}
    for fact in sorted(facts, key=lambda fact: -fact.score):
        if not (judged := documents & {"", *(each.doc for each in fact.evidence)}):
            continue
        due = [prize for doc, prize in prizes[plain(fact.head), plain(fact.tail)] if doc in judged]
        earned.update([prize for prize in due if prize not in earned][:1])
        wrong += not due
        points[fact.score] = Point(fact.score, len(earned), len(earned) / (len(earned) + wrong))
    return list(points.values())


def best_at(curve: Iterable[Point], precision: float) -> Point:
    """The most correct tuples that a cut-off gives at that precision or better."""
    reached = (point for point in curve if point.precision >= precision)
    return max(reached, key=lambda point: point.correct, default=Point(1, 0, 0))
