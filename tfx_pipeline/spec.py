"""What a run is asked to do. Importing this does not import TFX, so bad input fails quickly."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import ra_capnet_keras
from ra_capnet_keras.config import Config
from ra_capnet_keras.data.files import require_apart
from ra_capnet_keras.data.folders import find_splits
from ra_capnet_keras.data.reading import read_records
from ra_capnet_keras.data.records import Record
from ra_capnet_keras.data.splits import check_splits, is_held_out
from ra_capnet_keras.digests import digest_files, encoder_files
from ra_capnet_keras.errors import InputError
from tfx_pipeline.labelling import Labelling


@dataclass(frozen=True)
class PipelineSpec:
    """Make one with `check`. The digests go into TFX's cache keys, which see no file's content."""

    name: str
    root: Path
    config: Config
    files: dict[str, list[Path]]
    """By split; empty if the data is labelled from documents."""
    labelling: Labelling | None
    no_relation: tuple[str, ...]
    vectors: Path | None
    data_digest: str
    vectors_digest: str
    code_digest: str

    @classmethod
    def check(
        cls,
        *,
        data: str | Path | None = None,
        root: str | Path,
        config: Config | None = None,
        vectors: str | Path | None = None,
        name: str = "ra_capnet",
        no_relation: Collection[str] = (),
        text: str | Path | None = None,
        kb: str | Path | None = None,
        **labelling_options: Any,
    ) -> Self:
        """Reads all the input once, and raises an `InputError` for any fault in it.

        It takes either labelled `data`, or `text` and a `kb`, with the options of `label`.
        """
        from_documents = text and kb and not data
        if not from_documents and (not data or text or kb or any(labelling_options.values())):
            raise InputError("give either labelled --data, or --text and --kb with their options")
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
            raise InputError(f"the name {name!r} may hold only letters, digits, '_', '-' and '.'")
        root = Path(root).resolve()
        if re.search(r"[*?\[\\]", root.as_posix()):
            raise InputError(f"{root}: TFX would read *, ?, [ or \\ in a root's path as a pattern")
        config = config or Config()
        config.check_vectors(vectors)
        files = find_splits(Path(data).resolve()) if data else {}
        labelling = None
        if text and kb:
            require_apart(root, Path(text))
            labelling = Labelling.check(text, kb, **labelling_options)
        vectors = Path(vectors).resolve() if vectors else None
        packages = Path(ra_capnet_keras.__file__).parent, Path(__file__).parent
        code = sorted(path for folder in packages for path in folder.rglob("*.py"))
        spec = cls(
            name=name,
            root=root,
            config=config,
            files=files,
            labelling=labelling,
            no_relation=tuple(no_relation),
            vectors=vectors,
            data_digest=labelling.digest()
            if labelling
            else digest_files(path for paths in files.values() for path in paths),
            vectors_digest=digest_files(encoder_files(config, vectors)),
            code_digest=digest_files(code),
        )
        if files:
            check_records(files, spec.held_out_share, spec.no_relation)
        return spec

    @property
    def serving_dir(self) -> Path:
        return self.root / "serving" / self.name

    @property
    def held_out_share(self) -> float:
        """The share of the training files' pairs that become `val`."""
        return 0.0 if "val" in self.files else self.config.training.validation_share


def check_records(
    files: Mapping[str, list[Path]], held_out_share: float, no_relation: Collection[str] = ()
) -> None:
    relations: dict[str, set[str]] = {"train": set(), "val": set(), "test": set()}
    for given, paths in files.items():
        for path in paths:
            for split, record in read_split(given, path, held_out_share, no_relation):
                if record.relation is not None:
                    relations[split].add(record.relation)
    check_splits(relations["train"], relations["val"])
    if "test" in files and not relations["test"]:
        raise InputError(f"{files['test'][0]}: holds no relation other than NA")


def read_split(
    given: str, path: Path, held_out_share: float, no_relation: Collection[str]
) -> Iterator[tuple[str, Record]]:
    """The records of a file of the `given` split, each with the split that it ends up in."""
    splitting = given == "train" and held_out_share > 0
    for record in read_records(path, no_relation=no_relation):
        yield "val" if splitting and is_held_out(record.pair, held_out_share) else given, record
