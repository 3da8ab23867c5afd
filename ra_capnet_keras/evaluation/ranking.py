"""The held-out metric: every (pair, relation) ranked by score, against the distinct gold facts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ra_capnet_keras.data.records import Pair, stable_hash


@dataclass(frozen=True)
class Ranking:
    """Candidates from the best score down."""

    scores: np.ndarray
    correct: np.ndarray
    facts: int
    """All gold facts, including those of relations that the model cannot score."""

    @cached_property
    def precision(self) -> np.ndarray:
        return np.cumsum(self.correct) / np.arange(1, len(self.correct) + 1)

    @cached_property
    def recall(self) -> np.ndarray:
        return np.cumsum(self.correct) / max(self.facts, 1)

    @cached_property
    def hits(self) -> np.ndarray:
        """The ranks, from 0, of the correct candidates: few enough to compute with at any size."""
        return np.flatnonzero(self.correct)

    def found_by(self, ranks: np.ndarray) -> np.ndarray:
        """How many are correct down to each of these ranks, counted from 0."""
        return self.hits.searchsorted(ranks, "right")

    @property
    def auc(self) -> float:
        """The trapezoid area under the points, which start at the first rank, not at recall 0."""
        ranks = self.hits[self.hits > 0]
        found = self.found_by(ranks)
        return float(np.sum(found / (ranks + 1) + (found - 1) / ranks)) / 2 / max(self.facts, 1)

    @property
    def max_f1(self) -> float:
        return float(np.max(2 * self.found_by(self.hits) / (self.hits + 1 + self.facts), initial=0))

    def precision_at(self, rank: int) -> float | None:
        """None if there are fewer candidates."""
        return float(self.correct[:rank].mean()) if rank <= len(self.correct) else None

    def corners(self) -> np.ndarray:
        """The ranks, from 0, where the curve turns. Straight lines between them are exact."""
        turns = self.correct.copy()
        turns[:-1] |= self.correct[1:]
        turns[:1] = turns[-1:] = True
        return np.flatnonzero(turns)


@dataclass(frozen=True)
class Gold:
    """The gold facts of some pairs, lined up with a model's relations."""

    pairs: Sequence[Pair]
    labels: Sequence[Collection[str]]
    """Each pair's relations, which may include ones that the model lacks."""
    relations: Sequence[str]

    @cached_property
    def matrix(self) -> np.ndarray:
        """[pairs, relations], True for a fact."""
        column = {relation: index for index, relation in enumerate(self.relations)}
        matrix = np.zeros((len(self.pairs), len(self.relations)), bool)
        for row, labels in enumerate(self.labels):
            for label in labels:
                if label in column:
                    matrix[row, column[label]] = True
        return matrix

    @cached_property
    def facts(self) -> int:
        return sum(map(len, self.labels))

    @cached_property
    def _tie_breakers(self) -> np.ndarray:
        pairs = np.array([stable_hash(*pair) for pair in self.pairs], np.int64)
        relations = np.array([stable_hash(relation) for relation in self.relations], np.int64)
        # The product wraps around, which shuffles the pairs differently for each relation.
        hashes = pairs[:, None] * (relations | 1)
        hashes >>= 33
        hashes += 2**30
        return hashes.astype(np.uint32) << 1

    def subset(self, rows: Sequence[int] | np.ndarray) -> Self:
        pairs, labels = [self.pairs[row] for row in rows], [self.labels[row] for row in rows]
        return type(self)(pairs, labels, self.relations)

    def rank(self, scores: np.ndarray) -> Ranking:
        """Ranks `scores` `[pairs, relations]`. A hash orders ties, never the input or the label."""
        return _rank(scores.ravel(), self.matrix.ravel(), self._tie_breakers.ravel(), self.facts)

    def rank_relation(self, scores: np.ndarray, column: int) -> Ranking:
        correct = self.matrix[:, column]
        return _rank(scores[:, column], correct, self._tie_breakers[:, column], int(correct.sum()))


def _rank(scores: np.ndarray, correct: np.ndarray, ties: np.ndarray, facts: int) -> Ranking:
    """Sorts one integer a candidate: its score, 31 bits of its hash, and whether it is correct.

    That is many times faster than sorting indices, which counts at hundreds of relations.
    """
    keys = _ordered_bits(np.float32(0) - scores.astype(np.float32, copy=False)).astype(np.int64)
    keys <<= 32
    keys |= ties | correct
    keys.sort()
    correct = (keys.astype(np.uint8) & 1).view(bool)
    keys >>= 32
    negated = _ordered_bits(keys.astype(np.int32)).view(np.float32)
    return Ranking(np.float32(0) - negated, correct, facts)


def _ordered_bits(values: np.ndarray) -> np.ndarray:
    """From floats to integers in the same order, or back."""
    bits = values.view(np.int32)
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)
