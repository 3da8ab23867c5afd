import random
from collections import Counter

import pytest

from ra_capnet_keras import Document, Entity, EntitySpan, InputError, KnowledgeBase
from ra_capnet_keras.extraction import spacy_model
from ra_capnet_keras.extraction.corpus import Corpus
from ra_capnet_keras.extraction.documents import distinct_documents, read_documents
from ra_capnet_keras.extraction.sentences import MAX_CHARACTERS, split_sentences
from ra_capnet_keras.extraction.spacing import Spacing
from ra_capnet_keras.extraction.spacy_model import model_folder
from ra_capnet_keras.extraction.tagging import SpacyTagger
from ra_capnet_keras.knowledge.entity_types import TypeMap
from tests.support import tagger_of, write_jsonl


def entities(text, tags=None, names=(), spans=None):
    """Each entity as written, with its id."""
    knowledge = KnowledgeBase((name, "NA", name) for name in names)
    corpus = Corpus(knowledge, tags and tagger_of(tags), TypeMap())
    (sentences,) = corpus.read([Document("d", text, spans)])
    return [(text[e.start : e.end], e.id) for sentence in sentences for e in sentence.entities]


def test_sentences():
    sentences = [
        "A TITLE",
        "Mr. Lee of Acme Inc. met U.S. Gov.\nRay in St. Louis.",
        "He joined Wham! Records and Globex Corp.",
        "🎉 It paid $3.5 mln in May.",
        "Ms. Ray met Acme Inc. CEO J. A. Lee of Initech Corp.",
        "Bob's ASP.NET isn't the '80s.",
    ]
    text = "\n{}\r\n\r\n{}  {}\n    {} {} {}\n".format(*sentences)
    name = text.index("Wham"), text.index(" and")
    assert [text[start:end] for start, end in split_sentences(text, [name])] == sentences


@pytest.mark.parametrize("piece", ["one line\n", "word ", "x"])
def test_text_without_an_end_is_cut_and_none_is_lost(piece):
    text = piece * 10_000
    spans = split_sentences(text)
    assert max(end - start for start, end in spans) <= MAX_CHARACTERS
    assert "".join("".join(text[a:b] for a, b in spans).split()) == "".join(text.split())


def test_offsets_hold_through_any_text():
    dice = random.Random(0)
    gaps = [" ", "  ", "\n", "\r\n   ", "\t", "\xa0", "\u2028", " \x1c ", " \u3000"]
    words = ["🎉", "İß", "e\u0301", "x.", "Y", '"', "(", "北", "\x03", "\u200b", "。", "\n\n", "ﬁ"]
    knowledge = KnowledgeBase([("Zoë Ray", "r", "Acme")])
    for _ in range(300):
        tokens = dice.choices([*words, "Zoë Ray and Acme"], k=30)
        text = "".join(word + dice.choice(gaps) for word in " ".join(tokens).split(" "))
        (sentences,) = Corpus(knowledge, None, TypeMap()).read([Document("d", text)])
        assert sum(len(s.entities) for s in sentences) == 2 * tokens.count("Zoë Ray and Acme")
        for s in sentences:
            spacing = Spacing(text, (s.start, s.start + len(s.original)))
            assert (spacing.original, spacing.text) == (s.original, s.text)
            for entity, span in zip(s.entities, s.spans, strict=True):
                assert s.text[slice(*span)] == entity.name
                assert text[entity.start : entity.end].split() == entity.name.split()
                assert spacing.to_document(span) == (entity.start, entity.end)


def test_the_ners_spans_are_mended():
    text = "Today the Bank of Ohio's unit Zeta Labs Inc met Ann (born 3 May 1950, mayor 1990–1994)."
    tags = {"the Bank of Ohio's": "ORG", "Zeta": "PERSON", "Ann (born": "PERSON"}
    tags |= {"May 1950": "DATE", "1990–1994": "DATE"}
    found = [written for written, _ in entities(text, tags)]
    assert found == ["Bank of Ohio", "Zeta Labs Inc", "Ann", "3 May 1950", "1990", "1994"]


@pytest.mark.parametrize(
    ("text", "tags", "names"),
    [
        ("Ann met Smith and Wesson Corp.", ["Smith"], ["Smith and Wesson Corp"]),
        (
            "Ann met Zeta and Wesson Corp, but Wesson left.",
            ["Zeta"],
            ["Zeta", "Wesson Corp", "Wesson"],
        ),
        ("Ann met Zeta Inc and Wesson Corp.", [], ["Zeta Inc", "Wesson Corp"]),
        ("Ann met Home Savings and Loan Association.", [], ["Home Savings and Loan Association"]),
        ("Ann met Hong Kong-based Zeta Ltd.", ["Hong Kong-based Zeta"], ["Zeta Ltd"]),
        ("Ann met Zeta (Europe) Ltd.", [], ["Zeta (Europe) Ltd"]),
        ("Ann met Zeta AB of Umea, Sweden.", ["Zeta AB of Umea"], ["Zeta AB"]),
    ],
)
def test_a_companys_name_has_its_whole_form(text, tags, names):
    found = entities(text, {"Ann": "PERSON"} | dict.fromkeys(tags, "ORG"))
    assert [written for written, _ in found] == ["Ann", *names]


