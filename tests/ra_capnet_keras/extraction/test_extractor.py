"""The logic around the model, with a scorer whose scores are known."""

import csv
import random

import msgspec
import numpy as np
import pytest

from ra_capnet_keras import (
    Document,
    Entity,
    Extractor,
    InputError,
    KnowledgeBase,
    extract,
    write_facts,
)
from ra_capnet_keras.card import ModelCard, Pooling
from ra_capnet_keras.extraction import corpus
from ra_capnet_keras.inference import MentionScores
from tests.support import tagger_of

CARD = ModelCard(
    format_version=2,
    model_id="abc",
    word_dim=1,
    relations=["runs"],
    thresholds={"runs": 0.5},
    pooling=Pooling("softmax_mean", 8.0),
    precision_curve=[(0.99, 1.0, 0.01), (0.9, 0.92, 0.5), (0.8, 0.85, 0.6), (0.3, 0.6, 0.9)],
    type_pairs={"runs": [("PER", "ORG")]},
    training_facts={"runs": 900},
    validation_aucs=[0.8],
    validation_facts=100,
    validation_sources={"distant": 400, "reviewed": 7},
)
NER = tagger_of({"Ann Ray": "PERSON", "Bob": "PERSON", "Acme": "ORG", "Ohio": "GPE"})


class Verbs:
    """Scores a mention by the words between its head and its tail."""

    def __init__(self):
        self.seen = []

    def score(self, mentions):
        self.seen += mentions
        by_verb = {"runs": 0.95, "leads": 0.7, "likes": 0.4}
        scores = [by_verb.get(m.text[m.head[1] : m.tail[0]].strip(), 0.01) for m in mentions]
        return MentionScores(np.float32(scores).reshape(-1, 1), np.ones(len(scores), bool), CARD)


def documents(*texts):
    return [Document(f"d{number}", text) for number, text in enumerate(texts)]


def heads(*texts, **options):
    return [fact.head for fact in extract(Verbs(), documents(*texts), ner=NER, **options)]


def test_a_fact_gathers_evidence_from_the_whole_corpus(monkeypatch):
    monkeypatch.setattr(corpus, "_CHARACTERS_A_BATCH", 1)
    texts = (
        "🎉 Ann Ray is here.\r\n\r\nRay leads   ACME Corp in Ohio.",
        "Bob likes Acme. Ann\r\n Ray runs Acme.",
        "Ann Ray saw Acme.",
        "So. Ann Ray runs Acme.",
    )
    scorer = Verbs()
    found = Extractor(scorer, ner=NER)(documents(*texts))
    (fact,) = found.facts
    assert (fact.head_id, fact.relation, fact.tail_id) == ("ann ray", "runs", "acme")
    assert (fact.model, fact.mentions, fact.in_kb) == ("abc", 3, False)
    assert fact.score == pytest.approx(
        np.average([0.95, 0.7, 0.01], weights=np.exp([7.6, 5.6, 0.08])), abs=1e-4
    )
    quoted = [
        (e.doc, e.score, *(texts[int(e.doc[1])][slice(*span)] for span in (e.head, e.tail)))
        for e in fact.evidence
    ]
    assert quoted == [("d1", 0.95, "Ann\r\n Ray", "Acme"), ("d0", 0.7, "Ray", "ACME Corp")]
    assert all(texts[int(e.doc[1])][e.start : e.end] == e.text for e in fact.evidence)
    assert {mention[3:] for mention in scorer.seen} == {("PER", "ORG")}
    assert found.skipped == {"pairs of types that no relation takes": 9}


def test_a_very_long_document_is_read_in_pieces(monkeypatch):
    texts = documents(" ".join(f"Bob runs Acme on day x{n}." for n in range(50)))
    whole = extract(Verbs(), texts, ner=NER, evidence=50)
    monkeypatch.setattr(corpus, "_LONGEST_PIECE", 100)
    assert extract(Verbs(), texts, ner=NER, evidence=50) == whole
    assert len(whole[0].evidence) == 50


