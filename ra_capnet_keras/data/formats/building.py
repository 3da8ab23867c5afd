"""The steps from what a format gives to records, which the readers share."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from ra_capnet_keras.data.records import Mention, Pair, Record, Span
from ra_capnet_keras.data.words import Words
from ra_capnet_keras.errors import InputError

NAME_NOT_FOUND = "pairs with a name that is not in its sentence"
MAX_ENTITIES = 1000


def check_entities(count: int) -> None:
    """Every two of them make a pair."""
    if count > MAX_ENTITIES:
        raise InputError(
            f"{count:,} entities or occurrences of names; the limit is {MAX_ENTITIES:,}"
        )


def check_span(span: Span, size: int, unit: str, field: str) -> None:
    start, end = span
    if not 0 <= start < end <= size:
        if start >= end:
            cause = "is empty" if start == end else "is reversed"
        else:
            cause = "is negative" if start < 0 else f"is past the end of the {size} {unit}"
        raise InputError(f"`{field}` [{start}, {end}] {cause}")


def characters_of(tokens: Sequence[str], span: Span, field: str) -> Span:
    """A span of tokens, as one of characters in the tokens joined by spaces."""
    start, end = span
    covered = " ".join(tokens[start:end])
    if start < 0 or not start < end <= len(tokens) or not covered.strip():
        check_span(span, len(tokens), "tokens", field)
        raise InputError(f"`{field}` [{start}, {end}] covers only whitespace")
    offset = len(" ".join(tokens[:start])) + (start > 0)
    return offset, offset + len(covered)


def nearest(heads: Iterable[Span], tails: Iterable[Span]) -> tuple[Span, Span] | None:
    """The closest two occurrences; one inside the other only if there are no others."""

    def remoteness(spans: tuple[Span, Span]) -> tuple[bool, int]:
        gap = max(spans)[0] - min(spans)[1]
        return gap < 0, gap

    choices = (spans for spans in itertools.product(heads, tails) if spans[0] != spans[1])
    return min(choices, key=remoteness, default=None)


def locate(heads: list[Span], tails: list[Span], skipped: Counter[str]) -> tuple[Span, Span] | None:
    """The `nearest` occurrences of two names that came without offsets, or a count of why not."""
    check_entities(len(heads) + len(tails))
    spans = nearest(heads, tails)
    if spans is None:
        skipped["pairs of a name with itself" if heads and tails else NAME_NOT_FOUND] += 1
    return spans


def own_pair(number: object, mention: Mention) -> Pair:
    """Ids for a record that is judged by itself. Two files may use the same number."""
    key = f"{number}-{mention.digest() % 2**32:08x}"
    return f"{key}/head", f"{key}/tail"


def every_pair[K: Hashable](
    entities: Iterable[K], facts: Iterable[tuple[K, str | None, K]]
) -> Iterator[tuple[K, str | None, K]]:
    """The facts, and no relation for the other ordered pairs: these formats list only facts."""
    relations: dict[tuple[K, K], list[str | None]] = defaultdict(list)
    for head, relation, tail in facts:
        relations[head, tail].append(relation)
    check_entities(len(distinct := dict.fromkeys(entities)))
    for pair in itertools.permutations(distinct, 2):
        relations.setdefault(pair, [None])
    for (head, tail), each in relations.items():
        for relation in dict.fromkeys(each):
            yield head, relation, tail


def from_triples(
    text: str,
    triples: Sequence[tuple[str, str | None, str]],
    types: Mapping[str, str],
    skipped: Counter[str],
) -> list[Record]:
    """A sentence's records, from its facts by name and the types of any names."""
    words = Words(text)
    names = [*types, *(name for head, _, tail in triples for name in (head, tail))]
    check_entities(len(set(names)))
    places = {name: words.find(name) for name in set(names)}
    check_entities(sum(map(len, places.values())))
    listed = {(head, tail) for head, _, tail in triples}
    records = []
    for head, relation, tail in every_pair(names, triples):
        counted = skipped if (head, tail) in listed else Counter()
        if spans := locate(places[head], places[tail], counted):
            mention = Mention(text, *spans, types.get(head, ""), types.get(tail, ""))
            records.append(Record((head.strip(), tail.strip()), mention, relation))
    return records


def check_indices(facts: Iterable[tuple[int, str | None, int]], entities: int) -> None:
    for head, _, tail in facts:
        if not (0 <= head < entities and 0 <= tail < entities):
            raise InputError(f"a fact joins entities {head} and {tail}, but there are {entities}")
