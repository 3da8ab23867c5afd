"""How much worse a candidate may be than a baseline, by a paired bootstrap over entity pairs."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import NormalDist
from typing import NamedTuple

import msgspec
import numpy as np

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.data.records import Pair
from ra_capnet_keras.evaluation.ranking import Gold
from ra_capnet_keras.evaluation.thresholds import is_distant, recall_weight

_RESAMPLES = 1000
_RESAMPLES_A_ROUND = 25
# Past this many ranks a fact, precision is under 5%, and adds almost nothing to an AUC's spread.
_RANKS_A_FACT = 20


class Scored(NamedTuple):
    card: ModelCard
    scores: np.ndarray
    """[pairs, the card's relations]"""


class Difference(msgspec.Struct, frozen=True):
    candidate: float
    baseline: float
    doubt: float
    """How far below the measured difference the true one may lie."""
    facts: int

    @property
    def at_worst(self) -> float:
        return self.candidate - self.baseline - self.doubt


class Comparison(msgspec.Struct, frozen=True):
    auc: Difference
    f1: Difference
    """F2 for distant labels. Their thresholds are chosen by it, and F1 there swings by chance."""
    relations: dict[str, Difference]
    """The AUC of each relation that has enough facts."""


class _Measure(NamedTuple):
    exact: float
    weighted: Callable[[np.ndarray], np.ndarray]
    """From how often each pair is drawn, `[resamples, pairs]`, to a value for each resample."""


def compare(
    pairs: Sequence[Pair],
    labels: Sequence[Sequence[str]],
    candidate: Scored,
    baseline: Scored,
    config: GateConfig,
) -> Comparison:
    """On the baseline's relations, matched by name, but for those that were retired.

    A new or a retired relation would count against the baseline alone, and hide a regression.
    """
    facts = Counter(label for each in labels for label in each)
    relations = [r for r in baseline.card.relations if r in candidate.card.relations or facts[r]]
    known = set(relations)
    gold = Gold(pairs, [[label for label in each if label in known] for each in labels], relations)
    if not gold.facts:
        nothing = Difference(0.0, 0.0, 1.0, 0)
        return Comparison(nothing, nothing, {})

    judged = [name for name in relations if facts[name] >= config.min_relation_facts]
    weight = recall_weight(is_distant(candidate.card.validation_sources))
    ours, theirs = (_aligned(model, relations) for model in (candidate, baseline))
    measures = list(
        zip(*(_measures(gold, *model, judged, weight) for model in (ours, theirs)), strict=True)
    )
    counts = [gold.facts, gold.facts, *(facts[name] for name in judged)]
    if all(map(np.array_equal, ours, theirs)):
        doubts = np.zeros(len(counts))
    else:
        # Resampling finds no doubt where a few facts happen to show no difference. Jeffreys's
        # bound on the share of facts that differ, when none was seen to, is the least that is left.
        unseen = NormalDist().inv_cdf((1 + config.confidence) / 2) ** 2 / 2 / np.array(counts)
        doubts = np.maximum(_doubts(measures, len(pairs), config.confidence), unseen)
    auc, f1, *others = (
        Difference(first.exact, second.exact, float(doubt), count)
        for (first, second), doubt, count in zip(measures, doubts, counts, strict=True)
    )
    return Comparison(auc, f1, dict(zip(judged, others, strict=True)))


def _aligned(model: Scored, relations: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Scores and thresholds. A relation that the model lacks ranks last, and is never predicted."""
    column = {name: index for index, name in enumerate(model.card.relations)}
    scores = model.scores[:, [column.get(name, 0) for name in relations]]
    scores[:, [name not in column for name in relations]] = -1
    return scores, np.array([model.card.thresholds.get(name, 1.0) for name in relations])


def _measures(
    gold: Gold, scores: np.ndarray, thresholds: np.ndarray, judged: Sequence[str], weight: int
) -> Iterator[_Measure]:
    yield _auc(gold.rank(scores).auc, gold.matrix, scores)
    yield _f_measure(gold.matrix, scores > thresholds, weight)
    for column in map(gold.relations.index, judged):
        exact = gold.rank_relation(scores, column).auc
        yield _auc(exact, gold.matrix[:, [column]], scores[:, [column]])


def _auc(exact: float, correct: np.ndarray, scores: np.ndarray) -> _Measure:
    pair_of_fact = np.nonzero(correct)[0]
    flat = -scores.ravel()
    depth = min(_RANKS_A_FACT * len(pair_of_fact), flat.size)
    top = np.argpartition(flat, depth - 1)[:depth]
    top = top[np.argsort(flat[top])]
    pair_at, hits = top // scores.shape[1], np.flatnonzero(correct.ravel()[top])

    def weighted(draws: np.ndarray) -> np.ndarray:
        ranked = draws.take(pair_at, axis=1)
        found = ranked[:, hits]
        # The precision halfway through a fact's copies.
        taken = ranked.cumsum(axis=1, dtype=np.int32)[:, hits] - found / 2
        precision = (found.cumsum(axis=1) - found / 2) / np.maximum(taken, 0.5)
        return (found * precision).sum(axis=1) / np.maximum(draws[:, pair_of_fact].sum(axis=1), 1)

    return _Measure(exact, weighted)


def _f_measure(correct: np.ndarray, predicted: np.ndarray, weight: int) -> _Measure:
    hits = (1 + weight) * (correct & predicted).sum(axis=1)
    both = weight * correct.sum(axis=1) + predicted.sum(axis=1)
    return _Measure(
        float(hits.sum() / both.sum()), lambda draws: draws @ hits / np.maximum(draws @ both, 1)
    )


def _doubts(measures: Sequence[Sequence[_Measure]], pairs: int, confidence: float) -> np.ndarray:
    """For each two measures, how far their difference falls in the worst of the resamples."""

    def differences(draws: np.ndarray) -> np.ndarray:
        return np.array(
            [ours.weighted(draws) - theirs.weighted(draws) for ours, theirs in measures]
        )

    # A fixed seed, so that running again is no way past the gate.
    random = np.random.default_rng(0)
    rounds = [
        differences(random.poisson(1, (_RESAMPLES_A_ROUND, pairs)).astype(np.uint8))
        for _ in range(_RESAMPLES // _RESAMPLES_A_ROUND)
    ]
    worst = np.quantile(np.concatenate(rounds, axis=1), 1 - confidence, axis=1)
    return differences(np.ones((1, pairs), np.uint8))[:, 0] - worst
