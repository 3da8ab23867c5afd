import re

import msgspec
import numpy as np
import pytest

from ra_capnet_keras.card import ModelCard, Pooling
from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.evaluation.ranking import Gold
from ra_capnet_keras.gates.quality import BASELINE, BEST, CANDIDATE, check_floor, judge
from ra_capnet_keras.gates.resampling import Scored, compare

SHARES = {"a": 0.15, "b": 0.1, "c": 0.02}


class World:
    """Pairs with labels, and models that share most of their mistakes, as retrainings do."""

    def __init__(self, pairs=4000, seed=0):
        self.random = np.random.default_rng(seed)
        self.pairs = [(str(row), "x") for row in range(pairs)]
        self.truth = self.random.random((pairs, 3)) < list(SHARES.values())
        self.labels = [
            [r for r, holds in zip(SHARES, row, strict=True) if holds] for row in self.truth
        ]
        self.hard = self.random.normal(size=self.truth.shape)

    def model(self, skill=2.5, relations="abc", threshold=0.5, own_auc=0.7):
        logits = self.truth * skill + self.hard + self.random.normal(0, 0.2, self.truth.shape) - 1.9
        scores = 1 / (1 + np.exp(-logits[:, ["abc".index(r) for r in relations]]))
        card = ModelCard(
            format_version=2,
            model_id="",
            word_dim=1,
            relations=list(relations),
            thresholds=dict.fromkeys(relations, threshold),
            pooling=Pooling("max", 0),
            precision_curve=[],
            type_pairs={},
            training_facts={r: int(1000 * SHARES[r]) for r in relations},
            validation_aucs=[own_auc],
        )
        return Scored(card, scores.astype(np.float32))

    def judge(self, *models, seen=None):
        models = dict(zip((CANDIDATE, BASELINE, BEST), models, strict=False))
        seen = dict.fromkeys(models, np.zeros(len(self.pairs), bool)) | (seen or {})
        return judge(self.pairs, self.labels, models, seen, GateConfig())

    def failures(self, *models, **options):
        return {c.name: c for c in self.judge(*models, **options).checks if not c.passed}

    def refusal(self, name, *models):
        failed = self.failures(*models)
        assert name in failed
        return failed[name]


@pytest.fixture
def world():
    return World()


def test_a_retraining_passes_with_its_relations_in_any_order(world):
    assert not world.failures(world.model(relations="cab"), world.model(), world.model())


def test_guessing_fails_the_floor_which_cannot_be_accepted(world):
    assert not world.failures(world.model())
    assert not world.failures(world.model(skill=0))["floor"].acceptable
    assert "floor" in world.failures(world.model(threshold=0.999))


def test_the_floor_is_the_auc_of_guessing_and_a_margin(world):
    model = world.model()
    guess = Scored(model.card, np.tile(np.float32(list(SHARES.values())), (len(world.pairs), 1)))
    figures = world.failures(guess)["floor"].figures
    assert figures["needed"] == pytest.approx(figures["auc"] + 0.05)


@pytest.mark.parametrize(("auc", "passed"), [(0.24, False), (0.26, True)])
def test_a_good_f1_does_not_excuse_an_auc_under_the_floor(auc, passed):
    figures = {"auc": auc, "guessing_auc": 0.2, "micro_f1": 0.9, "guessing_f1": 0.3}
    assert check_floor(figures, GateConfig()).passed is passed


def test_a_worse_model_is_called_worse(world):
    check = world.refusal("no_regression", world.model(skill=2.1), world.model())
    assert check.acceptable
    assert "is worse" in check.advice


def test_a_bad_threshold_fails_f1_alone(world):
    assert list(world.failures(world.model(threshold=0.75), world.model())) == ["no_regression_f1"]


def test_distant_labels_are_judged_by_the_measure_that_chose_their_threshold(world):
    def distant(model):
        return model._replace(
            card=msgspec.structs.replace(model.card, validation_sources={"distant": 1})
        )

    generous, served = world.model(threshold=0.3), world.model()
    assert list(world.failures(generous, served)) == ["no_regression_f1"]
    assert not world.failures(distant(generous), distant(served))
    failed = world.failures(distant(world.model(threshold=0.7)), distant(served))
    assert failed["no_regression_f1"].detail.startswith("F2 is")


