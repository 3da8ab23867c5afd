"""CoType's JSON Lines: a sentence, its typed names and its facts. `start` is no token offset."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ra_capnet_keras.data.formats.building import from_triples
from ra_capnet_keras.data.formats.labels import Labels
from ra_capnet_keras.data.json_items import JsonItems
from ra_capnet_keras.data.records import Record

NAME = "CoType"


class _Entity(msgspec.Struct):
    text: str
    label: str = ""


class _Fact(msgspec.Struct, rename={"head": "em1Text", "tail": "em2Text"}):
    head: str
    tail: str
    label: str | None = None


class _Item(msgspec.Struct, rename="camel"):
    sent_text: str
    relation_mentions: list[_Fact]
    entity_mentions: list[_Entity] = []


def recognises(first: dict[str, Any]) -> bool:
    return "sentText" in first


def read(items: JsonItems, labels: Labels, skipped: Counter[str]) -> Iterator[Iterable[Record]]:
    def convert(item: _Item, number: int) -> list[Record]:
        triples = [(fact.head, labels[fact.label], fact.tail) for fact in item.relation_mentions]
        types = {entity.text: entity.label for entity in item.entity_mentions}
        return from_triples(item.sent_text.strip(), triples, types, skipped)

    return items.read(_Item, convert)
