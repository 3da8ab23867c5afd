"""The `all` method."""

import pytest

import ra_capnet_keras as rc
from ra_capnet_keras.bootstrapping.results import CONFIDENT
from tests.ra_capnet_keras.bootstrapping.support import run, scores
from tests.support import deals

DEAL = "Acme", "Bolt"
STAKES = deals("{0} said it acquired {1}.", "{0} now holds a large stake in {1}.")


@pytest.mark.parametrize(
    "text",
    [
        "Acme said it signed a letter of intent to acquire all the shares of Bolt.",
        "Bolt said it has agreed to be acquired by Acme.",
        "Acme (formerly Crane) completed its acquisition of Bolt.",
        "Acme agreed to buy Bolt from Crane.",
        "Crane approved the purchase of Bolt by Acme.",
        "Acme said Crane approved its purchase of Bolt.",
        "Acme, which acquired Bolt in May, hired Crane.",
        "Acme had a good year. The company said it bought Bolt.",
        "Acme said its acquisition of Bolt will not affect its earnings.",
        "ACME ACQUIRES BOLT\n\nAcme acquired Bolt.",
    ],
)
def test_the_buyer_is_the_head(text):
    assert [pair for pair, score in scores(run([text])).items() if score >= CONFIDENT] == [DEAL]


@pytest.mark.parametrize(
    "text",
    [
        "Acme denied that it plans to buy Bolt.",
        "Acme said it will not acquire Bolt.",
        "Acme has no plans to buy Bolt.",
        "Acme called off its purchase of Bolt.",
        "Acme said its proposed acquisition of Bolt has been terminated.",
        "Acme ended talks to acquire Bolt.",
        "Acme failed to acquire Bolt.",
        "An investor group told Acme it bought Bolt.",
        "Acme bought Oslo.",
    ],
)
def test_what_states_no_deal(text):
    assert not run([text]).facts


def test_a_deal_that_is_called_off_elsewhere_falls_and_says_why():
    (fact,) = run(["Acme agreed to buy Bolt.", "Acme dropped its plan to buy Bolt."]).facts
    assert fact.score < CONFIDENT / 2
    assert [[e.doc for e in each] for each in (fact.evidence, fact.denials)] == [["0"], ["1"]]


@pytest.mark.parametrize(
    "weaker",
    ["Acme may buy Bolt.", "Sales rose. Acme bought Bolt.", "Acme bought Bolt's plant."],
)
def test_what_lowers_confidence(weaker):
    assert scores(run([weaker]))[DEAL] < scores(run(["Acme bought Bolt."]))[DEAL]


@pytest.mark.parametrize(
    ("relation", "text", "found"),
    [
        ("CeoOf", "Ann Lee is the chairman and chief executive of Acme.", ("Ann Lee", "Acme")),
        ("CeoOf", "Acme CEO Ann Lee met Bob Roy.", ("Ann Lee", "Acme")),
        ("CeoOf", "Ann Lee is a chemist. She served as CEO of Acme.", ("Ann Lee", "Acme")),
        ("CeoOf", "Acme named Ann Lee as chief executive officer.", ("Ann Lee", "Acme")),
        ("MayorOf", "Oslo Mayor Ann Lee visited Acme.", ("Ann Lee", "Oslo")),
        ("InventorOf", "Ann Lee invented the paper clip.", ("Ann Lee", "paper clip")),
        ("Merger", "Acme and Bolt agreed to merge.", DEAL),
    ],
)
def test_the_other_shipped_relations(relation, text, found):
    assert list(scores(run([text], relation))) == [found]


def test_a_symmetric_relation_has_one_tuple_and_two_facts():
    result = run(["Acme merged with Bolt.", "Bolt completed its merger with Acme."], "Merger")
    assert [len(fact.evidence) for fact in result.facts] == [2]
    assert {(h.name, t.name) for h, _, t in result.triples()} == {DEAL, DEAL[::-1]}


@pytest.mark.parametrize(
    ("label", "text", "found"),
    [
        ("sue", "Acme is suing Bolt.", DEAL),
        ("lawsuit", "Acme filed a lawsuit against Bolt.", DEAL),
        ("invest in", "Acme has invested in Bolt.", DEAL),
        ("founded by", "Acme was founded by Ann Lee.", ("Acme", "Ann Lee")),
        ("born in", "Ann Lee was born in Oslo.", ("Ann Lee", "Oslo")),
    ],
)
def test_a_users_own_label(label, text, found):
    assert list(scores(run([text], "Mine", labels=[label]))) == [found]