def test_one_relations_collapse_is_not_hidden_by_the_others(world):
    failed = world.failures(world.model(skill=np.array([2.9, 2.9, 0.5])), world.model())
    assert list(failed) == ["no_regression_by_relation"]
    assert "; c has AUC" in failed["no_regression_by_relation"].detail


def test_a_new_relation_does_not_hide_a_regression(world):
    candidate, served = world.model(skill=np.array([3, 2, 2])), world.model(relations="bc")
    figures = world.judge(candidate, served).figures
    assert figures[CANDIDATE]["auc"] > figures[BASELINE]["auc"]
    assert "no_regression" in world.failures(candidate, served)


def test_a_relation_that_the_candidate_lacks_counts_against_it_unless_retired(world):
    candidate, served = world.model(relations="ac"), world.model()
    assert {"no_regression", "no_regression_by_relation"} < set(world.failures(candidate, served))
    world.labels = [[name for name in labels if name != "b"] for labels in world.labels]
    assert not world.failures(candidate, served)
    assert "no_regression" in world.failures(world.model(2.1, "ac"), served)


def test_small_regressions_do_not_add_up(world):
    best, served, candidate = (world.model(skill) for skill in (2.5, 2.4, 2.3))
    assert not world.failures(served, best)
    assert not world.failures(candidate, served)
    assert "no_drift" in world.failures(candidate, served, best)
    assert world.judge(candidate, served, best).leader == BEST
    assert world.judge(best, served, candidate).leader == CANDIDATE


def test_little_data_lets_no_worse_model_through():
    worlds = (World(pairs, seed) for pairs in (20, 60, 200) for seed in range(20))
    assert sum(not w.failures(w.model(skill=2.1), w.model()) for w in worlds) <= 3


def test_a_refusal_says_how_many_facts_would_settle_it():
    world = World(pairs=80)
    candidate, served = world.model(skill=20), world.model(skill=19)
    advice = world.refusal("no_regression", candidate, served).advice
    facts = int(re.search(r"would settle it: about (\d+)", advice)[1])
    world = World(pairs=4 * facts)
    assert not world.failures(world.model(skill=20), world.model(skill=19))


def test_the_same_scores_pass_on_any_data():
    world = World(pairs=80)
    assert not world.failures(model := world.model(), model)


def test_labels_that_the_served_model_disagrees_with_are_refused(world):
    served = world.model()
    swapped = {"a": "b", "b": "a", "c": "c"}
    world.labels[:2000] = [[swapped[name] for name in labels] for labels in world.labels[:2000]]
    learned = Scored(
        served.card, np.concatenate([served.scores[:2000, [1, 0, 2]], served.scores[2000:]])
    )
    assert list(world.failures(learned, served)) == ["validation_labels"]


def test_pairs_that_a_baseline_trained_on_count_for_the_floor_alone(world):
    seen = {BASELINE: np.ones(len(world.pairs), bool)}
    failed = world.failures(world.model(), world.model(), seen=seen)
    assert [(name, check.acceptable) for name, check in failed.items()] == [("unseen_facts", True)]


def test_the_doubt_is_that_of_really_resampling_pairs():
    world = World(pairs=1500)
    models = world.model(), world.model()
    comparison = compare(world.pairs, world.labels, *models, GateConfig())
    gold = Gold(world.pairs, world.labels, "abc")

    def difference(rows):
        ours, theirs = (gold.subset(rows).rank(model.scores[rows]).auc for model in models)
        return ours - theirs

    drawn = [difference(world.random.integers(1500, size=1500)) for _ in range(400)]
    assert comparison.auc.at_worst == pytest.approx(np.quantile(drawn, 0.05), abs=0.002)
    assert comparison.auc.doubt > 2 / gold.facts
