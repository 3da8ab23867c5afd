"""`nlp.add_pipe("ra_capnet", config={"model": ...})`, which fills `doc._.facts`.

spaCy imports this module whenever it starts, so what is heavy is imported late.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from spacy.language import Language
from spacy.tokens import Doc

if TYPE_CHECKING:
    from ra_capnet_keras.extraction.spacing import Spacing
    from ra_capnet_keras.inference import Scorer


class FactsComponent:
    """Takes `doc.ents` for the NER's entities. The options are those of `Extractor`."""

    def __init__(self, scorer: "Scorer", **options: Any) -> None:
        from ra_capnet_keras.extraction.extractor import Extractor

        self.extractor = Extractor(scorer, ner=None, **options)
        if not Doc.has_extension("facts"):
            Doc.set_extension("facts", default=None)

    def __call__(self, doc: Doc) -> Doc:
        from ra_capnet_keras.extraction.documents import Document
        from ra_capnet_keras.extraction.tagging import Tag

        tags = [Tag(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]

        def by_sentence(sentences: Sequence["Spacing"]) -> list[list[Tag]]:
            return [
                tags[bisect_left(tags, (s.start,)) : bisect_left(tags, (s.end,))] for s in sentences
            ]

        document = Document(str(doc.user_data.get("id", "")), doc.text)
        # Plain data, so that a `DocBin` can store it.
        doc._.facts = msgspec.to_builtins(self.extractor([document], tagger=by_sentence).facts)
        return doc


@Language.factory(
    "ra_capnet",
    default_config={"kb": None, "types": None, "corrections": [], "min_precision": None},
    requires=["doc.ents"],
)
def make_component(
    nlp: Language,
    name: str,
    model: Any,
    kb: Any,
    types: dict[str, str] | None,
    corrections: Any,
    min_precision: float | None,
) -> FactsComponent:
    from ra_capnet_keras.export.trained_model import load_model

    return FactsComponent(
        load_model(model), kb=kb, types=types, corrections=corrections, min_precision=min_precision
    )