def test_brackets_and_a_name_that_the_ner_cut_short():
    text = "So <Acme Inc>'s unit met Lee and Ray Corp."
    found = entities(text, {"Acme Inc>'s": "ORG", "Lee and Ray": "ORG"})
    assert [written for written, _ in found] == ["Acme Inc", "Lee and Ray Corp"]


def test_a_known_name_gives_way_only_to_a_longer_name():
    text = "Texas Commerce Bank sued Acme and Globex, and then Initech Corp."
    tags = {"Texas Commerce Bank": "ORG", "Acme and Globex": "ORG"}
    assert entities("ACME CORP BUYS GLOBEX INC", tags, ["Globex Inc"])[1][1] == "globex"
    names = [Entity(name, name[0]) for name in ("Texas", "Acme", "Globex", "Initech")]
    assert [key for _, key in entities(text, tags, names)] == ["texas commerce bank", "A", "G", "I"]


def test_short_forms_join_their_full_names():
    text = (
        "Ann Ray of Gulf Air Lines Inc met Texas Commerce Bank (TCB) in Texas. "
        "Ray said that GAL and TCB agreed. Gulf Air thanked Ms. Ray for Gulf Air Lines."
    )
    tags = dict.fromkeys(["Texas Commerce Bank", "GAL", "Gulf Air"], "ORG")
    tags |= {"Ann Ray": "PERSON", "Texas": "GPE"}
    ann, gulf, bank = "ann ray", "gulf air lines", "texas commerce bank"
    found = [key for _, key in entities(text, tags)]
    assert found == [ann, gulf, bank, "texas", ann, gulf, bank, gulf, ann, gulf]


def test_a_short_form_of_two_names_or_before_its_name_joins_none():
    tags = dict.fromkeys(["Ann Ray", "Bob Ray", "Ray"], "PERSON")
    assert entities("Ann Ray met Bob Ray, said Ray.", tags)[-1] == ("Ray", "ray")
    tags = dict.fromkeys(["Ford Credit", "Ford"], "ORG")
    assert [key for _, key in entities("Ford sold Ford Credit.", tags)] == ["ford", "ford credit"]


def test_supplied_spans_take_the_ners_place_and_are_linked():
    text = "It bought  Globex Corp from Acme in Ohio."
    spans = [EntitySpan(0, 2, id=7), EntitySpan(9, 22, "company")]
    found = entities(text, {"Ohio": "GPE"}, [Entity("Globex", "G"), "Acme"], spans)
    assert found == [("It", "7"), ("Globex Corp", "G"), ("Acme", "acme")]


def test_spacy_by_name_or_folder_sees_names_across_line_breaks():
    text = "🎉 Barack\r\n   Obama flew to Paris."
    for model in ("en_core_web_sm", model_folder("en_core_web_sm")):
        (tags,) = SpacyTagger(model)([Spacing(text, (2, len(text)))])
        found = [(text[start:end], label) for start, end, label in tags]
        assert found == [("Barack\r\n   Obama", "PERSON"), ("Paris", "GPE")]
    with pytest.raises(InputError, match="python -m spacy download absent_model"):
        SpacyTagger("absent_model")([Spacing(text, (2, len(text)))])


@pytest.mark.slow
def test_workers_find_what_one_process_does(monkeypatch):
    texts = [f"{name} flew to Paris on day {n}." for n in range(150) for name in ("Ann Ray", "IBM")]
    sentences = [Spacing(text, (0, len(text))) for text in texts]
    alone = SpacyTagger("en_core_web_sm")(sentences)
    monkeypatch.setattr(spacy_model, "_WORTH_WORKERS", 1)
    assert SpacyTagger("en_core_web_sm")(sentences) == alone
    assert all(alone)


def test_a_folder_of_documents(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "a.TXT").write_bytes(b"\xef\xbb\xbfOne\r\ntwo")
    (tmp_path / "b.csv").write_text('ID;Text\n007;" Three\nfour"\n')
    write_jsonl(tmp_path / "c.jsonl", [{"id": 5, "text": "Five"}, {"text": "Six"}])
    for other in (".DS_Store", "picture.png"):
        (tmp_path / other).write_bytes(b"\xff")
    assert [(document.id, document.text) for document in read_documents(tmp_path)] == [
        ("007", " Three\nfour"),
        ("5", "Five"),
        ("c.jsonl:2", "Six"),
        ("sub/a.TXT", "One\r\ntwo"),
    ]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"id": 2}, ":2: .*`text`"),
        ({"id": 1, "text": "b"}, "two different documents have the id '1'"),
        ({"text": "b", "entities": [{"start": 0, "end": 2}]}, ":2: .*past the end"),
        ({"text": "b", "entities": [{"start": 0, "end": 1, "name": "c"}]}, ":2: .*covers 'b'"),
    ],
)
def test_faults_in_documents(second, message, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": 1, "text": "a"}, second])
    with pytest.raises(InputError, match=message):
        list(distinct_documents(path, Counter()))
