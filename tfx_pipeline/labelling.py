"""The inputs of a run that labels documents. Importing this does not import TFX."""

import importlib.metadata
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

import msgspec

from ra_capnet_keras.digests import digest, digest_files
from ra_capnet_keras.extraction.documents import distinct_documents, document_files
from ra_capnet_keras.extraction.tagging import DEFAULT_NER, is_installed, model_folder
from ra_capnet_keras.knowledge.corrections import Corrections
from ra_capnet_keras.knowledge.entity_types import TypeMap
from ra_capnet_keras.knowledge.files import read_knowledge_base
from ra_capnet_keras.supervision.distant import usable_ner


class Labelling(msgspec.Struct, frozen=True):
    """The arguments of `label`."""

    documents: str
    kb: str
    corrections: list[str]
    ner: str | None
    types: dict[str, str]

    @classmethod
    def check(
        cls,
        text: str | Path,
        kb: str | Path,
        *,
        corrections: str | Path | Iterable[str | Path] = (),
        ner: str | Path | None = DEFAULT_NER,
        types: Mapping[str, str] | None = None,
    ) -> Self:
        TypeMap(types)
        reviewed = Corrections(corrections, read_knowledge_base(kb))
        deque(distinct_documents(text, Counter()), maxlen=0)
        model = str(ner) if usable_ner(ner) else None
        return cls(
            documents=str(Path(text).absolute()),
            kb=str(Path(kb).absolute()),
            corrections=[str(path.absolute()) for path in reviewed.files],
            ner=model if model is None or is_installed(model) else str(model_folder(model)),
            types=dict(types or {}),
        )

    def digest(self) -> str:
        """Of all that the labels depend on, but this project's code."""
        documents = document_files(Path(self.documents))
        model = sorted(model_folder(self.ner).rglob("*")) if self.ner else []
        ner = [path for path in model if path.is_file()]
        version = importlib.metadata.version("spacy")
        content = digest_files([*documents, Path(self.kb), *map(Path, self.corrections), *ner])
        return digest(repr((documents, version, content)).encode())

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()
