"""What must be read off the training text before it becomes ids."""

from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from ra_capnet_keras.config import Config
from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.features.pretrained import fetch_pretrained
from ra_capnet_keras.features.vocabulary import Vocabulary
from ra_capnet_keras.features.word_vectors import build_word_vectors
from ra_capnet_keras.knowledge.entity_types import TypePairs, usual_type_pairs


@dataclass(frozen=True)
class Preparation:
    vocabulary: Vocabulary
    first_weights: list[np.ndarray]
    """Those of the pretrained encoder, or else one matrix with a row for each word id."""
    type_pairs: TypePairs
    trained_on: np.ndarray
    """The sorted digests of the training mentions."""

    @property
    def word_dim(self) -> int:
        pretrained = self.vocabulary.pretrained
        return pretrained.width if pretrained else self.first_weights[0].shape[1]

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        (folder / "type_pairs.json").write_bytes(msgspec.json.encode(self.type_pairs))
        np.savez(folder / "arrays.npz", *self.first_weights, trained_on=self.trained_on)

    @classmethod
    def load(cls, folder: Path) -> Self:
        type_pairs = msgspec.json.decode((folder / "type_pairs.json").read_bytes(), type=TypePairs)
        with np.load(folder / "arrays.npz") as arrays:
            weights = [arrays[name] for name in arrays if name != "trained_on"]
            return cls(Vocabulary.load(folder), weights, type_pairs, arrays["trained_on"])


def prepare(bags: Iterable[Bag], config: Config, vectors_file: Path | None) -> Preparation:
    """Reads the training bags, once."""
    digests = array("q")
    types: set[str] = set()
    type_pairs: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)

    def noted(bags: Iterable[Bag]) -> Iterator[Bag]:
        for bag in bags:
            for mention in bag.mentions:
                digests.append(mention.digest())
                types.update(filter(None, (mention.head_type, mention.tail_type)))
                for relation in bag.relations:
                    type_pairs[relation][mention.head_type, mention.tail_type] += 1
            yield bag

    words: list[str] = []
    if config.model.pretrained:
        pretrained, weights = fetch_pretrained(config.model.pretrained)
        deque(noted(bags), maxlen=0)
    else:
        words, vectors = build_word_vectors(noted(bags), config, vectors_file)
        pretrained, weights = None, [vectors]
    return Preparation(
        Vocabulary(words, sorted(types) if config.model.entity_types else [], pretrained),
        weights,
        usual_type_pairs(type_pairs),
        np.unique(digests),
    )
