"""Grouping records into bags."""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from ra_capnet_keras.data.reading import read_records
from ra_capnet_keras.data.records import Mention, Pair, Record, Source
from ra_capnet_keras.data.words import require_spaces
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.memory import collector_paused

MAX_MENTIONS = 1000


class Bag(NamedTuple):
    """An ordered entity pair, the sentences that mention it, and its relations; none is NA."""

    pair: Pair
    mentions: list[Mention]
    relations: tuple[str, ...] = ()
    source: Source = "given"


Data = str | Path | Iterable[Bag]


def make_bag(pair: Pair, records: Iterable[Record]) -> Bag:
    """One pair's bag, which does not depend on the records' order.

    Records with the same text and spans are one mention. Past `MAX_MENTIONS`, those with the
    lowest digests are kept; the labels of all of them count.
    """
    records = list(records)
    if len(records) == 1:
        _, mention, relation, source = records[0]
        return Bag(pair, [mention], () if relation is None else (relation,), source)
    # Sorted, so that of two copies of a mention the one with types comes last, and stays.
    by_place = {mention[:3]: mention for mention in sorted(record.mention for record in records)}
    mentions = list(by_place.values())
    if len(mentions) > MAX_MENTIONS:
        mentions = heapq.nsmallest(MAX_MENTIONS, mentions, key=Mention.digest)
    relations = {record.relation for record in records if record.relation is not None}
    # In alphabetical order the most trusted source is last: distant, given, reviewed.
    source = max(record.source for record in records)
    return Bag(pair, mentions, tuple(sorted(relations)), source)


def group_into_bags(records: Iterable[Record]) -> list[Bag]:
    """A bag for each pair, in order of first appearance."""
    by_pair: dict[Pair, list[Record]] = defaultdict(list)
    for record in records:
        by_pair[record.pair].append(record)
    return [make_bag(pair, group) for pair, group in by_pair.items()]


def read_bags(
    path: str | Path, *more: str | Path, labelled: bool = True, no_relation: Collection[str] = ()
) -> list[Bag]:
    """The bags of one or more data files, in any known format; see `read_records`."""
    files = (
        read_records(Path(each), labelled=labelled, no_relation=no_relation)
        for each in (path, *more)
    )
    with collector_paused():
        return group_into_bags(itertools.chain.from_iterable(files))


def as_bags(data: Data, *, labelled: bool = True, no_relation: Collection[str] = ()) -> list[Bag]:
    """Bags as given, or those of the file named."""
    if isinstance(data, str | Path):
        return read_bags(data, labelled=labelled, no_relation=no_relation)
    bags = list(data)
    for bag in bags:
        if not bag.mentions:
            raise InputError(f"the bag of {bag.pair} has no mention")
        for mention in bag.mentions:
            require_spaces(mention.text, bag.pair)
    return bags
