"""What a run is asked to do. Importing this does not import TFX, so bad input fails quickly."""

import importlib.metadata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ra_capnet_keras import DEFAULT_NAME
from ra_capnet_keras.bootstrapping.relation import Relation
from ra_capnet_keras.config import Config
from ra_capnet_keras.data.days import splits_in_window
from ra_capnet_keras.data.files import require_apart
from ra_capnet_keras.data.reading import read_records
from ra_capnet_keras.data.records import Record
from ra_capnet_keras.data.splits import check_splits, is_held_out
from ra_capnet_keras.digests import digest, digest_files, encoder_files
from ra_capnet_keras.errors import InputError
from tfx_pipeline.changes import Watch
from tfx_pipeline.labelling import Labelling
from tfx_pipeline.root import Root

_PACKAGES = ("ra_capnet_keras", "serving", "tfx_pipeline")
_LIBRARIES = ("tensorflow", "keras", "gensim")


@dataclass(frozen=True)
class PipelineSpec:
    """Make one with `check`. The digests go into TFX's cache keys, which see no file's content."""

    root: Root
    config: Config
    files: dict[str, list[Path]]
    """By split; empty if the data is labelled from documents."""
    labelling: Labelling | None
    no_relation: tuple[str, ...]
    vectors: Path | None
    warm_start: bool
    metadata: str | None
    beam_options: tuple[str, ...]
    data_digest: str
    vectors_digest: str
    code_digest: str
    watch: Watch

    @classmethod
    def check(
        cls,
        *,
        data: str | Path | None = None,
        root: str | Path,
        config: Config | None = None,
        vectors: str | Path | None = None,
        name: str = DEFAULT_NAME,
        no_relation: Collection[str] = (),
        window: int | None = None,
        warm_start: bool = False,
        metadata: str | None = None,
        beam_options: Sequence[str] = (),
        text: str | Path | None = None,
        kb: str | Path | None = None,
        relations: Sequence[str | Path | Relation] = (),
        **labelling_options: Any,
    ) -> Self:
        """Reads all the input once, and raises an `InputError` for any fault in it.

        It takes either labelled `data`, or `text` with a `kb`, `relations` to bootstrap or both,
        and the options of `label`.
        """
        check_sources(data, text, kb or relations, *labelling_options.values())
        place = Root.at(root, name)
        config = config or Config()
        config.check_vectors(vectors)
        files = splits_in_window(Path(data).resolve(), window) if data else {}
        labelling = None
        if text:
            require_apart(place.path, Path(text))
            labelling = Labelling.check(
                text, kb, relations=relations, window=window, **labelling_options
            )
        vectors = Path(vectors).resolve() if vectors else None
        data_files = [path for paths in files.values() for path in paths]
        encoder = encoder_files(config, vectors)
        watch = Watch.of([*data_files, *encoder, *(labelling.sources() if labelling else ())])
        spec = cls(
            root=place,
            config=config,
            files=files,
            labelling=labelling,
            no_relation=tuple(no_relation),
            vectors=vectors,
            warm_start=warm_start,
            metadata=metadata,
            beam_options=tuple(beam_options),
            data_digest=labelling.digest() if labelling else digest_files(data_files),
            vectors_digest=digest_files(encoder),
            code_digest=code_digest(),
            watch=watch,
        )
        if files:
            spec._check_records()
        return spec

    @property
    def held_out_share(self) -> float:
        """The share of the training files' pairs that become `val`."""
        return 0.0 if "val" in self.files else self.config.training.validation_share

    @property
    def recipe(self) -> str:
        """A digest of all that the model depends on, but a warm start."""
        settings = self.config.model_dump_json(exclude={"gate"}), self.no_relation, self.labelling
        digests = self.data_digest, self.vectors_digest, self.code_digest
        return digest(repr((self.files, settings, digests)).encode())

    def _check_records(self) -> None:
        relations: dict[str, set[str]] = defaultdict(set)
        for given, paths in self.files.items():
            for path in paths:
                for split, record in read_split(given, path, self.held_out_share, self.no_relation):
                    if record.relation is not None:
                        relations[split].add(record.relation)
        # Beside a served version, too few facts are for DataGate to refuse.
        if not any(self.root.serving.glob("*")):
            check_splits(relations["train"], relations["val"])
        if "test" in self.files and not relations["test"]:
            raise InputError(f"{self.files['test'][0]}: holds no relation other than NA")


def check_sources(data: object, text: object, facts: object, *labelling_options: object) -> None:
    from_documents = text and facts and not data
    if not from_documents and (not data or text or facts or any(labelling_options)):
        raise InputError("give either labelled --data, or --text and --kb or --relation")


def code_digest() -> str:
    packages = (Path(__file__).parents[1] / name for name in _PACKAGES)
    code = digest_files(sorted(path for folder in packages for path in folder.rglob("*.py")))
    return digest(repr([code, *map(importlib.metadata.version, _LIBRARIES)]).encode())


def read_split(
    given: str, path: Path, held_out_share: float, no_relation: Collection[str]
) -> Iterator[tuple[str, Record]]:
    """The records of a file of the `given` split, each with the split that it ends up in."""
    splitting = given == "train" and held_out_share > 0
    for record in read_records(path, no_relation=no_relation):
        yield "val" if splitting and is_held_out(record.pair, held_out_share) else given, record
