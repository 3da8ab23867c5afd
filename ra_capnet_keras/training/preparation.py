"""What must be read off the training text before it becomes ids."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from ra_capnet_keras.config import Config
from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.features.vocabulary import Vocabulary
from ra_capnet_keras.features.word_vectors import build_word_vectors

TypePairs = dict[str, list[tuple[str, str]]]


@dataclass(frozen=True)
class Preparation:
    vocabulary: Vocabulary
    vectors: np.ndarray
    """A row for each word id."""
    type_pairs: TypePairs
    """For each relation, the (head, tail) types that it was seen with; "" is unknown."""
    trained_on: np.ndarray
    """The sorted digests of the training mentions."""

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        (folder / "type_pairs.json").write_bytes(msgspec.json.encode(self.type_pairs))
        np.savez(folder / "arrays.npz", vectors=self.vectors, trained_on=self.trained_on)

    @classmethod
    def load(cls, folder: Path) -> Self:
        type_pairs = msgspec.json.decode((folder / "type_pairs.json").read_bytes(), type=TypePairs)
        with np.load(folder / "arrays.npz") as arrays:
            return cls(Vocabulary.load(folder), type_pairs=type_pairs, **arrays)


def prepare(bags: Iterable[Bag], config: Config, vectors_file: Path | None) -> Preparation:
    """Reads the training bags, once."""
    digests = array("q")
    types: set[str] = set()
    type_pairs: dict[str, set[tuple[str, str]]] = defaultdict(set)

    def noted(bags: Iterable[Bag]) -> Iterator[Bag]:
        for bag in bags:
            for mention in bag.mentions:
                digests.append(mention.digest())
                types.update(filter(None, (mention.head_type, mention.tail_type)))
                for relation in bag.relations:
                    type_pairs[relation].add((mention.head_type, mention.tail_type))
            yield bag

    words, vectors = build_word_vectors(noted(bags), config, vectors_file)
    return Preparation(
        Vocabulary(words, sorted(types) if config.model.entity_types else []),
        vectors,
        {relation: sorted(seen) for relation, seen in sorted(type_pairs.items())},
        np.unique(digests),
    )
