"""TACRED's JSON: a record for each pair, whose token spans include their ends."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from ra_capnet_keras.data.formats.building import characters_of, own_pair
from ra_capnet_keras.data.formats.labels import Labels
from ra_capnet_keras.data.json_items import JsonItems
from ra_capnet_keras.data.records import Mention, Record

NAME = "TACRED"


class _Item(msgspec.Struct):
    token: list[str]
    subj_start: int
    subj_end: int
    obj_start: int
    obj_end: int
    subj_type: str | None = None
    obj_type: str | None = None
    relation: str | None = None
    id: str | int | None = None


def recognises(first: dict[str, Any]) -> bool:
    return "subj_start" in first


def read(items: JsonItems, labels: Labels, skipped: Counter[str]) -> Iterator[Iterable[Record]]:
    def convert(item: _Item, number: int) -> list[Record]:
        mention = Mention(
            " ".join(item.token),
            characters_of(item.token, (item.subj_start, item.subj_end + 1), "subj"),
            characters_of(item.token, (item.obj_start, item.obj_end + 1), "obj"),
            item.subj_type or "",
            item.obj_type or "",
        )
        pair = own_pair(number if item.id is None else item.id, mention)
        return [Record(pair, mention, labels[item.relation])]

    return items.read(_Item, convert)
