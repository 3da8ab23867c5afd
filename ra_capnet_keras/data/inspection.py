"""What a data set holds."""

import itertools
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import msgspec

from ra_capnet_keras.data.bags import MAX_MENTIONS, Bag, group_into_bags
from ra_capnet_keras.data.reading import DataFile, describe_counts
from ra_capnet_keras.markdown import markdown_table
from ra_capnet_keras.memory import collector_paused


class Spread(msgspec.Struct):
    median: int
    p95: int
    max: int

    @classmethod
    def of(cls, values: list[int]) -> "Spread":
        ordered = sorted(values) or [0]
        return cls(ordered[len(ordered) // 2], ordered[len(ordered) * 95 // 100], ordered[-1])

    def __str__(self) -> str:
        return f"{self.median} / {self.p95} / {self.max}"


class Split(msgspec.Struct):
    formats: list[str]
    records: int
    sentences: int
    pairs: int
    facts: int
    na_share: float
    """Of the pairs."""
    no_relation_labels: list[str]
    several_relations: int
    """Pairs with two or more."""
    bag_sizes: Spread
    sentence_words: Spread
    relations: dict[str, int]
    """Facts, the commonest first."""
    skipped: dict[str, int]


class Shared(msgspec.Struct):
    splits: tuple[str, str]
    pairs: int
    """In either order."""
    sentences: int


class Inspection(msgspec.Struct):
    splits: dict[str, Split]
    shared: list[Shared]

    def __str__(self) -> str:
        splits = self.splits.values()
        rows: dict[str, list[object]] = {
            "format": [", ".join(split.formats) for split in splits],
            "records": [split.records for split in splits],
            "sentences": [split.sentences for split in splits],
            "pairs": [split.pairs for split in splits],
            "facts": [split.facts for split in splits],
            "NA pairs": [f"{split.na_share:.1%}" for split in splits],
            "labels read as NA": [", ".join(split.no_relation_labels) for split in splits],
            "pairs with several relations": [split.several_relations for split in splits],
            "bag size, median / 95% / most": [split.bag_sizes for split in splits],
            "words, median / 95% / most": [split.sentence_words for split in splits],
        }
        relations = dict.fromkeys(name for split in splits for name in split.relations)
        facts = [[name, *(split.relations.get(name, 0) for split in splits)] for name in relations]
        notes = [
            f"Skipped in {name}: {describe_counts(Counter(split.skipped))}"
            for name, split in self.splits.items()
            if split.skipped
        ] + [
            f"{' and '.join(each.splits)} share {each.pairs} pairs and {each.sentences} sentences"
            for each in self.shared
        ]
        tables = [
            markdown_table(["", *self.splits], [[name, *values] for name, values in rows.items()]),
            markdown_table(["facts of", *self.splits], facts),
        ]
        return "\n\n".join([*tables, "\n".join(notes)]).rstrip()


def inspect(
    files: Mapping[str, Sequence[str | Path]], *, no_relation: Collection[str] = ()
) -> Inspection:
    """Describes the files of each split, and what the splits have in common."""
    splits, pairs, sentences = {}, {}, {}
    for name, paths in files.items():
        readers = [DataFile(Path(path), no_relation=no_relation) for path in paths]
        with collector_paused():
            records = list(itertools.chain.from_iterable(readers))
            bags = group_into_bags(records)
        texts = {record.mention.text for record in records}
        sentences[name] = {" ".join(text.casefold().split()) for text in texts}
        pairs[name] = {frozenset(bag.pair) for bag in bags}
        sizes = Counter(pair for pair, _ in {(r.pair, r.mention[:3]) for r in records})
        splits[name] = _describe(readers, len(records), bags, list(sizes.values()), texts)
    shared = [
        Shared((a, b), len(pairs[a] & pairs[b]), len(sentences[a] & sentences[b]))
        for a, b in itertools.combinations(files, 2)
    ]
    return Inspection(splits, shared)


def _describe(
    readers: list[DataFile], records: int, bags: list[Bag], sizes: list[int], texts: set[str]
) -> Split:
    facts = Counter(relation for bag in bags for relation in bag.relations)
    past_the_cap = sum(sizes) - sum(len(bag.mentions) for bag in bags)
    skipped = Counter({f"mentions past the {MAX_MENTIONS} that a bag keeps": past_the_cap})
    return Split(
        formats=sorted({reader.format for reader in readers}),
        records=records,
        sentences=len(texts),
        pairs=len(bags),
        facts=facts.total(),
        na_share=sum(not bag.relations for bag in bags) / max(len(bags), 1),
        no_relation_labels=sorted({x for reader in readers for x in reader.labels.read_as_none}),
        several_relations=sum(len(bag.relations) > 1 for bag in bags),
        bag_sizes=Spread.of(sizes),
        sentence_words=Spread.of([len(text.split()) for text in texts]),
        relations=dict(facts.most_common()),
        skipped=dict(sum((reader.skipped for reader in readers), +skipped)),
    )
