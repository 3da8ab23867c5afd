"""The inputs of a run that labels documents. Importing this does not import TFX."""

import importlib.metadata
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self

import msgspec

from ra_capnet_keras.bootstrapping.relation import Relation, load_relation
from ra_capnet_keras.bootstrapping.run import check_confidence, parser_for
from ra_capnet_keras.bootstrapping.task import Task
from ra_capnet_keras.data.days import last_days
from ra_capnet_keras.digests import digest, digest_files
from ra_capnet_keras.extraction.documents import (
    Document,
    distinct_documents,
    document_files,
    holds_documents,
    read_documents,
)
from ra_capnet_keras.extraction.spacy_model import is_installed, model_folder
from ra_capnet_keras.extraction.tagging import DEFAULT_NER
from ra_capnet_keras.knowledge.corrections import Corrections
from ra_capnet_keras.knowledge.entity_types import TypeMap
from ra_capnet_keras.knowledge.files import as_knowledge_base
from ra_capnet_keras.supervision.distant import usable_ner


class Labelling(msgspec.Struct, frozen=True):
    """What `label` is given."""

    documents: str
    kb: str | None
    corrections: list[str]
    ner: str | None
    types: dict[str, str]
    days: list[str]
    """The folders of `documents` to read; if there are none, all of it."""
    relations: list[Relation]
    """Those to bootstrap."""
    min_confidence: float | None

    @classmethod
    def check(
        cls,
        text: str | Path,
        kb: str | Path | None,
        *,
        relations: Iterable[str | Path | Relation] = (),
        min_confidence: float | None = None,
        window: int | None = None,
        corrections: str | Path | Iterable[str | Path] = (),
        ner: str | Path | None = DEFAULT_NER,
        types: Mapping[str, str] | None = None,
    ) -> Self:
        knowledge, definitions = as_knowledge_base(kb), list(map(load_relation, relations))
        reviewed, type_map = Corrections(corrections, knowledge), TypeMap(types)
        check_confidence(min_confidence)
        for relation in definitions:
            Task(relation, type_map, knowledge)
            model_folder(parser_for(ner))
        text = Path(text).absolute()
        days = [] if window is None else last_days(text, window, holds_documents)
        model = str(ner) if usable_ner(ner) else None
        labelling = cls(
            documents=str(text),
            kb=str(Path(kb).absolute()) if kb else None,
            corrections=[str(path.absolute()) for path in reviewed.files],
            ner=model if model is None or is_installed(model) else str(model_folder(model)),
            types=dict(types or {}),
            days=list(map(str, days)),
            relations=definitions,
            min_confidence=min_confidence,
        )
        deque(distinct_documents(labelling.read(), Counter()), maxlen=0)
        return labelling

    def read(self) -> Iterator[Document]:
        if not self.days:
            yield from read_documents(self.documents)
        for day in map(Path, self.days):
            # Each day's ids may start anew.
            for document in read_documents(day):
                yield msgspec.structs.replace(document, id=f"{day.name}/{document.id}")

    def sources(self) -> list[str]:
        return [*(self.days or [self.documents]), *filter(None, [self.kb]), *self.corrections]

    def digest(self) -> str:
        """Of all that the labels depend on, but this project's code."""
        folders = map(Path, self.days or [self.documents])
        documents = [path for folder in folders for path in document_files(folder)]
        model = sorted(model_folder(self.ner).rglob("*")) if self.ner else []
        ner = [path for path in model if path.is_file()]
        version = importlib.metadata.version("spacy")
        tables = map(Path, filter(None, [self.kb, *self.corrections]))
        content = digest_files([*documents, *tables, *ner])
        return digest(repr((documents, version, content)).encode())

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()
