"""The names that a model knows."""

from pathlib import Path
from typing import Self

import msgspec

from ra_capnet_keras.config import FeatureConfig
from ra_capnet_keras.features.pretrained import Pretrained
from ra_capnet_keras.layers.word_embedding import UNKNOWN_ID

FIRST_ID = UNKNOWN_ID + 1
_FILE = "vocabulary.json"


class Vocabulary(msgspec.Struct, frozen=True, omit_defaults=True):
    """`words[i]` and `types[i]` have the id `FIRST_ID + i`; 0 is padding and 1 is unknown."""

    words: list[str]
    types: list[str]
    pretrained: Pretrained | None = None
    """A pretrained encoder has pieces of its own, and `words` is then empty."""

    @property
    def word_ids(self) -> int:
        return FIRST_ID + len(self.words)

    @property
    def type_ids(self) -> int:
        """0 for a model without types."""
        return FIRST_ID + len(self.types) if self.types else 0

    def within_reach(self, config: FeatureConfig) -> FeatureConfig:
        """`config`, with a window no wider than a pretrained encoder can read."""
        limit = self.pretrained.max_pieces if self.pretrained else config.max_tokens
        return config.model_copy(update={"max_tokens": min(config.max_tokens, limit)})

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(msgspec.json.encode(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return msgspec.json.decode((folder / _FILE).read_bytes(), type=cls)
