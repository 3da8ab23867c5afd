"""Offsets point at the same characters, whatever the text holds."""

import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from ra_capnet_keras import Document, EntitySpan, KnowledgeBase
from ra_capnet_keras.extraction.corpus import Corpus
from ra_capnet_keras.extraction.sentences import split_sentences
from ra_capnet_keras.extraction.tagging import Tag
from ra_capnet_keras.features.tokens import tokenize
from ra_capnet_keras.knowledge.entity_types import TypeMap
from tests.properties.strategies import any_text

KNOWLEDGE = KnowledgeBase([("São Paulo", "in", "Brazil")])


def visible(text):
    return "".join(text.split())


def entities_of(document, tagger=None):
    """Each one's text in the document, which must be what the model is shown."""
    found = []
    for batch in Corpus(KNOWLEDGE, tagger, TypeMap()).read_all([document]):
        for s in batch:
            assert document.text[s.start : s.start + len(s.original)] == s.original
            for entity, span in zip(s.entities, s.spans, strict=True):
                found.append(document.text[entity.start : entity.end])
                assert " ".join(found[-1].split()) == s.text[slice(*span)] != ""
    return found


@given(any_text)
def test_tokens_are_the_texts_own_characters(text):
    tokens = tokenize(tf.constant([text.encode()]))
    words = [word.decode() for word in tokens.words.numpy()]
    assert [text[a:b] for a, b in zip(tokens.starts, tokens.ends, strict=True)] == words
    assert "".join(words) == visible(text)


@given(any_text)
def test_sentences_lose_nothing_but_whitespace(text):
    assert visible("".join(text[a:b] for a, b in split_sentences(text))) == visible(text)


@given(any_text, any_text, any_text, st.sampled_from(["São Paulo", "Sa\u0303o \r\n\tPaulo"]))
def test_known_names(before, between, after, name):
    text = f"{before} in {name} or {between} of Brazil or {after}"
    assert entities_of(Document("a", text)) == [name, "Brazil"]


@given(any_text, any_text, any_text)
def test_a_users_own_span(before, inside, after):
    name = f"A{inside}z"
    span = EntitySpan(len(before), len(before + name))
    assert entities_of(Document("a", before + name + after, [span])) == [name]


@given(any_text, any_text, st.sampled_from(["ORG", "PERSON", "DATE", "GPE"]), st.data())
def test_whatever_an_ner_marks(before, after, label, data):
    def tagger(sentences):
        for s in sentences:
            words = s.text.split(" ")
            first = data.draw(st.integers(0, len(words) - 1))
            last = data.draw(st.integers(first, len(words) - 1))
            end = len(" ".join(words[: last + 1]))
            start = end - len(" ".join(words[first : last + 1]))
            yield [Tag(*s.to_document((start, end)), label)]

    text = f"{before}\n\nIt sold Acme Corp to Brazil.\n\n{after}"
    assert any("Acme" in name for name in entities_of(Document("a", text), tagger))
