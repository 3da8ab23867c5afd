"""Grouping records into bags."""

import gc
import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ra_capnet_keras.data.native import read_native
from ra_capnet_keras.data.records import Mention, Pair, Record
from ra_capnet_keras.errors import InputError

MAX_MENTIONS = 1000


class Bag(NamedTuple):
    """An ordered entity pair, the sentences that mention it, and its relations; none is NA."""

    pair: Pair
    mentions: list[Mention]
    relations: tuple[str, ...] = ()


Data = str | Path | Iterable[Bag]


def make_bag(pair: Pair, records: Iterable[Record]) -> Bag:
    """One pair's bag, which does not depend on the records' order.

    Records with the same text and spans are one mention. Past `MAX_MENTIONS`, those with the
    lowest digests are kept; the labels of all of them count.
    """
    records = list(records)
    if len(records) == 1:
        _, mention, relation = records[0]
        return Bag(pair, [mention], () if relation is None else (relation,))
    # Sorted, so that of two copies of a mention the one with types comes last, and stays.
    by_place = {mention[:3]: mention for mention in sorted(record.mention for record in records)}
    mentions = list(by_place.values())
    if len(mentions) > MAX_MENTIONS:
        mentions = heapq.nsmallest(MAX_MENTIONS, mentions, key=Mention.digest)
    relations = {record.relation for record in records if record.relation is not None}
    return Bag(pair, mentions, tuple(sorted(relations)))


def group_into_bags(records: Iterable[Record]) -> list[Bag]:
    """A bag for each pair, in order of first appearance."""
    by_pair: dict[Pair, list[Record]] = defaultdict(list)
    for record in records:
        by_pair[record.pair].append(record)
    return [make_bag(pair, group) for pair, group in by_pair.items()]


def read_bags(path: str | Path, *, labelled: bool = True) -> list[Bag]:
    """The bags of a data file. With `labelled=False`, labels are ignored and may be absent."""
    with _collector_paused():
        return group_into_bags(read_native(Path(path), labelled=labelled))


def as_bags(data: Data, *, labelled: bool = True) -> list[Bag]:
    """Bags as given, or those of the file named."""
    if isinstance(data, str | Path):
        return read_bags(data, labelled=labelled)
    bags = list(data)
    for bag in bags:
        if not bag.mentions:
            raise InputError(f"the bag of {bag.pair} has no mention")
    return bags


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Records hold no cycles, yet looking for some takes much of the time of reading them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
