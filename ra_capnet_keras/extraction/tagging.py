"""Named entities from spaCy."""

import functools
import importlib.util
import itertools
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from ra_capnet_keras.errors import InputError
from ra_capnet_keras.extraction.spacing import Spacing

DEFAULT_NER = "en_core_web_sm"

_SENTENCES_A_TASK = 128
# A worker takes seconds to start, and 300 MB.
_WORTH_WORKERS = 2000
_MOST_WORKERS = 6
_ONE_AT_A_TIME = threading.Lock()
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
        self._workers = 1

    def __call__(self, sentences: Sequence[Spacing]) -> list[list[Tag]]:
        texts = [sentence.text for sentence in sentences]
        # A folder's model may need code that only this process has.
        if len(texts) >= _WORTH_WORKERS and is_installed(self.model):
            self._workers = min(joblib.cpu_count(), _MOST_WORKERS)
        starts = range(0, len(texts), _SENTENCES_A_TASK)
        found = joblib.Parallel(self._workers)(
            joblib.delayed(_tag)(self.model, texts[at : at + _SENTENCES_A_TASK]) for at in starts
        )
        return [
            [Tag(*sentence.to_document((start, end)), label) for start, end, label in tags]
            for sentence, tags in zip(sentences, itertools.chain(*found), strict=True)
        ]


def _tag(model: str, texts: list[str]) -> list[list[tuple[int, int, str]]]:
    # Outside a zone spaCy keeps every word that it has ever met. Threads cannot share one.
    with _ONE_AT_A_TIME, (nlp := _load(model)).memory_zone():
        return [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in nlp.pipe(texts)]


@functools.lru_cache(maxsize=1)
def _load(model: str) -> Any:
    folder = model_folder(model)
    import spacy

    try:
        nlp: Any = spacy.load(model if is_installed(model) else folder)
    except (OSError, ValueError) as error:
        raise InputError(f"{model}: cannot be loaded as a spaCy model: {error}") from error
    # Rules may read what the other components write.
    if "ner" in nlp.pipe_names and not {"entity_ruler", "span_ruler"} & {*nlp.pipe_names}:
        needless = [name for name in _NEEDLESS if name in nlp.pipe_names]
        if "tok2vec" in nlp.pipe_names and "ner" not in nlp.get_pipe("tok2vec").listener_map:
            needless.append("tok2vec")
        nlp.select_pipes(disable=needless)
    return nlp
