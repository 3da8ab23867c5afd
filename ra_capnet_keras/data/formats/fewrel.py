"""FewRel's JSON: for each relation, its sentences, with every place of both entities."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ra_capnet_keras.data.formats.building import characters_of, locate
from ra_capnet_keras.data.formats.labels import Labels
from ra_capnet_keras.data.json_items import JsonItems
from ra_capnet_keras.data.records import Mention, Record, Span
from ra_capnet_keras.errors import InputError

NAME = "FewRel"


class _Entity(msgspec.Struct, array_like=True):
    name: str
    id: str | int | None
    places: list[list[int]]


class _Sentence(msgspec.Struct):
    tokens: list[str]
    h: _Entity
    t: _Entity

    def spans(self, entity: _Entity, field: str) -> list[Span]:
        places = ((min(place), max(place) + 1) for place in entity.places if place)
        return [characters_of(self.tokens, place, field) for place in places]


def recognises(first: dict[str, Any]) -> bool:
    sentences = (each for value in first.values() if isinstance(value, list) for each in value)
    return isinstance(sentence := next(sentences, None), dict) and "tokens" in sentence


def read(items: JsonItems, labels: Labels, skipped: Counter[str]) -> Iterator[Iterable[Record]]:
    def records(label: str, sentence: _Sentence) -> Iterator[Record]:
        head, tail = sentence.h, sentence.t
        if spans := locate(sentence.spans(head, "h"), sentence.spans(tail, "t"), skipped):
            pair = str(head.id or head.name), str(tail.id or tail.name)
            yield Record(pair, Mention(" ".join(sentence.tokens), *spans), labels[label])

    def convert(by_label: dict[str, list[_Sentence]], number: int) -> list[Record]:
        found: list[Record] = []
        for label, sentences in by_label.items():
            for place, sentence in enumerate(sentences, start=1):
                try:
                    found += records(label, sentence)
                except InputError as error:
                    raise InputError(f"sentence {place} of {label!r}: {error}") from error
        return found

    return items.read(dict[str, list[_Sentence]], convert)
