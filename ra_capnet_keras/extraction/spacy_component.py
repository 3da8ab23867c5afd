"""Extraction as a step of a spaCy pipeline, which fills `doc._.facts`."""

from bisect import bisect_left
from collections.abc import Sequence

import msgspec
from spacy.tokens import Doc

from ra_capnet_keras.extraction.documents import Document
from ra_capnet_keras.extraction.extractor import Extractor
from ra_capnet_keras.extraction.spacing import Spacing
from ra_capnet_keras.extraction.tagging import Tag


class FactsComponent:
    """Takes `doc.ents` for the NER's entities."""

    def __init__(self, extractor: Extractor) -> None:
        self.extractor = extractor
        if not Doc.has_extension("facts"):
            Doc.set_extension("facts", default=None)

    def __call__(self, doc: Doc) -> Doc:
        tags = [Tag(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]
        starts = [tag.start for tag in tags]

        def by_sentence(sentences: Sequence[Spacing]) -> list[list[Tag]]:
            return [
                tags[bisect_left(starts, s.start) : bisect_left(starts, s.end)] for s in sentences
            ]

        document = Document(str(doc.user_data.get("id", "")), doc.text)
        # Plain data, so that a `DocBin` can store it.
        doc._.facts = msgspec.to_builtins(self.extractor([document], tagger=by_sentence).facts)
        return doc
