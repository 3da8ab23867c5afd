import json
import subprocess
import sys

import pytest

from ra_capnet_keras import Document, Entity, InputError, KnowledgeBase, label, read_bags
from ra_capnet_keras.extraction import corpus
from ra_capnet_keras.supervision import distant
from tests.support import ATLAS, SAMPLE, read_jsonl, tagger_of

KB = KnowledgeBase(
    [("Ann Ray", "ceo_of", "Acme"), ("Ann Ray", "founded", "Acme"), ("Bob", "ceo_of", "Globex")]
)


@pytest.fixture
def labelled(tmp_path):
    def labelled(*texts, kb=KB, ner=None, **options):
        documents = [Document(str(number), text) for number, text in enumerate(texts)]
        coverage = label(documents, kb=kb, out=tmp_path / "out.jsonl", ner=ner, **options)
        return {bag.pair: bag for bag in read_bags(tmp_path / "out.jsonl")}, coverage

    return labelled


def relations(bags):
    return {pair: bag.relations for pair, bag in bags.items() if bag.relations}


def test_every_mention_keeps_its_characters_and_other_pairs_are_na(labelled):
    bags, coverage = labelled("Acme said Ann\n  Ray runs Acme, not Globex. Bob is away.")
    assert relations(bags) == {("ann ray", "acme"): ("ceo_of", "founded")}
    text = "Acme said Ann Ray runs Acme, not Globex."
    mentions = [mention[:3] for mention in bags["ann ray", "acme"].mentions]
    assert mentions == [(text, (10, 17), (0, 4)), (text, (10, 17), (23, 27))]
    assert (len(bags), coverage.na_pairs) == (6, 5)
    assert {bag.source for bag in bags.values()} == {"distant"}
    ceo = coverage.relations["ceo_of"]
    assert (ceo.facts, ceo.found, ceo.mentions, ceo.too_few) == (2, 1, 2, True)
    assert "Too few examples to learn, under 20 facts: ceo_of, founded" in str(coverage)


def test_duplicates_are_dropped(labelled, tmp_path):
    _, coverage = labelled("Bob runs Globex.", "Bob  runs\nGlobex.", "So. Bob runs Globex.")
    assert [line["doc"] for line in read_jsonl(tmp_path / "out.jsonl")] == ["0", "0"]
    assert coverage.skipped == {"duplicate documents": 1, "duplicate sentences": 1}


def test_a_shared_alias_is_left_out_unless_the_document_settles_it(labelled):
    planet, label_ = (Entity(name, aliases=("Mercury",)) for name in ("Hermes", "Quick Records"))
    kb = KnowledgeBase([("Bob", "visited", planet), ("Bob", "joined", label_)])
    bags, coverage = labelled(
        "Bob is at Mercury.", "Hermes, Quick Records. Bob saw Mercury.", kb=kb
    )
    assert not relations(bags)
    assert coverage.shared_names == {"Mercury": 2}
    bags, coverage = labelled("Quick Records is big. Bob is at Mercury.", kb=kb)
    assert relations(bags) == {("bob", "quick records"): ("joined",)}
    assert sum(coverage.skipped.values()) == 1


def test_na_pairs_are_of_the_kinds_that_extract_meets(labelled):
    ner = tagger_of(
        {
            "Bob": "PERSON",
            "Eve": "PERSON",
            "Globex": "ORG",
            "Initech": "ORG",
            "Ohio": "GPE",
            "12": "CARDINAL",
        }
    )
    bags, coverage = labelled("Bob of Globex met Eve of Initech in Ohio 12 times.", ner=ner)
    assert set(bags) == {
        ("bob", "globex"),
        ("globex", "bob"),
        ("bob", "initech"),
        ("eve", "initech"),
        ("eve", "globex"),
    }
    assert bags["eve", "globex"].mentions[0][3:] == ("PERSON", "ORG")
    assert coverage.skipped == {"pairs of types that no relation takes": 15}


def test_documents_without_a_known_name_are_sampled(labelled, monkeypatch):
    monkeypatch.setattr(corpus, "_FIRST_ALLOWANCE", 2)
    strangers = [f"Eve met Initech on day x{n}." for n in range(9)]
    ner = tagger_of({"Eve": "PERSON", "Initech": "ORG"})
    bags, coverage = labelled(*strangers[:5], "Bob runs Globex.", *strangers[5:], ner=ner)
    assert len(bags["eve", "initech"].mentions) == 3
    assert list(coverage.skipped.values()) == [6]