def test_a_verbs_usual_preposition_is_found():
    assert len(run(deals("{0} invested in {1}."), "Mine", labels=["invest"]).facts) == 10


def test_a_learned_label_finds_facts_with_no_given_one_and_can_be_struck():
    texts = [*STAKES, "Acme took a small stake in Bolt."]
    result = run(texts)
    assert result.learned_labels == ["stake"]
    assert scores(result)[DEAL] >= CONFIDENT
    assert DEAL not in scores(run(texts, struck=["stake"]))


def test_a_word_that_ties_seeds_in_both_directions_is_not_trusted():
    texts = [
        *deals("{0} acquired {1}.", "{0} praised {1}."),
        *deals("{0} acquired {1}.", "{1} praised {0}.", first=10),
        "Acme praised Bolt.",
    ]
    result = run(texts)
    assert (result.learned_labels, DEAL in scores(result)) == ([], False)


def test_the_classifier_learns_which_wording_other_sentences_bear_out():
    texts = [
        *deals("{0} acquired {1}.", "{0} bought shares of {1}.", count=30),
        *deals("{0} acquired Crane.", "{0} bought jets of {1}.", count=30, first=30),
        "Acme bought shares of Bolt.",
        "Delta bought jets of Echo.",
    ]
    found, untrained = scores(run(texts)), scores(run(texts[-2:]))
    assert untrained[DEAL] == untrained["Delta", "Echo"]
    assert found[DEAL] > found["Delta", "Echo"] + 0.2


def test_a_struck_pattern_gives_nothing():
    texts = ["Acme bought shares of Bolt.", "Crane bought Delta."]
    assert [p.text for p in run(texts).patterns] == ["HEAD buy TAIL", "HEAD buy share of TAIL"]
    assert list(scores(run(texts, struck=["HEAD  buy TAIL"]))) == [DEAL]


def test_copies_are_evidence_with_their_own_offsets_and_add_no_confidence():
    texts = [
        "Acme said it bought Bolt.",
        "News.  Acme said\n  it bought Bolt.",
        "Acme said it bought Bolt.",
    ]
    (fact,) = run(texts).facts
    assert fact.score == scores(run(texts[:1]))[DEAL]
    marked = [[texts[int(e.doc)][slice(*at)] for at in (e.head, e.tail)] for e in fact.evidence]
    assert marked == [["it", "Bolt"]] * 3


def test_seeds_are_certain_and_negative_seeds_are_gone():
    texts = ["Acme may buy Bolt.", "Crane bought Delta."]
    result = run(texts, seeds=[("ACME Inc", "Bolt")], negative_seeds=[("Crane", "Delta")])
    assert scores(result) == {DEAL: 1}


def test_known_facts_and_verdicts_are_seeds(tmp_path):
    (kb := tmp_path / "kb.csv").write_text("head,relation,tail\nAcme,acquisition,Bolt\n")
    (review := tmp_path / "review.csv").write_text(
        "verdict,head,relation,tail\nwrong,Crane,Acquisition,Delta\nright,Echo,Acquisition,Flint\n"
    )
    texts = ["Acme bought Bolt.", "Crane bought Delta.", "Echo bought Flint."]
    facts = run(texts, options={"kb": kb, "corrections": review}).facts
    assert [(f.head, f.score, f.in_kb, f.reviewed) for f in facts] == [
        ("Acme", 1, True, False),
        ("Echo", 1, False, True),
    ]


def test_only_confident_tuples_become_knowledge():
    texts = iter([*STAKES[:1], rc.Document("x", "Sales rose. Acme Inc may buy Bolt Inc's plant.")])
    knowledge = rc.bootstrapped_knowledge(texts, ["Acquisition"])
    assert knowledge.facts.keys() == {("alban", "belban")}
    with pytest.raises(rc.InputError, match="no tuple with a confidence of 1"):
        rc.bootstrapped_knowledge(STAKES[:1], ["Acquisition"], min_confidence=1)
