import csv

import numpy as np
import pytest
from sklearn import metrics

from ra_capnet_keras.evaluation.metrics import evaluate_scores
from ra_capnet_keras.evaluation.ranking import Gold
from ra_capnet_keras.evaluation.report import summary, write_report
from ra_capnet_keras.evaluation.thresholds import best_threshold, precision_curve

RELATIONS = ["a", "b", "c", "d"]
random = np.random.default_rng(0)
TRUTH = random.random((400, 4)) < [0.3, 0.2, 0.1, 0.05]
SCORES = (0.3 * TRUTH + 0.7 * random.random(TRUTH.shape)).astype(np.float32)
THRESHOLDS = np.array([0.5, 0.6, 0.55, 0.65])
GOLD = Gold(
    [(str(n), "x") for n in range(400)],
    [[r for r, holds in zip(RELATIONS, row, strict=True) if holds] for row in TRUTH],
    RELATIONS,
)


def scikit_curve(truth, scores):
    """Without the point at recall 0 that scikit-learn adds."""
    precision, recall, _ = metrics.precision_recall_curve(truth.ravel(), scores.ravel())
    return precision[-2::-1], recall[-2::-1]


def scikit_auc(truth, scores):
    return metrics.auc(*scikit_curve(truth, scores)[::-1])


def test_every_figure_against_scikit_learn():
    result = evaluate_scores(GOLD, SCORES, THRESHOLDS)
    precision, recall = scikit_curve(TRUTH, SCORES)
    predicted = SCORES > THRESHOLDS
    assert (result.pairs, result.facts) == (400, TRUTH.sum())
    assert result.ranking.precision == pytest.approx(precision)
    assert result.ranking.recall == pytest.approx(recall)
    assert result.auc == pytest.approx(scikit_auc(TRUTH, SCORES))
    assert result.max_f1 == pytest.approx(max(2 * precision * recall / (precision + recall)))
    assert (result.p_at_100, result.p_at_200, result.p_at_300) == tuple(precision[[99, 199, 299]])
    assert result.p_at_10000 is None
    micro = metrics.precision_recall_fscore_support(TRUTH, predicted, average="micro")[:3]
    assert (result.precision, result.recall, result.micro_f1) == pytest.approx(micro)
    assert result.macro_f1 == pytest.approx(metrics.f1_score(TRUTH, predicted, average="macro"))

    each = np.transpose(metrics.precision_recall_fscore_support(TRUTH, predicted))
    for column, name in enumerate(RELATIONS):
        row = result.relations[name]
        assert [row.precision, row.recall, row.f1, row.facts] == pytest.approx(each[column])
        assert row.auc == pytest.approx(scikit_auc(TRUTH[:, column], SCORES[:, column]))

    rows, several = TRUTH.sum(axis=1) > 1, result.several_relations
    assert (several.pairs, several.facts) == (rows.sum(), TRUTH[rows].sum())
    assert several.auc == pytest.approx(scikit_auc(TRUTH[rows], SCORES[rows]))
    assert several.f1 == pytest.approx(
        metrics.f1_score(TRUTH[rows], predicted[rows], average="micro")
    )
    assert several.exact_match == pytest.approx(
        metrics.accuracy_score(TRUTH[rows], predicted[rows])
    )


def test_a_relation_that_the_model_never_saw_is_missed():
    gold = Gold([("1", "x"), ("2", "x")], [["a", "new"], ["a"]], ["a"])
    result = evaluate_scores(gold, np.array([[0.9], [0.8]]), np.array([0.5]))
    assert (result.facts, result.precision, result.recall) == (3, 1, 2 / 3)
    assert (result.auc, result.macro_f1) == pytest.approx((1 / 3, 0.5))
    assert result.several_relations.exact_match == 0
    assert "not in the model" in summary(result).splitlines()[-1]


def test_ties_favour_neither_input_order_nor_labels():
    tied = np.zeros(TRUTH.shape)
    facts_first = np.argsort(-TRUTH.sum(axis=1))
    assert GOLD.subset(facts_first).rank(tied).auc == GOLD.rank(tied).auc
    assert GOLD.rank(tied).auc == pytest.approx(TRUTH.mean(), abs=0.03)


@pytest.mark.parametrize("scores", [SCORES, SCORES.round(1)])
def test_the_threshold_gives_the_best_f1_of_any(scores):
    def f1(threshold):
        return metrics.f1_score(TRUTH.ravel(), scores.ravel() > threshold)

    best = max(map(f1, np.unique(scores[(scores > 0.4) & (scores < 0.8)])))
    assert f1(best_threshold(GOLD.rank(scores))) == best


def test_distant_labels_get_the_threshold_with_the_best_f2():
    def f2(threshold):
        return metrics.fbeta_score(TRUTH.ravel(), SCORES.ravel() > threshold, beta=2)

    threshold = best_threshold(GOLD.rank(SCORES), distant=True)
    assert f2(threshold) == pytest.approx(max(map(f2, SCORES.ravel()[TRUTH.ravel()] - 1e-7)))
    assert threshold < best_threshold(GOLD.rank(SCORES))


def test_the_precision_curve_is_what_each_score_would_give():
    scores = SCORES.round(2)
    for score, precision, recall in precision_curve(GOLD.rank(scores)):
        hits = TRUTH[scores >= score]
        assert (precision, recall) == pytest.approx((hits.mean(), hits.sum() / TRUTH.sum()))


def test_the_written_curve_is_exact(tmp_path):
    result = evaluate_scores(GOLD, SCORES, THRESHOLDS)
    write_report(result, tmp_path)
    with (tmp_path / "pr_curve.csv").open() as file:
        points = [(float(row["recall"]), float(row["precision"])) for row in csv.DictReader(file)]
    assert metrics.auc(*zip(*points, strict=True)) == pytest.approx(result.auc, abs=1e-12)
    assert (tmp_path / "pr_curve.png").read_bytes().startswith(b"\x89PNG")


def test_ranking_keeps_every_score_and_its_order():
    scores = np.array([[0.0, -0.0, 1e-40, -1.0], [0.5, 3e38, -1e-3, 0.5]], np.float32)
    ranking = Gold([("a", "b"), ("c", "d")], [["x"], []], "wxyz").rank(scores)
    assert ranking.scores.tolist() == sorted(scores.ravel().tolist(), reverse=True)
    assert ranking.scores[ranking.correct].tolist() == [0.0]