def test_the_knowledge_base_gives_ids_and_says_what_is_known():
    acme = Entity("Acme Holdings", "C1", "gadget", ("Acme",))
    kb = KnowledgeBase([(Entity("Bob", "P1"), "runs", acme)])
    text = "Bob runs Acme. Ann Ray leads Acme. Ohio leads Acme."
    facts = extract(Verbs(), documents(text), ner=NER, kb=kb)
    assert [(f.head_id, f.tail, f.tail_id, f.in_kb) for f in facts] == [
        ("P1", "Acme Holdings", "C1", True),
        ("ann ray", "Acme Holdings", "C1", False),
        ("ohio", "Acme Holdings", "C1", False),
    ]


@pytest.mark.parametrize("size", [10, 100, 1000])
def test_being_mentioned_often_does_not_make_a_fact(size):
    dice = random.Random(size)

    def found(share):
        verbs = dice.choices(["runs", "saw"], [share, 1 - share], k=size)
        return heads(" ".join(f"Bob {verb} Acme on day x{n}." for n, verb in enumerate(verbs)))

    # A model that misreads 2% of the sentences makes no more false facts than from one sentence.
    assert sum(bool(found(0.02)) for _ in range(50)) <= 1
    assert found(0.6) == ["Bob"]


def test_one_clear_sentence_among_a_few_is_enough_and_repeats_count_once():
    assert heads("Bob runs Acme. " + "".join(f"Bob saw Acme x{n}. " for n in range(8))) == ["Bob"]
    assert heads("Bob runs Acme. " + "Bob saw Acme. " * 1000) == ["Bob"]
    assert heads("Bob likes Acme. " * 1000) == []


def test_min_precision(caplog):
    text = "Bob runs Acme. Ann Ray leads Acme. Bob likes Globex Inc."
    assert heads(text) == ["Bob", "Ann Ray"]
    assert heads(text, min_precision=0.9) == ["Bob"]
    assert heads(text, min_precision=0.5) == ["Bob", "Ann Ray", "Bob"]
    # Its only better point rests on a single fact.
    with pytest.raises(
        InputError, match=r"0.95 cannot be reached.* 0\.90\..*400 distant, 7 reviewed"
    ):
        heads(text, min_precision=0.95)


def test_a_fact_marked_wrong_never_comes_again(tmp_path):
    texts = documents("Bob runs Acme. Ann Ray leads Acme.")
    kb = KnowledgeBase([(Entity("Bob", "007"), "met", Entity("Acme", "C1"))])
    write_facts(extract(Verbs(), texts, ner=NER, kb=kb), review := tmp_path / "review.csv")
    with review.open(encoding="utf-8-sig", newline="") as file:
        header, bob, ann = csv.reader(file)
    with review.open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [header, ["WRONG", *bob[1:]], ["right", *ann[1:]]]
        )

    renamed = KnowledgeBase(
        [(Entity("Robert", "007", aliases=("Bob",)), "met", Entity("Acme", "C2"))]
    )
    for today in (kb, None, renamed):
        found = Extractor(Verbs(), ner=NER, kb=today, corrections=review)(texts)
        assert [(fact.head, fact.reviewed) for fact in found.facts] == [("Ann Ray", True)]
        assert found.skipped["facts that were marked wrong"] == 1
    with pytest.raises(InputError, match="verdicts, which would be lost"):
        write_facts([], review)


def test_a_change_of_model_during_a_run_is_refused():
    extractor = Extractor(Verbs(), ner=NER)
    extractor.card = msgspec.structs.replace(CARD, model_id="older")
    with pytest.raises(InputError, match="changed its model"):
        extractor(documents("Bob runs Acme."))


def test_no_documents_give_no_facts():
    assert heads() == heads("") == heads(" \n") == []
