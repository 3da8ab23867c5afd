"""The counts that ExampleGen takes as it goes, for DataGate."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

import apache_beam as beam
from tfx.types import Artifact

from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.gates.data import Profile

_FILE = "counts.jsonl"
_PAIRS, _SHARED, _FACTS = "pairs", "shared", "facts"

Key = tuple[str, str, str]


class DataCensus(Artifact):
    """A folder that `Census.load` reads."""

    TYPE_NAME = "DataCensus"


def count_pair(bags: Mapping[str, Bag]) -> Iterator[Key]:
    """What one pair adds, given its bag in each split that has it."""
    for split, bag in bags.items():
        yield _PAIRS, split, ""
        yield from ((_FACTS, split, relation) for relation in bag.relations)
        if len(bags) > 1:
            yield _SHARED, split, ""


@beam.ptransform_fn
def WriteCensus(keys: beam.PCollection, census: Artifact) -> beam.PCollection:
    write = beam.io.WriteToText(str(Path(census.uri, _FILE)), shard_name_template="")
    return keys | beam.combiners.Count.PerElement() | beam.Map(json.dumps) | write


class Census:
    def __init__(self, counts: Mapping[Key, int]) -> None:
        self.counts = Counter(counts)

    @classmethod
    def load(cls, census: Artifact) -> Self:
        lines = map(json.loads, Path(census.uri, _FILE).read_bytes().splitlines())
        return cls({tuple(key): count for key, count in lines})

    def facts(self, split: str) -> dict[str, int]:
        return {key[2]: n for key, n in sorted(self.counts.items()) if key[:2] == (_FACTS, split)}

    def profile(self) -> Profile:
        shared, held_out = (
            sum(self.counts[kind, split, ""] for split in ("val", "test"))
            for kind in (_SHARED, _PAIRS)
        )
        return Profile(
            self.counts[_PAIRS, "train", ""], self.facts("train"), shared / max(held_out, 1)
        )
