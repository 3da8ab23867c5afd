import pytest

from benchmarks.documents import measure, write_copies
from benchmarks.knowledgenet import Judge
from examples.knowledgenet import known_facts
from ra_capnet_keras import label, read_knowledge_base
from ra_capnet_keras.extraction.facts import Evidence, Fact
from tests.support import ATLAS

FIRST, SECOND = "Ann runs Acme.", "She and Bob run Globex."


def row(text, head, tail, ids=(None, None)):
    entities = [
        {"name": name, "id": key, "pos": [text.index(name), text.index(name) + len(name)]}
        for name, key in zip((head, tail), ids, strict=True)
    ]
    place = {"doc": 1, "passage_start": (FIRST, SECOND).index(text), "text": text}
    return place | {"property": "CEO", "holds": True, "h": entities[0], "t": entities[1]}


ROWS = [
    row(FIRST, "Acme", "Ann", (None, "Q1")),
    row(SECOND, "Globex", "She", (None, "Q1")),
    row(SECOND, "Globex", "Bob"),
]


def test_a_pronoun_enters_the_knowledge_base_under_its_name():
    assert [fact[::2][:2] for fact in known_facts(ROWS)] == [
        ("Acme", "Ann"),
        ("Globex", "Ann"),
        ("Globex", "Bob"),
    ]


def test_only_named_facts_and_checked_relations_are_judged():
    def fact(head, relation, tail):
        text = f"{FIRST}\n\n{SECOND}"
        spans = [(text.index(name), text.index(name) + 2) for name in (head, tail)]
        evidence = [Evidence("1", "", 0, 0, *spans, 1)]
        return Fact(head, relation, tail, 1, head, tail, "", "", False, False, "", 1, evidence)

    facts = [fact("Globex", "CEO", "Bob"), fact("Ann", "CEO", "Acme"), fact("Bob", "CEO", "Globex")]
    assert Judge(ROWS)([*facts, fact("Ann", "SPOUSE", "Acme")]) == ["3", "0.333", "0.500", "0.400"]


@pytest.mark.slow
def test_copies_of_a_corpus_are_distinct_and_keep_their_facts(tmp_path):
    write_copies(ATLAS / "corpus.jsonl", ATLAS / "kb.csv", 3, tmp_path, names=1000)
    text, kb, out = (tmp_path / name for name in ("text.jsonl", "kb.csv", "out.jsonl"))
    coverage = label(text, kb=kb, out=out, ner=None)
    assert (coverage.documents, coverage.relations["capital_of"].found) == (3 * 71, 3 * 75)
    assert len(read_knowledge_base(kb).entities) > 1000
    seconds, ner, megabytes = measure(
        "label", "--ner=none", "--text", text, "--kb", kb, "--out", out
    )
    assert (seconds > 0, ner, megabytes > 0) == (True, 0, True)
