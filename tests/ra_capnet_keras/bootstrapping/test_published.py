"""The paper's parts, each alone."""

import random

import pytest

from ra_capnet_keras.bootstrapping.assessment import assess, merge
from ra_capnet_keras.bootstrapping.relation_ner import RelationNer, scrambled
from ra_capnet_keras.bootstrapping.soft_patterns import Rules, seed_contexts, vector_of
from ra_capnet_keras.bootstrapping.string_patterns import candidates, examples, learn_patterns
from ra_capnet_keras.bootstrapping.task import Match
from ra_capnet_keras.bootstrapping.templates import baseline
from tests.ra_capnet_keras.bootstrapping.support import prepare, run, scores
from tests.support import company, deals


def forward_contexts(texts):
    passages, task = prepare(texts)
    return [next(task.contexts(passage)) for passage in passages], task


@pytest.mark.parametrize(
    ("relation", "text", "found"),
    [
        ("Acquisition", "Acme has acquired Bolt.", [("Acme", "Bolt")]),
        ("Acquisition", "Bolt was acquired by Acme.", [("Acme", "Bolt")]),
        ("Acquisition", "Acme said it bought Bolt.", [("Acme", "Bolt")]),
        ("Acquisition", "Acme agreed to acquire Bolt.", []),
        ("CeoOf", "Ann Lee, CEO of Acme, spoke.", [("Ann Lee", "Acme")]),
        ("CeoOf", "Acme's chief executive, Ann Lee, spoke.", [("Ann Lee", "Acme")]),
        ("MayorOf", "Ann Lee, mayor of Acme, spoke.", []),
        ("Merger", "The merger of Acme and Bolt is done.", [("Acme", "Bolt")]),
    ],
)
def test_templates(relation, text, found):
    assert list(scores(run([text], relation, "baseline"))) == found


def test_a_seed_stands_in_two_distinct_sentences():
    twice = ["Acme bought Bolt.", "Bolt was acquired by Acme."]
    passages, task = prepare([*twice, "Crane bought Delta.", "Crane bought Delta."])
    assert baseline(passages, task, 2).seeds == {("acme", "bolt")}
    assert baseline(passages, task, 1).seeds == {("acme", "bolt"), ("crane", "delta")}


def test_a_candidate_has_the_whole_middle_and_a_label():
    (near, far), _ = forward_contexts(
        ["The purchase ties Acme to Bolt.", "Acme has now at last agreed to buy Bolt."]
    )
    assert {each.text for each in candidates(near)} == {
        f"{left}purchase ties HEAD to TAIL{right}" for left in ("", "the ") for right in ("", " .")
    }
    assert not list(candidates(far))


def test_string_patterns_are_scored_by_positives_and_negatives():
    seeds = {("acme", "bolt"), ("crane", "delta")}
    texts = [
        *(
            f"{a} {verb} {b}."
            for verb in ("plans to buy", "may buy")
            for a, b in map(_titled, seeds)
        ),
        "Acme may buy Echo.",
    ]
    passages, task = prepare(texts)
    assert sorted(right for _, right in examples(passages, seeds, task)) == [False] + [True] * 4
    # "may buy" has 3 / 6, which is not over a half.
    assert learn_patterns(passages, seeds, task) == {"HEAD plans to buy TAIL": 3 / 5}


def _titled(pair):
    return map(str.title, pair)


def test_the_match_score_is_the_weighted_sum_of_seven_cosines():
    texts = ["Today Acme will soon buy Bolt too.", "Then Acme will not buy Crane too."]
    (first, second), task = forward_contexts(texts)

    def match(a, b):
        return sum(value * vector_of(b).get(key, 0) for key, value in vector_of(a).items())

    assert match(first, first) == pytest.approx(1)
    assert match(first, second) == pytest.approx(1 - 0.133 - 0.12)
    assert match(first, list(task.contexts(first.passage))[1]) == 0


def test_like_contexts_make_one_rule():
    texts = ["Acme will soon buy Bolt.", "Crane will now buy Delta.", "Echo acquired Flint."]
    contexts, _ = forward_contexts(texts)
    rules = Rules(contexts)
    assert rules.names == ["~ HEAD will soon buy TAIL .", "~ HEAD acquired TAIL ."]
    assert rules.best(vector_of(contexts[1])) == (0, pytest.approx(0.88 + 0.12 * 0.5**0.5))


def test_relation_ner_finds_names_that_it_never_saw():
    passages, task = prepare(deals("It seems {0} has bought {1} for cash.", count=12))
    ner = RelationNer(seed_contexts(passages, baseline(passages, task, 1).seeds, task))
    (new,), _ = prepare(["It seems Zyx has bought Qwerty for cash."])
    assert ner(new) == {"head": [(2, 3)], "tail": [(5, 6)]}
    assert RelationNer([])(new) == {"head": [], "tail": []}


def test_scrambling_keeps_length_and_capitals():
    word = scrambled("McDonald-2", random.Random(0))
    assert word != "McDonald-2"
    assert [c.isupper() for c in word] == [c.isupper() for c in "McDonald-2"]
    assert word.endswith("-2")


def test_em_settles_where_its_two_equations_hold():
    contexts, task = forward_contexts(["Acme bought Bolt.", "Crane bought Delta."])
    found = assess([Match(c, "rule", 0.6) for c in contexts], [], {("acme", "bolt")}, task)
    # RC = (1 + 1 + TC) / (2 + 3) and TC = 0.6 RC.
    assert found.patterns[0].score == pytest.approx(2 / 4.4, abs=1e-5)
    assert found.confidences == pytest.approx(
        {("acme", "bolt"): 1, ("crane", "delta"): 1.2 / 4.4}, abs=1e-5
    )


def test_a_templates_context_counts_with_the_best_score_seen():
    (a, b, c), _ = forward_contexts(
        ["Acme bought Bolt.", "Crane bought Echo.", "Echo bought Bolt."]
    )
    learned = [Match(a, "good", 0.5), Match(b, "poor", 0.1)]
    merged = merge(learned, [Match(b, "template", 0.7), Match(c, "template", 0.7)])
    assert [match.score for match in merged] == [0.5, 0.5, 0.5]


def test_each_learner_goes_past_the_one_before():
    texts = [
        *deals("{0} acquired {1}.", "{1} was bought by {0}.", "{0} has agreed to buy {1}."),
        *deals("{0} has agreed to buy {1}.", count=1, first=10),
        *deals("{0} has decided to buy {1}.", count=1, first=11),
    ]
    same, similar = (company(20), company(21)), (company(22), company(23))
    found = {method: scores(run(texts, method=method)) for method in ("baseline", "spl", "lrpl")}
    assert [(same in each, similar in each) for each in found.values()] == [
        (False, False),
        (True, False),
        (True, True),
    ]
    assert found["lrpl"][same] > found["lrpl"][similar]
