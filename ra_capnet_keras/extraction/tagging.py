"""Named entities from spaCy."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ra_capnet_keras.extraction.spacing import Spacing
from ra_capnet_keras.extraction.spacy_model import SpacyModel

DEFAULT_NER = "en_core_web_sm"

_NEEDLESS = ("tagger", "morphologizer", "parser", "senter", "attribute_ruler", "lemmatizer")


class Tag(NamedTuple):
    start: int
    end: int
    label: str


# Gives each sentence's entities, by their offsets in the document.
Tagger = Callable[[Sequence[Spacing]], Iterable[list[Tag]]]
Ner = str | Path | Tagger | None


def as_tagger(ner: Ner) -> Tagger | None:
    return SpacyTagger(ner) if isinstance(ner, str | Path) else ner


class SpacyTagger(SpacyModel):
    def __call__(self, sentences: Sequence[Spacing]) -> list[list[Tag]]:
        found = self.map(_tag, [sentence.text for sentence in sentences])
        return [
            [Tag(*sentence.to_document((start, end)), label) for start, end, label in tags]
            for sentence, tags in zip(sentences, found, strict=True)
        ]


def _tag(nlp: Any, texts: Sequence[str]) -> list[list[tuple[int, int, str]]]:
    docs = nlp.pipe(texts, disable=_needless(nlp))
    return [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in docs]


def _needless(nlp: Any) -> list[str]:
    # Rules may read what the other components write.
    if "ner" not in nlp.pipe_names or {"entity_ruler", "span_ruler"} & {*nlp.pipe_names}:
        return []
    if "tok2vec" in nlp.pipe_names and "ner" not in nlp.get_pipe("tok2vec").listener_map:
        return [*_NEEDLESS, "tok2vec"]
    return list(_NEEDLESS)
