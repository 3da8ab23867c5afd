"""What must be read off the training text before it becomes ids."""

import os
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
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.export.trained_model import load_model, load_trained_on
from ra_capnet_keras.features.pretrained import fetch_pretrained
from ra_capnet_keras.features.vocabulary import Vocabulary
from ra_capnet_keras.features.word_vectors import build_word_vectors
from ra_capnet_keras.knowledge.entity_types import TypePairs, usual_type_pairs
from ra_capnet_keras.training.warm_start import learned_vectors, why_not_from


@dataclass(frozen=True)
class Preparation:
    vocabulary: Vocabulary
    first_weights: list[np.ndarray]
    """Those of the pretrained encoder, or else one matrix with a row for each word id."""
    type_pairs: TypePairs
    trained_on: np.ndarray
    """The sorted digests of the training mentions, and of those of every ancestor."""
    ancestor: Path | None = None
    """The model to start from."""

    @property
    def word_dim(self) -> int:
        pretrained = self.vocabulary.pretrained
        return pretrained.width if pretrained else self.first_weights[0].shape[1]

    def save(self, folder: Path) -> None:
        self.vocabulary.save(folder)
        (folder / "type_pairs.json").write_bytes(msgspec.json.encode(self.type_pairs))
        np.savez(folder / "arrays.npz", *self.first_weights, trained_on=self.trained_on)
        (folder / "ancestor").write_bytes(os.fsencode(self.ancestor or ""))

    @classmethod
    def load(cls, folder: Path) -> Self:
        type_pairs = msgspec.json.decode((folder / "type_pairs.json").read_bytes(), type=TypePairs)
        stored = os.fsdecode((folder / "ancestor").read_bytes())
        ancestor = Path(stored) if stored else None
        with np.load(folder / "arrays.npz") as arrays:
            weights = [arrays[name] for name in arrays if name != "trained_on"]
            return cls(Vocabulary.load(folder), weights, type_pairs, arrays["trained_on"], ancestor)


def prepare(
    bags: Iterable[Bag], config: Config, vectors_file: Path | None, ancestor: Path | None = None
) -> Preparation:
    """Reads the training bags, once. What the `ancestor` knows of words is kept."""
    old = load_model(ancestor) if ancestor else None
    if old and (conflict := why_not_from(old.config, config)):
        raise InputError(f"{ancestor}: cannot be a warm start: {conflict}")
    digests = array("q", load_trained_on(ancestor).tobytes() if ancestor else b"")
    types = set(old.vocabulary.types if old else ())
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
        pretrained, weights = (
            (old.vocabulary.pretrained, old.network.word_embedding.get_weights())
            if old
            else fetch_pretrained(config.model.pretrained)
        )
        deque(noted(bags), maxlen=0)
    else:
        learned = learned_vectors(old) if old else None
        words, vectors = build_word_vectors(noted(bags), config, vectors_file, learned)
        pretrained, weights = None, [vectors]
    return Preparation(
        Vocabulary(words, sorted(types) if config.model.entity_types else [], pretrained),
        weights,
        usual_type_pairs(type_pairs),
        np.unique(digests),
        ancestor,
    )
