"""What a run is asked to do. Importing this does not import TFX, so bad input fails quickly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import ra_capnet_keras
from ra_capnet_keras.config import Config
from ra_capnet_keras.data.folders import find_splits
from ra_capnet_keras.data.native import read_native
from ra_capnet_keras.data.records import Record
from ra_capnet_keras.data.splits import check_splits, is_held_out
from ra_capnet_keras.digests import digest_files, encoder_files
from ra_capnet_keras.errors import InputError


@dataclass(frozen=True)
class PipelineSpec:
    """Make one with `check`. The digests go into TFX's cache keys, which see no file's content."""

    name: str
    root: Path
    config: Config
    files: dict[str, list[Path]]
    """By split."""
    vectors: Path | None
    data_digest: str
    vectors_digest: str
    code_digest: str

    @classmethod
    def check(
        cls,
        *,
        data: str | Path,
        root: str | Path,
        config: Config | None = None,
        vectors: str | Path | None = None,
        name: str = "ra_capnet",
    ) -> Self:
        """Reads all the input once, and raises an `InputError` for any fault in it."""
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
            raise InputError(f"the name {name!r} may hold only letters, digits, '_', '-' and '.'")
        root = Path(root).resolve()
        if re.search(r"[*?\[\\]", root.as_posix()):
            raise InputError(f"{root}: TFX would read *, ?, [ or \\ in a root's path as a pattern")
        config = config or Config()
        config.check_vectors(vectors)
        files = find_splits(Path(data).resolve())
        vectors = Path(vectors).resolve() if vectors else None
        packages = Path(ra_capnet_keras.__file__).parent, Path(__file__).parent
        code = sorted(path for folder in packages for path in folder.rglob("*.py"))
        spec = cls(
            name=name,
            root=root,
            config=config,
            files=files,
            vectors=vectors,
            data_digest=digest_files(path for paths in files.values() for path in paths),
            vectors_digest=digest_files(encoder_files(config, vectors)),
            code_digest=digest_files(code),
        )
        spec._check_records()
        return spec

    @property
    def serving_dir(self) -> Path:
        return self.root / "serving" / self.name

    @property
    def held_out_share(self) -> float:
        """The share of the training files' pairs that become `val`."""
        return 0.0 if "val" in self.files else self.config.training.validation_share

    def _check_records(self) -> None:
        relations: dict[str, set[str]] = {"train": set(), "val": set(), "test": set()}
        for given, paths in self.files.items():
            for path in paths:
                for split, record in read_split(given, path, self.held_out_share):
                    if record.relation is not None:
                        relations[split].add(record.relation)
        check_splits(relations["train"], relations["val"])
        if "test" in self.files and not relations["test"]:
            raise InputError(f"{self.files['test'][0]}: holds no relation other than NA")


def read_split(given: str, path: Path, held_out_share: float) -> Iterator[tuple[str, Record]]:
    """The records of a file of the `given` split, each with the split that it ends up in."""
    splitting = given == "train" and held_out_share > 0
    for record in read_native(path):
        yield "val" if splitting and is_held_out(record.pair, held_out_share) else given, record
