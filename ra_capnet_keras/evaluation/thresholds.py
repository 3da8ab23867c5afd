"""What a model keeps of its validation ranking: thresholds, and precision by score."""

import numpy as np

from ra_capnet_keras.evaluation.ranking import Ranking

_CURVE_POINTS = 200


def best_threshold(ranking: Ranking, *, distant: bool = False) -> float:
    """The cut with the best F1, halfway between the last score taken and the first left out.

    `distant` labels count as wrong whatever the knowledge base lacks, which would push the cut far
    too high. If it holds a quarter of the true facts, the best true F1 is at the best measured F2.
    """
    cuts = _cuts(ranking)
    hits = np.cumsum(ranking.correct)[cuts]
    last = cuts[np.argmax(hits / (cuts + 1 + ranking.facts * (4 if distant else 1)))]
    first_left_out = ranking.scores[last + 1] if last + 1 < len(ranking.scores) else 0.0
    return (float(ranking.scores[last]) + float(first_left_out)) / 2


def precision_curve(ranking: Ranking) -> list[tuple[float, float, float]]:
    """(score, precision, recall) of taking all that scores as much, at even steps of recall."""
    cuts = _cuts(ranking)
    recalls = np.linspace(0, ranking.recall[-1], _CURVE_POINTS)
    ranks = np.unique(cuts[np.searchsorted(ranking.recall[cuts], recalls)])
    columns = ranking.scores[ranks], ranking.precision[ranks], ranking.recall[ranks]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _cuts(ranking: Ranking) -> np.ndarray:
    """The ranks after which a threshold can cut: it cannot part equal scores."""
    return np.flatnonzero(np.append(ranking.scores[1:] < ranking.scores[:-1], True))
