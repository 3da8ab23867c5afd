"""A whole split's features, held compactly in memory."""

import hashlib
import itertools
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import tensorflow as tf

from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.data.records import Pair
from ra_capnet_keras.data.words import refuse_invalid
from ra_capnet_keras.digests import digest
from ra_capnet_keras.features.featurizer import (
    MENTION_SPECS,
    Features,
    Featurizer,
    mention_tensors,
)

_BAGS_A_CALL = 4096


@dataclass(frozen=True)
class EncodedBags:
    """Bags whose mentions stand in `features`, bag by bag."""

    pairs: Sequence[Pair]
    labels: Sequence[tuple[str, ...]]
    sizes: np.ndarray
    features: Features
    lost_middle: int = 0
    """How many mentions were wider than the window."""
    sources: Sequence[str] = ()
    """Where each bag's labels came from; if empty, all were given."""

    @cached_property
    def starts(self) -> np.ndarray:
        """Each bag's first mention."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def facts(self) -> Counter[str]:
        """By relation."""
        return Counter(relation for labels in self.labels for relation in labels)

    @cached_property
    def precious(self) -> np.ndarray:
        """The bags that every epoch has: those with a relation, and a reviewer's NA pairs."""
        both = itertools.zip_longest(self.labels, self.sources)
        return np.array([bool(labels) or source == "reviewed" for labels, source in both], bool)

    def digest(self) -> str:
        sources = repr(self.sources) if set(self.sources) - {"given"} else ""
        names = repr((self.pairs, self.labels)) + sources
        return digest(names.encode(), self.sizes, *self.features)


def encode_bags(bags: Iterable[Bag], featurizer: Featurizer) -> EncodedBags:
    featurize = tf.function(featurizer.__call__, input_signature=MENTION_SPECS, autograph=False)

    def pieces() -> Iterator[EncodedBags]:
        for chunk in itertools.batched(bags, _BAGS_A_CALL, strict=False):
            mentions = [mention for bag in chunk for mention in bag.mentions]
            result = tf.nest.map_structure(np.asarray, featurize(*mention_tensors(mentions)))
            if not result.valid.all():
                refuse_invalid(mentions[result.valid.argmin()])
            yield EncodedBags(
                pairs=[bag.pair for bag in chunk],
                labels=[bag.relations for bag in chunk],
                sizes=np.array([len(bag.mentions) for bag in chunk]),
                features=result.features,
                lost_middle=int(result.lost_middle.sum()),
                sources=[bag.source for bag in chunk],
            )

    return concatenate(pieces())


def concatenate(pieces: Iterable[EncodedBags]) -> EncodedBags:
    """Joins pieces, keeping each distinct sentence once."""
    row_of: dict[bytes, int] = {}
    tokens, casing, splits = array("i"), array("i"), array("i", [0])
    sentence_of, spans, types, sizes = array("i"), array("i"), array("i"), array("i")
    pairs: list[Pair] = []
    labels: list[tuple[str, ...]] = []
    lost_middle = 0
    sources: list[str] = []
    for piece in pieces:
        features = Features(*(np.asarray(values, np.int32) for values in piece.features))
        rows = []
        for start, end in itertools.pairwise(features.splits.tolist()):
            ids, cases = features.tokens[start:end].tobytes(), features.casing[start:end].tobytes()
            key = hashlib.blake2b(ids + cases, digest_size=16).digest()
            if key not in row_of:
                row_of[key] = len(row_of)
                tokens.frombytes(ids)
                casing.frombytes(cases)
                splits.append(len(tokens))
            rows.append(row_of[key])
        sentence_of.extend(np.take(rows, features.sentence_of).tolist())
        spans.frombytes(features.spans.tobytes())
        types.frombytes(features.types.tobytes())
        sizes.extend(piece.sizes.tolist())
        pairs.extend(piece.pairs)
        labels.extend(piece.labels)
        lost_middle += piece.lost_middle
        sources += piece.sources

    flat = Features(*map(np.asarray, (tokens, casing, splits, sentence_of, spans, types)))
    features = flat._replace(spans=flat.spans.reshape(-1, 4), types=flat.types.reshape(-1, 2))
    return EncodedBags(pairs, labels, np.asarray(sizes), features, lost_middle, sources)
