"""DocRED's JSON: a document's sentences, its entities' mentions, and facts between entities."""

import itertools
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
from ra_capnet_keras.data.records import Mention, Record, Span, stable_hash
from ra_capnet_keras.errors import InputError

NAME = "DocRED"


class _Mention(msgspec.Struct):
    sent_id: int
    pos: Span
    type: str = ""


class _Fact(msgspec.Struct):
    h: int
    t: int
    r: str


class _Item(msgspec.Struct, rename={"entities": "vertexSet"}):
    sents: list[list[str]]
    entities: list[list[_Mention]]
    title: str | int = ""
    labels: list[_Fact] | None = None


def recognises(first: dict[str, Any]) -> bool:
    return "vertexSet" in first


def read(items: JsonItems, labels: Labels, skipped: Counter[str]) -> Iterator[Iterable[Record]]:
    def convert(item: _Item, number: int) -> list[Record]:
        if item.labels is None and labels.wanted:
            raise InputError("missing required field `labels`")
        in_sentence = Counter(mention.sent_id for each in item.entities for mention in each)
        check_entities(max(in_sentence.values(), default=0))
        texts = [" ".join(tokens) for tokens in item.sents]
        places = [_by_sentence(mentions, item.sents) for mentions in item.entities]
        facts = [(fact.h, labels[fact.r], fact.t) for fact in item.labels or ()]
        check_indices(facts, len(places))
        # Titles repeat, or are missing.
        document = f"{item.title}-{stable_hash(*texts) % 2**32:08x}"
        records = []
        for head, relation, tail in every_pair(range(len(places)), facts):
            shared = sorted(places[head].keys() & places[tail].keys())
            if relation and not shared:
                skipped["facts whose entities share no sentence"] += 1
            pair = f"{document}/{head}", f"{document}/{tail}"
            for sentence in shared:
                both = itertools.product(places[head][sentence], places[tail][sentence])
                for (head_span, head_type), (tail_span, tail_type) in both:
                    mention = Mention(texts[sentence], head_span, tail_span, head_type, tail_type)
                    records.append(Record(pair, mention, relation))
        return records

    return items.read(_Item, convert)


def _by_sentence(
    mentions: list[_Mention], sentences: list[list[str]]
) -> dict[int, list[tuple[Span, str]]]:
    places: dict[int, list[tuple[Span, str]]] = {}
    for mention in mentions:
        if not 0 <= mention.sent_id < len(sentences):
            raise InputError(f"`sent_id` is {mention.sent_id}, of {len(sentences)} sentences")
        span = characters_of(sentences[mention.sent_id], mention.pos, "pos")
        places.setdefault(mention.sent_id, []).append((span, mention.type))
    return places
