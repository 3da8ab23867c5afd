"""Named entities from spaCy, with their usual faults mended."""

import importlib.util
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ra_capnet_keras.errors import InputError
from ra_capnet_keras.extraction.spacing import Spacing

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


def is_installed(package: str) -> bool:
    return package.isidentifier() and importlib.util.find_spec(package) is not None


def model_folder(model: str) -> Path:
    """Where the files of a spaCy model are, given its package's name or its folder."""
    places = [Path(model)]
    if is_installed(model):
        package = importlib.util.find_spec(model)
        places[:0] = map(Path, (package and package.submodule_search_locations) or ())
    for place in places:
        for config in [*place.glob("config.cfg"), *place.glob(f"{place.name}-*/config.cfg")]:
            return config.parent.resolve()
    raise InputError(
        f"spaCy's model {model!r} is not installed; run `python -m spacy download {model}`, "
        "or name another with --ner, or give `--ner none`"
    )


class SpacyTagger:
    """Loads its model, a package's name or a folder, when there is first something to tag."""

    def __init__(self, model: str | Path) -> None:
        self.model = str(model)

    @cached_property
    def nlp(self) -> Any:
        folder = model_folder(self.model)
        import spacy

        try:
            nlp = spacy.load(self.model if is_installed(self.model) else folder)
        except (OSError, ValueError) as error:
            raise InputError(f"{self.model}: cannot be loaded as a spaCy model: {error}") from error
        # Rules may read what the other components write.
        if "ner" in nlp.pipe_names and not {"entity_ruler", "span_ruler"} & {*nlp.pipe_names}:
            needless = [name for name in _NEEDLESS if name in nlp.pipe_names]
            if "tok2vec" in nlp.pipe_names and "ner" not in nlp.get_pipe("tok2vec").listener_map:  # type: ignore[attr-defined]
                needless.append("tok2vec")
            nlp.select_pipes(disable=needless)
        return nlp

    def __call__(self, sentences: Sequence[Spacing]) -> list[list[Tag]]:
        if not sentences:
            return []
        # Outside such a zone spaCy keeps every word that it has ever met.
        with self.nlp.memory_zone():
            parsed = self.nlp.pipe((sentence.text for sentence in sentences), batch_size=128)
            return [
                [
                    Tag(*sentence.to_document((entity.start_char, entity.end_char)), entity.label_)
                    for entity in doc.ents
                ]
                for sentence, doc in zip(sentences, parsed, strict=True)
            ]
