"""The data of an experiment, read once for all of its trainings."""

import gc
from collections.abc import Collection, Mapping
from pathlib import Path

import keras

from ra_capnet_keras.config import Config
from ra_capnet_keras.data.bags import Bag, read_bags
from ra_capnet_keras.digests import digest, digest_files, encoder_files


class Inputs:
    """The bags of some `files`, by split, and a vectors file."""

    def __init__(
        self,
        files: Mapping[str, list[Path]],
        vectors: str | Path | None,
        no_relation: Collection[str],
    ) -> None:
        self.bags: dict[str, list[Bag]] = {
            name: read_bags(*paths, no_relation=no_relation) for name, paths in files.items()
        }
        self._vectors = Path(vectors) if vectors else None
        self._digest = repr({name: digest_files(files[name]) for name in sorted(files)})
        self._digest += "\0".join(sorted(no_relation))

    def vectors_for(self, config: Config) -> Path | None:
        """A model with a pretrained encoder may stand beside ones that need the vectors."""
        return None if config.model.pretrained else self._vectors

    def run_id(self, config: Config) -> str:
        """Equal only for the same data, vectors and settings, so a stale result is never reused."""
        encoder = digest_files(encoder_files(config, self._vectors))
        return digest((self._digest + encoder + config.model_dump_json(exclude={"gate"})).encode())


def release_models() -> None:
    """Traced graphs hold cycles, and would pile up from one training to the next."""
    keras.backend.clear_session(free_memory=False)
    gc.collect()