def test_an_unmapped_type_is_unknown_until_it_is_mapped(labelled):
    kb = KnowledgeBase([(Entity("Bob", type="Human"), "ceo_of", Entity("Globex", type="vendor"))])
    options = {"kb": kb, "ner": tagger_of({"Ohio": "GPE"})}
    bags, coverage = labelled("Bob runs Globex in Ohio.", **options)
    assert bags["bob", "globex"].mentions[0][3:] == ("PERSON", "")
    assert (coverage.unmapped_types, ("ohio", "globex") in bags) == (["vendor"], True)
    bags, _ = labelled("Bob runs Globex in Ohio.", types={"vendor": "ORG"}, **options)
    assert bags["bob", "globex"].mentions[0][3:] == ("PERSON", "ORG")
    assert ("ohio", "globex") not in bags


def test_a_list_of_names_makes_no_pairs(labelled):
    bags, coverage = labelled("Bob, Globex, " * 200)
    assert (bags, coverage.skipped) == ({}, {"sentences with more than 60 entities": 1})


def test_corrections_override_the_knowledge_base_and_add_up(labelled, tmp_path):
    (folder := tmp_path / "reviews").mkdir()
    header = "verdict,head,relation,tail\n"
    (folder / "1.csv").write_text(
        header
        + "wrong,Bob,ceo_of,Globex\nright,Eve,ceo_of,Initech Inc\nwrong,Ann Ray,ceo_of,Acme\n"
    )
    (folder / "2.csv").write_text(
        (
            header + "Right,Ann Ray,ceo_of,Acme\nNo,Ann Ray,founded,Acme\n,Acme,owns,Globex\n"
        ).replace(",", ";")
    )
    text = "Bob left Globex. Eve runs Initech. Ann Ray runs Acme. Acme sued Globex."
    bags, coverage = labelled(text, corrections=[folder])
    assert relations(bags) == {("eve", "initech"): ("ceo_of",), ("ann ray", "acme"): ("ceo_of",)}
    reviewed = {pair for pair, bag in bags.items() if bag.source == "reviewed"}
    assert reviewed == {("bob", "globex"), *relations(bags)}
    assert coverage.reviewed_pairs == 3

    with_ids = KnowledgeBase([(Entity("Bob", "P1"), "ceo_of", Entity("Globex", "C1"))])
    assert labelled(text, kb=with_ids, corrections=folder)[0]["P1", "C1"][2:] == ((), "reviewed")

    (folder / "3.csv").write_text(header + "maybe,Bob,ceo_of,Globex\n")
    with pytest.raises(InputError, match=r"3\.csv:2: the verdict 'maybe'"):
        labelled(text, corrections=folder)


def test_the_atlas_gets_the_labels_that_it_was_made_from(command, tmp_path):
    inputs = "--kb", ATLAS / "kb.csv", "--text", ATLAS / "corpus.jsonl"
    status, out, _ = command(
        "label", *inputs, "--out", tmp_path / "a.jsonl.gz", "--ner=none", "--json"
    )
    assert status == 0
    assert all(row["found"] == row["facts"] for row in json.loads(out)["relations"].values())

    def facts(*paths):
        return {(m[:3], b.relations) for b in read_bags(*paths) for m in b.mentions if b.relations}

    assert facts(tmp_path / "a.jsonl.gz") == facts(SAMPLE / "train.jsonl", SAMPLE / "val.jsonl")


def test_the_output_is_never_an_input(command, tmp_path):
    (tmp_path / "a.txt").write_text("Text")
    options = "--kb", ATLAS / "kb.csv", "--text", tmp_path, "--out", tmp_path / "train.jsonl"
    assert "lies in, the input" in command("label", *options)[2]


def test_without_spacys_model_it_uses_names_alone(command, monkeypatch, tmp_path):
    monkeypatch.setattr(distant, "is_installed", lambda model: False)
    options = "--kb", ATLAS / "kb.csv", "--text", ATLAS / "news.txt", "--out", tmp_path / "a"
    status, _, err = command("label", *options)
    assert (status, len(read_jsonl(tmp_path / "a"))) == (0, 3)
    assert "python -m spacy download en_core_web_sm" in err


@pytest.mark.slow
def test_names_alone_import_neither_spacy_nor_tensorflow(tmp_path):
    program = (
        f"import sys, ra_capnet_keras as rc; rc.label(r'{ATLAS}/news.txt', kb=r'{ATLAS}/kb.csv', "
        f"out=r'{tmp_path}/a', ner=None); print({{'spacy', 'keras'}} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
