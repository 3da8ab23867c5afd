"""A relation's definition, as the methods use it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ra_capnet_keras.bootstrapping.passages import Argument, Context, Passage
from ra_capnet_keras.bootstrapping.relation import PHRASE, Relation
from ra_capnet_keras.data.records import Pair
from ra_capnet_keras.data.words import squeezed
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.knowledge.base import KnowledgeBase
from ra_capnet_keras.knowledge.corrections import Verdict
from ra_capnet_keras.knowledge.entity_types import TypeMap
from ra_capnet_keras.knowledge.names import name_id


class Match(NamedTuple):
    """A context that states the relation, or with `denies` its opposite."""

    context: Context
    pattern: str
    score: float
    denies: bool = False


class Pattern(NamedTuple):
    text: str
    score: float
    tuples: int


class Findings(NamedTuple):
    """What a method gives."""

    confidences: dict[Pair, float]
    matches: list[Match]
    patterns: list[Pattern]
    seeds: set[Pair]
    learned_labels: Sequence[str] = ()


class Task:
    def __init__(
        self,
        relation: Relation,
        types: TypeMap,
        knowledge: KnowledgeBase,
        verdicts: Iterable[Verdict] = (),
    ) -> None:
        def shared(kind: str) -> str:
            if kind.upper() != PHRASE and not types[kind]:
                raise InputError(
                    f"{relation.name}: unknown type {kind!r}; use PERSON, ORG, PLACE, PRODUCT, "
                    f"WORK, EVENT or {PHRASE}, or declare it with --types {kind}={kind.upper()}"
                )
            return types[kind] or PHRASE

        def id_of(name: str) -> str:
            ids = knowledge.names.lookup(name)
            return ids[0] if len(ids) == 1 else name_id(name)

        def keys(pairs: Iterable[tuple[str, str]]) -> set[Pair]:
            return {self.ordered(id_of(head), id_of(tail)) for head, tail in pairs}

        self.name = relation.name
        self.symmetric = relation.symmetric
        self.head_types = set(map(shared, relation.head))
        self.tail_types = set(map(shared, relation.tail))
        self.negative_seeds = keys(relation.negative_seeds)
        self.seeds = keys(relation.seeds)
        if both := self.seeds & self.negative_seeds:
            raise InputError(f"{relation.name}: {min(both)} is both a seed and a negative seed")
        self.known = {
            self.ordered(*pair)
            for pair, names in knowledge.facts.items()
            if squeezed(self.name) in map(squeezed, names)
        }
        marks = {
            self.ordered(verdict.head.id, verdict.tail.id): verdict.is_right
            for verdict in verdicts
            if squeezed(verdict.relation) == squeezed(self.name)
        }
        self.reviewed = {key for key, is_right in marks.items() if is_right}
        self.negative_seeds = (self.negative_seeds | marks.keys()) - self.reviewed
        self.seeds = (self.seeds | self.known | self.reviewed) - self.negative_seeds
        self._struck = {_spaced(pattern) for pattern in relation.struck}

    def ordered(self, head: str, tail: str) -> Pair:
        return (tail, head) if self.symmetric and tail < head else (head, tail)

    def key(self, context: Context) -> Pair:
        return self.ordered(context.head.id, context.tail.id)

    def is_struck(self, pattern: str) -> bool:
        return bool(self._struck) and _spaced(pattern) in self._struck

    def takes(self, head: Argument, tail: Argument) -> bool:
        return _takes(self.head_types, head) and _takes(self.tail_types, tail)

    def takes_either(self, argument: Argument) -> bool:
        return _takes(self.head_types, argument) or _takes(self.tail_types, argument)

    def contexts(self, passage: Passage) -> Iterator[Context]:
        """Its pairs of arguments. Those of a symmetric relation come in one order."""
        heads, tails = (
            [each for each in passage.arguments if _takes(kinds, each)]
            for kinds in (self.head_types, self.tail_types)
        )
        return self.pair_up(passage, heads, tails)

    def pair_up(
        self, passage: Passage, heads: list[Argument], tails: list[Argument]
    ) -> Iterator[Context]:
        seen = set()
        for head, tail in itertools.product(heads, tails):
            if self.symmetric and tail.start < head.start:
                head, tail = tail, head
            is_apart = head.end <= tail.start or tail.end <= head.start
            if head.id != tail.id and is_apart and (head, tail) not in seen:
                seen.add((head, tail))
                yield Context(passage, head, tail)


def _takes(kinds: set[str], argument: Argument) -> bool:
    # As in `extract`, a name of unknown type may be anything.
    return argument.type in kinds or not argument.type or (not kinds and argument.type != PHRASE)


def _spaced(pattern: str) -> str:
    return " ".join(pattern.split())
