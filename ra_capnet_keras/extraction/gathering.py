"""Gathering each pair's mentions from a whole corpus, in bounded memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ra_capnet_keras.card import Pooling
from ra_capnet_keras.extraction.corpus import Sentence
from ra_capnet_keras.inference import pool_scores
from ra_capnet_keras.memory import Spool

# One mention in this many may look like a statement by chance.
CHANCE = 10


class Scored(NamedTuple):
    """A batch of mentions."""

    sentences: list[Sentence]
    places: np.ndarray
    """[mentions, 3]: the sentence, and the head and the tail among its entities."""
    pairs: np.ndarray
    """[mentions]: a hash of the two ids."""
    scores: np.ndarray
    """[mentions, relations]"""


class Place(NamedTuple):
    sentence: Sentence
    head: int
    tail: int


class Gathered(NamedTuple):
    """A pair's mentions."""

    places: list[Place]
    scores: np.ndarray


def gather(spool: Spool[Scored], wanted: np.ndarray) -> Iterator[Gathered]:
    """The distinct mentions of the pairs whose hashes are `wanted`, which is sorted."""
    bags: dict[int, dict[tuple[object, ...], tuple[Place, np.ndarray]]] = defaultdict(dict)
    for sentences, places, pairs, scores in spool if len(wanted) else ():
        rows = wanted[np.searchsorted(wanted, pairs) % len(wanted)] == pairs
        for (index, head, tail), pair, row in zip(
            places[rows].tolist(), pairs[rows].tolist(), scores[rows], strict=True
        ):
            sentence = sentences[index]
            key = sentence.text, sentence.spans[head], sentence.spans[tail]
            bags[pair].setdefault(key, (Place(sentence, head, tail), row))
    for bag in bags.values():
        yield Gathered(
            [place for place, _ in bag.values()], np.stack([row for _, row in bag.values()])
        )


def pool_past_chance(
    bags: Sequence[np.ndarray], pooling: Pooling, chance: int = CHANCE
) -> np.ndarray:
    """Each bag's scores `[bags, relations]`, from its mentions' `[mentions, relations]`.

    The model's own pooling lets one clear mention decide, and among a thousand some will be clear
    mistakes. So of each `chance` mentions the best one is set aside first, relation by relation.
    """
    kept = [
        np.sort(scores, axis=0)[: -(len(scores) // chance)] if len(scores) >= chance else scores
        for scores in bags
    ]
    sizes = np.array(list(map(len, kept)))
    return pool_scores(np.concatenate(kept), np.arange(sizes.sum()), sizes, pooling)
