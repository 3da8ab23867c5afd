"""What a model keeps of its validation ranking: thresholds, and precision by score."""

from collections.abc import Mapping

import numpy as np

from ra_capnet_keras.evaluation.ranking import Ranking

_CURVE_POINTS = 200


def is_distant(sources: Mapping[str, int]) -> bool:
    """Whether most labels came from a knowledge base."""
    return 2 * sources.get("distant", 0) > sum(sources.values())


def recall_weight(distant: bool) -> int:
    """The squared beta of the F-measure that thresholds are chosen by."""
    return 4 if distant else 1


def best_threshold(ranking: Ranking, *, distant: bool = False) -> float:
    """The cut with the best F1, halfway between the last score taken and the first left out.

    `distant` labels count as wrong whatever the knowledge base lacks, which would push the cut far
    too high. If it holds a quarter of the true facts, the best true F1 is at the best measured F2.
    """
    cuts = _cuts(ranking)
    hits = ranking.found_by(cuts)
    last = cuts[np.argmax(hits / (cuts + 1 + ranking.facts * recall_weight(distant)))]
    first_left_out = ranking.scores[last + 1] if last + 1 < len(ranking.scores) else 0.0
    return (float(ranking.scores[last]) + float(first_left_out)) / 2


def precision_curve(ranking: Ranking) -> list[tuple[float, float, float]]:
    """(score, precision, recall) of taking all that scores as much, at even steps of recall."""
    cuts = _cuts(ranking)
    recall = ranking.found_by(cuts) / max(ranking.facts, 1)
    steps = np.unique(recall.searchsorted(np.linspace(0, recall[-1], _CURVE_POINTS)))
    ranks = cuts[steps]
    columns = ranking.scores[ranks], ranking.found_by(ranks) / (ranks + 1), recall[steps]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _cuts(ranking: Ranking) -> np.ndarray:
    """The first rank, and those of the hits, each moved to the last of its equal scores.

    A threshold cannot part equal scores, and gains nothing by cutting anywhere else.
    """
    rising = ranking.scores[::-1]
    return np.unique(len(rising) - 1 - rising.searchsorted(ranking.scores[[0, *ranking.hits]]))
