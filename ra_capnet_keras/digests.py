"""Short names for content, by which finished work is recognised."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ra_capnet_keras.config import Config
from ra_capnet_keras.data.files import open_input


def digest(*parts: bytes | np.ndarray) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part if isinstance(part, bytes) else part.tobytes())
    return hashed.hexdigest()[:16]


def digest_files(paths: Iterable[Path]) -> str:
    def content(path: Path) -> bytes:
        with open_input(path) as file:
            return hashlib.file_digest(file, "sha256").digest()

    return digest(*map(content, paths))


def encoder_files(config: Config, vectors: Path | None) -> list[Path]:
    """The local files from which a model's first word vectors come."""
    if not config.model.pretrained:
        return [vectors] if vectors else []
    folder = Path(config.model.pretrained)
    visible = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
    return sorted(path for path in visible if path.is_file())
