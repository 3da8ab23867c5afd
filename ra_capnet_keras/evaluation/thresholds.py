"""What a model keeps of its validation ranking: thresholds, and precision by score."""

import numpy as np

from ra_capnet_keras.evaluation.ranking import Ranking

_CURVE_POINTS = 200


def best_threshold(ranking: Ranking) -> float:
    """The cut with the best F1, halfway between the last score taken and the first left out."""
    cuts = _cuts(ranking)
    last = cuts[np.argmax(ranking.f1[cuts])]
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
