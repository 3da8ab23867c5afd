"""A sentence's tokens, parts of speech and dependency tree."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from ra_capnet_keras.data.records import Span
from ra_capnet_keras.errors import InputError

_STAND_IN = "Smith"


class Tokens(msgspec.Struct, gc=False):
    spans: list[Span]
    words: list[str]
    lemmas: list[str]
    """In lower case."""
    tags: list[str]
    """The Penn Treebank's."""
    heads: list[int]
    """A root is its own head."""
    deps: list[str]
    phrases: list[Span]
    """The simple noun phrases, counted in tokens."""

    def characters(self, span: Span) -> Span:
        return self.spans[span[0]][0], self.spans[span[1] - 1][1]

    def ancestors(self, token: int) -> Iterator[int]:
        while self.heads[token] != token:
            token = self.heads[token]
            yield token

    def children(self, token: int) -> list[int]:
        return [at for at, head in enumerate(self.heads) if head == token and at != token]

    def root_of(self, span: Span) -> int:
        inside = range(*span)
        return next(
            at for at in inside[::-1] if self.heads[at] == at or self.heads[at] not in inside
        )


def parse(nlp: Any, sentences: Sequence[tuple[str, list[Span]]], *, whole: bool) -> list[Tokens]:
    """Of texts with the places of their names. With `whole`, a name is one token."""
    from spacy.tokens import Doc

    if not {"tagger", "parser"} <= {*nlp.pipe_names}:
        raise InputError(f"spaCy's model {nlp.meta['name']!r} has no tagger and parser")
    places = [list(_tokenize(nlp, text, names, whole)) for text, names in sentences]
    docs = (
        Doc(nlp.vocab, [word for _, word in row], sent_starts=[at == 0 for at in range(len(row))])
        for row in places
    )
    parsed = []
    for (text, _), row, doc in zip(sentences, places, nlp.pipe(docs, disable=["ner"]), strict=True):
        parsed.append(
            Tokens(
                spans=[span for span, _ in row],
                words=[text[start:end] for (start, end), _ in row],
                lemmas=[(token.lemma_ or token.text).lower() for token in doc],
                tags=[token.tag_ for token in doc],
                heads=[token.head.i for token in doc],
                deps=[token.dep_ for token in doc],
                phrases=[(phrase.start, phrase.end) for phrase in doc.noun_chunks],
            )
        )
    return parsed


def _tokenize(nlp: Any, text: str, names: list[Span], whole: bool) -> Iterator[tuple[Span, str]]:
    def words(start: int, end: int) -> Iterator[tuple[Span, str]]:
        for token in nlp.tokenizer(text[start:end]):
            if not token.is_space:
                yield (start + token.idx, start + token.idx + len(token)), token.text

    done = 0
    for start, end in names:
        yield from words(done, start)
        yield from [((start, end), _STAND_IN)] if whole else words(start, end)
        done = end
    yield from words(done, len(text))
