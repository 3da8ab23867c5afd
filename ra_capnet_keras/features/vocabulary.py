"""The names that a model knows."""

from pathlib import Path
from typing import Self

import msgspec

from ra_capnet_keras.layers.word_embedding import UNKNOWN_ID

FIRST_ID = UNKNOWN_ID + 1
_FILE = "vocabulary.json"


class Vocabulary(msgspec.Struct, frozen=True):
    """`words[i]` and `types[i]` have the id `FIRST_ID + i`; 0 is padding and 1 is unknown."""

    words: list[str]
    types: list[str]

    @property
    def word_ids(self) -> int:
        return FIRST_ID + len(self.words)

    @property
    def type_ids(self) -> int:
        """0 for a model without types."""
        return FIRST_ID + len(self.types) if self.types else 0

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(msgspec.json.encode(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return msgspec.json.decode((folder / _FILE).read_bytes(), type=cls)
