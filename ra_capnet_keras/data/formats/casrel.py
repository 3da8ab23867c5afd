"""CasRel's JSON: a sentence and its facts, by name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ra_capnet_keras.data.formats.building import from_triples
from ra_capnet_keras.data.formats.labels import Labels
from ra_capnet_keras.data.json_items import JsonItems
from ra_capnet_keras.data.records import Record

NAME = "CasRel"


class _Item(msgspec.Struct):
    text: str
    triple_list: list[tuple[str, str, str]]


def recognises(first: dict[str, Any]) -> bool:
    return "triple_list" in first


def read(items: JsonItems, labels: Labels, skipped: Counter[str]) -> Iterator[Iterable[Record]]:
    def convert(item: _Item, number: int) -> list[Record]:
        triples = [(head, labels[label], tail) for head, label, tail in item.triple_list]
        return from_triples(item.text, triples, {}, skipped)

    return items.read(_Item, convert)
