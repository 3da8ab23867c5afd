"""Whether a model may be served."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ra_capnet_keras.config import GateConfig
from ra_capnet_keras.evaluation.ranking import Gold


class Check(NamedTuple):
    name: str
    passed: bool
    detail: str


def guessing_auc(gold: Gold, training_facts: Mapping[str, int]) -> float:
    """The AUC of ignoring the text and ranking relations by how common they were in training."""
    counts = np.array([training_facts[relation] for relation in gold.relations])
    return gold.rank(np.broadcast_to(counts, gold.matrix.shape)).auc


def check_floor(auc: float, guessing: float, config: GateConfig) -> Check:
    needed = guessing + config.min_auc_over_guessing
    detail = (
        f"validation AUC is {auc:.4f}; guessing from label frequencies gets {guessing:.4f}, "
        f"so {needed:.4f} is needed"
    )
    return Check("floor", auc >= needed, detail)


def check_no_regression(auc: float, served: float, version: int, config: GateConfig) -> Check:
    needed = served - config.max_auc_drop
    detail = (
        f"validation AUC is {auc:.4f}; version {version} gets {served:.4f} on the same pairs, "
        f"so {needed:.4f} is needed"
    )
    return Check("no_regression", auc >= needed, detail)


def check_unseen_facts(facts: int, left_out: int) -> Check:
    detail = (
        f"{facts} validation facts were judged; {left_out} pairs were left out because the "
        "candidate or the served model trained on one of their mentions"
    )
    return Check("unseen_facts", facts > 0, detail)
