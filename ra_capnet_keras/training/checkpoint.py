"""All that a killed run needs to go on exactly as it would have."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

_GROUPS = ("variables", "average", "best_weights")


@dataclass
class Checkpoint:
    steps: int
    aucs: list[float]
    """The validation AUC after each finished epoch."""
    variables: list[np.ndarray]
    """The model's, with its random state, and the optimizer's."""
    average: list[np.ndarray]
    best_weights: list[np.ndarray]

    def save(self, path: Path) -> None:
        arrays = {
            f"{group}.{index}": value
            for group in _GROUPS
            for index, value in enumerate(getattr(self, group))
        }
        staged = path.with_suffix(".staged")
        with staged.open("wb") as file:
            np.savez(file, allow_pickle=False, steps=self.steps, aucs=self.aucs, **arrays)
            file.flush()
            os.fsync(file.fileno())
        staged.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            groups = {
                group: [stored[name] for name in stored if name.startswith(f"{group}.")]
                for group in _GROUPS
            }
            return cls(int(stored["steps"]), stored["aucs"].tolist(), **groups)
