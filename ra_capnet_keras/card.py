"""What a model says about itself: `card.json` in its folder, and the `metadata` signature."""

from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from ra_capnet_keras.config import PoolingMethod
from ra_capnet_keras.errors import InputError

FORMAT_VERSION = 2
_FILE = "card.json"


class Pooling(msgspec.Struct, frozen=True):
    """How a bag's scores follow from its mentions'; see `layers.BagPooling`."""

    method: PoolingMethod
    sharpness: float


class _Versioned(msgspec.Struct, frozen=True):
    format_version: int


class ModelCard(_Versioned, frozen=True):
    model_id: str
    """A digest of the weights, and of the data and settings that gave them."""
    word_dim: int
    relations: list[str]
    """The names of the score columns."""
    thresholds: dict[str, float]
    """A pair holds a relation when its score is above the relation's threshold."""
    pooling: Pooling
    precision_curve: list[tuple[float, float, float]]
    """(score, precision, recall) on validation, from the highest score down."""
    type_pairs: dict[str, list[tuple[str, str]]]
    """The (head, tail) types that each relation takes; "" is unknown, and so may be any."""
    training_facts: dict[str, int]
    validation_aucs: list[float]
    """One for each epoch. The weights are those of the best."""
    validation_facts: int = 0
    """0 if it was not recorded."""
    validation_sources: dict[str, int] = {}
    """How many validation pairs had "given", "distant" and "reviewed" labels, if recorded."""
    training_pairs: int = 0
    """0 if it was not recorded."""
    warm_start: str | None = None
    """The `model_id` of the model whose weights this one started from."""

    def threshold_array(self) -> np.ndarray:
        return np.array([self.thresholds[relation] for relation in self.relations])

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def from_json(cls, content: bytes, source: object) -> Self:
        try:
            version = msgspec.json.decode(content, type=_Versioned).format_version
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{source}: the model has format version {version}, and this release reads "
                    f"up to {FORMAT_VERSION}; upgrade ra-capnet"
                )
            return msgspec.json.decode(content, type=cls)
        except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
            raise InputError(f"{source}: the model's card is damaged: {error}") from error

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(self.to_json())

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / _FILE).is_file():
            cause = f"it has no {_FILE}" if folder.is_dir() else "there is no such folder"
            versions = sorted(card.parent.name for card in folder.glob(f"*/{_FILE}"))
            hint = f"; name one of the folders in it: {', '.join(versions)}" if versions else ""
            raise InputError(f"{folder}: not a model folder: {cause}{hint}")
        return cls.from_json((folder / _FILE).read_bytes(), folder)
