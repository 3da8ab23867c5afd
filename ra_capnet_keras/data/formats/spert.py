"""SpERT's JSON: a sentence's tokens, its entities, and facts between their indices."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ra_capnet_keras.data.formats.building import (
    characters_of,
    check_entities,
    check_indices,
    every_pair,
)
from ra_capnet_keras.data.formats.labels import Labels
from ra_capnet_keras.data.json_items import JsonItems
from ra_capnet_keras.data.records import Mention, Record

NAME = "SpERT"


class _Entity(msgspec.Struct):
    start: int
    end: int
    type: str = ""


class _Fact(msgspec.Struct):
    head: int
    tail: int
    type: str


class _Item(msgspec.Struct):
    tokens: list[str]
    entities: list[_Entity]
    relations: list[_Fact] = []


def recognises(first: dict[str, Any]) -> bool:
    return "tokens" in first and "entities" in first


def read(items: JsonItems, labels: Labels, skipped: Counter[str]) -> Iterator[Iterable[Record]]:
    def convert(item: _Item, number: int) -> list[Record]:
        text, entities = " ".join(item.tokens), item.entities
        check_entities(len(entities))
        spans = [characters_of(item.tokens, (e.start, e.end), "entities") for e in entities]
        names = [text[start:end].strip() for start, end in spans]
        facts = [(fact.head, labels[fact.type], fact.tail) for fact in item.relations]
        check_indices(facts, len(entities))
        return [
            Record(
                (names[head], names[tail]),
                Mention(text, spans[head], spans[tail], entities[head].type, entities[tail].type),
                relation,
            )
            for head, relation, tail in every_pair(range(len(entities)), facts)
        ]

    return items.read(_Item, convert)
