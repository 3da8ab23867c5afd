"""All the figures that `evaluate` reports."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ra_capnet_keras.evaluation.ranking import Gold, Ranking


@dataclass(frozen=True)
class RelationFigures:
    facts: int
    predicted: int
    precision: float
    recall: float
    f1: float
    auc: float
    known: bool
    """False for a gold relation that the model never saw; its facts are all missed."""


@dataclass(frozen=True)
class SeveralRelationsFigures:
    """Figures on just the pairs that hold two or more relations."""

    pairs: int
    facts: int
    auc: float
    f1: float
    exact_match: float
    """The share of these pairs for which the predicted set of relations is the gold set."""


@dataclass(frozen=True)
class Evaluation:
    """AUC, max F1 and P@N come from the ranking; the rest, from the model's thresholds."""

    pairs: int
    facts: int
    auc: float
    max_f1: float
    p_at_100: float | None
    p_at_200: float | None
    p_at_300: float | None
    p_at_10000: float | None
    precision: float
    recall: float
    micro_f1: float
    macro_f1: float
    """The mean F1 of the relations that have gold facts."""
    several_relations: SeveralRelationsFigures | None
    relations: dict[str, RelationFigures]
    ranking: Ranking = field(repr=False)
    gold: Gold = field(repr=False)
    scores: np.ndarray = field(repr=False)
    """[pairs, relations]"""

    def to_dict(self) -> dict[str, Any]:
        """Every figure, ready for JSON."""
        figures = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        return figures | {
            "several_relations": self.several_relations and vars(self.several_relations),
            "relations": {name: vars(row) for name, row in self.relations.items()},
        }


def evaluate_scores(gold: Gold, scores: np.ndarray, thresholds: np.ndarray) -> Evaluation:
    """Judges `scores` `[pairs, relations]`; a score above its relation's threshold is a fact."""
    ranking = gold.rank(scores)
    predicted = scores > thresholds
    precision, recall, micro_f1 = _precision_recall_f1(predicted, gold.matrix, gold.facts)
    relations = _by_relation(gold, scores, predicted)
    f1_of_each = [figures.f1 for figures in relations.values() if figures.facts]
    return Evaluation(
        pairs=len(gold.pairs),
        facts=gold.facts,
        auc=ranking.auc,
        max_f1=ranking.max_f1,
        p_at_100=ranking.precision_at(100),
        p_at_200=ranking.precision_at(200),
        p_at_300=ranking.precision_at(300),
        p_at_10000=ranking.precision_at(10_000),
        precision=precision,
        recall=recall,
        micro_f1=micro_f1,
        macro_f1=sum(f1_of_each) / max(len(f1_of_each), 1),
        several_relations=_several_relations(gold, scores, predicted),
        relations=relations,
        ranking=ranking,
        gold=gold,
        scores=scores,
    )


def _precision_recall_f1(
    predicted: np.ndarray, correct: np.ndarray, facts: int
) -> tuple[float, float, float]:
    hits, guesses = int((predicted & correct).sum()), int(predicted.sum())
    return hits / max(guesses, 1), hits / max(facts, 1), 2 * hits / max(guesses + facts, 1)


def _by_relation(
    gold: Gold, scores: np.ndarray, predicted: np.ndarray
) -> dict[str, RelationFigures]:
    facts = Counter(label for labels in gold.labels for label in labels)
    figures = {name: RelationFigures(n, 0, 0.0, 0.0, 0.0, 0.0, False) for name, n in facts.items()}
    for column, name in enumerate(gold.relations):
        figures[name] = RelationFigures(
            facts[name],
            int(predicted[:, column].sum()),
            *_precision_recall_f1(predicted[:, column], gold.matrix[:, column], facts[name]),
            auc=gold.rank_relation(scores, column).auc,
            known=True,
        )
    return dict(sorted(figures.items(), key=lambda item: (-item[1].facts, item[0])))


def _several_relations(
    gold: Gold, scores: np.ndarray, predicted: np.ndarray
) -> SeveralRelationsFigures | None:
    rows = [row for row, labels in enumerate(gold.labels) if len(labels) > 1]
    if not rows:
        return None
    gold, predicted = gold.subset(rows), predicted[rows]
    all_known = gold.matrix.sum(axis=1) == [len(labels) for labels in gold.labels]
    return SeveralRelationsFigures(
        pairs=len(rows),
        facts=gold.facts,
        auc=gold.rank(scores[rows]).auc,
        f1=_precision_recall_f1(predicted, gold.matrix, gold.facts)[2],
        exact_match=float(np.mean(all_known & (predicted == gold.matrix).all(axis=1))),
    )
